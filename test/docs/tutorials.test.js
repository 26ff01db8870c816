// Each tutorial is followed as a reader would follow it. `CI=true npm test -- tutorials -u` writes its samples again.
import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LAUNCH, launcher, ROOT } from "../support/command.js";
import { scratch } from "../support/meters.js";

const { folder, path } = scratch();
const BLOCK = /(?:Save it as `([\w.]+)`:\n\n)?^```(\w+)\n(.*?)\n```$/gms;
/** This stands in for npm, which would need the reader's folder to lie inside the project. */
const NPM = `npm() { [ "$1 $2 $3" = "start -s --" ] && "$NODE" "$LAUNCHER" start "\${@:4}"; }`;

function runCommands(commands, cwd) {
  const env = { ...launcher(folder).env, INIT_CWD: cwd, NODE: process.execPath, LAUNCHER: LAUNCH[0] };
  const { status, stdout, stderr } = spawnSync("bash", ["-ec", `${NPM}\n${commands}`], { cwd, env, encoding: "utf8" });
  expect(status, `${commands}\n${stderr}`).toBe(0);
  return stdout;
}

/** A sample quotes whole paragraphs. Each is replaced by the printed one that shares the most words with it. */
function quoteAgain(sample, printed) {
  const wordsOf = (text) => new Set(text.split(/[\s,]+/));
  const paragraphs = printed.trimEnd().split("\n\n");
  function findClosest(quoted) {
    const shared = paragraphs.map((paragraph) => wordsOf(paragraph).intersection(wordsOf(quoted)).size);
    return paragraphs[shared.indexOf(Math.max(...shared))];
  }
  return sample.split("\n\n").map(findClosest).join("\n\n");
}

// These take a minute or two together, and one needs the Arm tools, so only CI runs them.
test.skipIf(!process.env.CI).for(["firmware", "analyst", "researcher"])(
  "the commands of the %s tutorial work, and print its samples",
  async (reader) => {
    const file = join(ROOT, `docs/tutorial-${reader}.md`);
    mkdirSync(path(reader));
    let printed;
    const followed = readFileSync(file, "utf8").replace(BLOCK, (block, name, language, body) => {
      if (name) writeFileSync(join(path(reader), name), body);
      if (language === "sh") printed = runCommands(body, path(reader));
      return language === "text" ? `\`\`\`text\n${quoteAgain(body, printed)}\n\`\`\`` : block;
    });
    expect(printed).toBeDefined();
    await expect(followed).toMatchFileSnapshot(file);
  },
);
