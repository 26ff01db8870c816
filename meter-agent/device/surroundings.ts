// This file defines what a device is told besides its readings: the local time, holidays and temperatures.
import { DAY_MINUTES } from "./seasonal/records.ts";
import { type Timing, windowSpan } from "./windows.ts";

/** Each array has one entry for each step of the readings that it goes with. */
export type Surroundings = {
  /** A step starts this many minutes after 1970 on the local wall clock, which keeps summer time. */
  minutes: Float64Array;
  /** This is 1 if the step's local day is a holiday, and 0 if not. */
  holidays: Float64Array;
  /** This was observed, in °C, and is known once its step has ended. A gap is NaN. */
  temperature?: Float64Array;
  /** This was forecast, in °C, and is known ahead. A gap is NaN. */
  expected?: Float64Array;
};

/** This is what a device is told with one step's readings. `holidays` is 1 on a holiday, and `degrees` may be NaN. */
export type Moment = [minute: number, holidays: number, degrees: number];

/**
 * This is what a device is told before a forecast: the local minute, a bit for each day from that one on which is set for
 * a holiday, and any temperature that is expected at each step of the horizon.
 */
export type Prospect = [minute: number, holidays: number, expected: Float32Array | null];

export type LookAhead = (...prospect: Prospect) => void;

/** Where no temperature was observed, the one that was expected stands in. */
export function readDegrees({ temperature, expected }: Surroundings, step: number): number {
  const observed = temperature?.[step] ?? Number.NaN;
  return Number.isNaN(observed) ? (expected?.[step] ?? Number.NaN) : observed;
}

/** Writes the moments of the steps [from, to) in a row. */
export function writeMoments(into: Float64Array, surroundings: Surroundings, from: number, to: number): void {
  const { minutes, holidays } = surroundings;
  for (let step = from, at = 0; step < to; step++) {
    into[at++] = minutes[step];
    into[at++] = holidays[step];
    into[at++] = readDegrees(surroundings, step);
  }
}

/** A device is told of the holidays on this many days. */
export const DAYS_TOLD = 31;

/** Reads only what is known ahead. The surroundings must reach the end of the window at `origin`. */
export function readProspect({ minutes, holidays, expected }: Surroundings, origin: number, timing: Timing): Prospect {
  const [today, end] = [Math.floor(minutes[origin] / DAY_MINUTES), origin + windowSpan(timing)];
  let days = 0;
  for (let step = origin; step < end; step++) {
    const day = holidays[step] ? Math.floor(minutes[step] / DAY_MINUTES) - today : -1;
    if (day >= 0 && day < DAYS_TOLD) days |= 1 << day;
  }
  return [minutes[origin], days, expected ? new Float32Array(expected.subarray(end - timing.horizon, end)) : null];
}
