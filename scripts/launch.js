// `npm start`, `npm test` and `npm run bench`: installs and builds if anything changed, then hands over.
// The task `prepare` stops after the build.
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import module from "node:module";
import { join } from "node:path";
import { hashFiles, isStamped, ROOT, SOURCES } from "./stamp.js";

const INSTALLED = "node_modules/.meterfleet-stamp";

/** Output goes to standard error, since standard output may be a result. */
function prepare(message, command) {
  console.error(message);
  const { status } = spawnSync(command, { cwd: ROOT, shell: true, stdio: ["ignore", 2, 2] });
  if (status !== 0) process.exit(1);
}

if (Number.parseInt(process.versions.node, 10) < 26) {
  console.error(`meterfleet needs Node 26 or later, and this is ${process.versions.node}.`);
  process.exit(1);
}

const locked = hashFiles(["package-lock.json"]);
if (!isStamped(INSTALLED, locked)) {
  prepare("Installing…", "npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error");
  writeFileSync(join(ROOT, INSTALLED), locked);
}
if (!isStamped("dist/stamp", hashFiles(SOURCES))) prepare("Building…", `"${process.execPath}" scripts/build.js`);

// Node keeps what it compiles of each module. The variable gives worker threads and the tests' processes the same.
process.env.NODE_COMPILE_CACHE ??= join(ROOT, "node_modules/.cache/code");
module.enableCompileCache();

const [task] = process.argv.splice(2, 1);
if (task === "test") {
  process.argv.splice(2, 0, "run");
  await import("../node_modules/vitest/vitest.mjs");
} else if (task === "bench") {
  process.chdir(process.env.INIT_CWD ?? ".");
  await import("../test/bench/main.js");
} else if (task === "start") {
  process.chdir(process.env.INIT_CWD ?? ".");
  // With no command, or only a run's options, `npm start` is `run`.
  const first = process.argv[2];
  if (first === undefined || (first.startsWith("--") && !["--help", "--version"].includes(first)))
    process.argv.splice(2, 0, "run");
  await import("../dist/cli.js");
}
