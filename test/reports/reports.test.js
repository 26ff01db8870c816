import { describe, expect, test } from "vitest";
import { randomStream } from "../../common/random.ts";
import { estimateMean, estimateMedian, interpolate, median, undominated } from "../../common/statistics.ts";
import { describeArm } from "../../reports/arm-phrases.ts";
import { advance, NOT_STARTED, secondsLeft, shareDone } from "../../reports/live-events.ts";
import { gained, harmedOf, versus } from "../../reports/phrases.ts";
import { benefitOf, compareArms, summarizeArm } from "../../reports/results.ts";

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
      values.map((_, device) => ({ device, site: null })),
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
        const { low, high } = estimateMedian(
          values,
          known.map((site, device) => ({ device, site })),
          random,
        );
        if (low <= 0 && high >= 0) held[name]++;
      }
    }
    expect(held.bySite).toBeGreaterThan(178);
    expect(held.byDevice).toBeLessThan(160);
  });

  test("is null for five devices, however often each is run", () => {
    expect(
      estimateMedian(
        [1, 2, 3, 4, 9, 1, 2, 3, 4, 9],
        Array.from({ length: 10 }, (_, at) => ({ device: at % 5, site: null })),
        stream(),
      ),
    ).toEqual({
      median: 3,
      low: null,
      high: null,
    });
  });
});

describe("an arm", () => {
  const STATIC = [1, 1, 1, 10];
  const results = (arm, errors, seed = 0) =>
    errors.map((mse, device) => ({
      device,
      arm,
      seed,
      mse,
      staticMse: STATIC[device],
      benefit: benefitOf(mse, STATIC[device]),
      site: null,
    }));
  const tuned = results("tuned", [0.9, 1.005, 1.02, 5]);

  test("has the median and the pooled benefit, and counts as harmed only those over 1% worse", () => {
    const { benefit, harmed, mse, seeds } = summarizeArm(tuned, stream());
    expect(harmed).toBe(1);
    expect(seeds).toBeNull();
    expect(mse).toBeCloseTo(7.925 / 4);
    expect(benefit.median).toBeCloseTo(4.75);
    expect(benefit.pooled).toBeCloseTo((100 * 5.075) / 13);
    expect(benefit.worst).toBeCloseTo(-2);
  });

  test("over several seeds gives ranges, and the harm of one deployment", () => {
    const { harmed, devices, seeds } = summarizeArm([...tuned, ...results("tuned", [0.5, 2, 2, 5], 1)], stream());
    expect(harmed).toBe(1.5);
    expect(devices).toBe(4);
    expect(seeds.benefit[0]).toBeCloseTo(-25);
    expect(seeds.mse[1]).toBeCloseTo(9.5 / 4);
  });

  test("is compared with another on paired differences, with and without the ties", () => {
    // The benefits differ by 5, 9.5, 8 and −10 points.
    expect(compareArms(tuned, results("shared", [0.95, 1.1, 1.1, 4]), stream).difference.median).toBeCloseTo(6.5);
    const { difference, differing, whereDifferent } = compareArms(
      tuned,
      results("pooled", [0.9, 1.005, 1.02, 4]),
      stream,
    );
    expect(difference.median).toBe(0);
    expect(differing).toBe(1);
    expect(whereDifferent.median).toBe(-10);
  });
});

test.each([
  [{ median: 2, low: 1, high: 3 }, "did better than b (+2.0 points; 95% interval 1.0 to 3.0)"],
  [{ median: 2, low: 0.04, high: 3 }, "did better than b (+2.0 points; 95% interval 0.04 to 3.0)"],
  [{ median: -2, low: -4, high: -1 }, "did worse than b (-2.0 points; 95% interval -4.0 to -1.0)"],
  [{ median: 2, low: -1, high: 3 }, "was not clearly better or worse than b"],
  [{ median: 2, low: null, high: null }, "differs from b (+2.0 points; too few devices"],
  [null, "gives the same results as b"],
])("a difference of %o is worded no more strongly than it is", (estimate, words) => {
  expect(versus({ against: "b", difference: estimate, whereDifferent: estimate })).toContain(words);
});

test("a curve is interpolated linearly, and is flat past its ends", () => {
  expect(
    [-1, 0, 1, 4, 7, 20].map((x) =>
      interpolate(
        [
          [10, 0],
          [0, 8],
          [4, 6],
        ],
        x,
      ),
    ),
  ).toEqual([8, 8, 7.5, 6, 3, 0]);
});

test("a point is dominated only by one that is no worse in any way", () => {
  const points = [
    [1, 5],
    [2, 2],
    [3, 2],
    [5, 1],
    [2, 2],
    [6, 6],
  ];
  expect([...undominated(points, (point) => point)]).toEqual([
    [1, 5],
    [2, 2],
    [5, 1],
    [2, 2],
  ]);
});

test("progress counts tasks in hand by their share, and gives the time left at that pace", () => {
  const events = [
    { type: "stage", name: "Warming up", tasks: 4 },
    { type: "progress", keys: ["a", "b"], share: 0.5 },
    { type: "done", keys: ["a"] },
  ];
  const progress = events.reduce((state, event) => advance(state, event, 1000), NOT_STARTED);
  expect(shareDone(progress)).toBe(0.375);
  expect(secondsLeft(progress, 1100)).toBeUndefined();
  expect(secondsLeft(progress, 4000)).toBe(5);
});

test("a mean's interval is Student's", () => {
  // The expected values are scipy.stats.t.interval(0.95, n − 1, mean, sem) for 1…5 and 1…12.
  const upTo = (count) => estimateMean(Array.from({ length: count }, (_, at) => at + 1));
  expect(upTo(5).high).toBeCloseTo(4.9632, 2);
  expect(upTo(12).high).toBeCloseTo(8.7909, 2);
  expect(upTo(1)).toEqual({ mean: 1, low: null, high: null });
});

test("a cut below zero is told as a rise", () => {
  const seeds = { count: 3, benefit: [-13, 1] };
  expect(gained({ benefit: { median: -11.9, low: -14.8, high: 0.5 }, seeds })).toBe(
    "raised the error by a median 11.9% (95% interval -0.5 to 14.8; -1.0 to 13.0 over 3 seeds)",
  );
  expect(gained({ benefit: { median: -0.01, low: null, high: null } })).toMatch(/^cut the error by a median 0\.0%/);
});

test("a mean count of harmed devices is given as a share", () => {
  expect(harmedOf({ harmed: 3, devices: 12 })).toBe("3 of 12 devices");
  expect(harmedOf({ harmed: 1 / 3, devices: 12 })).toBe("2.8% of 12 devices on average");
});

test.each([
  [
    "short/poor/fedavg+rounds",
    "has a short history; has poor links; starts from the fleet's averaged model, with rounds during the test",
  ],
  ["shared@0.001", "updates at the rate 0.001"],
  ["every:4", "updates once in 4 windows"],
  ["every:1", "updates on every window of new readings"],
  ["40712B", "runs what fits in 40712 bytes"],
  ["static@50", "never updates, after 50 steps of warmup"],
  ["adam@0.001", "uses the optimizer adam, at the rate 0.001"],
  ["full/static", "has its full history; never updates"],
  ["seasonal/full/solve", "seasonal; adapts at full size; solves for its weights"],
  ["14d/seasonal/prior", "has 14 days of history; seasonal; starts from the fleet's prior"],
  ["finetune:2", "learns from the newest period alone (2)"],
  ["constructor", "constructor"],
])("the arm %s is described", (name, phrase) => expect(describeArm(name)).toBe(phrase));
