// The seasonal model is running profiles and a small regression. learners/seasonal runs it, and docs/seasonal.md describes it.
import { FIRST_WIDTH, NETWORK_INPUTS, READING_FEATURES, SECOND_WIDTH } from "../device/seasonal/features.ts";
import type { Built, Model, Ops, Shape } from "./model.ts";

/** A size has at most so many groups of steps, bins in a day, and rows kept of a window. The largest is first. */
export const SEASONAL_SIZES: Record<string, { groups: number; bins: number; rows: number }> = {
  full: { groups: 8, bins: 96, rows: 96 },
  half: { groups: 4, bins: 48, rows: 48 },
  quarter: { groups: 2, bins: 24, rows: 24 },
  eighth: { groups: 1, bins: 24, rows: 12 },
};

/** A forecast of the temperature also stands in for observations. */
export function countFeatures({ holidays, temperature, expected }: Shape): number {
  return READING_FEATURES + (holidays ? 1 : 0) + (temperature || expected ? 2 : 0) + (expected ? 4 : 0);
}

export function countGroups({ horizon }: Shape, size = "full"): number {
  return Math.min(SEASONAL_SIZES[size].groups, horizon);
}

export const seasonal: Model = {
  subsets: Object.fromEntries(Object.keys(SEASONAL_SIZES).map((size) => [size, [""]])),
  shortestLookback: 1,
  usesSurroundings: true,
  measurePrior: (shape) => [countGroups(shape), countFeatures(shape)],
  solved: { learner: "seasonal", longestLookback: Number.POSITIVE_INFINITY, guardModel: "dlinear" },
};

/** device/seasonal/regression.ts runs this graph from its tensors, in this order. */
function build<T>(ops: Ops<T>, input: T): Built<T> {
  const hidden = ops.relu(ops.linear("second", ops.relu(ops.linear("first", input, FIRST_WIDTH)), SECOND_WIDTH));
  return { output: ops.add(ops.linear("head", hidden, 1), ops.linear("direct", input, 1)), hidden };
}

/** This one's regression has one more feature: the output of a small network that the fleet trains, and that stays in flash. */
export const seasonalNetwork: Model = {
  ...seasonal,
  build,
  rowWidth: NETWORK_INPUTS,
  measurePrior: (shape) => [countGroups(shape), countFeatures(shape) + 1],
};
