// `npm run bench -- timings` times a run on finer readings, on more frequent forecasts, and on each kind of kernels.
import { readFileSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { noise, randomStream } from "../../common/random.ts";
import { meterfleet, round } from "./contenders.js";
import { operationsIn, productSpeed } from "./limit.js";

const QUARTER_MILLISECONDS = 900_000;

/** Writes a wide hourly file again with four readings an hour. They vary a little, so that none looks stuck. */
function splitIntoQuarters(folder, file) {
  const [header, ...lines] = readFileSync(file, "utf8").trim().split("\n");
  const random = randomStream(0, "bench", "quarters");
  const quarters = lines.flatMap((line) => {
    const [time, ...cells] = line.split(",");
    const hour = Date.parse(`${time.slice(0, 16).replace(" ", "T")}Z`);
    return [0, 1, 2, 3].map((quarter) => [
      new Date(hour + quarter * QUARTER_MILLISECONDS).toISOString(),
      ...cells.map((cell) => cell && (cell * (1 + 0.02 * noise(random))).toFixed(2)),
    ]);
  });
  const path = join(folder, "quarters.csv");
  writeFileSync(path, [header, ...quarters].join("\n"));
  return path;
}

export function benchTimings({ folder, otherFile }) {
  const best = productSpeed() * availableParallelism();
  const quarters = [splitIntoQuarters(folder, otherFile), "--interval", "15min"];
  const timings = {
    "hourly, daily issue": [otherFile],
    "hourly, hourly issue": [otherFile, "--issue-every", "1h"],
    "15-minute, daily issue": quarters,
    "15-minute, hourly issue": [...quarters, "--issue-every", "1h"],
  };
  const rows = ["dlinear", "seasonal"].flatMap((model) =>
    Object.entries(timings).map(([timing, words]) => {
      const [native, wasm] = ["native", "wasm"].map((kernels) =>
        meterfleet(folder, [...words, "--model", model, "--budget", "none", "--kernels", kernels]),
      );
      const limit = operationsIn(native.out) / best;
      return { model, timing, native: round(native.seconds), wasm: round(wasm.seconds), limit: round(limit) };
    }),
  );
  console.log("\nSeconds for 15 meters");
  console.table(rows);
}
