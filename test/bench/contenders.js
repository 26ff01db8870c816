// This file starts the programs that the benchmark times, and makes their input when it is given none.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../scripts/stamp.js";

const LAUNCH = [join(ROOT, "scripts/launch.js"), "start"];

/** Each baseline imports its `modules`, which conda-forge's `packages` provide. */
const BASELINES = {
  torch: { needs: "PyTorch and pandas", modules: "torch, pandas", packages: ["pytorch-cpu", "pandas"] },
  lightgbm: { needs: "LightGBM and NumPy", modules: "lightgbm, numpy", packages: ["lightgbm", "numpy"] },
};

/** A baseline uses the Python named, else the system's if that can run it, else one that micromamba installs. */
export function findPython(named, name) {
  if (named) return named;
  const { needs, modules, packages } = BASELINES[name];
  if (spawnSync("python3", ["-c", `import ${modules}`]).status === 0) return "python3";
  const cached = join(ROOT, "node_modules/.cache", name);
  const python = join(cached, "bin/python");
  const create = ["create", "-qy", "-p", cached, "-c", "conda-forge", ...packages];
  if (existsSync(python) || spawnSync("micromamba", create, { stdio: ["ignore", 2, 2] }).status === 0) return python;
  console.error(`The baseline needs ${needs}. Name a Python that has them with --python, or install micromamba.`);
  process.exit(2);
}

/** Holds meterfleet, PyTorch and the libraries that PyTorch calls to 256-bit vectors. */
export function holdToAvx2() {
  Object.assign(process.env, {
    METERFLEET_TARGET: "avx2",
    ATEN_CPU_CAPABILITY: "avx2",
    MKL_ENABLE_INSTRUCTIONS: "AVX2",
    ONEDNN_MAX_CPU_ISA: "AVX2",
    OPENBLAS_CORETYPE: "Haswell",
  });
}

/** Makes a tiny run twice, so that no timed run has to build the kernels, and reports what building them took. */
export function prepareKernels(folder) {
  const [first, second] = [1, 2].map(() => meterfleet(folder, ["--meters", "1", "--warmup-max", "10", "--no-report"]));
  console.log(
    `The kernels are ${first.engine.kernels}, and the first run took ${round(first.seconds - second.seconds)} s longer than the second.`,
  );
}

function run(command, words, env = process.env) {
  console.error(`Running ${[command, ...words].join(" ")}`);
  return JSON.parse(execFileSync(command, words, { env, stdio: ["ignore", "pipe", "pipe"], maxBuffer: 1e8 }));
}

/** The baseline is timed by its own clock, which leaves out starting Python and importing PyTorch. */
export function baseline(python, words, script = "torch_fleet.py") {
  return run(python, [join(ROOT, "test/bench", script), ...words]);
}

/** The wall clock times the whole command, from the launcher that `npm start` calls. */
export function meterfleet(folder, words, command = ["run"], cache = false) {
  const outputOptions = [...(cache ? [] : ["--no-cache"]), "--json", "--out", mkdtempSync(join(folder, "run-"))];
  const env = { ...process.env, METERFLEET_CACHE: join(folder, "cache") };
  const began = performance.now();
  const {
    arms,
    engine,
    timing,
    digest,
    folder: out,
  } = run(process.execPath, [...LAUNCH, ...command, ...words, ...outputOptions], env);
  const seconds = (performance.now() - began) / 1000;
  return {
    seconds,
    arms,
    engine,
    digest,
    out,
    stageSeconds: timing.stageSeconds,
    peakBytes: timing.peakRssBytes,
    mse: Object.fromEntries(arms.map(({ name, mse }) => [name, mse])),
  };
}

/** This measures the wall time, processor time and peak memory of any command, and its main thread's processor time. */
export function timed(words) {
  console.error(`Running ${words.join(" ")}`);
  const report =
    'data:text/javascript,process.on("exit",()=>process.stderr.write("\\n"+JSON.stringify({...process.resourceUsage(),...process.threadCpuUsage()})))';
  const began = performance.now();
  const { status, stderr } = spawnSync(process.execPath, ["--import", report, ...LAUNCH, ...words], {
    stdio: ["ignore", "ignore", "pipe"],
    encoding: "utf8",
  });
  if (status !== 0) throw new Error(stderr);
  const seconds = (performance.now() - began) / 1000;
  const { maxRSS, userCPUTime, systemCPUTime, user, system } = JSON.parse(stderr.split("\n").at(-1));
  const [cpuSeconds, mainSeconds] = [(userCPUTime + systemCPUTime) / 1e6, (user + system) / 1e6];
  return { seconds, cpuSeconds, mainSeconds, peakBytes: 1024 * maxRSS };
}

export function syntheticFile(folder, count) {
  const path = join(folder, `synthetic${count}.csv`);
  if (!existsSync(path))
    execFileSync(process.execPath, [...LAUNCH, "data", "generate", "--meters", `${count}`, "--out", path], {
      stdio: "ignore",
    });
  return path;
}

const TURNS = 3;

/** The result pairs each contender's name with its turn of median time. */
export async function inTurns(contenders) {
  const results = Object.keys(contenders).map((name) => [name, []]);
  for (let turn = 0; turn < TURNS; turn++) for (const [name, turns] of results) turns.push(await contenders[name]());
  return results.map(([name, turns]) => [name, turns.sort((a, b) => a.seconds - b.seconds)[TURNS >> 1]]);
}

export function round(value) {
  return Number(value.toPrecision(3));
}
