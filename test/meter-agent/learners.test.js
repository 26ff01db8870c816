import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { designDevice, LEARNERS, withGuard } from "../../meter-agent/firmware.ts";
import { sumFootprint } from "../../meter-agent/program/budget.ts";
import { prepare } from "../../simulator/commissioning/prepare.ts";
import { originsUpTo } from "../../simulator/protocol.ts";
import { adaptive, agentOf, drive, EVERY } from "../support/agents.js";
import { meter, PROTOCOL } from "../support/meters.js";
import { distance, dot } from "../support/numbers.js";
import { example } from "../support/training.js";

const _ = Number.NaN;
const USUAL = { lookback: 96, horizon: 24, channels: 1 };
const USUAL_CONSTANTS = LEARNERS.ridge.usual();
const ridge = (more) => ({
  learner: "ridge",
  model: "ridge",
  adaptation: { subset: "full", optimizer: "solve" },
  schedule: EVERY,
  ...USUAL_CONSTANTS,
  ...more,
});
const fitRidge = (series, origins, shape, constants) =>
  LEARNERS.ridge.fit(ridge(constants), { series, origins, shape });
const frozenAt = (lookback) => ({ learner: "frozen", model: "dlinear", lookback });
const footprint = (firmware, shape = USUAL) => sumFootprint(designDevice(firmware, shape, {}).needs);

/** The normal equations in float64, by Gauss and Jordan: [inputs and then the bias, horizon]. */
function solved({ values, length }, origins, { lookback, horizon, channels }, { discount, penalty }) {
  const size = lookback + 1;
  const rows = Array.from({ length: size }, (_, row) =>
    Float64Array.from({ length: size + horizon }, (_, at) => (at === row ? penalty : 0)),
  );
  for (const [index, origin] of origins.entries()) {
    for (let at = origin; at < channels * length; at += length) {
      const sample = [...values.subarray(at - lookback, at), 1, ...values.subarray(at, at + horizon)];
      const weight = discount ** (origins.length - 1 - index);
      for (const [row, equation] of rows.entries())
        for (const [column, value] of sample.entries()) equation[column] += weight * sample[row] * value;
    }
  }
  for (const [pivot, equation] of rows.entries()) {
    equation.set(equation.map((value) => value / equation[pivot]));
    for (const other of rows)
      if (other !== equation) other.set(other.map((value, at) => value - other[pivot] * equation[at]));
  }
  return rows.flatMap((equation) => [...equation.subarray(size)]);
}

function fitted(history, shape, constants = USUAL_CONSTANTS) {
  const protocol = { ...PROTOCOL, ...shape };
  const { series, scales } = prepare(history, protocol);
  const origins = originsUpTo(series.length, protocol);
  return { shape, scales, series, origins, ...fitRidge(series, origins, shape, constants) };
}

describe("ridge", () => {
  test("solves the discounted normal equations, at any shape", () => {
    const shapes = fc.record({
      lookback: fc.integer({ min: 1, max: 60 }),
      horizon: fc.integer({ min: 1, max: 30 }),
      channels: fc.integer({ min: 1, max: 2 }),
    });
    const constants = fc.record({ discount: fc.constantFrom(0.9, 0.995), penalty: fc.constantFrom(10, 100) });
    fc.assert(
      fc.property(shapes, constants, (shape, drawn) => {
        const { series, origins, weights } = fitted(
          ["a", "b"].slice(0, shape.channels).map((name) => meter(name, 500)),
          shape,
          drawn,
        );
        expect(distance(weights, solved(series, origins, shape, drawn))).toBeLessThan(2e-4);
      }),
      { seed: 5, numRuns: 25, examples: [[{ lookback: 168, horizon: 24, channels: 1 }, USUAL_CONSTANTS]] },
    );
  });

  const shape = { lookback: 30, horizon: 6, channels: 1 };
  const readings = meter("a", 900);
  const start = fitted([readings.subarray(0, 600)], shape);

  test("goes on from its checkpoint as if it had been fitted on everything so far", () => {
    const { origin, forecast } = drive(agentOf(start, ridge()), readings, { ...shape, lookback: 600 }).at(-1);
    const [{ mean, deviation }] = start.scales;
    const values = readings.map((reading) => (reading - mean) / deviation);
    const weights = solved({ values, length: 900 }, originsUpTo(origin, shape), shape, USUAL_CONSTANTS);
    const input = [...values.subarray(origin - 30, origin), 1];
    const wanted = forecast.map(
      (_, step) =>
        mean +
        deviation *
          dot(
            input,
            weights.filter((_, at) => at % 6 === step),
          ),
    );
    expect(distance(forecast, wanted)).toBeLessThan(1e-5);
  });

  test("adds every window whatever its schedule, which says only when it solves", () => {
    const [daily, weekly] = [1, 7].map((parameter) =>
      drive(agentOf(start, ridge({ schedule: { name: "every", parameter } })), readings, { ...shape, lookback: 600 }),
    );
    expect(weekly[8].forecast).toEqual(daily[8].forecast);
    expect(weekly[9].forecast).not.toEqual(daily[9].forecast);
    expect(weekly.slice(0, 8).map(({ updated, operations }) => [updated, operations > 0])).toEqual([
      [true, true],
      ...Array(6).fill([false, true]),
      [true, true],
    ]);
  });

  test("never trains on a filled target, and still learns from windows that all have one", () => {
    const gappy = fitted([readings.map((reading, t) => (t % 6 === 2 ? _ : reading))], { ...shape, lookback: 1 });
    const spoiled = { ...gappy.series, values: gappy.series.values.map((value, t) => (t % 6 === 2 ? 1e3 : value)) };
    expect(fitRidge(spoiled, gappy.origins, gappy.shape, USUAL_CONSTANTS).weights).toEqual(gappy.weights);
    expect(gappy.weights[0]).toBeGreaterThan(0.5);
  });

  test("returns to its checkpoint when float32 cannot hold its statistics", () => {
    const windows = drive(
      agentOf(start, ridge()),
      readings.map((reading, t) => (t > 700 ? 1e9 + reading : reading)),
      { ...shape, lookback: 600 },
    );
    expect(windows.at(-1).resets).toBeGreaterThan(0);
    expect(windows.every(({ forecast }) => forecast.every(Number.isFinite))).toBe(true);
  });

  test("keeps packed triangles, and so fits 192 kB at a week's lookback with its guard", () => {
    const { stateBytes, ramBytes } = footprint(withGuard(ridge(), frozenAt(96)), {
      ...USUAL,
      lookback: 168,
    });
    expect(stateBytes).toBe(4 * ((169 * 170) / 2 + 169 * 24));
    expect(ramBytes).toBeGreaterThan(2 * stateBytes);
    expect(ramBytes).toBeLessThan(192_000);
  });
});

describe("the guard", () => {
  const shape = { lookback: 30, horizon: 6, channels: 1 };
  const start = example("dlinear", shape, 1);
  const guard = frozenAt(30);
  const readings = meter("a", 600).fill(_, 120, 140);
  const forecasts = (firmware, stored = start) => drive(agentOf(stored, firmware), readings, shape);

  function blend(frozen, adapted) {
    let [agreement, spread] = [0, 0];
    return frozen.flatMap(({ origin, forecast: base }, window) => {
      const lead = adapted[window].forecast.map((value, step) => value - base[step]);
      const trust = spread === 0 ? 0.5 : Math.min(1, Math.max(0, agreement / spread));
      const real = [...base.keys()].filter((step) => !Number.isNaN(readings[origin + step]));
      if (real.length > 0) {
        agreement = real.reduce(
          (sum, step) => sum + lead[step] * (readings[origin + step] - base[step]),
          0.97 * agreement,
        );
        spread = real.reduce((sum, step) => sum + lead[step] ** 2, 0.97 * spread);
      }
      return [...base.map((value, step) => value + trust * lead[step])];
    });
  }
  const joined = (windows) => windows.flatMap(({ forecast }) => [...forecast]);

  test.each(["full", "head"])("weighs the %s model against the frozen one by discounted least squares", (subset) => {
    const inner = adaptive("adam", 0.05, { adaptation: { subset, optimizer: "adam" } });
    const wanted = blend(forecasts({ learner: "frozen", model: "dlinear" }), forecasts(inner));
    expect(distance(joined(forecasts(withGuard(inner, guard))), wanted)).toBeLessThan(1e-5);
    expect(distance(joined(forecasts(inner)), wanted)).toBeGreaterThan(0.01);
  });

  test("can be another model, at another lookback", () => {
    const stored = { ...fitted([readings], { ...shape, lookback: 12 }), scales: start.scales, guard: start.weights };
    for (const inner of [ridge(), { learner: "frozen", model: "ridge" }]) {
      const wanted = blend(forecasts({ learner: "frozen", model: "dlinear" }), forecasts(inner, stored));
      expect(distance(joined(forecasts(withGuard(inner, guard), stored)), wanted)).toBeLessThan(1e-5);
    }
  });

  test("costs a second forecast and some RAM, and flash only if it is another model", () => {
    const usual = frozenAt(96);
    const [plain, guarded] = [undefined, usual].map((fallback) => withGuard(adaptive("adam", 1e-3), fallback));
    expect(footprint(guarded).flashBytes).toBe(footprint(plain).flashBytes);
    expect(footprint(guarded).ramBytes).toBeGreaterThan(footprint(plain).ramBytes + 4 * 96);
    expect(designDevice(guarded, USUAL, {}).forecastOperations).toBe(
      2 * designDevice(plain, USUAL, {}).forecastOperations + 8 * 24,
    );
    expect(footprint(withGuard(ridge(), usual)).flashBytes - footprint(ridge()).flashBytes).toBe(4 * 4656);
  });
});

test("obsign keeps only a gradient, and adafactor a value for each row and column besides", () => {
  expect(footprint(adaptive("obsign", 1)).stateBytes).toBe(4 * 4656);
  expect(footprint(adaptive("adafactor", 1)).stateBytes).toBe(4 * (4656 + 2 * (96 + 24) + 2 * (1 + 24)));
});
