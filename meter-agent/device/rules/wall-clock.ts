// A device that uses its surroundings keeps the local time, so that it can count on when it is not told.
import { type ConstFloats, type ConstPointer, type f32, f64, i32, type Pointer } from "../language.ts";
import { DAY_MINUTES, shiftMinute } from "../seasonal/records.ts";

/** Both times are the end of the newest step. Bit d of `holidays` is for d days after the day on which that step began. */
export type WallClock = { localStep: f64; minute: i32; holidays: i32; isSet: i32 };

export type TakeTimed = (readings: ConstPointer<f64>, minute: i32, holidays: i32, degrees: f32) => boolean;
export type TellOutlook = (minute: i32, holidays: i32, expected: ConstFloats | null) => void;
export type Issue = (out: Pointer<f64>, localStep: f64) => void;

/** A minute is held within this many of 1970, so that it fits an i32. The earliest lies before any commissioning. */
export const FURTHEST_MINUTE = 1000000000;

/** A shifted minute counts from a Thursday. */
function isWeekend(minute: i32): boolean {
  return (shiftMinute(minute) + 3 * DAY_MINUTES) % (7 * DAY_MINUTES) >= 5 * DAY_MINUTES;
}

/** The wall clock is `aheadMinutes` past the start of `localStep`. A day off that is no weekend is a holiday. */
export function setWallClock(
  wallClock: WallClock,
  stepMinutes: i32,
  localStep: f64,
  aheadMinutes: f64,
  holidays: i32,
  isDayOff: boolean,
): void {
  const minute = localStep * f64(stepMinutes) + aheadMinutes;
  wallClock.localStep = localStep;
  wallClock.minute = i32(Math.min(Math.max(minute, -f64(FURTHEST_MINUTE)), f64(FURTHEST_MINUTE)));
  wallClock.holidays = isDayOff && !isWeekend(wallClock.minute - stepMinutes) ? holidays | 1 : holidays;
  wallClock.isSet = 1;
}

/** Returns the holidays from the day on which the next step begins. */
function listHolidaysAhead(wallClock: WallClock, stepMinutes: i32): i32 {
  const isNewDay = shiftMinute(wallClock.minute) % DAY_MINUTES < stepMinutes;
  return isNewDay ? (wallClock.holidays >> 1) & 2147483647 : wallClock.holidays;
}

export function advanceWallClock(wallClock: WallClock, stepMinutes: i32): void {
  wallClock.holidays = listHolidaysAhead(wallClock, stepMinutes);
  wallClock.localStep += 1;
  wallClock.minute = Math.min(wallClock.minute + stepMinutes, FURTHEST_MINUTE);
}

/** Until the clock is set, readings are taken for history that commissioning has seen. */
export function takeByWallClock(
  takeTimed: TakeTimed,
  wallClock: WallClock,
  stepMinutes: i32,
  readings: ConstPointer<f64>,
  degrees: f32,
): boolean {
  const minute = wallClock.isSet > 0 ? wallClock.minute - stepMinutes : -FURTHEST_MINUTE;
  return takeTimed(readings, minute, wallClock.holidays, degrees);
}

export function forecastByWallClock(
  lookAhead: TellOutlook,
  issue: Issue,
  wallClock: WallClock,
  stepMinutes: i32,
  out: Pointer<f64>,
  expected: ConstFloats | null,
): void {
  lookAhead(wallClock.minute, listHolidaysAhead(wallClock, stepMinutes), expected);
  issue(out, wallClock.localStep);
}
