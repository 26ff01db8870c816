// The expected values are worked out by hand. A day has four steps of six hours.
import { expect, test } from "vitest";
import { buildTruth, Scorer } from "../../simulator/replay/scorer.ts";
import { PROTOCOL } from "../support/meters.js";
import { HOUR } from "../support/numbers.js";

const QUARTERS = { ...PROTOCOL, interval: 6 * HOUR, horizon: 4 };
/** From the first day to the second, it changes by 1, 3 and 2 where both are real. */
const HISTORY = [1, 2, Number.NaN, 4, 2, 5, 9, 2];

/** Each forecast is its first target's step of the test, and then its values. */
function score(readings, forecasts, changes = {}, shift = 0) {
  const protocol = { ...QUARTERS, ...changes };
  const shifted = (values) => Float64Array.from(values, (value) => value + shift);
  const scorer = new Scorer(buildTruth([shifted(HISTORY)], [shifted(readings)], protocol), protocol);
  for (const [first, ...values] of forecasts) scorer.add(HISTORY.length + first, shifted(values));
  return scorer.accuracy();
}

const READINGS = [1, 8, 3, 2, 2, 3, 4, 7];
const FORECASTS = [
  [0, 2, 4, 5, 2],
  [4, 8, 3, 4, 6],
];

test("errors come in the meter's unit, and each day's peak is missed in size and in time", () => {
  expect(score(READINGS, FORECASTS)).toMatchObject({
    mae: (1 + 4 + 2 + 6 + 1) / 8,
    rmse: Math.sqrt((1 + 16 + 4 + 36 + 1) / 8),
    mase: 14 / 8 / 2,
    peakError: (3 + 1) / 2,
    peakHours: (6 + 18) / 2,
  });
});

test("MASE is the same for net load around zero, where CV-RMSE is not", () => {
  const [gross, net] = [100, -3.75].map((shift) => score(READINGS, FORECASTS, {}, shift));
  expect(net.mase).toBeCloseTo(gross.mase, 12);
  expect(net.cvRmse).toBeGreaterThan(10 * gross.cvRmse);
});

test("a day with a gap has no peak", () => {
  expect(score(READINGS.with(6, Number.NaN), FORECASTS)).toMatchObject({ peakError: 3, peakHours: 6 });
  expect(score([1, Number.NaN, 3, 2], [FORECASTS[0]])).toMatchObject({ peakError: null, peakHours: null });
});

test.each([2, -2])("days are local ones, wherever forecasts begin (%i steps from a midnight)", (localStart) => {
  // The one whole day reads 3, 2, 2, 3, and was forecast as 5, 2, 8, 3.
  expect(score(READINGS, FORECASTS, { localStart })).toMatchObject({ peakError: 5, peakHours: 12 });
});

test("where forecasts overlap, a peak is of each step's newest, and the other errors are of them all", () => {
  const { peakError, peakHours, mae } = score(READINGS.slice(0, 6), [FORECASTS[0], [2, 3, 2, 2, 3]]);
  expect({ peakError, peakHours, mae }).toEqual({ peakError: 4, peakHours: 0, mae: 7 / 8 });
});

test("daily readings have no peak", () => {
  expect(score(READINGS, FORECASTS, { interval: 24 * HOUR }).peakError).toBeNull();
});
