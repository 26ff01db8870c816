// This file solves the fleet's prior from sums that were clipped and given noise.
import type { Random } from "../../common/random.ts";
import { layOut } from "../../meter-agent/learners/seasonal/layout.ts";
import { solveSums } from "../../meter-agent/learners/seasonal/pooling.ts";
import type { Shape } from "../../meter-agent/models/model.ts";
import { sumPrivately } from "./mechanism.ts";

/** Any device's sums are far longer than this, so clipping makes all weigh the same. A regression has no scale of its own. */
const BOUND = 1;
/** The noise's eigenvalues reach about twice its deviation times the root of the features. The penalty is this many times that. */
const PENALTY_OVER_NOISE = 2;

/**
 * The penalty doubles until half of it makes the noisy statistics positive definite, so that no pivot is near zero.
 * That reads only the noisy sum, and so costs no more privacy.
 */
export function solvePrivatePrior(
  model: string,
  shape: Shape,
  sums: number[][],
  noise: number,
  random: Random,
): Float32Array {
  const { floats, sizes } = layOut(model, "full", shape);
  const total = sumPrivately(sums, floats.statistics, { bound: BOUND, noise }, random);
  let penalty = PENALTY_OVER_NOISE * 2 * noise * BOUND * Math.sqrt(sizes.features);
  while (!solveSums(model, shape, total, penalty / 2)) penalty *= 2;
  return solveSums(model, shape, total, penalty)!;
}
