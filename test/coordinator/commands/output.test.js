// These tests cover what the command does when its output cannot be written.
import { spawnSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { COMMAND } from "../../support/child.js";
import { ROOT } from "../../support/command.js";
import { csvOf, meter, scratch } from "../../support/meters.js";
import { findProgram } from "../../support/programs.js";

const { path, write } = scratch();
const FILE = write(csvOf({ a: meter("a", 200) }));
const STORED = join(ROOT, "test/stored/0.1.0");
const HAS_BASH = findProgram("bash") !== undefined;
const INCOMPLETE = { status: 1, stderr: expect.stringMatching(/^error: The output is incomplete[^\n]*\n$/) };

/** In `script`, "$@" is the command with its `words`. */
function inShell(script, words, env = {}) {
  const options = { encoding: "utf8", env: { ...process.env, ...env } };
  return spawnSync("bash", ["-c", script, "-", process.execPath, COMMAND, ...words], options);
}

test.skipIf(!HAS_BASH).each([
  ["data convert", ["data", "convert", FILE]],
  ["resume --json", ["resume", STORED, "--json"]],
])("%s fails if the disk fills within its last write", (_, words) => {
  const OUT = path();
  expect(inShell('ulimit -f 1; exec "$@" > "$OUT"', words, { OUT })).toMatchObject(INCOMPLETE);
  expect(statSync(OUT).size).toBeGreaterThan(0);
});

test.skipIf(!HAS_BASH || !existsSync("/dev/full")).each([
  ["--help", ["--help"]],
  ["runs", ["runs", STORED]],
  ["report", ["report", STORED, "--out", path("report.html")]],
  ["data inspect", ["data", "inspect", FILE]],
])("%s to /dev/full gives one line of error", (_, words) =>
  expect(inShell('exec "$@" > /dev/full', words)).toMatchObject(INCOMPLETE),
);

test.skipIf(!HAS_BASH)("a reader that leaves early is no fault", () =>
  expect(inShell('set -o pipefail; "$@" | head -c 9', ["data", "generate", "--meters", "2"])).toMatchObject({
    status: 0,
    stdout: "timestamp",
    stderr: "",
  }),
);
