import { beforeAll, describe, expect, test } from "vitest";
import { InputError } from "../../../common/errors.ts";
import { renderSummary } from "../../../reports/terminal/summary-text.ts";
import { csvOf, meter, scratch } from "../../support/meters.js";
import { armOf, runIn } from "../../support/runs.js";

const { path, write } = scratch();
const FILE = write(csvOf({ a: meter("a"), b: meter("b").fill(Number.NaN, 1100, 1520), flat: meter("c").fill(4) }));
const study = (written) => runIn(path(), { study: "forgetting", ...written });
const ARMS = ["dmshm", "reservoir", "no-hint", "der", "clear", "finetune", "retrain"];

describe("on the synthetic shift", () => {
  let shift;
  beforeAll(async () => {
    shift = await study({ seeds: 3 });
  });

  test("DMSHM forgets little of what fine-tuning does, comes near retraining, and keeps every period", () => {
    const [dmshm, finetune, retrain] = ["dmshm", "finetune", "retrain"].map((name) => armOf(shift, name));
    expect(dmshm.forgettingError / finetune.forgettingError).toBeLessThan(0.15);
    expect(dmshm.predictionError / retrain.predictionError).toBeLessThan(2);
    expect(dmshm.periodsInMemory).toBe(8);
    expect(retrain.energyJoules).toBeGreaterThan(4 * finetune.energyJoules);
  });

  test("the summary is made of its rows, with intervals over seeds, and says that it is synthetic", () => {
    expect(shift.summary.arms.map(({ name }) => name)).toEqual(ARMS);
    const errors = shift.rows.filter(({ arm }) => arm === "finetune").map(({ forgettingError }) => forgettingError);
    const mean = (errors[0] + errors[1] + errors[2]) / 3;
    const reach = 4.30265273 * Math.sqrt(errors.reduce((sum, error) => sum + (error - mean) ** 2, 0) / 2 / 3);
    const { forgettingError, predictionError, intervals } = armOf(shift, "finetune");
    expect(forgettingError).toBeCloseTo(mean, 12);
    expect(intervals.forgettingError.high).toBeCloseTo(mean + reach, 9);

    const periods = shift.table("periods").filter(({ arm }) => arm === "finetune");
    expect(periods.reduce((sum, row) => sum + row.firstPeriodError, 0) / 8).toBeCloseTo(forgettingError, 12);
    expect(periods[7].allPeriodsError).toBe(predictionError);
    expect(periods[5].firstPeriodError).toBeGreaterThan(3 * periods[4].firstPeriodError);
    const text = renderSummary(shift.summary);
    expect(text).toMatch(/^10 synthetic columns \(not real data\)/);
    expect(text).not.toMatch(/NaN|undefined|Infinity/);
  });
});

test("a fleet's meters are each a series, with the same digest on any number of workers", async () => {
  const written = { files: [FILE], model: "lstm", lookback: 12, horizon: 3, periodSteps: 10, memorySize: 30 };
  const [one, three] = [await study({ ...written, workers: 1 }), await study({ ...written, workers: 3 })];
  expect(one.summary.digest).toBe(three.summary.digest);
  expect(one.rows).toHaveLength(2 * 7);
  expect(one.summary.excluded.map(({ id }) => id)).toEqual(["flat"]);
  // One of b's periods is all gap.
  expect(one.rows.filter(({ arm }) => arm === "retrain").map(({ periodsInMemory }) => periodsInMemory)).toEqual([8, 7]);
});

describe("a table", () => {
  const columns = { x: meter("x", 800), y: meter("y", 800), same: meter("z", 800).fill(1) };
  columns.cpu = columns.x.map((x, row) => 2 * x - columns.y[row]);
  const timed = csvOf(columns);
  const untimed = write(timed.replace(/^[^,]*,/gm, ""));

  test("gives the same with --step as with times, learns its target, and leaves out a column that never varies", async () => {
    const written = { target: "cpu", memory: "dmshm" };
    const [stepped, usual] = [
      await study({ files: [untimed], step: "1h", ...written }),
      await study({ files: [write(timed)], ...written }),
    ];
    expect(stepped.rows).toEqual(usual.rows);
    expect(usual.summary).toMatchObject({
      excluded: [{ id: "same", reason: "no variation" }],
      setup: { model: "mlp", lookback: 2, target: "cpu" },
    });
    expect(armOf(usual, "dmshm").predictionError).toBeLessThan(0.02);
  });

  test.each([
    ["if the rows have no times, give --step", { step: undefined }],
    ["has one", { files: [write(timed)] }],
    ['"cpus" is not among the columns in use: "cpu", "x", "y"', { target: "cpus" }],
    ['"same" has no variation', { target: "same" }],
    ["needs other columns", { columns: "cpu" }],
    ["needs --model mlp", { model: "lstm" }],
    ["--lookback has no meaning with --target", { lookback: 5 }],
    ["Only 800 rows", { periods: 100 }],
    ["too short a first period", { target: undefined }],
    ["there is no header", { files: [write("1,2\n3,4\n")] }],
    ["diverged", { periodRate: 1e30, memory: "finetune" }],
  ])("is refused: %s", async (cause, written) => {
    const error = await study({ files: [untimed], step: "1h", target: "cpu", ...written }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toContain(cause);
  });
});

describe("--memory on a meter", () => {
  const run = (written) => runIn(path(), { files: [FILE], columns: "a,b", rates: "1e-4,1e-3", ...written });

  test("rehearses without rolling back, so that a rate that diverges does not look harmless", async () => {
    async function rehearsed(rollback) {
      const { outcomes } = await run({ memory: "reservoir", period: "2d", rates: "1e-3,1", arms: "tuned", rollback });
      return outcomes.flatMap(({ kind, outcome }) => (kind === "trial" ? outcome.error : [])).sort((a, b) => a - b);
    }
    const errors = await rehearsed("on");
    expect(errors.at(-1)).toBeGreaterThan(10 * errors[0]);
    expect(errors).toEqual(await rehearsed("off"));
  });

  test("learns once a period, in as large a memory as the budget allows, and gains", async () => {
    const result = await run({ memory: "dmshm", period: "5d", budget: "120kB", profile: "paper" });
    const { ramBytes, memorySamples, firmware, benefit, energyJoules, updates, updateMilliseconds } = armOf(
      result,
      "tuned",
    );
    const sampleBytes = 4 * (96 + 48 + 24 + 2) + 12 + 28;
    expect(ramBytes).toBeLessThanOrEqual(120_000);
    expect(ramBytes + sampleBytes + 12).toBeGreaterThan(120_000);
    expect(firmware).toEqual({ "full adam dmshm": 2 });
    expect(memorySamples).toBeGreaterThan(16);
    expect(benefit.median).toBeGreaterThan(0);
    expect(result.rows.find(({ arm }) => arm === "tuned").updates).toBe(13);
    expect(energyJoules).toBeLessThanOrEqual((5 * updates * updateMilliseconds) / 1000);
    expect(armOf(result, "guarded").memorySamples).toBeLessThan(memorySamples);
    expect(result.summary.arms.map(({ name }) => name)).not.toContain("weekly");
  });

  test("takes part in the budget study, where no device holds more than it has", async () => {
    const { summary, rows } = await run({ study: "budget", memory: "der", budgets: "30kB,64kB,150kB" });
    const [smallest, ...larger] = summary.tables[0].rows;
    expect(smallest.samples).toBe(0);
    expect(larger).toHaveLength(3);
    for (const { samples } of larger) expect(samples).toBeGreaterThan(0);
    for (const { arm, ramBytes } of rows)
      expect(ramBytes).toBeLessThanOrEqual(Number.parseInt(arm, 10) || Number.POSITIVE_INFINITY);
  });

  test.each(["lstm", "mlp"])("works with %s, in rounds too", async (model) => {
    const written = {
      model,
      lookback: 12,
      memory: "reservoir",
      commission: "fleet",
      roundsMax: 5,
      roundEvery: "14d",
      arms: "static,tuned",
    };
    const result = await run(written);
    expect(armOf(result, "tuned").benefit.median).toBeGreaterThan(0);
    expect(armOf(result, "federated").rounds.used).toBe(2 * 4);
  });

  test.each([
    ["--period needs --memory", { period: "3d" }],
    ["cannot be used with --memory", { memory: "der", schedule: "every:2" }],
    ["has weekly", { memory: "der", arms: "weekly" }],
    ["no use for --memory", { memory: "der", model: "ridge", rates: undefined }],
    ["The nearest valid choice is dmshm", { memory: "dmsh" }],
  ])("is refused: %s", (cause, written) => expect(run(written)).rejects.toThrow(cause));
});
