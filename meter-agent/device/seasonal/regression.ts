// This file has the seasonal learner's forecast and update. Each group of steps has a ridge regression of what the
// fleet's prior leaves unexplained, so its coefficients are drawn toward that prior.
import { allFinite, copy, relu } from "../kernels/elementwise.ts";
import { solve } from "../kernels/matrices/cholesky.ts";
import { linear } from "../kernels/matrices/product.ts";
import { addSample } from "../kernels/ridge.ts";
import { dot } from "../kernels/sums.ts";
import {
  type ConstFloats,
  type Floats,
  f32,
  type i32,
  LANES,
  loadSome,
  type Pointer,
  skip,
  storeSome,
} from "../language.ts";
import type { Observed } from "../rules/records.ts";
import {
  countStatistics,
  describeStep,
  FIRST_WIDTH,
  measureNetworkUnit,
  NETWORK_INPUTS,
  SECOND_WIDTH,
  SUMMARY_FLOATS,
  summarizeDay,
} from "./features.ts";
import { catchUp } from "./profiles.ts";
import { type Outlook, PROFILES, type SeasonalSizes, type Track } from "./records.ts";

/** Runs the graph of models/seasonal.ts, whose tensors lie in `weights` in order. Its two layers go after its `inputs`. */
function runFleetNetwork(inputs: Floats, weights: ConstFloats): f32 {
  const first = skip(inputs, NETWORK_INPUTS);
  const second = skip(first, FIRST_WIDTH);
  const secondWeights = skip(weights, (NETWORK_INPUTS + 1) * FIRST_WIDTH);
  const head = skip(secondWeights, (FIRST_WIDTH + 1) * SECOND_WIDTH);
  const direct = skip(head, SECOND_WIDTH + 1);
  linear(first, inputs, weights, skip(weights, NETWORK_INPUTS * FIRST_WIDTH), 1, NETWORK_INPUTS, FIRST_WIDTH);
  relu(first, first, FIRST_WIDTH);
  linear(second, first, secondWeights, skip(secondWeights, FIRST_WIDTH * SECOND_WIDTH), 1, FIRST_WIDTH, SECOND_WIDTH);
  relu(second, second, SECOND_WIDTH);
  return (
    dot(second, head, SECOND_WIDTH) + head[SECOND_WIDTH] + dot(inputs, direct, NETWORK_INPUTS) + direct[NETWORK_INPUTS]
  );
}

/** The rows that are kept lie evenly over the horizon. */
export function findKeptStep(row: i32, rows: i32, horizon: i32): i32 {
  return (row * horizon + horizon / 2) / rows;
}

/**
 * Writes out[channels, horizon]. `room` holds a day's summary, a step's features, and any network's layers. A window that
 * will be learned from keeps each row's features and base in its `slot` of `kept`. To train a network, commissioning
 * takes each row's inputs and base in `examples`.
 */
export function seasonalForecast(
  sizes: Readonly<SeasonalSizes>,
  tracks: Pointer<Track>,
  allProfiles: ConstFloats,
  allRecent: Floats,
  coefficients: ConstFloats,
  network: ConstFloats | null,
  outlook: Outlook,
  expected: ConstFloats | null,
  room: Floats,
  kept: Floats | null,
  examples: Floats | null,
  _origin: i32,
  out: Floats,
  slot: i32,
): void {
  const horizon = sizes.horizon;
  const count = sizes.features;
  const features = skip(room, SUMMARY_FLOATS);
  for (let channel = 0; channel < sizes.channels; channel++) {
    const track = tracks[channel];
    const profiles = skip(allProfiles, channel * PROFILES * sizes.bins);
    const recent = skip(allRecent, channel * sizes.recentTables * sizes.bins);
    catchUp(sizes, track, profiles, recent, outlook.minute);
    summarizeDay(room, track, profiles, recent, sizes.bins);
    const unit = measureNetworkUnit(track.profileMiss);
    let row = 0;
    for (let step = 0; step < horizon; step++) {
      const place = channel * sizes.rows + Math.min(row, sizes.rows - 1);
      const isKept = row < sizes.rows && step === findKeptStep(row, sizes.rows, horizon);
      const layers = network ? skip(features, count + 1) : null;
      const inputs = examples && isKept ? skip(examples, place * (NETWORK_INPUTS + 1)) : layers;
      const degrees = expected ? expected[step] : Number.NaN;
      const base = describeStep(features, inputs, room, sizes, track, profiles, recent, outlook, step, degrees);
      if (network && layers) features[count - 1] = unit * runFleetNetwork(layers, network);
      const group = (step * sizes.groups) / horizon;
      out[channel * horizon + step] = base + dot(features, skip(coefficients, group * count), count);
      if (!isKept) continue;
      row++;
      features[count] = base;
      if (examples && inputs) inputs[NETWORK_INPUTS] = base;
      if (kept && slot >= 0)
        copy(skip(kept, (slot * sizes.channels * sizes.rows + place) * (count + 1)), features, 1, count + 1);
    }
  }
}

/** A miss of over this many times the usual one is given less weight, as in Huber's loss. */
const USUAL_MISSES_TRUSTED: f32 = 3;
const FORECAST_MISS_RATE = 0.03;

/** Adds the kept rows of the window at `origin` to their groups' statistics, each of which is discounted once. */
export function seasonalObserve(
  sizes: Readonly<SeasonalSizes>,
  observed: Observed,
  tracks: Pointer<Track>,
  statistics: Floats,
  coefficients: ConstFloats,
  prior: ConstFloats,
  kept: ConstFloats,
  values: ConstFloats,
  real: ConstFloats,
  sample: Floats,
  discount: f32,
  origin: i32,
  slot: i32,
): void {
  const count = sizes.features;
  let discounted = 0;
  observed.added = 0;
  for (let channel = 0; channel < sizes.channels; channel++) {
    const limit = USUAL_MISSES_TRUSTED * tracks[channel].forecastMiss;
    let totalMiss: f32 = 0;
    let added = 0;
    for (let row = 0; row < sizes.rows; row++) {
      const step = findKeptStep(row, sizes.rows, sizes.horizon);
      const place = channel * sizes.length + origin + sizes.lead + step;
      if (real[place] === 0) continue;
      const group = (step * sizes.groups) / sizes.horizon;
      const features = skip(kept, ((slot * sizes.channels + channel) * sizes.rows + row) * (count + 1));
      const target = values[place] - features[count];
      const miss = Math.abs(target - dot(features, skip(coefficients, group * count), count));
      const weight = miss > limit ? Math.sqrt(limit / miss) : 1;
      for (let at = 0; at < count; at += LANES)
        storeSome(sample, at, weight * loadSome(features, at, count - at), count - at);
      sample[count] = weight * (target - dot(features, skip(prior, group * count), count));
      const keep = ((discounted >> group) & 1) > 0 ? 1 : discount;
      addSample(skip(statistics, group * countStatistics(count)), sample, count, 1, keep);
      discounted |= 1 << group;
      totalMiss += miss;
      added++;
    }
    if (added > 0)
      tracks[channel].forecastMiss += FORECAST_MISS_RATE * (totalMiss / f32(added) - tracks[channel].forecastMiss);
    observed.added += added;
  }
}

/** Solves each group's coefficients. Returns whether they are finite. */
export function seasonalSolve(
  sizes: Readonly<SeasonalSizes>,
  coefficients: Floats,
  statistics: ConstFloats,
  prior: ConstFloats,
  factor: Floats,
  penalty: f32,
): boolean {
  const count = sizes.features;
  for (let group = 0; group < sizes.groups; group++)
    solve(
      skip(coefficients, group * count),
      factor,
      skip(statistics, group * countStatistics(count)),
      count,
      1,
      penalty,
    );
  for (let at = 0; at < sizes.groups * count; at++) coefficients[at] += prior[at];
  return allFinite(coefficients, sizes.groups * count);
}

/** The checkpoint holds these four in order. One that is null stays as it is. */
export function seasonalRestore(
  sizes: Readonly<SeasonalSizes>,
  recent: Floats | null,
  profiles: Floats | null,
  coefficients: Floats | null,
  statistics: Floats | null,
  checkpoint: ConstFloats,
): void {
  const table = sizes.channels * sizes.bins;
  const learned = skip(checkpoint, sizes.recentTables * table);
  const solved = skip(learned, PROFILES * table);
  const count = sizes.groups * sizes.features;
  if (recent) copy(recent, checkpoint, 1, sizes.recentTables * table);
  if (profiles) copy(profiles, learned, 1, PROFILES * table);
  if (coefficients) copy(coefficients, solved, 1, count);
  if (statistics) copy(statistics, skip(solved, count), 1, sizes.groups * countStatistics(sizes.features));
}
