// `npm run bench -- seasonal` and `recommend` time those two beside their peers, on the same file and cores.
import { baseline, findPython, inTurns, meterfleet, round } from "./contenders.js";
import { runHeadEnd } from "./head-end.js";

function show(results) {
  const [[, peer]] = results;
  const rowOf = ({ seconds, mse }) => ({
    seconds: round(seconds),
    "times as fast": round(peer.seconds / seconds),
    error: Number(mse.toFixed(4)),
  });
  console.table(Object.fromEntries(results.map(([name, result]) => [name, rowOf(result)])));
}

function timeArm(folder, words, command, arm) {
  const { seconds, mse } = meterfleet(folder, words, [command]);
  return { seconds, mse: mse[arm] };
}

export async function benchSeasonal({ folder, python, fleetFile }) {
  const words = [fleetFile, "--model", "seasonal", "--arms", "static,shared"];
  show(
    await inTurns({
      NumPy: () => baseline(python, [fleetFile], "seasonal_trial.py"),
      native: () => timeArm(folder, words, "run", "shared"),
      wasm: () => timeArm(folder, [...words, "--kernels", "wasm"], "run", "shared"),
    }),
  );
}

export async function benchRecommend({ folder, given, fleetFile }) {
  const python = findPython(given.python, "lightgbm");
  const { seconds, rows } = await runHeadEnd({ folder, python }, { files: [fleetFile] }, { isTimed: true });
  const timeWith = (...words) =>
    timeArm(folder, [fleetFile, "--budget", "32KiB", ...words], "recommend", "recommended");
  show([
    ["LightGBM", { seconds, mse: rows.reduce((sum, { mse }) => sum + mse, 0) / rows.length }],
    ["recommend", timeWith()],
    ["recommend --models seasonal", timeWith("--models", "seasonal")],
  ]);
}
