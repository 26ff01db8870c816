// Saved forecasts, their sums, and the user's own. Expected values are worked out here, from the rows of forecasts.csv.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { asyncBufferFromFile, parquetReadObjects } from "hyparquet";
import { beforeAll, describe, expect, test } from "vitest";
import { csvOf, meter, scratch } from "../../support/meters.js";
import { armOf, runIn } from "../../support/runs.js";

const { path, write } = scratch();
const STEPS = 1440;
const METERS = {
  Rat_office_A: meter("a", STEPS),
  Rat_office_B: meter("b", STEPS).fill(Number.NaN, 1000, 1030),
  Fox_office_C: meter("c", STEPS).map((load) => Math.round(100 * (load - 43)) / 100),
};
const BRIEF = { files: [write(csvOf(METERS))], warmupMax: 50, phaseMax: 0, rates: "0.001", arms: "naive,static,tuned" };
const run = (written) => runIn(path(), { ...BRIEF, ...written });

const mean = (values) => values.reduce((a, b) => a + b) / values.length;
const groups = (rows, keyOf) => [...Map.groupBy(rows, keyOf).values()];

/** Gives one series' errors, from its rows that have a reading. */
function errorsOf(rows, arm) {
  const days = groups(rows, ({ ds }) => ds.slice(0, 10)).filter(({ length }) => length === 24);
  const peaks = days.map((day) => ["y", arm].map((column) => day.map((row) => row[column])));
  const hourOfPeak = (values) => values.indexOf(Math.max(...values));
  return {
    mae: mean(rows.map((row) => Math.abs(row.y - row[arm]))),
    rmse: Math.sqrt(mean(rows.map((row) => (row.y - row[arm]) ** 2))),
    peakError: mean(peaks.map(([read, forecast]) => Math.abs(Math.max(...read) - Math.max(...forecast)))),
    peakHours: mean(peaks.map(([read, forecast]) => Math.abs(hourOfPeak(read) - hourOfPeak(forecast)))),
  };
}

function meanErrorsOf(rows, arm) {
  const each = groups(rows, (row) => row.unique_id).map((ofMeter) => errorsOf(ofMeter, arm));
  return Object.fromEntries(Object.keys(each[0]).map((name) => [name, mean(each.map((errors) => errors[name]))]));
}

const near = (values) =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [name, expect.closeTo(value, 4)]));

let saved;
let forecasts;
let scored;
beforeAll(async () => {
  saved = await run({ saveForecasts: true });
  forecasts = saved.table("forecasts");
  scored = forecasts.filter(({ y }) => y !== null);
});

test.each(["naive", "tuned"])("the errors of %s in the meters' unit are those of its saved forecasts", (arm) => {
  expect(armOf(saved, arm)).toMatchObject(near(meanErrorsOf(scored, arm)));
});

test("the Parquet file has the rows of the CSV file", async () => {
  const file = await asyncBufferFromFile(join(saved.summary.folder, "forecasts.parquet"));
  const toDate = (text) => new Date(`${text}Z`);
  expect(await parquetReadObjects({ file })).toEqual(
    forecasts.map((row) => ({ ...row, ds: toDate(row.ds), cutoff: toDate(row.cutoff) })),
  );
});

test("recommend saves its forecasts, in the formats that are asked for", async () => {
  const { arms, rates, ...brief } = BRIEF;
  const search = { study: "recommend", models: "ridge", lookbacks: "1d", saveForecasts: true, saveAs: "csv" };
  const plan = await runIn(path(), { ...brief, ...search });
  const rows = plan.table("forecasts").filter(({ y }) => y !== null);
  expect(armOf(plan, "recommended")).toMatchObject(near(meanErrorsOf(rows, "recommended")));
  expect(existsSync(join(plan.summary.folder, "forecasts.parquet"))).toBe(false);
});

describe("totals", () => {
  function sumByStep(rows, arm) {
    const total = (some, column) => some.reduce((sum, row) => sum + row[column], 0);
    return groups(rows, ({ cutoff, ds }) => cutoff + ds)
      .map((ofStep) => ({ ds: ofStep[0].ds, y: total(ofStep, "y"), [arm]: total(ofStep, arm) }))
      .sort((a, b) => a.ds.localeCompare(b.ds));
  }

  test.each([
    [null, 3],
    ["Rat", 2],
    ["Fox", 1],
  ])("of the site %s are those of the summed rows that have readings", (site, meters) => {
    const rows = scored.filter((row) => row.unique_id.startsWith(site ?? ""));
    const summed = sumByStep(rows, "tuned");
    expect(saved.table("totals").find((total) => total.site === site && total.arm === "tuned")).toMatchObject({
      meters,
      ...near({ ...errorsOf(summed, "tuned"), meanLoad: mean(summed.map(({ y }) => y)) }),
    });
  });

  test("take every forecast that overlaps, and each channel of a device by its own site", async () => {
    const { summary, table } = await run({ saveForecasts: true, device: "file", issueEvery: "12h", arms: "static" });
    const rows = table("forecasts").filter((row) => row.y !== null && row.unique_id.startsWith("Rat"));
    const errors = sumByStep(rows, "static").map((row) => Math.abs(row.y - row.static));
    expect(summary.totals.find(({ site }) => site === "Rat").mae).toBeCloseTo(mean(errors), 4);
  });

  test("are by default of the leading arm alone, and change no digest", async () => {
    const [usual, none] = [await run({}), await run({ totals: "none" })];
    expect(usual.summary.totals).toEqual(saved.summary.totals.filter(({ arm }) => arm === "tuned"));
    expect(none.summary.totals).toBeUndefined();
    expect([usual.summary.digest, none.summary.digest]).toEqual([saved.summary.digest, saved.summary.digest]);
  });
});
