// `npm run bench -- gpu` compares the tfjs engine's errors with the simd engine's. It then times a fleet's warmup on
// the tfjs engine, on the PyTorch baseline on the same GPU, and on the simd engine on two cores and on all.
import { availableParallelism } from "node:os";
import { baseline, meterfleet, round } from "./contenders.js";

/** A GPU's counts are milestones, where the baseline waits for it. The simd engine takes fewer where it is slow. */
const STEPS = {
  dlinear: { gpu: 20000, allCores: 20000, twoCores: 20000 },
  patchtst: { gpu: 2000, allCores: 200, twoCores: 50 },
  lstm: { gpu: 500, allCores: 500, twoCores: 200 },
};
/** This is the first milestone. A trial of the benchmark with no GPU takes no more steps. */
const FEW_STEPS = 200;

function compareErrors({ folder, siteFile }, tfjs) {
  const rows = ["dlinear", "mlp", "patchtst", "lstm"].map((model) => {
    const words = [siteFile, "--model", model, "--budget", "none", "--warmup-max", `${FEW_STEPS}`];
    const [ours, simd] = [meterfleet(folder, [...words, ...tfjs]).mse, meterfleet(folder, words).mse];
    const differences = Object.keys(simd).map((arm) => [arm, Math.abs(ours[arm] / simd[arm] - 1).toExponential(1)]);
    return [model, Object.fromEntries(differences)];
  });
  console.log(`\nThe relative difference of the engines' errors, after ${FEW_STEPS} steps of warmup`);
  console.table(Object.fromEntries(rows));
}

function timeWarmup({ folder, python, fleetFile, given }, tfjs, model) {
  const { meters, "torch-device": device } = given;
  const steps = STEPS[model];
  const limit = (count) => (device === "cpu" ? Math.min(count, FEW_STEPS) : count);
  const wordsFor = (count) => [fleetFile, "--model", model, "--meters", meters, "--warmup-max", `${limit(count)}`];
  const row = (count, seconds, mse) => ({
    steps: limit(count),
    seconds: round(seconds),
    "ms a step": round((1000 * seconds) / limit(count)),
    "static error": round(mse.static),
  });
  function ours(count, words) {
    const run = meterfleet(folder, [...wordsFor(count), "--preset", "paper", "--arms", "static", ...words]);
    return { ...row(count, run.stageSeconds.warmup, run.mse), device: run.engine.device };
  }
  const onOneDevice = ["--device", device, "--workers", "1", "--group", meters, "--static"];
  const peer = baseline(python, [...wordsFor(steps.gpu), ...onOneDevice]);
  const rows = {
    tfjs: ours(steps.gpu, tfjs),
    PyTorch: { ...row(steps.gpu, peer.warmupCoreSeconds, peer.mse), device },
    "simd, all cores": ours(steps.allCores, ["--workers", `${availableParallelism()}`]),
    "simd, 2 workers": ours(steps.twoCores, ["--workers", "2"]),
  };
  console.log(`\nWarmup of ${model} on ${meters} meters, its start included`);
  console.table(rows);
}

export function benchGpu(bench) {
  const tfjs = ["--engine", "tfjs", "--backend", bench.given.backend];
  compareErrors(bench, tfjs);
  for (const model of Object.keys(STEPS)) timeWarmup(bench, tfjs, model);
}
