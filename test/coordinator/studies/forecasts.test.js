// Saved forecasts, their sums, and the user's own. Expected values are worked out here, from the rows of forecasts.csv.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { asyncBufferFromFile, parquetReadObjects } from "hyparquet";
import Papa from "papaparse";
import { beforeAll, describe, expect, test } from "vitest";
import { csvOf, meter, scratch } from "../../support/meters.js";
import { HOUR } from "../../support/numbers.js";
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

test("stuck and wild readings are empty in the file, on their own meter alone, as they are unscored in the run", async () => {
  const faulty = {
    ...METERS,
    Rat_office_A: meter("a", STEPS)
      .fill(7, STEPS - 60)
      .fill(1e9, 900, 901),
  };
  const { summary, table } = await run({ files: [write(csvOf(faulty))], device: "file", saveForecasts: true });
  const countEmpty = (id) => table("forecasts").filter((row) => row.unique_id === id && row.y === null).length;
  expect(countEmpty("Rat_office_A")).toBeGreaterThan(24);
  expect([countEmpty("Rat_office_B"), countEmpty("Fox_office_C")]).toEqual([30, 0]);
  const rows = table("forecasts").filter(({ y }) => y !== null);
  expect(armOf({ summary }, "tuned").mae).toBeCloseTo(mean(rows.map(({ y, tuned }) => Math.abs(y - tuned))), 4);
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

describe("--against", () => {
  const fileOf = (rows, options) => write(Papa.unparse(rows, options));
  const asYours = ({ unique_id, ds, cutoff, naive }) => ({ unique_id, ds, cutoff, mine: naive });
  const shift = (text, hours) => new Date(Date.parse(`${text}Z`) + hours * HOUR).toISOString().slice(0, 19);
  const against = (file, more) => run({ against: file, arms: "tuned", ...more });
  const scoreOf = ({ mse, mae, rmse, mase, peakError, peakHours, benefit }) =>
    near({ mse, mae, rmse, mase, peakError, peakHours, median: benefit.median });
  function expectScore(result, expected) {
    const yours = armOf(result, "yours");
    expect({ ...yours, median: yours.benefit.median }).toMatchObject(scoreOf(expected));
    expect(result.summary.against.lacked).toBe(0);
  }

  test.each(["csv", "parquet"])("gives a run's own forecasts.%s the run's own score", async (format) => {
    const result = await against(join(saved.summary.folder, `forecasts.${format}`));
    expectScore(result, armOf(saved, "tuned"));
    expect(result.summary.answer).toContain("tuned cut the error by a median 0.0%");
    expect(result.summary.totals.find(({ arm }) => arm === "yours").mae).toBeCloseTo(saved.summary.totals[2].mae, 4);
  });

  test("gives them that score with overlaps, a lead, a zone, and several meters on a device", async () => {
    const utc = write(csvOf(METERS).replaceAll(/:00:00,/g, ":00:00Z,"));
    const timing = { files: [utc], issueEvery: "8h", lead: "3h", timezone: "Asia/Tokyo", device: "file" };
    const own = await run({ ...timing, saveForecasts: true });
    const file = join(own.summary.folder, "forecasts.csv");
    expectScore(await against(file, { ...timing, againstColumn: "naive" }), armOf(own, "naive"));
  });

  test("takes day-first times, decimal commas, any order of rows, and an earlier cutoff", async () => {
    const dayFirst = (text) => text.replace(/(\d+)-(\d+)-(\d+).(\d+:\d+):00/, "$3/$2/$1 $4");
    const rows = forecasts.toReversed().map(({ unique_id, ds, cutoff, naive }) => ({
      meter: unique_id,
      Timestamp: dayFirst(ds),
      cutoff: dayFirst(shift(cutoff, -12)),
      kWh: `${naive}`.replace(".", ","),
    }));
    expectScore(await against(fileOf(rows, { delimiter: ";" })), armOf(saved, "naive"));
  });

  test("takes local times through the hour that repeats", async () => {
    const start = Date.UTC(2021, 8, 10);
    const files = [write(csvOf(METERS, { start }).replaceAll(/:00:00,/g, ":00:00Z,"))];
    const zoned = { files, timezone: "Europe/Brussels" };
    const own = await run({ ...zoned, saveForecasts: true });
    const local = (text) => new Date(text).toLocaleString("sv", { timeZone: zoned.timezone });
    const rows = own.table("forecasts").map((row) => asYours({ ...row, ds: local(row.ds), cutoff: local(row.cutoff) }));
    expect(rows.filter(({ ds }) => ds === "2021-10-31 02:00:00")).toHaveLength(6);
    expectScore(await against(fileOf(rows), zoned), armOf(own, "naive"));
  });

  test("counts the steps that it lacks, and scores every arm on the rest", async () => {
    const isGiven = (row) => row.unique_id !== "Fox_office_C" && row.ds < "2021-02-20";
    const result = await against(fileOf(forecasts.filter(isGiven).map(asYours)));
    const common = scored.filter(isGiven);
    const counts = { steps: common.length, lacked: scored.length - common.length, lackedDevices: 1 };
    expect(result.summary.against).toMatchObject(counts);
    expect(result.summary.answer).toContain(`lacked ${counts.lacked} of the ${scored.length} steps`);
    expect(armOf(result, "yours")).toMatchObject({ devices: 2, ...near(meanErrorsOf(common, "naive")) });
    expect(result.table("against")[1].mae).toBeCloseTo(meanErrorsOf(common, "tuned").mae, 4);
    expect(armOf(result, "tuned")).toEqual(armOf(saved, "tuned"));
  });

  test("says when nothing shows its cutoffs", async () => {
    const { summary } = await against(fileOf(forecasts.map(asYours).map(({ cutoff, ...row }) => row)));
    expect(summary.answer).toContain("has no column cutoff");
  });

  test.each([
    [
      "line 7: the forecast of 2021-01-31 05:00 has the cutoff 2021-01-31 00:00",
      (row, at) => (at === 5 ? { ...row, cutoff: shift(row.cutoff, 1) } : row),
    ],
    ["falls between two steps", (row) => ({ ...row, ds: shift(row.ds, 0.25) })],
    ["no forecast for any meter", (row) => ({ ...row, unique_id: "other" })],
    ["no forecast of any step", (row) => ({ ...row, ds: shift(row.ds, -2400) })],
    ["mostly differs from the run's readings", (row, at) => ({ ...row, y: forecasts[at + 1]?.y })],
    ["another forecast of", (row, at) => (at === 1 ? { ...row, ds: forecasts[0].ds } : row)],
    ["--against-column", (row) => ({ ...row, other: 1 })],
    ['"soon" is not a time', (row) => ({ ...row, ds: "soon" })],
    ['"high" is not a number', (row) => ({ ...row, mine: "high" })],
    ["may be a decimal one", (row) => ({ ...row, mine: "1,250" })],
    ["has no column unique_id", ({ unique_id, ...row }) => row],
  ])("refuses a file, and says: %s", async (cause, change) => {
    await expect(against(fileOf(forecasts.map(asYours).map(change)))).rejects.toThrow(cause);
  });
});
