import { describe, expect, test } from "vitest";
import { randomStream } from "../../src/datasets/random.ts";
import { advance, NOT_STARTED, secondsLeft, shareDone } from "../../src/reports/live.ts";
import { compareArms, summarizeArm } from "../../src/reports/results.ts";
import { estimateMedian, median } from "../../src/reports/statistics.ts";

const stream = () => randomStream(0, "test", "statistics");

describe("the interval of a median", () => {
  test("is that of a plain bootstrap from the same draws", () => {
    const values = [5, 1, 9, 4, 4, 12, 7, 3];
    const random = stream();
    const medians = Array.from({ length: 2000 }, () => median(values.map(() => values[Math.floor(8 * random())]))).sort(
      (a, b) => a - b,
    );
    const { low, high } = estimateMedian(
      values,
      values.map(() => null),
      stream(),
    );
    expect(low).toBeCloseTo(0.025 * medians[49] + 0.975 * medians[50], 9);
    expect(high).toBeCloseTo(0.975 * medians[1949] + 0.025 * medians[1950], 9);
  });

  test("holds the true median about 95% of the time, though sites move together", () => {
    const random = stream();
    const sites = Array.from({ length: 100 }, (_, at) => `${at % 20}`);
    const held = { bySite: 0, byDevice: 0 };
    for (let trial = 0; trial < 200; trial++) {
      const effects = Array.from({ length: 20 }, () => random() - 0.5);
      const values = sites.map((site) => effects[site] + 0.2 * (random() - 0.5));
      for (const [name, known] of [
        ["bySite", sites],
        ["byDevice", sites.map(() => null)],
      ]) {
        const { low, high } = estimateMedian(values, known, random);
        if (low <= 0 && high >= 0) held[name]++;
      }
    }
    expect(held.bySite).toBeGreaterThan(178);
    expect(held.byDevice).toBeLessThan(160);
  });

  test("is null for five devices", () => {
    expect(estimateMedian([1, 2, 3, 4, 9], Array(5).fill(null), stream())).toEqual({
      median: 3,
      low: null,
      high: null,
    });
  });
});

describe("an arm", () => {
  const results = (arm, errors) =>
    errors.map((mse) => ({ arm, mse, site: null, runs: "static", cvRmse: null, nmbe: null }));
  const baseline = results("static", [1, 1, 1, 10]);
  const tuned = results("tuned", [0.9, 1.005, 1.02, 5]);

  test("has the median and the pooled benefit, and counts as harmed only those over 1% worse", () => {
    const { benefit, harmed, mse } = summarizeArm(tuned, baseline, stream());
    expect(harmed).toBe(1);
    expect(mse).toBeCloseTo(7.925 / 4);
    expect(benefit.median).toBeCloseTo(4.75);
    expect(benefit.pooled).toBeCloseTo((100 * 5.075) / 13);
    expect(benefit.worst).toBeCloseTo(-2);
  });

  test("is compared with another on paired differences", () => {
    // The benefits differ by 5, 9.5, 8 and −10 points.
    expect(
      compareArms(tuned, results("shared", [0.95, 1.1, 1.1, 4]), baseline, stream()).difference.median,
    ).toBeCloseTo(6.5);
  });
});

test("progress counts tasks in hand by their share, and gives the time left at that pace", () => {
  const events = [
    { type: "stage", name: "Warming up", tasks: 4 },
    { type: "progress", keys: ["a", "b"], share: 0.5 },
    { type: "done", keys: ["a"] },
  ];
  const progress = events.reduce((state, event) => advance(state, event, 1000), NOT_STARTED);
  expect(shareDone(progress)).toBe(0.375);
  expect([secondsLeft(progress, 1100), secondsLeft(progress, 4000)]).toEqual([undefined, 5]);
});
