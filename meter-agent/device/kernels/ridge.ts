// These kernels fit ridge regression from running statistics. The bias is the last input. The statistics are a packed
// triangle, whose row k is Σ x[k]·x[k…] and then Σ x[k]·y. A sample is one window: its inputs, a 1, and its targets.
import {
  type ConstFloats,
  type Floats,
  type f32,
  type i32,
  LANES,
  load,
  loadSome,
  madd,
  skip,
  splat,
  store,
  storeSome,
  unrolled,
  vectors,
} from "../language.ts";
import { countTrainedTargets } from "../rules/masks.ts";
import type { Observed } from "../rules/records.ts";
import { allFinite, copy } from "./elementwise.ts";
import { solve } from "./matrices/cholesky.ts";
import { product } from "./matrices/product.ts";

/**
 * Adds to the ends of the rows that have `whole` floats and then part of a vector, and returns the row after them.
 * Those ends lie within a vector of each other, where a read would wait for a write, so all are read first.
 */
function addToEnds(
  rows: Floats,
  factors: ConstFloats,
  last: ConstFloats,
  whole: i32,
  most: i32,
  fewest: i32,
  discount: f32,
): Floats {
  const ends = vectors(LANES);
  let row = rows;
  for (const fewer of unrolled(LANES - 1)) {
    const count = LANES - 1 - fewer;
    if (count <= most && count >= fewest) {
      const before = splat(discount) * loadSome(row, whole, count);
      ends[fewer] = madd(splat(factors[-count]), loadSome(last, -count, count), before);
      row = skip(row, whole + count);
    }
  }
  row = rows;
  for (const fewer of unrolled(LANES - 1)) {
    const count = LANES - 1 - fewer;
    if (count <= most && count >= fewest) {
      storeSome(row, whole, ends[fewer], count);
      row = skip(row, whole + count);
    }
  }
  return skip(row, whole);
}

/** statistics = discount·statistics + the products of one sample. */
export function addSample(statistics: Floats, sample: ConstFloats, inputs: i32, outputs: i32, discount: f32): void {
  const keep = splat(discount);
  const width = inputs + outputs;
  let row = statistics;
  let terms = sample;
  for (let length = width; length > outputs && length >= LANES; length--, terms = skip(terms, 1)) {
    const factor = splat(terms[0]);
    for (let at = 0; at + LANES <= length; at += LANES)
      store(row, at, madd(factor, load(terms, at), keep * load(row, at)));
    row = skip(row, length);
  }
  if (LANES > 1) {
    for (let whole = width - (width % LANES); whole >= 0 && whole + LANES > outputs; whole -= LANES) {
      const factors = skip(sample, width - whole);
      const fewest = outputs + 1 - whole;
      statistics = addToEnds(statistics, factors, skip(sample, width), whole, width - whole, fewest, discount);
    }
  }
}

/** Writes out[channels, horizon], from each channel's window at `origin` in values[channels, length]. */
export function ridgeForecast(
  weights: ConstFloats,
  values: ConstFloats,
  channels: i32,
  length: i32,
  lookback: i32,
  horizon: i32,
  origin: i32,
  out: Floats,
): void {
  const bias = skip(weights, lookback * horizon);
  product(
    out,
    horizon,
    skip(values, origin - lookback),
    length,
    1,
    weights,
    horizon,
    channels,
    horizon,
    lookback,
    bias,
    0,
  );
}

/** Adds each channel's window at `origin` to the statistics, which are discounted once. The series is [channels, length]. */
export function ridgeObserve(
  tally: Observed,
  statistics: Floats,
  sample: Floats,
  weights: ConstFloats,
  values: ConstFloats,
  real: ConstFloats,
  channels: i32,
  length: i32,
  lookback: i32,
  lead: i32,
  horizon: i32,
  discount: f32,
  origin: i32,
): void {
  const targets = skip(sample, lookback + 1);
  tally.added = 0;
  tally.forecast = 0;
  for (let position = origin; position < channels * length; position += length) {
    const first = position + lead;
    const trained = countTrainedTargets(real, position, lookback, lead, horizon);
    if (trained === 0) continue;
    copy(sample, skip(values, position - lookback), 1, lookback);
    sample[lookback] = 1;
    // All the steps share one triangle, so a missing target cannot be left out. Its own forecast pulls nowhere.
    if (trained < horizon) {
      ridgeForecast(weights, values, 1, length, lookback, horizon, position, targets);
      tally.forecast++;
    }
    for (let step = 0; step < horizon; step++) if (real[first + step] > 0) targets[step] = values[first + step];
    addSample(statistics, sample, lookback + 1, horizon, tally.added === 0 ? discount : 1);
    tally.added++;
  }
}

/** The checkpoint holds the weights and then the statistics. With no `weights`, only the statistics return to it. */
export function ridgeRestore(
  weights: Floats | null,
  statistics: Floats,
  checkpoint: ConstFloats,
  lookback: i32,
  horizon: i32,
): void {
  const count = (lookback + 1) * horizon;
  if (weights) copy(weights, checkpoint, 1, count);
  copy(statistics, skip(checkpoint, count), 1, count + ((lookback + 1) * (lookback + 2)) / 2);
}

/** Solves for the weights. If they are not finite, it returns to the checkpoint and returns false. */
export function ridgeUpdate(
  weights: Floats,
  factor: Floats,
  statistics: Floats,
  checkpoint: ConstFloats,
  lookback: i32,
  horizon: i32,
  penalty: f32,
): boolean {
  solve(weights, factor, statistics, lookback + 1, horizon, penalty);
  if (allFinite(weights, (lookback + 1) * horizon)) return true;
  ridgeRestore(weights, statistics, checkpoint, lookback, horizon);
  return false;
}
