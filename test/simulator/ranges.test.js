import { describe, expect, test } from "vitest";
import { randomStream } from "../../common/random.ts";
import { commission, exportRun, loadAgent, run } from "../../coordinator/commands/library/index.ts";
import { sumFootprint, UNLIMITED } from "../../meter-agent/program/budget.ts";
import { calibrateRange } from "../../simulator/commissioning/calibration.ts";
import { prepare } from "../../simulator/commissioning/prepare.ts";
import { designUnder } from "../../simulator/protocol.ts";
import { RangeScorer } from "../../simulator/replay/range-scorer.ts";
import { replay } from "../../simulator/replay/replay.ts";
import { buildTruth } from "../../simulator/replay/scorer.ts";
import { charger, meter, PROTOCOL, START, scratch } from "../support/meters.js";
import { readRun } from "../support/runs.js";

const { path } = scratch();
const NAIVE = { learner: "naive", period: 24 };
const DRIFT_START = 4800;
const STEPS = 12_000;

/** Each reading is `level` plus noise that is even over ±`sizeAt(step)`. */
function noisy(name, sizeAt, level = 100) {
  const random = randomStream(1, name, "noise");
  return Float64Array.from({ length: STEPS }, (_, step) => level + sizeAt(step) * (2 * random() - 1));
}

function playNaive(channels, changes = {}) {
  const protocol = { ...PROTOCOL, coverage: 0.8, ...changes };
  const history = channels.map((readings) => readings.subarray(0, DRIFT_START));
  const { range } = calibrateRange({ id: "a", ...prepare(history, protocol) }, {}, { protocol, firmware: NAIVE });
  const truth = buildTruth(
    history,
    channels.map((readings) => readings.subarray(DRIFT_START)),
    protocol,
  );
  const spec = { protocol, firmware: NAIVE, budget: UNLIMITED, order: "clean", newestTrained: 0, range };
  const ranges = [];
  const { result } = replay(truth, null, spec, (_, forecast, { low, high }) =>
    ranges.push({ forecast: [...forecast], low: [...low], high: [...high] }),
  );
  return { ...result.rangeScores, ranges };
}

const meanReach = (ranges, keeps = () => true) => {
  const reaches = ranges.flatMap(({ forecast, high }) =>
    high.map((end, at) => end - forecast[at]).filter((_, at) => keeps(at)),
  );
  return reaches.reduce((a, b) => a + b) / reaches.length;
};

/** Two even noises of ±1 differ by a triangular one, of which this much either way holds 80%. */
const REACH = 2 * (1 - Math.sqrt(0.2));

describe("a range", () => {
  test("has the right width from its first week, for each channel and hour", () => {
    const { ranges } = playNaive([noisy("a", () => 1), noisy("b", (step) => (step % 24 < 12 ? 2 : 20))]);
    const week = ranges.slice(0, 7);
    const groups = [(at) => at < 24, (at) => at >= 24 && at < 36, (at) => at >= 36];
    for (const [group, size] of [1, 2, 20].entries())
      expect(Math.abs(meanReach(week, groups[group]) / (size * REACH) - 1)).toBeLessThan(0.15);
  });

  test.each([
    {},
    { coverage: 0.5 },
    { coverage: 0.95 },
    { lead: 100 },
    { issueEvery: 5, lead: 2 },
    { issueEvery: 48 },
    { horizon: 1 },
  ])("holds its share though the noise grows fourfold: %o", (changes) => {
    const { coverage } = playNaive([noisy("a", (step) => (step < 7000 ? 1 : 4))], changes);
    expect(Math.abs(coverage - 100 * (changes.coverage ?? 0.8))).toBeLessThan(2);
  });

  test("depends on no reading after its forecast", () => {
    const readings = noisy("a", () => 1);
    const [before, after] = [readings, readings.slice().fill(104, DRIFT_START + 240, DRIFT_START + 250)].map(
      (values) => playNaive([values]).ranges,
    );
    expect(after.slice(0, 11)).toEqual(before.slice(0, 11));
    expect(meanReach([after[11]])).toBeGreaterThan(meanReach([before[11]]));
  });

  test("goes below zero only for a meter that has exported", () => {
    const lowest = (readings) => Math.min(...playNaive([readings]).ranges.map(({ low }) => Math.min(...low)));
    expect(lowest(noisy("a", () => 1, 1))).toBe(0);
    expect(lowest(noisy("a", () => 1, 0.5))).toBeLessThan(-1);
  });

  test("stays finite and in order around a meter that is nearly always exact, and through a long gap", () => {
    const { ranges } = playNaive([charger(0, STEPS).fill(Number.NaN, 6000, 8000)]);
    const isSound = ({ low, forecast, high }) =>
      forecast.every((value, at) => low[at] <= value && value < high[at] && high[at] < 100);
    expect(ranges.every(isSound)).toBe(true);
  });

  test("takes 112 bytes for a day of hours", () => {
    const ramOf = (coverage) => sumFootprint(designUnder({ ...PROTOCOL, coverage }, NAIVE, 1).needs).ramBytes;
    expect(ramOf(0.8) - ramOf(undefined)).toBe(4 * 24 + 16);
  });
});

test("the interval score is the width, plus ten times the distance outside an 80% range", () => {
  const truth = buildTruth([Float64Array.of(8, 12)], [Float64Array.of(10, Number.NaN, 14)], PROTOCOL);
  const scorer = new RangeScorer(truth, 0.8);
  scorer.add(2, { low: Float64Array.of(9, 0, 9), high: Float64Array.of(11, 0, 13) });
  const { coverage, intervalScore } = scorer.scores();
  expect([coverage, intervalScore * truth.scales[0].deviation]).toEqual([50, expect.closeTo((2 + 4 + 10) / 2)]);
});

describe("with --coverage", () => {
  const readings = meter("a");
  const series = { start: new Date(START), intervalMinutes: 60, meters: { a: readings } };
  const settings = {
    series,
    model: "ridge",
    lookback: 48,
    arms: "naive,static,tuned",
    workers: 1,
    noCache: true,
    noReport: true,
  };

  test("forecasts are as they were, and an exported agent gives the ranges that were saved and scored", async () => {
    const without = await run({ ...settings, out: path() });
    const summary = await run({ ...settings, coverage: "80%", saveForecasts: true, out: path() });
    expect(summary.arms.map(({ mse }) => mse)).toEqual(without.arms.map(({ mse }) => mse));
    expect(without.arms[0]).toMatchObject({ coverage: null, intervalScore: null });

    const rows = readRun(summary.folder).table("forecasts");
    const inside = rows.filter((row) => row["tuned-low"] <= row.y && row.y <= row["tuned-high"]);
    expect((100 * inside.length) / rows.length).toBeCloseTo(summary.arms[2].coverage, 1);

    const { folder, devices } = await exportRun(summary.folder, { arm: "tuned", series });
    const agent = await loadAgent(`${folder}/${devices[0].folder}`);
    const driftStart = (Date.parse(summary.setup.test.from) - START) / 3_600_000;
    for (const [step, reading] of readings.subarray(0, driftStart + 241).entries()) {
      if (step >= driftStart && agent.stepsLeft === 0) agent.forecast();
      agent.push(reading);
    }
    expect(agent.range().high[0]).toEqual(rows.slice(240, 264).map((row) => expect.closeTo(row["tuned-high"], 3)));

    const final = await exportRun(summary.folder, { arm: "tuned", series, final: true });
    expect((await loadAgent(`${final.folder}/${devices[0].folder}`)).coverage).toBe(0.8);
  });

  test("a saved agent goes on with the same range", async () => {
    const { arms, noReport, ...single } = settings;
    const agent = await commission({ ...single, coverage: 0.9 });
    expect(() => agent.range()).toThrow(/call forecast first/);
    agent.forecast();
    for (const reading of readings.subarray(0, 10)) agent.push(reading);
    const ranges = [await loadAgent(agent.save()), agent].map((one) => {
      for (const reading of readings.subarray(10, 24)) one.push(reading);
      one.forecast();
      return one.range();
    });
    expect(ranges[0]).toEqual(ranges[1]);
  });
});
