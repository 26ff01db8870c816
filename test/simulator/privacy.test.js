import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { mean } from "../../common/statistics.ts";
import { encodeUpdate } from "../../meter-agent/device/update-messages.ts";
import { Aggregator } from "../../simulator/federation/aggregator.ts";
import { drawCohort } from "../../simulator/federation/warmup-rounds.ts";
import { computeDivergence, computeEpsilon, findNoise } from "../../simulator/privacy/accountant.ts";
import { expectRelative } from "../support/numbers.js";

// The expected values are those that each library's own tests assert.
describe("the accountant agrees with", () => {
  test.each([
    ["Opacus", 0.04, 2250, 1.5, 1e-5, 7.32911117143],
    ["Opacus", 0.04, 2250, 1.416, 1e-5, 8],
    ["Opacus", 0.04, 2000, 1.3562, 1e-5, 8],
    ["TensorFlow Privacy", 150 / 60_000, 6000, 1.3, 1e-5, 0.7242234026109595],
    ["TensorFlow Privacy", 100 / 100_000, 30_000, 1, 1e-7, 1.4154988495444845],
    ["dp-accounting", 1, 1, 4.530877117, 1e-6, 1],
  ])("%s, sampling %f for %i rounds at noise %f", (_, sampling, count, noise, delta, epsilon) => {
    expectRelative(computeEpsilon([{ sampling, count }], noise, delta), epsilon, 0.01);
    expectRelative(findNoise([{ sampling, count }], epsilon, delta), noise, 0.01);
  });

  test.each([
    [1.5, 6.5007e-4],
    [2.5, 1.0854e-3],
    [5, 2.1808e-3],
    [50, 2.3846e-2],
    [100, 167.42],
  ])("dp-accounting on the divergence of order %f", (order, divergence) => {
    expectRelative(50 * computeDivergence(order, 0.01, 2.5), divergence, 1e-4);
  });
});

test.each([0.01, 1, 100])("the noise that is found for ε = %f keeps all the releases within it", (epsilon) => {
  const releases = [
    { sampling: 0.03, count: 20 },
    { sampling: 1, count: 5 },
  ];
  const spent = computeEpsilon(releases, findNoise(releases, epsilon, 1e-5), 1e-5);
  expect(spent).toBeLessThanOrEqual(epsilon);
  expect(spent).toBeGreaterThan(0.99 * epsilon);
});

test("a private round asks each device by itself, so its cohort's size is binomial", () => {
  const spec = { seed: 0, cohort: 10, privacy: { sampling: 0.1 } };
  const sizes = Array.from({ length: 2000 }, (_, round) => drawCohort(100, spec, round).length);
  expectRelative(mean(sizes), 10, 0.03);
  expectRelative(mean(sizes.map((size) => (size - 10) ** 2)), 9, 0.1);
});

describe("a head end", () => {
  const CLIP = 0.5;
  const DIVISOR = 4;
  function close(
    updates,
    { size = 6, bits = 32, name = "a", privacy = { noise: 2, divisor: DIVISOR, seed: 0, name } } = {},
  ) {
    const layout = { sizes: [size], bits };
    const aggregator = new Aggregator(new Float32Array(size), layout, { name: "fedavg", parameter: 1 }, 4, {
      clip: CLIP,
      privacy,
    });
    const messages = updates.map(({ change, count }) =>
      encodeUpdate({ change: Float32Array.from(change), count, version: 0 }, layout),
    );
    return { model: [...aggregator.close(messages).model], aggregator };
  }

  test("moves its sum by no more than the bound for any one device, whatever that sends", () => {
    const update = fc.record({ change: fc.array(fc.float(), { minLength: 6, maxLength: 6 }), count: fc.nat() });
    fc.assert(
      fc.property(fc.array(update, { maxLength: 4 }), update, fc.constantFrom(8, 32), (others, one, bits) => {
        const [without, within] = [others, [...others, one]].map((updates) => close(updates, { bits }).model);
        expect(DIVISOR * Math.hypot(...within.map((value, at) => value - without[at]))).toBeLessThan(CLIP * (1 + 1e-5));
      }),
      { numRuns: 500 },
    );
  });

  test("adds Gaussian noise though no update came, and never the same noise twice", () => {
    const { model, aggregator } = close([], { size: 40_000 });
    const deviation = (2 * CLIP) / DIVISOR;
    expectRelative(Math.sqrt(mean(model.map((value) => value ** 2))), deviation, 0.02);
    // A normal variable lies beyond three deviations 0.27% of the time.
    expectRelative(mean(model.map((value) => Number(Math.abs(value) > 3 * deviation))), 0.0027, 0.3);
    const next = [...aggregator.close([]).model].map((value, at) => value - model[at]);
    for (const other of [next, close([], { size: 40_000, name: "b" }).model])
      expect(Math.abs(mean(other.map((value, at) => value * model[at])))).toBeLessThan(0.02 * deviation ** 2);
  });

  test("with no privacy shortens only an update that is too long", () => {
    const updates = [
      { change: [3, 4], count: 1 },
      { change: [0.1, 0], count: 1 },
    ];
    expect(close(updates, { size: 2, privacy: null }).model).toEqual([expect.closeTo(0.2), expect.closeTo(0.2)]);
  });
});
