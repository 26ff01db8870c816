// The conditioner fills gaps, spots stuck and wild readings, and normalizes. It never looks ahead. It works in float64,
// since a meter's readings may have more digits than float32 holds, and it must tell equal ones apart from near ones.
import { type ConstPointer, type Floats, f32, f64, type i32 } from "../language.ts";
import type { Channel, Sizes } from "./records.ts";
import { admitReading, type Screen } from "./screen.ts";

/** Normalized values are held within this, so that a wild reading cannot overflow float32 inside a model. */
const LARGEST_VALUE: f64 = 1e9;

/** Writes a gap at `step` of a channel's row. */
export function writeGap(channel: Channel, values: Floats, real: Floats, step: i32): void {
  values[step] = Number.isNaN(channel.filling) ? 0 : f32(channel.filling);
  real[step] = 0;
}

/** Follows a channel's repeats, and returns whether its next reading is missing or stuck. @inline */
export function countAsGap(channel: Channel, stuckAfter: i32, reading: f64): boolean {
  channel.repeats = reading === channel.previous ? channel.repeats + 1 : 0;
  channel.previous = reading;
  const isStuck = stuckAfter > 0 && channel.repeats >= f64(stuckAfter);
  return !Number.isFinite(reading) || isStuck;
}

/** Writes a channel's next reading, which is NaN if it is missing, at `step` of its row. Returns whether it was wild. */
export function conditionReading(
  sizes: Readonly<Sizes>,
  channel: Channel,
  screen: Screen | null,
  values: Floats,
  real: Floats,
  step: i32,
  reading: f64,
): boolean {
  const isGap = countAsGap(channel, sizes.stuckAfter, reading);
  if (isGap || (screen && !admitReading(screen, channel, sizes.levelAfter, reading))) {
    writeGap(channel, values, real, step);
    return !isGap;
  }
  const value = Math.min(Math.max((reading - channel.mean) / channel.deviation, -LARGEST_VALUE), LARGEST_VALUE);
  // The first real reading fills the steps before it.
  if (Number.isNaN(channel.filling)) for (let at = 0; at < step; at++) values[at] = f32(value);
  channel.filling = value;
  values[step] = f32(value);
  real[step] = 1;
  return false;
}

/** Conditions the `sizes.length` readings of one channel. */
export function conditionRow(
  sizes: Readonly<Sizes>,
  channel: Channel,
  screen: Screen | null,
  values: Floats,
  real: Floats,
  readings: ConstPointer<f64>,
): void {
  for (let step = 0; step < sizes.length; step++)
    conditionReading(sizes, channel, screen, values, real, step, readings[step]);
}
