// These rules tell the seasonal learner when a forecast is issued, and keep its solve sound.
import type { ConstFloats, Floats, i32 } from "../language.ts";
import type { Action, Check } from "../rules/records.ts";
import { type Outlook, shiftMinute } from "./records.ts";

/** `given` has the temperature that is expected at each step of the horizon, if any is. */
export function noteOutlook(
  outlook: Outlook,
  expected: Floats | null,
  horizon: i32,
  minute: i32,
  holidays: i32,
  given: ConstFloats | null,
): void {
  outlook.minute = shiftMinute(minute);
  outlook.holidays = holidays;
  for (let step = 0; expected && step < horizon; step++) expected[step] = given ? given[step] : Number.NaN;
}

export function solveOrReset(solveGroups: Check, resetRegression: Action): void {
  if (!solveGroups()) resetRegression();
}
