// These tests check the default answer on readings whose right answer is known.
import { beforeAll, describe, expect, test } from "vitest";
import { run } from "../../../coordinator/commands/library/index.ts";
import { meter, START, scratch } from "../../support/meters.js";
import { readRun } from "../../support/runs.js";
import { steadyFleet } from "../../support/steady.js";

const { path } = scratch();
const armOf = ({ arms }, name) => arms.find((arm) => arm.name === name);

function runOn(meters, { intervalMinutes = 60, ...settings } = {}) {
  const series = { start: new Date(START), intervalMinutes, meters };
  return run({
    series,
    arms: "static,tuned",
    warmupMax: 1000,
    workers: 2,
    noCache: true,
    noReport: true,
    out: path(),
    ...settings,
  });
}

const mapMeters = (meters, change) =>
  Object.fromEntries(Object.entries(meters).map(([id, readings]) => [id, change(readings)]));
const FLEET = Object.fromEntries(["a", "b", "c"].map((id) => [id, meter(id, 6000)]));

describe("with no drift", () => {
  const benefitOf = async (shape, settings) =>
    armOf(await runOn(steadyFleet(shape), { warmupMax: 8000, ...settings }), "tuned").benefit.median;

  test.each([
    ["office", "12:00"],
    ["home", "19:00"],
    ["plant", "07:00"],
    ["plant", "00:00"],
  ])("adapting gains nothing on the %s shape at %s", async (shape, issueAt) => {
    expect(Math.abs(await benefitOf(shape, { issueAt }))).toBeLessThan(2);
  });

  test.each([
    { issueAt: "12:00", lead: "12h" },
    { issueEvery: "1h" },
    { issueEvery: "6h", lead: "3h" },
    { issueEvery: "2d", horizon: "36h" },
  ])("adapting gains nothing under the schedule %o", async (schedule) => {
    expect(Math.abs(await benefitOf("office", schedule))).toBeLessThan(2);
  });

  test("adapting gains nothing after the fleet was commissioned together", async () => {
    expect(Math.abs(await benefitOf("office", { issueAt: "12:00", commission: "fleet" }))).toBeLessThan(2);
  });

  test.each(["office", "home", "plant"].flatMap((shape) => ["ridge", "seasonal"].map((model) => [model, shape])))(
    "adapting %s gains nothing on the %s shape",
    async (model, shape) => {
      expect(Math.abs(await benefitOf(shape, { model, issueAt: "12:00" }))).toBeLessThan(2);
    },
  );

  test("a model that was never trained in phase seems to gain", async () => {
    expect(await benefitOf("office", { issueAt: "12:00", phaseMax: 0 })).toBeGreaterThan(5);
  });

  test("a head end's retraining keeps the issue hour", async () => {
    const settings = { study: "federation", arms: undefined, strategies: "fedavg", roundsMax: 1, rates: 1e-4 };
    const summary = await runOn(steadyFleet("office", 2), { ...settings, issueAt: "12:00", retrainEvery: "60d" });
    expect(armOf(summary, "full/good/head-end").benefit.median).toBeGreaterThan(-5);
  });
});

describe.each([
  ["-9999 before the drift start", -9999, 1000, { before: 3, unscored: 0, screened: 0 }],
  ["4294967295 after it", 4294967295, 4000, { before: 0, unscored: 3, screened: 3 }],
])("one %s on each meter", (_, wild, step, counts) => {
  const [spoiled, gappy] = [wild, Number.NaN].map((value) =>
    mapMeters(FLEET, (readings) => readings.with(step, value)),
  );

  test.each([
    ["run", { arms: "naive,static,guarded" }],
    ["recommend", { arms: undefined, lookbacks: "2d", rates: 1e-3 }],
  ])("gives %s the errors that a gap would, and is counted", async (study, settings) => {
    const [got, wanted] = [await runOn(spoiled, { study, ...settings }), await runOn(gappy, { study, ...settings })];
    expect(got.arms.map(({ mse }) => mse)).toEqual(wanted.arms.map(({ mse }) => mse));
    expect(got.screening).toMatchObject({ ...counts, devices: 3 });
    expect(got.notes.join()).toContain("Wild readings on 3 devices");
  });
});

test("--screen off scores a wild reading", async () => {
  const summary = await runOn({ a: FLEET.a.with(4000, -9999) }, { screen: "off" });
  expect(armOf(summary, "static").mse).toBeGreaterThan(100);
});

test("error codes among quarter hours are gaps before they are summed", async () => {
  const [coded, gappy] = await Promise.all(
    [-9999, Number.NaN].map((value) =>
      runOn({ a: meter("a", 12_000).map((reading, t) => (t % 20 === 1 ? value : reading)) }, { intervalMinutes: 15 }),
    ),
  );
  expect(coded.digest).toBe(gappy.digest);
  expect(coded.screening.beforeGathering).toBe(600);
});

test("devices whose unit jumps by 1,000 recover", async () => {
  const [sound, jumping] = [await runOn(FLEET), await runOn(FLEET, { faultyMeters: 1, faults: "jump" })];
  expect(jumping.screening.newLevels).toBe(3);
  expect(armOf(jumping, "tuned").mse).toBeLessThan(1.5 * armOf(sound, "tuned").mse);
});

describe("the arm weekly", () => {
  test.each(["6h", "1d", "84h"])("is half a week stale on average, at a horizon of %s", async (horizon) => {
    const summary = await runOn({ a: FLEET.a }, { arms: "weekly", horizon, warmupMax: 10 });
    expect(armOf(summary, "weekly").stalenessHours).toBeCloseTo(84.5, -0.7);
  });

  test("gains alike whichever weekday it updates on, where every:7 does not", async () => {
    const summaries = [];
    for (const driftStart of ["2021-05-01", "2021-05-03", "2021-05-06"])
      summaries.push(
        await runOn(steadyFleet("plant", 1, 250), {
          arms: "shared,weekly",
          schedule: "every:7",
          driftStart,
          rates: 1e-3,
        }),
      );
    function spreadOf(arm) {
      const benefits = summaries.map((summary) => armOf(summary, arm).benefit.median);
      return Math.max(...benefits) - Math.min(...benefits);
    }
    expect(spreadOf("weekly")).toBeLessThan(1);
    expect(spreadOf("shared")).toBeGreaterThan(3);
  });
});

describe("the arm last-week", () => {
  const week = meter("a", 168);
  const repeating = { a: Float64Array.from({ length: 168 * 32 }, (_, t) => week[t % 168]) };
  const runWith = (settings) => runOn(repeating, { arms: "naive,last-week", warmupMax: 10, ...settings });

  test.each(["6h", "1d", "10d"])("is exact on a meter that repeats each week, at a horizon of %s", async (horizon) => {
    const summary = await runWith({ horizon });
    expect(armOf(summary, "last-week").mse).toBeLessThan(1e-10);
    expect(armOf(summary, "naive").mse).toBeGreaterThan(0.01);
  });

  test("is six days staler than naive, and holds six more days of readings and masks", async () => {
    const [naive, lastWeek] = (await runWith()).arms;
    expect(lastWeek.stalenessHours).toBe(naive.stalenessHours + 144);
    expect(lastWeek.ramBytes).toBe(naive.ramBytes + 2 * 4 * 144);
  });

  test("is not given readings from before a short history", async () => {
    const { mse } = armOf(await runWith({ history: "6d", lookback: 6, horizon: 6 }), "last-week");
    // The mean stands in for one of the 112 days.
    expect(mse).toBeGreaterThan(0.001);
    expect(mse).toBeLessThan(0.05);
  });

  test("is undeployable where a week does not fit", async () => {
    expect(armOf(await runWith({ budget: "1kB" }), "last-week").firmware).toEqual({ undeployable: 1 });
  });
});

describe("a meter that exports more than it draws", () => {
  let rows;
  beforeAll(async () => {
    const summary = await runOn({ solar: FLEET.a.map((reading) => -reading) }, { arms: "naive" });
    const mirror = await runOn({ solar: FLEET.a }, { arms: "naive" });
    rows = [summary, mirror].map(({ folder }) => readRun(folder).rows[0]);
  });

  test("has the CV-RMSE of its mirror image", () => expect(rows[0].cvRmse).toBeCloseTo(rows[1].cvRmse, 6));
  test("has the opposite NMBE", () => expect(rows[0].nmbe).toBeCloseTo(-rows[1].nmbe, 6));
});

describe("the answer", () => {
  test.each(["run", "budget"])("of %s says so when the naive forecast beats the adapted one", async (study) => {
    const settings = { study, warmupMax: 1, rates: 1e-5, ...(study !== "run" && { arms: undefined }) };
    expect((await runOn(FLEET, settings)).answer).toMatch(/naive forecast.* beats \w+ on 3 of 3 devices/);
  });

  test("of federation warns of the naive forecast for the arm that it is about", async () => {
    const settings = { study: "federation", strategies: "fedavg", epsilons: "1", roundsMax: 1, localSteps: 1 };
    const { answer, headline } = await runOn(FLEET, { ...settings, warmupMax: 1, rates: 1e-5, arms: undefined });
    expect(/naive forecast.* beats (\S+) on/.exec(answer)[1]).toBe(headline.arm);
  });

  test("says when the history was too short for the gain to be put down to drift", async () => {
    expect((await runOn(FLEET, { history: "14d", warmupMax: 10 })).answer).toContain("not from drift");
  });

  test("does not speak of the naive forecast when that loses", async () => {
    expect((await runOn(steadyFleet("office", 2, 200))).answer).not.toContain("naive");
  });
});
