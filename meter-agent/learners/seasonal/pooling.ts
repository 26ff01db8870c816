// The fleet's prior is one regression on all its devices' rows. Each device sends sums, and never a reading.
import type { SeasonalSizes, Track } from "../../device/seasonal/records.ts";
import type { Shape } from "../../models/model.ts";
import { UNLIMITED } from "../../program/budget.ts";
import { wireKernel } from "../../program/wiring.ts";
import { Arena } from "../../targets/wasm/arena.ts";
import type { FitHistory } from "../learner.ts";
import { passOver } from "./fit.ts";
import { layOut, listNeeds } from "./layout.ts";
import { PENALTY } from "./running.ts";
import { USUAL_RATE } from "./seasonal.ts";

/** `sums` are a device's statistics, already multiplied by its `weight`. */
export type Sums = { sums: number[]; weight: number; operations: number };

/** No device counts for more than one whose usual miss is this many deviations. */
const SMALLEST_MISS = 0.05;

/** A device that is hard to forecast counts for less, or the few wildest would set the prior. `history.weights` have a prior of 0. */
export function gatherSums(model: string, history: FitHistory): Sums {
  let [misses, count] = [0, 0];
  let tracks: Track[] | undefined;
  return passOver(layOut(model, "full", history.shape), history, {
    rate: USUAL_RATE,
    discount: 1,
    onForecast(_, arena) {
      tracks ??= arena.records<Track>("tracks", "Track");
      for (const { forecastMiss } of tracks) misses += forecastMiss;
      count += tracks.length;
    },
    finish(arena, operations) {
      const weight = count > 0 ? 1 / Math.max(SMALLEST_MISS, misses / count) ** 2 : 0;
      return { sums: Array.from(arena.floats("statistics"), (sum) => Math.fround(weight * sum)), weight, operations };
    },
  });
}

/** Returns nothing if the statistics, with `penalty` on their diagonal, are not positive definite. */
export function solveSums(model: string, shape: Shape, total: Float64Array, penalty: number): Float32Array | undefined {
  const layout = layOut(model, "full", shape);
  const arena = new Arena(listNeeds(layout, 1), UNLIMITED);
  const [solution, statistics, zeros, room] = ["coefficients", "statistics", "prior", "room"].map((name) =>
    arena.floats(name),
  );
  statistics.set(total);
  const sizes = Object.assign(arena.records<SeasonalSizes>("seasonalSizes", "SeasonalSizes")[0], layout.sizes);
  const isSound = wireKernel<() => boolean>("seasonalSolve", sizes, solution, statistics, zeros, room, penalty)();
  const prior = isSound ? new Float32Array(solution) : undefined;
  arena.release();
  return prior;
}

/** Solves the devices' sums, given in a fixed order. Sums that are not finite are left out, and with none the prior is 0. */
export function solvePrior(model: string, shape: Shape, sent: Sums[]): Float32Array {
  const devices = sent.filter(({ sums, weight }) => sums.every(Number.isFinite) && weight > 0);
  const { floats } = layOut(model, "full", shape);
  const total = new Float64Array(floats.statistics);
  for (const { sums } of devices) for (const [at, sum] of sums.entries()) total[at] += sum;
  const meanWeight = devices.reduce((sum, { weight }) => sum + weight, 0) / devices.length;
  return (
    solveSums(
      model,
      shape,
      total.map((sum) => sum / meanWeight),
      PENALTY,
    ) ?? new Float32Array(floats.coefficients)
  );
}
