// These tests use the package as users get it. .ci/run includes them, since they need the npm registry.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, expect, test } from "vitest";
import { ROOT } from "../support/command.js";
import { scratch } from "../support/meters.js";

const { path } = scratch();
const EXAMPLES = [...readFileSync(join(ROOT, "docs/library.md"), "utf8").matchAll(/```ts\n(.*?)```/gs)].map(
  ([, code]) => code,
);
const OWN_ENV = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_(package|lifecycle|config_local)|INIT_CWD|NODE_ENV)/.test(name),
  ),
);

function shell(cwd) {
  const env = {
    ...OWN_ENV,
    PATH: dirname(process.execPath) + delimiter + process.env.PATH,
    METERFLEET_CACHE: join(cwd, "cache"),
  };
  return (command, ...words) => execFileSync(command, words, { cwd, env, encoding: "utf8", stdio: "pipe" });
}

const sources = {};
let packed;
beforeAll(() => {
  // A copy is packed, since packing builds anew, and other tests are using this build.
  const inCopy = shell(path("copy"));
  for (const file of shell(ROOT)("git", "ls-files", "--cached", "--others", "--exclude-standard").trim().split("\n"))
    if (existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(path("copy"), file));
  inCopy("git", "init", "--quiet");
  inCopy("git", "add", ".");
  inCopy(
    "git",
    "-c",
    "user.name=test",
    "-c",
    "user.email=test@example.invalid",
    "commit",
    "--quiet",
    "--message",
    "copy",
  );
  symlinkSync(join(ROOT, "node_modules"), path("copy/node_modules"), "junction");
  [packed] = Object.values(JSON.parse(inCopy("npm", "pack", "--json")));
  Object.assign(sources, { file: path(`copy/${packed.filename}`), git: `git+${pathToFileURL(path("copy"))}` });
});

test("the package is small, and holds only what runs", () => {
  expect(packed.size).toBeLessThan(1_000_000);
  expect(
    packed.files
      .map((file) => file.path)
      .filter((name) => !/^dist\/.*\.(js|css|c|d\.ts)$/.test(name))
      .sort(),
  ).toEqual(["CHANGELOG.md", "LICENSE", "README.md", "package.json"]);
});

test.each(["file", "git"])(
  "installed from a %s, the command runs a fleet, and the manual's examples run and type-check",
  (source) => {
    const folder = path(source);
    mkdirSync(folder);
    const run = shell(folder);
    writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
    run("npm", "install", "--no-audit", "--no-fund", "--prefer-offline", sources[source]);
    const summary = JSON.parse(
      run("npx", "--no", "--", "meterfleet", "run", "--meters", "6", "--warmup-max", "200", "--json"),
    );
    expect(summary.devices).toBe(6);
    expect(existsSync(join(folder, summary.folder, "report.html"))).toBe(true);

    const outputs = EXAMPLES.map((code, at) => {
      writeFileSync(join(folder, `example${at}.ts`), code);
      return run("node", `example${at}.ts`);
    });
    expect(outputs).toEqual([
      expect.stringMatching(/^tuned \d\.\d+(e-\d+)?$/m),
      expect.stringMatching(/\n4 20\n$/),
      expect.stringMatching(/^(\d+\.\d+\n){5}$/),
    ]);
    writeFileSync(
      join(folder, "wrong.ts"),
      'import { run } from "meterfleet";\n// @ts-expect-error\nrun({ modle: "mlp" });\n',
    );
    const files = ["wrong.ts", ...EXAMPLES.map((_, at) => `example${at}.ts`)];
    run(
      "node",
      join(ROOT, "node_modules/typescript/bin/tsc"),
      "--noEmit",
      "--strict",
      "--module",
      "nodenext",
      "--target",
      "es2026",
      ...files,
    );
  },
);
