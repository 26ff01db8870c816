import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { asyncBufferFromFile, parquetReadObjects } from "hyparquet";
import Papa from "papaparse";
import { beforeAll, describe, expect, test } from "vitest";
import { randomStream } from "../../../common/random.ts";
import { commission, exportRun, forecast, loadAgent, run } from "../../../coordinator/commands/library/index.ts";
import { launcher, ROOT } from "../../support/command.js";
import { csvOf, meter, START, scratch } from "../../support/meters.js";
import { HOUR } from "../../support/numbers.js";
import { findProgram } from "../../support/programs.js";

const { folder, path, write } = scratch();
const { start } = launcher(folder);
const STEPS = 2400;
const A = meter("a", STEPS + 100).fill(Number.NaN, 2300, 2310);
const B = meter("b", STEPS + 100).map((load) => Math.round(100 * (load - 43)) / 100);
const cut = (steps, meters = { a: A, b: B }) => ({
  start: new Date(START),
  intervalMinutes: 60,
  meters: Object.fromEntries(Object.entries(meters).map(([id, readings]) => [id, readings.slice(0, steps)])),
});
const QUICK = { noCache: true, warmupMax: 50, phaseMax: 20 };
const RIDGE = { model: "ridge", lookback: 48, noCache: true };

const columnOf = ({ rows }, id, name) => rows.flatMap((row) => (row.unique_id === id ? row[name] : []));
const timeOf = (step) => new Date(START + step * HOUR).toISOString().slice(0, 19).replace("T", " ");
/** Seven digits are printed. */
const near = (values, digits = 4) => values.map((value) => expect.closeTo(value, digits));

function expectAgentsForecast(made, id, agent) {
  expect(columnOf(made, id, "forecast")).toEqual(near(agent.forecast()[0]));
  for (const end of ["low", "high"]) expect(columnOf(made, id, end)).toEqual(near(agent.range()[end][0]));
}

test.each([
  ["ridge", RIDGE, STEPS],
  ["ridge, from noon for tomorrow", { ...RIDGE, lead: "12h" }, STEPS + 12],
  ["seasonal", { model: "seasonal", noCache: true }, STEPS + 5],
  ["dlinear", { model: "dlinear", ...QUICK }, STEPS + 7],
])("with --model, it gives the forecast and range of the live agent: %s", async (_, settings, steps) => {
  const made = await forecast({ series: cut(steps), ...settings });
  expect(made.rows[0].ds).toBe(timeOf(steps + (settings.lead ? 12 : 0)));
  for (const [id, readings] of Object.entries({ a: A, b: B }))
    expectAgentsForecast(
      made,
      id,
      await commission({ series: cut(steps, { [id]: readings }), coverage: "80%", ...settings }),
    );
});

describe.each([
  ["recommend", { study: "recommend", lookbacks: "1d,2d" }],
  ["a fleet that trained in rounds", { arms: "shared", commission: "fleet", warmupMax: 600, coverage: "80%" }],
  ["seasonal from a prior", { arms: "tuned", model: "seasonal", commission: "fleet", coverage: "80%" }],
  ["a guarded DLinear", { arms: "guarded", coverage: "90%" }],
])("--from-run of %s", (_, settings) => {
  let summary;
  let exported;
  let made;
  beforeAll(async () => {
    summary = await run({ series: cut(STEPS), out: path(), ...QUICK, ...settings });
    exported = await exportRun(summary.folder, { final: true, series: cut(STEPS) });
    made = await forecast({ fromRun: summary.folder, series: cut(STEPS) });
  });

  test("gives what the agents of export --final give", async () => {
    for (const [at, readings] of [A, B].entries()) {
      const agent = await loadAgent(join(exported.folder, exported.devices[at].folder));
      for (const reading of readings.slice(0, STEPS)) agent.push(reading);
      expectAgentsForecast(made, exported.devices[at].id, agent);
    }
  });

  const COMPILER = findProgram("cc", "gcc", "clang");
  test.skipIf(!COMPILER)("gives what their C gives", () => {
    const [{ firmware, folder: own }] = exported.devices;
    const [library, program] = [join(exported.folder, firmware), path()];
    const sources = [
      join(library, "meter.c"),
      join(exported.folder, own, "start.c"),
      join(ROOT, "test/meter-agent/targets/replay.c"),
    ];
    execFileSync(COMPILER, ["-I", library, ...sources, "-lm", "-o", program]);
    const output = execFileSync(program, [`${STEPS}`, `${START / HOUR}`], { input: A.slice(0, STEPS + 1) });
    expect(columnOf(made, "a", "forecast")).toEqual(near([...new Float64Array(Uint8Array.from(output).buffer)], 2));
  });

  test("takes newer readings, and forecasts the plan's next day from a file that ends at midday", async () => {
    const later = await forecast({ fromRun: summary.folder, series: cut(STEPS + 37) });
    expect([later.cutoff, later.rows[0].ds, later.rows.length]).toEqual([timeOf(STEPS + 36), timeOf(STEPS + 48), 48]);
    const misses = columnOf(later, "a", "forecast").map((value, step) => Math.abs(value - A[STEPS + 48 + step]));
    expect(Math.max(...misses)).toBeLessThan(15);
  });

  test("refuses a setting that the plan has settled, and other steps", async () => {
    const asked = { fromRun: summary.folder, series: cut(STEPS) };
    await expect(forecast({ ...asked, horizon: 48 })).rejects.toThrow("--horizon cannot be used with --from-run");
    await expect(forecast({ ...asked, interval: "2h" })).rejects.toThrow("is for steps of 1h");
  });
});

test.each([
  [{}, { models: "seasonal", schedules: "every:1" }],
  [{ models: "ridge", lookbacks: "1d,7d" }, { schedules: "every:1" }],
])("given %o, it chooses as recommend does at a drift start where the readings end", async (given, implied) => {
  const search = { ...QUICK, ...given };
  const series = cut(STEPS, { a: meter("a", STEPS) });
  const asked = { study: "recommend", series, driftStart: timeOf(1920), saveForecasts: true, out: path() };
  const { folder: kept } = await run({ ...asked, ...search, ...implied });
  const { data } = Papa.parse(readFileSync(join(kept, "forecasts.csv"), "utf8"), { header: true, dynamicTyping: true });
  const made = await forecast({ series, to: timeOf(1919), ...search });
  for (const [name, column] of Object.entries({ ds: "ds", forecast: "recommended", high: "recommended-high" }))
    expect(columnOf(made, "a", name)).toEqual(data.slice(0, 24).map((row) => row[column]));
});

test.each([
  [{}, STEPS + 10, STEPS + 10],
  [{ issueAt: "00:00" }, STEPS + 10, STEPS + 24],
  [{ issueAt: "12:00", lead: "12h" }, STEPS + 10, STEPS + 24],
  [{ issueAt: "12:00", lead: "12h" }, STEPS + 15, STEPS + 24],
  [{ issueAt: "12:00", lead: "36h" }, STEPS + 12, STEPS + 48],
  [{ issueAt: "00:00", issueEvery: "6h" }, STEPS + 10, STEPS + 12],
  [{ issueAt: "00:00", timezone: "UTC", horizon: "2d" }, STEPS + 1, STEPS + 24],
])("under %o, readings that end at step %i are forecast from step %i", async (timing, steps, first) => {
  const { rows } = await forecast({ series: cut(steps, { a: A }), ...RIDGE, ...timing });
  expect(rows[0].ds.slice(0, 19)).toBe(timeOf(first));
});

test("a meter that has stopped is named and not forecast, and one that lags is named too", async () => {
  const ending = (steps, value) =>
    A.slice(0, STEPS + 30)
      .fill(value, STEPS - steps)
      .fill(Number.NaN, STEPS);
  const meters = {
    gone: ending(73, Number.NaN),
    stuck: ending(200, 0),
    coded: ending(80, -9999),
    lags: ending(72, Number.NaN),
    fine: ending(0, 0),
  };
  const { rows, skipped, late, cutoff } = await forecast({ series: cut(STEPS + 30, meters), ...RIDGE });
  expect([cutoff, [...new Set(rows.map((row) => row.unique_id))]]).toEqual([timeOf(STEPS - 1), ["fine", "lags"]]);
  expect(skipped).toEqual([
    { id: "coded", reason: `no real reading since ${timeOf(STEPS - 81)}` },
    { id: "gone", reason: `no real reading since ${timeOf(STEPS - 74)}` },
    { id: "stuck", reason: `no real reading since ${timeOf(STEPS - 177)}` },
  ]);
  expect(late).toEqual([{ id: "lags", lastReading: timeOf(STEPS - 73) }]);
});

test("in a large fleet, the meters that run no trial are forecast too", async () => {
  const meters = Object.fromEntries(Array.from({ length: 26 }, (_, at) => [`m${at}`, meter(`m${at}`, 1704)]));
  const { rows, newcomers } = await forecast({ series: cut(1680, meters), noCache: true });
  const misses = rows.map((row, at) => Math.abs(row.forecast - meters[row.unique_id][1680 + (at % 24)]));
  expect([rows.length, newcomers]).toEqual([26 * 24, []]);
  expect(Math.max(...misses)).toBeLessThan(15);
});

test("weekly readings, which seasonal cannot take, are forecast by ridge", async () => {
  const weeks = Array.from({ length: 300 }, (_, week) => 100 + 20 * Math.sin(week / 8.3));
  const { rows } = await forecast({ series: { start: "2020-01-06", intervalMinutes: 7 * 1440, meters: { a: weeks } } });
  expect(rows).toMatchObject([
    { ds: "2025-10-06 00:00:00", forecast: expect.closeTo(100 + 20 * Math.sin(300 / 8.3), -0.5) },
  ]);
});

describe("a meter with little history", () => {
  const recent = (steps, readings) => readings.slice().fill(Number.NaN, 0, STEPS - steps);
  const young = meter("young", STEPS + 24).map((load) => 100 * load);
  const meters = { a: A, b: B, young: recent(96, young), newborn: recent(47, young) };

  test("is forecast from the fleet's prior, and changes nobody else's forecast", async () => {
    const made = await forecast({ series: cut(STEPS, meters), ...RIDGE });
    expect(made).toMatchObject({
      newcomers: ["young"],
      skipped: [{ id: "newborn", reason: "47 real readings, and it needs 48" }],
    });
    const misses = columnOf(made, "young", "forecast").map((value, step) => Math.abs(value / young[STEPS + step] - 1));
    expect(Math.max(...misses)).toBeLessThan(0.3);
    const { rows } = await forecast({ series: cut(STEPS), ...RIDGE });
    expect(made.rows.slice(0, 48)).toEqual(rows);
    const otherFleet = await forecast({ series: cut(STEPS, { a: A, young: meters.young }), ...RIDGE });
    expect(columnOf(otherFleet, "young", "forecast")).not.toEqual(columnOf(made, "young", "forecast"));
  });

  test("is named, if devices may send nothing", async () => {
    const { newcomers, skipped } = await forecast({ series: cut(STEPS, meters), ...RIDGE, commission: "local" });
    expect([newcomers, skipped.map(({ id }) => id)]).toEqual([[], ["newborn", "young"]]);
  });

  test("joins a plan that was made without it", async () => {
    const { folder: fromRun } = await run({ series: cut(2000), out: path(), ...RIDGE, arms: "tuned" });
    expect((await forecast({ fromRun, series: cut(STEPS, { ...meters, old: young }) })).newcomers).toEqual([
      "old",
      "young",
    ]);
  });
});

test("seasonal is told tomorrow's holiday and weather, and no temperature that is observed after the readings", async () => {
  const wednesday = 96 * 24;
  const random = randomStream(1, "weather", "test");
  const days = Array.from({ length: 110 }, () => 20 * random() - 5);
  const weather = Float64Array.from(A, (_, step) => days[Math.floor(step / 24)]);
  const isWeekend = (step) => new Date(START + step * HOUR).getUTCDay() % 6 === 0;
  const isOff = (step) => Math.floor(step / 24) % 12 === 0;
  const load = weather.map(
    (degrees, step) =>
      (60 + 10 * Math.sin((Math.PI * step) / 12) + random()) * (isOff(step) || isWeekend(step) ? 0.5 : 1) - degrees,
  );
  const dates = days.flatMap((_, day) => (isOff(24 * day) ? timeOf(24 * day).slice(0, 10) : []));
  const asked = { series: cut(wednesday, { a: load }), model: "seasonal", noCache: true };
  const meanUnder = async (settings) =>
    columnOf(await forecast({ ...asked, ...settings }), "a", "forecast").reduce((a, b) => a + b) / 24;
  const fileOf = (change) =>
    write(csvOf({ temperature: weather.map((degrees, step) => degrees + (step >= wednesday ? change : 0)) }));
  const listing = (some) => write(["date", ...some].join("\n"));
  expect(await meanUnder({ holidays: listing(dates) })).toBeLessThan(
    (await meanUnder({ holidays: listing(dates.slice(0, 8)) })) - 5,
  );
  expect(await meanUnder({ temperatureForecast: fileOf(-8) })).toBeGreaterThan(
    (await meanUnder({ temperatureForecast: fileOf(0) })) + 3,
  );
  expect(await meanUnder({ temperature: fileOf(-8) })).toBe(await meanUnder({ temperature: fileOf(0) }));
});

describe("the command", () => {
  // The readings end at 20:00 UTC before the night in which Brussels' clocks go back.
  const utc = csvOf({ "=a": A.slice(0, STEPS) }, { start: Date.UTC(2021, 9, 30, 20) - STEPS * HOUR });
  const words = [write(utc.replaceAll(":00:00,", ":00:00Z,")), "--model", "ridge", "--timezone", "Europe/Brussels"];

  test("prints local times through a change of the clocks, and writes the same rows as Parquet", async () => {
    const { stdout, stderr } = start("forecast", ...words);
    const { data, meta } = Papa.parse(stdout.trim(), { header: true });
    expect(meta.fields.join()).toBe("unique_id,ds,forecast,low,high");
    expect(data.slice(4, 6).map(({ ds }) => ds)).toEqual(["2021-10-31 02:00:00+02:00", "2021-10-31 02:00:00+01:00"]);
    expect([data.length, data[0].unique_id]).toEqual([24, "'=a"]);
    expect(stderr).toContain("Forecast 24 steps of 1h for 1 meter.");
    expect(start("forecast", ...words, "--out", "next.parquet").stdout).toBe("");
    const rows = await parquetReadObjects({ file: await asyncBufferFromFile(path("next.parquet")) });
    expect(rows.map(({ ds, low }) => [ds, low])).toEqual(data.map(({ ds, low }) => [new Date(ds), Number(low)]));
  });

  test.each([
    [[], "needs a file of readings"],
    [[...words, "--out", "next.xlsx"], "should end in .csv"],
    [[...words, "--out", words[0]], "is never overwritten"],
    [["--from-run", folder], "holds no run"],
  ])("refuses bad input with status 2 (%#)", (given, cause) => {
    expect(start("forecast", ...given)).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) });
  });
});
