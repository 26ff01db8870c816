// This file defines conditioned readings, and what their masks say about each window.

import type { Shape } from "../models/model.ts";
import type { Sums } from "./loss.ts";
import { addSquaredErrors, countReal, countTrained, countTrainedTargets } from "./rules/masks.ts";
import { windowSpan } from "./windows.ts";

/**
 * Both arrays are [channels, length]: `values` are normalized with gaps filled, and `real` is 1 for a real reading. A
 * window is named by its position, channel · length + origin. If rows are stored samples, `channels` has each one's.
 */
export type Series = { values: Float32Array; real: Float32Array; length: number; channels?: Int32Array };

/** Lists the window of every channel at each origin, origin by origin. */
export function listPositions(origins: Int32Array, channels: number, length: number): Int32Array {
  if (channels === 1) return origins;
  const positions = new Int32Array(origins.length * channels);
  for (let at = 0; at < positions.length; at++)
    positions[at] = (at % channels) * length + origins[Math.floor(at / channels)];
  return positions;
}

/** Counts the targets that the window at `position` is trained on: its real ones, or none. */
export function trainedTargets(real: Float32Array, position: number, { lookback, lead = 0, horizon }: Shape): number {
  return countTrainedTargets(real, position, lookback, lead, horizon);
}

/** Computes `trainedTargets` at every position, with zero where no window fits. */
export function trainedTargetsTable({ real, length }: Pick<Series, "real" | "length">, shape: Shape): Int32Array {
  const table = new Int32Array(real.length);
  const { lookback, lead = 0, horizon } = shape;
  const span = windowSpan(shape);
  for (let start = 0; start < real.length; start += length) {
    const [first, last] = [start + lookback, start + length - span];
    if (first > last) continue;
    let inputs = countReal(real, start, first);
    let targets = countReal(real, first + lead, first + span);
    for (let origin = first; ; origin++) {
      table[origin] = countTrained(inputs, targets, lookback + horizon);
      if (origin === last) break;
      inputs += real[origin] - real[origin - lookback];
      targets += real[origin + span] - real[origin + lead];
    }
  }
  return table;
}

/** Adds the errors of `forecast[from, from + horizon)` against the real targets that begin at `position`. */
export function addErrors(
  sums: Sums,
  series: Series,
  position: number,
  forecast: Float32Array,
  from: number,
  horizon: number,
): void {
  sums.squared = addSquaredErrors(sums.squared, series.values, series.real, position, forecast, from, horizon);
  sums.count += countReal(series.real, position, position + horizon);
}
