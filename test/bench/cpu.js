// `npm run bench` times whole commands beside the PyTorch baseline, in turn, on the same files and cores.
import { availableParallelism } from "node:os";
import { basename } from "node:path";
import { median } from "../../common/statistics.ts";
import { baseline, meterfleet, round, timed } from "./contenders.js";

const PAPER = ["--preset", "paper"];
const SHORT_PATCHTST = ["--model", "patchtst", "--meters", "8", "--warmup-max", "1000"];

/** Each of `ours` is timed against one run of the baseline. */
function compare({ folder, python }, file, common, ours) {
  const words = [file, ...common, "--workers", `${availableParallelism()}`];
  const peer = baseline(python, words);
  const row = ({ seconds, mse, peakBytes }) => ({
    seconds: Number(seconds.toFixed(1)),
    "times as fast": Number((peer.seconds / seconds).toFixed(2)),
    ...Object.fromEntries(["static", "shared", "tuned"].map((arm) => [arm, Number(mse[arm].toFixed(4))])),
    ...(peakBytes && { "peak MB": Math.round(peakBytes / 1e6) }),
  });
  const rows = { PyTorch: row(peer) };
  for (const variant of ours) rows[variant.join(" ") || "defaults"] = row(meterfleet(folder, [...words, ...variant]));
  console.log(`\n${basename(file)} ${common.join(" ")}`);
  console.table(rows);
}

export function benchDlinear(bench) {
  compare(
    bench,
    bench.fleetFile,
    ["--model", "dlinear"],
    [PAPER, [], ["--model", "patchtst", "--commission", "fleet"]],
  );
}

/** Each stage is given in seconds on all the cores. The baseline's own figures are for one core. */
export function benchPatchtst({ folder, python, siteFile, fleetFile }) {
  const cores = availableParallelism();
  const words = [siteFile, ...SHORT_PATCHTST, "--workers", `${cores}`];
  const peer = baseline(python, words);
  const whole = meterfleet(folder, [...words, ...PAPER, "--no-report"]);
  // A rehearsal is brief, so it takes more meters to time.
  const many = [fleetFile, "--model", "patchtst", "--meters", "120", "--warmup-max", "10", "--arms", "tuned"];
  const [full, head] = ["full", "head"].map(
    (subset) => meterfleet(folder, [...many, ...PAPER, "--no-report", "--adapt", subset]).stageSeconds.rehearse,
  );
  const { warmup, rehearse, stream } = whole.stageSeconds;
  const row = (other, seconds) => ({
    against: round(other),
    meterfleet: round(seconds),
    "times as fast": round(other / seconds),
  });
  console.log(`\n${basename(siteFile)} ${words.slice(1).join(" ")}`);
  console.table({
    "whole, against PyTorch": row(peer.seconds, whole.seconds),
    "warmup, against PyTorch": row(peer.warmupCoreSeconds / cores, warmup),
    "rehearsal and stream, against PyTorch": row(peer.onlineCoreSeconds / cores, rehearse + stream),
    "rehearsal of the head against full, 120 meters": row(full, head),
  });
  console.table({ PyTorch: peer.mse, meterfleet: whole.mse });
}

/** The two fleet studies (warmups cached) and `forecast` (uncached) are timed against the run that fills the cache. */
export function benchStudies({ folder, fleetFile }) {
  const timeCached = (...command) => meterfleet(folder, [fleetFile], command, true).seconds;
  const first = timeCached("run");
  const row = (seconds) => ({
    seconds: Number(seconds.toFixed(1)),
    "share of a run": Number((seconds / first).toFixed(2)),
  });
  console.log(`\n${basename(fleetFile)}`);
  console.table({
    "run, uncached": row(first),
    "study tuning": row(timeCached("study", "tuning")),
    "study budget": row(timeCached("study", "budget")),
    "forecast, uncached": row(median([1, 2, 3].map(() => timed(["forecast", fleetFile, "--no-cache"]).seconds))),
  });
}

const LSTM_STEPS = 3000;

/** This times one warmup step on one core. meterfleet's time includes the validations. */
function timeLstmStep({ folder, siteFile }, ...more) {
  const words = [siteFile, ...PAPER, "--model", "lstm", "--meters", "1", "--workers", "1", "--arms", "static", ...more];
  return (1000 * meterfleet(folder, [...words, "--warmup-max", `${LSTM_STEPS}`]).stageSeconds.warmup) / LSTM_STEPS;
}

/** This times the same work for PyTorch and for both kinds of kernels, with a model of each kind. */
export function benchKernels(bench) {
  const { folder, python, fleetFile, siteFile, given } = bench;
  const workers = ["--workers", `${availableParallelism()}`];
  const timeRun = (words, ...more) => [
    () => baseline(python, [...words, ...workers]).seconds,
    (kernels) => meterfleet(folder, [...words, ...workers, ...PAPER, ...more, "--kernels", kernels]).seconds,
  ];
  const works = {
    "An LSTM's step, ms": [
      () => baseline(python, [`${LSTM_STEPS}`], "torch_lstm.py").milliseconds,
      (kernels) => timeLstmStep(bench, "--kernels", kernels),
    ],
    "PatchTST, a whole run, s": timeRun([siteFile, ...SHORT_PATCHTST], "--no-report"),
    "DLinear, fleet240, s": timeRun([fleetFile, "--model", "dlinear"]),
  };
  for (const [name, [timePeer, timeOurs]] of Object.entries(works)) {
    const times = { PyTorch: timePeer(), native: timeOurs("native") };
    // WebAssembly is the same whatever the others are held to.
    if (!given.avx2) times.wasm = timeOurs("wasm");
    if (name.includes("fleet240")) times["native, with the defaults"] = meterfleet(folder, [fleetFile]).seconds;
    const row = ([contender, time]) => [
      contender,
      { [name]: round(time), "times as fast": round(times.PyTorch / time) },
    ];
    console.table(Object.fromEntries(Object.entries(times).map(row)));
  }
}
