// This file bounds what one device can add to a sum, and hides that in noise.
import { drawNormal, type Random } from "../../common/random.ts";

/** Returns what the values must be multiplied by, to be no longer than `bound` in the Euclidean norm. */
export function findClipping(values: ArrayLike<number>, bound: number): number {
  let squares = 0;
  for (let at = 0; at < values.length; at++) squares += values[at] * values[at];
  return Math.min(1, bound / Math.sqrt(squares));
}

/**
 * Sums contributions of `size` values, each clipped to `bound`, with Gaussian noise of `noise` times that on each value.
 * A contribution that is not finite adds nothing. The noise is drawn even if there is none.
 */
export function sumPrivately(
  contributions: ArrayLike<number>[],
  size: number,
  { bound, noise }: { bound: number; noise: number },
  random: Random,
): Float64Array {
  const sum = Float64Array.from({ length: size }, () => bound * noise * drawNormal(random));
  for (const values of contributions) {
    const factor = findClipping(values, bound);
    for (let at = 0; factor > 0 && at < size; at++) sum[at] += factor * values[at];
  }
  return sum;
}
