// `npm run bench`: whole commands beside the PyTorch baseline, in turn, on the same files and cores.
import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { baseline, findPython, meterfleet, syntheticFile } from "./contenders.js";

const { values: given } = parseArgs({
  options: { data: { type: "string" }, python: { type: "string" }, only: { type: "string", default: "" } },
});

const FILES = { fleet: ["fleet240.csv.gz", 240], site: ["rat15.csv", 15] };
const PAPER = ["--preset", "paper"];

/** Each of `ours` is timed against the case's one baseline run. */
const CASES = [
  { name: "dlinear", file: "fleet", common: [], ours: [PAPER, []] },
  {
    name: "patchtst",
    file: "site",
    common: ["--model", "patchtst", "--warmup-max", "4000"],
    ours: [PAPER, [...PAPER, "--budget", "192kB"], [...PAPER, "--budget", "192kB", "--budget-counts", "ram"]],
  },
];

const folder = mkdtempSync(join(tmpdir(), "meterfleet-bench-"));
const workers = ["--workers", `${availableParallelism()}`];
const python = findPython(given.python);
console.log(`${availableParallelism()} cores of ${cpus()[0].model}, Node ${process.versions.node}`);
try {
  for (const { name, file, common, ours } of CASES.filter(({ name }) => name.includes(given.only))) {
    const [fileName, meters] = FILES[file];
    const path = given.data ? join(given.data, fileName) : await syntheticFile(folder, meters);
    const peer = baseline(python, [path, ...common, ...workers]);
    const row = ({ seconds, mse, peakBytes }) => ({
      seconds: Number(seconds.toFixed(1)),
      "times as fast": Number((peer.seconds / seconds).toFixed(2)),
      ...Object.fromEntries(["static", "shared", "tuned"].map((arm) => [arm, Number(mse[arm].toFixed(4))])),
      ...(peakBytes && { "peak MB": Math.round(peakBytes / 1e6) }),
    });
    const rows = { PyTorch: row(peer) };
    for (const words of ours)
      rows[words.join(" ") || "defaults"] = row(meterfleet(folder, [path, ...common, ...words, ...workers]));
    console.log(`\n${name} on ${given.data ? fileName : `${meters} synthetic meters`} ${common.join(" ")}`);
    console.table(rows);
  }
} finally {
  rmSync(folder, { recursive: true });
}
