import { expect, test } from "vitest";
import { SPANS_OF_REACH } from "../../meter-agent/device/rules/screen.ts";
import { buildTruth } from "../../simulator/replay/scorer.ts";
import { screenReadings } from "../../simulator/wild-readings.ts";
import { charger, meter, PROTOCOL } from "../support/meters.js";

const SCREENING = { ...PROTOCOL, screens: true };
const wildSteps = (readings, protocol = SCREENING) => screenReadings(readings, protocol).wildSteps;

test("a wild reading gives the scale that a gap would", () => {
  const [wild, gap] = [-9999, Number.NaN].map((reading) => screenReadings(meter("a").with(100, reading), SCREENING));
  expect(wild.scale).toEqual(gap.scale);
});

test("a reading is wild past five spans, and not before", () => {
  const even = Float64Array.from({ length: 2000 }, (_, step) => step % 11);
  expect(wildSteps(even.with(50, 59.9).with(60, 60.1).with(70, -49.9).with(80, -50.1))).toEqual([60, 80]);
});

test("one glitch is found in a history of two weeks", () => {
  expect(wildSteps(meter("a", 336).with(7, 1e5))).toEqual([7]);
});

test("an error code is wild even as a tenth of the readings", () => {
  expect(wildSteps(meter("a").map((reading, step) => (step % 10 ? reading : -9999)))).toHaveLength(300);
});

test("glitches that come alone are wild however often they recur", () => {
  const readings = meter("a", 17_520).map((reading, step) => (step % 500 === 1 ? 100 * reading : reading));
  expect(wildSteps(readings)).toHaveLength(36);
});

test.each([
  [0, "missing"],
  [0, "real"],
  [0.01, "missing"],
])("a charger with a standby load of %s keeps its sessions, with filled readings %s", (standby, filled) => {
  expect(wildSteps(charger(standby, 8760).with(5, 4294967295), { ...SCREENING, filled })).toEqual([5]);
});

test("with screening off, no reading is wild", () => {
  expect(wildSteps(meter("a").with(100, -9999), PROTOCOL)).toEqual([]);
});

test("the scorer scores a new level that a device at first screens", () => {
  const readings = meter("a").map((reading, step) => (step >= 2500 ? 1000 * reading : reading));
  const { real } = buildTruth([readings.subarray(0, 2000)], [readings.subarray(2000)], SCREENING);
  expect(real.includes(0)).toBe(false);
});

test("the scorer's unit is not moved by a glitch that only the history shows to be wild", () => {
  const readings = meter("a").map((reading, step) => (step >= 2500 ? 1000 * reading : reading));
  const [clean, glitched] = [Number.NaN, 30_000].map((reading) =>
    buildTruth([readings.with(9, reading).subarray(0, 2000)], [readings.subarray(2000)], SCREENING),
  );
  expect(glitched.scales[0].deviation).toBe(clean.scales[0].deviation);
});

test.each([
  ["three in a row in two weeks", meter("a", 336).fill(1e6, 100, 103), 3],
  ["sixteen hours of one value", meter("a", 2000).fill(888_888, 100, 116), 16],
  ["one value now and then", meter("a", 2000).map((reading, step) => (step % 100 === 1 ? 888_888 : reading)), 20],
])("glitches that are over 0.5%% of a history are wild: %s", (_, readings, count) => {
  expect(wildSteps(readings)).toHaveLength(count);
});

test("a charger that runs for one step a day keeps its sessions", () => {
  const readings = meter("a", 2000).map((reading, step) => reading / 5000 + (step % 24 === 20 ? 7.2 : 0));
  expect(wildSteps(readings)).toEqual([]);
});

test.each([31, 7919])("a range is from the readings' order statistics, however they are laid out (%i)", (stride) => {
  // These are the numbers from 0 to 8999, of which 45 are left out at either end. The readings in step with 31 are the lowest.
  const order = Array.from({ length: 9000 }, (_, step) => step).sort((a, b) => (a % stride) - (b % stride));
  const readings = new Float64Array(order.length);
  for (const [rank, step] of order.entries()) readings[step] = rank;
  const { range } = screenReadings(readings, { ...PROTOCOL, screens: true }).scale;
  expect(range).toEqual({ low: 0, high: 8999, reach: SPANS_OF_REACH * (8954 - 45) });
});
