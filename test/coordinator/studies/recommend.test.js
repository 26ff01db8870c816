import { beforeAll, describe, expect, test } from "vitest";
import { renderSummary } from "../../../reports/terminal/summary-text.ts";
import { csvOf, meter, scratch } from "../../support/meters.js";
import { HOUR } from "../../support/numbers.js";
import { armOf, runIn } from "../../support/runs.js";

const _ = Number.NaN;
const { path, write } = scratch();
const METERS = { Ant_x_A: meter("a", 5000), Ant_x_B: meter("b", 5000).fill(_, 700, 760), Bee_x_C: meter("c", 5000) };
const FILE = write(csvOf(METERS));
const run = (study, written) => runIn(path(), { study, files: [FILE], rates: "1e-4,1e-3", ...written });
const errorsOf = ({ rows }, name) => rows.filter(({ arm }) => arm === name).map(({ mse }) => mse);

describe("recommend", () => {
  let usual;
  beforeAll(async () => {
    usual = await run("recommend", { commission: "local" });
  });

  test("finds the week in meters that have one, and separates the model's gain from adapting's", () => {
    expect(usual.summary.arms.map(({ name }) => name)).toEqual([
      "static",
      "tuned",
      "recommended-frozen",
      "fleet-choice",
      "recommended",
    ]);
    expect(usual.table("plan").map(({ meter }) => meter)).toEqual(Object.keys(METERS));
    for (const { meter, model } of usual.table("plan")) expect(model, meter).toBe("seasonal");
    expect(armOf(usual, "recommended").benefit.median).toBeGreaterThan(armOf(usual, "tuned").benefit.median + 5);
    expect(armOf(usual, "recommended-frozen").updates).toBe(0);
    expect(armOf(usual, "recommended").commissioningEnergyJoules).toBeGreaterThan(
      2 * armOf(usual, "tuned").commissioningEnergyJoules,
    );
  });

  test("opens with what to put on the meters, what that needs and what it gains, and stays brief", () => {
    const text = renderSummary(usual.summary);
    expect(text.replaceAll("\n", " ")).toMatch(
      /^Put this on every device: seasonal.* means that it updates .* kB of RAM .* cut the error by .*Each device forecasts/,
    );
    expect(text).not.toContain("dlinear forecasts");
    expect(text.split("\n").length).toBeLessThanOrEqual(30);
  });

  test("writes the firmware that it scored", async () => {
    const result = await run("recommend", {
      model: "dlinear",
      lookback: 48,
      schedule: "every:2",
      optimizer: "sgd",
      adapt: "head",
      rates: 0.01,
      // A model this far from trained gains by adapting even before the drift start.
      warmupMax: 5,
    });
    const [{ runs, guarded, ...plan }] = result.table("plan");
    expect({ runs, ...plan }).toMatchObject({
      runs: "adaptive",
      model: "dlinear",
      lookback: 48,
      subset: "head",
      optimizer: "sgd",
      rate: 0.01,
      schedule: "every:2",
    });
    const same = await run("run", {
      lookback: 48,
      schedule: "every:2",
      optimizer: "sgd",
      adapt: "head",
      rates: 0.01,
      coverage: "80%",
      warmupMax: 5,
    });
    expect(errorsOf(result, "recommended")).toEqual(errorsOf(same, guarded ? "guarded" : "tuned"));
    expect(errorsOf(result, "recommended-frozen")).toEqual(errorsOf(same, "static"));
    expect(plan.ramBytes).toBe(armOf(same, guarded ? "guarded" : "tuned").ramBytes);
  });

  test("fits each class of hardware, down to a device that nothing fits", async () => {
    const classes = [
      { name: "small", ids: "Ant_x_A", budget: "15kB" },
      { name: "none", ids: "Ant_x_B", budget: 100 },
    ];
    const { table, summary } = await run("recommend", { classes, flash: "40kB" });
    const plan = table("plan");
    expect(plan[1]).toMatchObject({ model: null, guarded: false, fleetChoice: false });
    expect(summary.answer).toContain("naive forecast where that does not fit");
    expect(plan).toHaveLength(3);
    expect(plan[0].runs).not.toBe("undeployable");
    expect(plan[1].runs).toBe("undeployable");
    expect(plan[2].runs).not.toBe("undeployable");
    for (const { ramBytes, flashBytes, budgetBytes } of plan) {
      expect(ramBytes).toBeLessThanOrEqual(budgetBytes);
      expect(flashBytes).toBeLessThanOrEqual(40_000);
    }
    expect((await run("recommend", { budget: 100 })).summary.answer).toContain("Nothing fits");
  });

  test("gives a meter with a short history only a lookback that it can train", async () => {
    const files = [write(csvOf({ ...METERS, Cow_x_D: meter("d", 5000).fill(_, 0, 2500 - 300) }))];
    const plan = (await run("recommend", { files, models: "dlinear,ridge" })).table("plan");
    expect(plan).toHaveLength(4);
    for (const { meter, lookback } of plan.slice(0, 3)) expect(lookback, meter).toBeGreaterThan(116);
    expect(plan[3].lookback).toBeLessThanOrEqual(116);
  });

  test("with too few windows to choose on, gives the guarded default and says so", async () => {
    const result = await run("recommend", { history: "14d", models: "dlinear,ridge" });
    expect(result.summary.answer).toContain(
      "dlinear at lookback 96, full adam, rate 0.001, every:1, guarded. That is the untried default",
    );
    const { summary } = await run("recommend", { history: "14d", commission: "local" });
    expect(summary.answer).toMatch(
      /^Put this on every device: seasonal, full size, rate 0.15, every:1. That is the untried/,
    );
    expect(errorsOf(result, "recommended")).toEqual(errorsOf(await run("run", { history: "14d" }), "guarded"));
  });

  test("counts what it tried in the peak of commissioning", () =>
    expect(usual.summary.commissioning.peakBytes).toBeGreaterThan(189_572 + 8 * 2500));

  test.each([
    ["no meter has the history", { lookbacks: 1950 }],
    ["too long for ridge", { model: "ridge", rates: undefined, lookbacks: 2100 }],
    ["no use for --optimizer", { model: "ridge", optimizer: "adam" }],
  ])("refuses: %s", (cause, written) => expect(run("recommend", written)).rejects.toThrow(cause));

  test("has a row for each meter of a site, and fits 128 KiB from quarter-hour readings", async () => {
    const quarters = Object.entries(METERS).map(([id, readings]) => [
      id,
      Float64Array.from({ length: 12_000 }, (_, t) => readings[t >> 2] / 4),
    ]);
    const files = [write(csvOf(Object.fromEntries(quarters), { interval: HOUR / 4 }))];
    const plan = (await run("recommend", { files, device: "site", budget: "128KiB" })).table("plan");
    expect(plan.map(({ device }) => device)).toEqual(["Ant", "Ant", "Bee"]);
    for (const { device, ramBytes } of plan) {
      expect(ramBytes, device).toBeGreaterThan(0);
      expect(ramBytes, device).toBeLessThanOrEqual(131_072);
    }
  });
});

describe("ridge in a run", () => {
  const ridge = (study, written) => run(study, { model: "ridge", rates: undefined, ...written });

  test("is frozen at the drift start when static, and has constants in place of a rate", async () => {
    const { rows, outcomes } = await ridge("run");
    const first = (name) => rows.find(({ arm }) => arm === name);
    expect(first("static")).toMatchObject({ updates: 0, firstGapHours: 1 });
    expect(first("shared")).toMatchObject({
      rate: null,
      discount: 0.995,
      penalty: 30,
      stateBytes: 4 * (97 * 49 + 97 * 24),
    });
    const [best] = outcomes
      .filter(({ kind, device }) => kind === "trial" && device.id === "Ant_x_A")
      .sort((a, b) => a.outcome.error - b.outcome.error);
    expect(first("tuned")).toMatchObject({
      discount: best.spec.firmware.discount,
      penalty: best.spec.firmware.penalty,
      rateFrom: "rehearsal",
    });
    expect(first("guarded").flashBytes - first("tuned").flashBytes).toBe(4 * 4656);
  });

  test("has its constants compared by the tuning study", async () =>
    expect((await ridge("tuning")).summary.answer).toContain("the shared discount/penalty 0.995/30"));

  test.each([
    ["run", { optimizer: "adam" }],
    ["run", { rates: 0.1 }],
    ["warmup"],
    ["optimizer"],
    ["leakage"],
    ["federation"],
  ])("is refused by %s with %o", (study, written) => expect(ridge(study, written)).rejects.toThrow("ridge is solved"));
});

test("the guard takes its room from the budget, and the results say what that cost", async () => {
  const result = await run("run", { budget: 76_800 });
  expect(armOf(result, "tuned").firmware).toEqual({ "full adam": 3 });
  expect(armOf(result, "guarded").firmware).toEqual({ "full adafactor guarded": 3 });
  expect(result.summary.notes[0]).toContain("To make room for the guard, 3 devices");
});

test("a device left static is told the least that adapting needs", async () =>
  expect((await run("run", { budget: "20kB" })).summary.notes.join()).toContain("head and sgd needs 20736 bytes"));
