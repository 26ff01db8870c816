// This file is a device's outer loop: it issues forecasts, and learns from each window when that is complete.
import {
  type ConstFloats,
  type ConstPointer,
  type Floats,
  type f32,
  f64,
  type i32,
  type Pointer,
  skip,
} from "../language.ts";
import { addSquaredErrors, countReal } from "./masks.ts";
import { dropOldest } from "./readings.ts";
import {
  type Absorb,
  type Action,
  type Channel,
  type Check,
  type Forecast,
  type Learn,
  type Observe,
  type Observed,
  type Sizes,
  SPARE,
} from "./records.ts";
import type { Due } from "./schedules.ts";
import { type Clock, closeWindow, hasCompleteWindow, openWindow } from "./windows.ts";

/** Writes out[channels, horizon] in the meters' units. `localStep` counts steps of local standard time since 1970. */
export function issueForecast(
  forecast: Forecast,
  sizes: Readonly<Sizes>,
  clock: Clock,
  origins: Pointer<i32>,
  channels: Pointer<Channel>,
  values: Floats,
  real: Floats,
  forecasts: Floats,
  spare: Floats,
  out: Pointer<f64>,
  localStep: f64,
): void {
  if (hasCompleteWindow(sizes, clock, origins)) closeWindow(sizes, clock);
  // A window that opens alone then has room to its end, so its readings stay where the forecast found them.
  if (clock.openWindows === 0) dropOldest(sizes, clock, origins, values, real);
  const horizon = sizes.horizon;
  const slot = openWindow(sizes, clock, origins, localStep);
  const normalized = slot === SPARE ? spare : skip(forecasts, slot * sizes.channels * horizon);
  forecast(clock.held, normalized, slot);
  for (let row = 0; row < sizes.channels; row++) {
    const mean = channels[row].mean;
    const deviation = channels[row].deviation;
    for (let at = row * horizon; at < (row + 1) * horizon; at++) out[at] = mean + f64(normalized[at]) * deviation;
  }
}

/** Takes in the window that is complete, and updates if the schedule says so. Returns whether it updated. */
export function learnFromWindow(
  observe: Observe | null,
  isDue: Due | null,
  learn: Learn | null,
  sizes: Readonly<Sizes>,
  clock: Clock,
  values: ConstFloats,
  real: ConstFloats,
  forecasts: ConstFloats,
  schedule: Pointer<f64> | null,
  parameter: f64,
): boolean {
  const horizon = sizes.horizon;
  const origin = clock.held - sizes.lead - horizon;
  const slot = closeWindow(sizes, clock);
  if (observe) observe(origin, slot);
  if (!isDue || !learn || !schedule) return false;
  let squared: f32 = 0;
  let count = 0;
  for (let row = 0; row < sizes.channels; row++) {
    const first = row * sizes.length + clock.held - horizon;
    squared = addSquaredErrors(
      squared,
      values,
      real,
      first,
      forecasts,
      (slot * sizes.channels + row) * horizon,
      horizon,
    );
    count += countReal(real, first, first + horizon);
  }
  return isDue(schedule, count > 0 ? f64(squared) / f64(count) : Number.NaN, parameter) && learn(origin);
}

/** A learner that solves has nothing new to solve for unless the last window added to it. */
export function solveIfAdded(solve: Action, observed: Observed): boolean {
  if (observed.added === 0) return false;
  solve();
  return true;
}

export type Push = (readings: ConstPointer<f64>, steps: i32) => void;

/** Takes one step's readings, and learns from any window that they complete. Returns whether it updated. */
export function takeReadings(
  push: Push,
  learnWindow: Check,
  sizes: Readonly<Sizes>,
  clock: Clock,
  origins: Pointer<i32>,
  readings: ConstPointer<f64>,
): boolean {
  push(readings, 1);
  return hasCompleteWindow(sizes, clock, origins) && learnWindow();
}

/** Does the same for a learner that is told of each step's time, holidays and temperature. */
export function takeTimedReadings(
  push: Push,
  absorb: Absorb,
  learnWindow: Check,
  sizes: Readonly<Sizes>,
  clock: Clock,
  origins: Pointer<i32>,
  readings: ConstPointer<f64>,
  minute: i32,
  holidays: i32,
  degrees: f32,
): boolean {
  push(readings, 1);
  absorb(clock.held - clock.awaited - 1, minute, holidays, degrees);
  return hasCompleteWindow(sizes, clock, origins) && learnWindow();
}
