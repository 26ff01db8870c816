// These cases measure how time and memory grow with meters, and how soon the command answers.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../scripts/stamp.js";
import { round, timed } from "./contenders.js";

function timeRuns(folder, title, lines) {
  const rows = {};
  for (const line of lines) {
    const out = mkdtempSync(join(folder, "run-"));
    const { seconds, cpuSeconds, mainSeconds, peakBytes } = timed([
      "run",
      ...line.split(" "),
      "--no-cache",
      "--out",
      out,
    ]);
    rows[line] = {
      seconds: round(seconds),
      "times the first": round(seconds / (rows[lines[0]]?.seconds ?? seconds)),
      "other threads' time over the coordinator's": round((cpuSeconds - mainSeconds) / mainSeconds),
      "peak MB": Math.round(peakBytes / 1e6),
      "report MB": round(statSync(join(out, "report.html")).size / 1e6),
    };
    rmSync(out, { recursive: true });
  }
  console.log(`\n${title}`);
  console.table(rows);
}

export function benchScale({ folder }) {
  timeRuns(folder, "Synthetic meters", ["--meters 240", "--meters 2400"]);
}

export function benchHuge({ folder }) {
  timeRuns(folder, "Synthetic meters", ["--meters 100000 --model seasonal --arms shared"]);
}

const COMMAND = join(ROOT, "dist/cli.js");
const REPEATS = 15;

export async function benchStart({ folder, fleetFile, otherFile }) {
  let runs = 0;
  const nextFolder = () => join(folder, `start-${runs++}`);
  async function firstWord() {
    const child = spawn(process.execPath, [COMMAND, "run", fleetFile, "--out", nextFolder()]);
    await once(child.stderr, "data");
    child.kill("SIGKILL");
  }
  const contenders = {
    "node -e 0": () => spawnSync(process.execPath, ["-e", "0"]),
    "meterfleet --help": () => spawnSync(process.execPath, [COMMAND, "--help"]),
    "first progress of a run": firstWord,
    "a run of one meter": () =>
      spawnSync(process.execPath, [COMMAND, "run", otherFile, "--meters", "1", "--no-cache", "--out", nextFolder()]),
  };
  const rows = {};
  for (const [name, start] of Object.entries(contenders)) {
    const times = [];
    for (let repeat = 0; repeat < REPEATS; repeat++) {
      const began = performance.now();
      await start();
      times.push(performance.now() - began);
    }
    rows[name] = { "median ms": Math.round(times.sort((a, b) => a - b)[REPEATS >> 1]) };
  }
  console.table(rows);
}
