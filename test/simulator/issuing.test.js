// These tests replay one device under leads and issue intervals.
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { designDevice, withGuard } from "../../meter-agent/firmware.ts";
import { sumFootprint } from "../../meter-agent/program/budget.ts";
import { simdEngine } from "../../meter-agent/targets/wasm/trainer.ts";
import { prepare } from "../../simulator/commissioning/prepare.ts";
import { rehearse } from "../../simulator/commissioning/rehearsal.ts";
import { learningOrigins, moveStart, rehearsalOrigins, shapeOf } from "../../simulator/protocol.ts";
import { adaptive, EVERY } from "../support/agents.js";
import { meter, PROTOCOL } from "../support/meters.js";
import { expectRelative } from "../support/numbers.js";
import { play } from "../support/play.js";
import { example } from "../support/training.js";

const SCHEDULES = [
  { lead: 12 },
  { issueEvery: 1 },
  { issueEvery: 5, lead: 7 },
  { issueEvery: 20, lead: 60 },
  { issueEvery: 31, lead: 10 },
];
const ADAM = adaptive("adam", 1e-3);
const GUARDED = withGuard(ADAM, { learner: "frozen", model: "dlinear", lookback: 96 });
const LATE = { lateReadings: 0.5, reboots: null, faulty: 0, faults: [], seed: 0, id: "a" };

function playUnder(schedule, readings, firmware, { driftStart = 500, field } = {}) {
  const protocol = { ...PROTOCOL, ...schedule };
  const model = example("dlinear", shapeOf(protocol, readings.length), 1);
  return play(model, readings, driftStart, protocol, firmware, field);
}

describe.each(SCHEDULES)("under %o", (schedule) => {
  const { lead = 0, issueEvery = 24 } = schedule;
  const protocol = { ...PROTOCOL, ...schedule };

  test("changing readings from a time on changes no forecast issued by then, and does change a later one", () => {
    const batch = adaptive("adam", 1e-3, { schedule: { name: "batch", parameter: 2 } });
    const readings = [meter("a", 900).fill(Number.NaN, 560, 590), meter("b", 900)];
    fc.assert(
      fc.property(
        fc.constantFrom({ learner: "naive", period: 24 }, { learner: "frozen" }, ADAM, GUARDED, batch),
        fc.constantFrom(undefined, LATE),
        fc.integer({ min: 500, max: 720 }),
        (firmware, field, time) => {
          const changed = readings.map((values) => values.map((value, t) => (t >= time ? 2 * value : value)));
          const [before, after] = [readings, changed].map((both) => [
            ...playUnder(schedule, both, firmware, { field }).forecasts,
          ]);
          const issued = before.filter(([origin]) => origin <= time).length;
          expect(after.slice(0, issued)).toEqual(before.slice(0, issued));
          expect(after.slice(issued)).not.toEqual(before.slice(issued));
        },
      ),
      { seed: 5, numRuns: 15 },
    );
  });

  test("the naive forecast of a daily sawtooth is exact, so each forecast is scored on its own targets", () => {
    const sawtooth = Float64Array.from({ length: 900 }, (_, t) => t % 24);
    const { mse, windows, forecasts } = playUnder(schedule, [sawtooth], { learner: "naive", period: 24 });
    expect(forecasts.get(500 + issueEvery)[0]).toBeCloseTo((500 + issueEvery + lead) % 24, 4);
    expect(mse).toBeLessThan(1e-10);
    expect(windows).toBe(Math.floor((400 - lead - 24) / issueEvery) + 1);
  });

  test("a device updates about once a horizon, or once a forecast if those are rarer", () => {
    const { updates } = playUnder(schedule, [meter("a", 500 + 4800)], ADAM);
    expectRelative(updates, 4800 / Math.max(24, issueEvery), 0.05);
  });

  test("rehearsal gives the error that the device itself has on the same windows", async () => {
    const readings = meter("a", 2000);
    const origins = rehearsalOrigins(2000, protocol);
    const { scales, series } = prepare([readings.subarray(0, origins[0])], protocol);
    const [{ mean, deviation }] = scales;
    const values = Float32Array.from(readings, (reading) => (reading - mean) / deviation);
    const whole = { ...prepare([readings], protocol).series, values };
    expect(values.subarray(0, origins[0])).toEqual(series.values);

    const { weights } = example("dlinear", shapeOf(protocol, 1), 1);
    const spec = { protocol, model: "dlinear", adaptation: ADAM.adaptation, schedule: EVERY };
    const [rehearsed] = await rehearse(simdEngine, [{ series: whole, weights, rate: 1e-3 }], spec, async () => {});
    const moved = moveStart(protocol, origins[0] - 2000);
    const { forecasts } = playUnder(moved, [readings], ADAM, { driftStart: origins[0] });
    const misses = [...origins].flatMap((origin) =>
      forecasts.get(origin).map((value, step) => ((value - readings[origin + lead + step]) / deviation) ** 2),
    );
    expectRelative(rehearsed.error, misses.reduce((a, b) => a + b) / misses.length, 1e-4);
  });
});

test("hourly forecasts are learned from at every hour of the day alike", () => {
  const origins = learningOrigins(0, 24 * 481, 0, { horizon: 24, issueEvery: 1, localStart: 450_000 });
  const counts = Array.from({ length: 24 }, (_, hour) => origins.filter((origin) => origin % 24 === hour).length);
  expect(Math.min(...counts)).toBeGreaterThanOrEqual(18);
  expect(Math.max(...counts)).toBeLessThanOrEqual(22);
});

test("the readings and forecasts that wait for their window count against the budget", () => {
  const ramOf = (schedule) =>
    sumFootprint(designDevice(ADAM, shapeOf({ ...PROTOCOL, ...schedule }, 1), {}).needs).ramBytes;
  // Twelve more readings with their mask, a second forecast, and a clock with the origins of two windows.
  expect(ramOf({ lead: 12 }) - ramOf({})).toBe(12 * 8 + 24 * 4 + 40 + 2 * 4);
});

test("staleness runs to the step that is forecast", () => {
  // At noon the newest complete window ended twelve hours ago, and the targets lie 13 to 36 hours ahead.
  expect(playUnder({ lead: 12 }, [meter("a", 900)], ADAM).staleness.meanHours).toBe(12 + 24.5);
});
