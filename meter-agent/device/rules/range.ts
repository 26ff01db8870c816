// A range lies around each forecast, as wide as past misses say it must be to hold a wanted share of the readings.
// This is adaptive conformal prediction (Gibbs and Candès, 2021), with its feedback on the width's multiplier.
import {
  type ConstFloats,
  type ConstPointer,
  type Floats,
  f32,
  f64,
  type i32,
  type Pointer,
  skip,
} from "../language.ts";
import { type Channel, type Forecast, type Observe, type Sizes, SPARE } from "./records.ts";

/** This is the running mean of one step of the horizon's absolute miss, in normalized units. */
export type UsualMiss = { size: f32 };

/** This is what a range keeps of one channel. */
export type RangeState = {
  multiplier: f32;
  /** This is the mean miss of the last few windows. */
  recentMiss: f32;
  /** The usual misses are plain means of the first windows, and this counts those. */
  windows: f32;
  /** This is 1 once a reading has been below zero. Until then, no range goes there. */
  hasExported: f32;
};

const USUAL_RATE = 0.04;
const RECENT_RATE = 0.5;
const MULTIPLIER_GAIN = 0.15;
/** A window of fewer steps than this says less, and so moves the usual misses and the multiplier less. */
const FULL_WINDOW_STEPS = 24;
/** These bounds let a multiplier come back soon from a spell of exact forecasts, or of hopeless ones. */
const LEAST_MULTIPLIER = 0.02;
const MOST_MULTIPLIER = 30.0;
/** No miss is expected to be smaller than this, or counts for more than so many times the usual one plus a deviation. */
const LEAST_MISS = 0.001;
const MOST_TIMES_USUAL = 10.0;
/** A reading this share of the width from the edge counts as partly inside, so that rounding cannot tip the multiplier. */
const EDGE = 0.1;
/** A zero that was normalized in float32 may come back below zero by this share of the mean's size. */
const ZERO_ROUNDING: f64 = 0.0001;

/** Returns what one channel's usual misses are multiplied by, to give half of its range's width. */
function findWidening(state: RangeState, usual: Pointer<UsualMiss>, horizon: i32): f32 {
  let sum: f32 = 0;
  for (let step = 0; step < horizon; step++) sum += usual[step].size;
  return state.multiplier * Math.sqrt((state.recentMiss + LEAST_MISS) / (sum / f32(horizon) + LEAST_MISS));
}

/** Writes the ends of the range around the forecast `middle`. All three are [channels, horizon], in the meters' units. */
export function writeRange(
  sizes: Readonly<Sizes>,
  channels: Pointer<Channel>,
  states: Pointer<RangeState>,
  misses: Pointer<UsualMiss>,
  middle: ConstPointer<f64>,
  low: Pointer<f64>,
  high: Pointer<f64>,
): void {
  const horizon = sizes.horizon;
  for (let row = 0; row < sizes.channels; row++) {
    const widening = findWidening(states[row], skip(misses, row * horizon), horizon) * f32(channels[row].deviation);
    for (let at = row * horizon; at < (row + 1) * horizon; at++) {
      const reach = f64(widening * (misses[at].size + LEAST_MISS));
      high[at] = middle[at] + reach;
      low[at] = middle[at] - reach;
      if (states[row].hasExported === 0 && low[at] < 0) low[at] = Math.min(middle[at], 0);
    }
  }
}

/** Where several windows are open at once, each is judged by the half widths that it was `issued` with. */
export function forecastKeepingWidths(
  forecastInner: Forecast,
  sizes: Readonly<Sizes>,
  states: Pointer<RangeState>,
  misses: Pointer<UsualMiss>,
  issued: Floats,
  origin: i32,
  out: Floats,
  slot: i32,
): void {
  forecastInner(origin, out, slot);
  const horizon = sizes.horizon;
  for (let row = 0; slot !== SPARE && row < sizes.channels; row++) {
    const widening = findWidening(states[row], skip(misses, row * horizon), horizon);
    for (let at = row * horizon; at < (row + 1) * horizon; at++)
      issued[slot * sizes.channels * horizon + at] = widening * (misses[at].size + LEAST_MISS);
  }
}

/** Takes in one channel's window. Each array begins at the window's first target. */
function adjustRange(
  state: RangeState,
  usual: Pointer<UsualMiss>,
  issued: ConstFloats | null,
  forecast: ConstFloats,
  values: ConstFloats,
  real: ConstFloats,
  horizon: i32,
  coverage: f32,
  belowZero: f32,
): void {
  const pace = Math.sqrt(Math.min(f32(horizon) / f32(FULL_WINDOW_STEPS), 1));
  const rate = Math.max(USUAL_RATE * pace, 1 / (state.windows + 2));
  const widening = findWidening(state, usual, horizon);
  let count: f32 = 0;
  let inside: f32 = 0;
  let missed: f32 = 0;
  for (let step = 0; step < horizon; step++) {
    const distance = Math.abs(values[step] - forecast[step]);
    if (real[step] === 0 || Number.isNaN(distance)) continue;
    const size = usual[step].size;
    const miss = Math.min(distance, MOST_TIMES_USUAL * (size + 1));
    const reach = issued ? issued[step] : widening * (size + LEAST_MISS);
    inside += Math.min(Math.max(0.5 + (1 - distance / reach) / EDGE, 0), 1);
    missed += miss;
    count += 1;
    usual[step].size = size + rate * (miss - size);
    if (values[step] < belowZero) state.hasExported = 1;
  }
  if (count === 0) return;
  // A window counts for the share of its targets that are real. The quotient is close to the exponential of the shift.
  const shift = (MULTIPLIER_GAIN * pace * (coverage * count - inside)) / f32(horizon);
  const multiplier = (state.multiplier * (2 + shift)) / (2 - shift);
  state.multiplier = Math.min(Math.max(multiplier, LEAST_MULTIPLIER), MOST_MULTIPLIER);
  state.recentMiss += (RECENT_RATE * (missed - count * state.recentMiss)) / f32(horizon);
  state.windows += 1;
}

export function observeRange(
  observeInner: Observe | null,
  sizes: Readonly<Sizes>,
  channels: Pointer<Channel>,
  states: Pointer<RangeState>,
  misses: Pointer<UsualMiss>,
  issued: ConstFloats | null,
  forecasts: ConstFloats,
  values: ConstFloats,
  real: ConstFloats,
  coverage: f32,
  origin: i32,
  slot: i32,
): void {
  const horizon = sizes.horizon;
  for (let row = 0; row < sizes.channels; row++) {
    const first = row * sizes.length + origin + sizes.lead;
    const kept = (slot * sizes.channels + row) * horizon;
    const mean = channels[row].mean;
    const belowZero = f32((-mean - ZERO_ROUNDING * Math.abs(mean)) / channels[row].deviation);
    adjustRange(
      states[row],
      skip(misses, row * horizon),
      issued ? skip(issued, kept) : null,
      skip(forecasts, kept),
      skip(values, first),
      skip(real, first),
      horizon,
      coverage,
      belowZero,
    );
  }
  if (observeInner) observeInner(origin, slot);
}
