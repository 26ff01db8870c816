// `npm run bench -- [CASE…]` starts here. docs/performance.md describes the cases and the options.
import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { benchAccuracy } from "./accuracy.js";
import { benchConstants } from "./constants.js";
import { findPython, holdToAvx2, prepareKernels, syntheticFile } from "./contenders.js";
import { benchCosts } from "./costs.js";
import { benchDlinear, benchKernels, benchPatchtst, benchStudies } from "./cpu.js";
import { benchGpu } from "./gpu.js";
import { benchQueue, benchReport } from "./overheads.js";
import { benchRecommend, benchSeasonal } from "./peers.js";
import { benchRanges } from "./ranges.js";
import { benchRead } from "./reading.js";
import { benchHuge, benchScale, benchStart } from "./scale.js";
import { benchTimings } from "./timings.js";
import { benchCommands, benchLibrary, benchShapes } from "./wide.js";

const CASES = {
  kernels: benchKernels,
  dlinear: benchDlinear,
  patchtst: benchPatchtst,
  seasonal: benchSeasonal,
  recommend: benchRecommend,
  studies: benchStudies,
  read: benchRead,
  report: benchReport,
  queue: benchQueue,
  commands: benchCommands,
  timings: benchTimings,
  library: benchLibrary,
  shapes: benchShapes,
  start: benchStart,
  scale: benchScale,
};
/** These run only when they are named. */
const OTHERS = {
  gpu: benchGpu,
  huge: benchHuge,
  constants: benchConstants,
  costs: benchCosts,
  ranges: benchRanges,
  accuracy: benchAccuracy,
};
const ALL = { ...CASES, ...OTHERS };

const { values: given, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    data: { type: "string" },
    python: { type: "string" },
    avx2: { type: "boolean" },
    backend: { type: "string", default: "webgpu" },
    "torch-device": { type: "string", default: "cuda" },
    meters: { type: "string", default: "240" },
  },
});
const names = positionals.length > 0 ? positionals : Object.keys(CASES);
if (!names.every((name) => name in ALL)) {
  console.error(`The cases are ${Object.keys(ALL).join(", ")}.`);
  process.exit(2);
}

if (names.includes("constants") && !given.data) {
  console.error("constants needs --data.");
  process.exit(2);
}

const WITH_TORCH = ["kernels", "dlinear", "patchtst", "seasonal", "read", "gpu"];
const python = names.some((name) => WITH_TORCH.includes(name)) && findPython(given.python, "torch");
const folder = mkdtempSync(join(tmpdir(), "meterfleet-bench-"));
process.env.METERFLEET_CACHE = join(folder, "cache");
process.env.METERFLEET_KERNEL_CACHE = join(folder, "kernels");
console.log(`${availableParallelism()} cores of ${cpus()[0].model}, Node ${process.versions.node}`);
try {
  if (given.avx2) holdToAvx2();
  prepareKernels(folder);
  const fileOf = (name, meters) => (given.data ? join(given.data, name) : syntheticFile(folder, meters));
  const bench = {
    folder,
    python,
    given,
    fleetFile: fileOf("fleet240.csv.gz", 240),
    otherFile: fileOf("fox15.csv", 15),
    siteFile: fileOf("rat15.csv", 15),
  };
  for (const name of names) await ALL[name](bench);
} finally {
  rmSync(folder, { recursive: true });
}
