import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { buildTruth, Scorer } from "../../simulator/replay/scorer.ts";
import { CASES, DRIFT_START, settingsOf } from "../reference/cases.js";
import { meter, PROTOCOL } from "../support/meters.js";
import { expectRelative } from "../support/numbers.js";
import { play } from "../support/play.js";
import { example } from "../support/training.js";

const adaptive = (settings) => ({ learner: "gradient", ...settingsOf(settings) });

describe.each(CASES)("an agent with PyTorch's $title", (reference) => {
  test.each(reference.expected.test)("replays the same with $settings", (wanted) => {
    const firmware = wanted.settings.rate === 0 ? { learner: "frozen" } : adaptive(wanted.settings);
    const { windows, updates, mse } = play(reference, reference.readings, DRIFT_START, reference.protocol, firmware);
    expect({ windows, updates }).toEqual({ windows: wanted.windows, updates: wanted.updates });
    expectRelative(mse, wanted.mse, 3e-4);
  });
});

test("changing readings from a time on changes no forecast made by then, and does change a later one", () => {
  const shape = { lookback: 96, horizon: 24, channels: 2 };
  const firmwares = [
    { learner: "naive", period: 24 },
    { learner: "frozen" },
    adaptive({ rate: 1e-3 }),
    adaptive({ threshold: 1.1 }),
  ];
  const changes = [(value) => value * 1000, () => Number.NaN, () => 0];
  fc.assert(
    fc.property(
      fc.constantFrom("dlinear", "patchtst"),
      fc.constantFrom(...firmwares),
      fc.constantFrom(...changes),
      fc.oneof(
        fc.integer({ min: 500, max: 800 }),
        fc.integer({ min: 0, max: 12 }).map((window) => 500 + 24 * window),
      ),
      (model, firmware, change, time) => {
        const readings = [meter("a", 900).fill(Number.NaN, 560, 590), meter("b", 900).fill(7, 600, 660)];
        const changed = readings.map((values) => values.map((value, t) => (t >= time ? change(value) : value)));
        const [before, after] = [readings, changed].map((both) => [
          ...play(example(model, shape, 1), both, 500, PROTOCOL, firmware).forecasts,
        ]);
        const made = before.filter(([origin]) => origin <= time).length;
        expect(after.slice(0, made)).toEqual(before.slice(0, made));
        expect(after.slice(made)).not.toEqual(before.slice(made));
      },
    ),
    { seed: 4, numRuns: 40 },
  );
});

test("a leaky stream's forecasts do move with readings after their origin, and a delayed one's do not", () => {
  const dlinear = example("dlinear", { lookback: 96, horizon: 24, channels: 1 }, 1);
  const moves = (order) => {
    const [before, after] = [meter("a", 700), meter("a", 700).fill(3, 600, 610)].map((readings) =>
      play(dlinear, [readings], 500, PROTOCOL, adaptive({ order })).forecasts.get(600),
    );
    return `${before}` !== `${after}`;
  };
  expect(["leaky", "delayed"].map(moves)).toEqual([true, false]);
});

describe("staleness", () => {
  const dlinear = example("dlinear", { lookback: 96, horizon: 24, channels: 1 }, 1);
  const stalenessOf = (firmware, readings = meter("a", 500 + 24 * 15)) =>
    play(dlinear, [readings], 500, PROTOCOL, firmware).staleness;

  test("is 12.5 hours with a daily update, the first window's gap apart", () => {
    expect(stalenessOf(adaptive({}))).toEqual({ meanHours: 12.5, p95Hours: 23, firstGapHours: 100 });
  });

  test("is 84.5 hours with a weekly one", () => expect(stalenessOf(adaptive({ every: 7 })).meanHours).toBe(84.5));

  test("grows without updates", () => expect(stalenessOf({ learner: "frozen" }).meanHours).toBe((124 + 459) / 2));

  test("counts from the newest real reading, over scored steps", () => {
    // Four windows. The second is empty, so the third is 25 to 48 hours stale and the fourth 1 to 24.
    expect(stalenessOf(adaptive({}), meter("a", 596).fill(Number.NaN, 524, 548)).meanHours).toBe(24.5);
  });
});

test("scores skip filled and stuck targets, and come in both units", () => {
  const protocol = { ...PROTOCOL, horizon: 3 };
  const scorer = new Scorer(
    buildTruth([Float64Array.of(8, 12)], [Float64Array.of(10, Number.NaN, 30)], protocol),
    protocol,
  );
  scorer.add(2, Float64Array.of(7, 999, 34));
  const { mse, cvRmse, nmbe } = scorer.accuracy();
  expect(mse).toBe(12.5 / 4);
  expect(cvRmse).toBeCloseTo((100 * Math.sqrt(12.5)) / 20, 10);
  expect(nmbe).toBe(-2.5);
  expect(scorer.errorsAhead()).toEqual({ stepsEach: 1, errors: [9 / 4, null, 16 / 4] });

  const stuck = buildTruth([Float64Array.of(8, 12)], [new Float64Array(30)], protocol);
  expect(stuck.real.reduce((a, b) => a + b)).toBe(26);
});
