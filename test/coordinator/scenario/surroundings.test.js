import { afterEach, describe, expect, test } from "vitest";
import { resume } from "../../../coordinator/commands/run-and-resume.ts";
import { readPrepared, readTruth } from "../../../coordinator/execution/tasks/readings.ts";
import { dropUnusedInputs } from "../../../coordinator/execution/tasks/unused-inputs.ts";
import { loadFleets } from "../../../coordinator/pipeline/fleet/fleet.ts";
import { expandCells } from "../../../coordinator/scenario/cells.ts";
import { normalize } from "../../../coordinator/scenario/paths.ts";
import { parseScenario } from "../../../coordinator/scenario/scenario.ts";
import { STUDIES } from "../../../coordinator/studies/catalogue.ts";
import { IN_MEMORY, seriesToTable } from "../../../datasets/series.ts";
import { models } from "../../../meter-agent/registry.ts";
import { countSentBytes } from "../../../simulator/surroundings.ts";
import { csvOf, meter, START, scratch } from "../../support/meters.js";
import { HOUR } from "../../support/numbers.js";
import { runIn } from "../../support/runs.js";

const { path, write } = scratch();
const STEPS = 3000;
const DRIFT_START = 59 * 24;
const readings = write(csvOf({ Rat_office_A: meter("a"), Robin_office_B: meter("b").fill(Number.NaN, 0, 100) }));
const degrees = (length, at = (step) => (step % 400) / 10) => Float64Array.from({ length }, (_, step) => at(step));
const dateOf = (minutes) => new Date(60_000 * minutes).toISOString().slice(0, 16);

async function load(written, held) {
  const cells = expandCells(parseScenario({ files: [readings], driftStart: "2021-03-01", ...written }));
  const { fleets, readings: made } = await loadFleets(cells, undefined, held);
  const [fleet] = fleets;
  const blobs = { get: async (hash) => made.get(hash)() };
  const whole = fleet.devices.map(({ place }) => place.surround(0, fleet.table.axis.length));
  return { ...fleet, blobs, whole, notices: fleet.places.notices.join("\n") };
}

function listHolidays({ minutes, holidays }) {
  return [...new Set([...minutes].filter((_, step) => holidays[step]).map((time) => dateOf(time).slice(5, 10)))];
}

describe("holidays", () => {
  test("are each site's own, with observed days and without mere observances", async () => {
    const { devices } = await load({ holidays: "us,Robin=GB-ENG" });
    const [rat, robin] = devices.map(({ place }) => listHolidays(place.surround(0, 365 * 24)).join(" "));
    // These are the federal holidays and England's bank holidays of 2021, with the weekend days that some stand for.
    expect(rat).toBe("01-01 01-18 02-15 05-31 06-18 06-19 07-04 07-05 09-06 10-11 11-11 11-25 12-24 12-25 12-31");
    expect(robin).toBe("01-01 04-02 04-05 05-03 05-31 08-30 12-25 12-26 12-27 12-28");
  });

  test("come from a file of dates, or are none", async () => {
    const file = write('\uFEFFdate;name\r\n2021-01-06;Epiphany\r\n\r\n"2021/2/3"\r\n');
    const { whole } = await load({ holidays: `none,Rat=${file}` });
    expect(whole.map(listHolidays)).toEqual([["01-06", "02-03"], []]);
  });

  test("follow the wall clock through a change to summer time", async () => {
    const times = csvOf({ a: meter("a") }).replace(/:00,/g, ":00Z,");
    const { whole } = await load({ files: [write(times)], timezone: "Europe/Brussels", holidays: "BE" });
    const { minutes, holidays } = whole[0];
    const change = (Date.UTC(2021, 2, 28, 1) - START) / HOUR;
    expect([...minutes.subarray(change - 1, change + 1)].map(dateOf)).toEqual(["2021-03-28T01:00", "2021-03-28T03:00"]);
    const afterEasterMonday = (Date.UTC(2021, 3, 5, 22) - START) / HOUR;
    expect([...holidays.subarray(afterEasterMonday - 1, afterEasterMonday + 1)]).toEqual([1, 0]);
  });

  test.each([
    ["UK", /region "UK".*GB/],
    ["GB-XYZ", /GB has .*ENG/],
    ["USA", /takes a region.*no such file/],
    ["US,Robbin=GB", /site "Robbin", and the sites are .*Robin/],
    ["US,GB", /at most one exception/],
    ["Robin=GB", /a region or a file of dates, then/],
    [write("25/12/2021\n"), /line 1: .*year first/],
    [write("date\n2021-02-30\n"), /line 2/],
    [write("date\n"), /no dates/],
  ])("of %s are refused", async (holidays, message) => {
    await expect(load({ holidays })).rejects.toThrow(message);
  });

  test("in a scenario file have paths from its folder", () => {
    const written = normalize(
      { holidays: "US,Rat=rat.csv", temperature: "t.csv", "temperature-forecast": "none" },
      "in",
    );
    expect(written).toEqual({ holidays: "US,Rat=in/rat.csv", temperature: "in/t.csv", temperatureForecast: "none" });
  });
});

describe("temperatures", () => {
  test("reach a worker aligned with its readings, and commissioning gets none from the test", async () => {
    const [Rat, Robin] = [degrees(STEPS), degrees(STEPS, (step) => -(step % 300) / 10 - 1)];
    const { devices, protocol, blobs } = await load({ temperature: write(csvOf({ Robin, Rat })), history: "50d" });
    const { ref, future, futureSurroundings } = devices[1];
    const { surroundings } = await readPrepared(ref, protocol, blobs);
    expect(surroundings.temperature).toEqual(Robin.subarray(DRIFT_START - 50 * 24, DRIFT_START));
    expect(dateOf(surroundings.minutes.at(-1))).toBe("2021-02-28T23:00");
    const truth = await readTruth(ref, future, protocol, blobs, futureSurroundings);
    expect(truth.surroundings.temperature).toEqual(Robin.subarray(100));

    const changed = await load({
      temperature: write(csvOf({ Robin: Robin.fill(5, DRIFT_START), Rat })),
      history: "50d",
    });
    expect(changed.devices[1].ref).toEqual(ref);
    expect(changed.devices[1].futureSurroundings).not.toBe(futureSurroundings);
  });

  test("that are coarser are observed once their interval ends, and expected all through it", async () => {
    const file = write(csvOf({ "air (°C)": degrees(1000) }, { interval: 3 * HOUR }));
    const [{ temperature, expected }] = (await load({ temperature: file, temperatureForecast: file })).whole;
    expect([...temperature.subarray(0, 7)]).toEqual([Number.NaN, Number.NaN, 0, 0, 0, 0.1, 0.1]);
    expect([...expected.subarray(0, 7)]).toEqual([0, 0, 0, 0.1, 0.1, 0.1, 0.2]);
  });

  test("that are finer are averaged, where a step has half of them", async () => {
    const air = degrees(4 * STEPS, (step) => step % 16).fill(Number.NaN, 6, 11);
    const [{ temperature }] = (await load({ temperature: write(csvOf({ air }, { interval: HOUR / 4 })) })).whole;
    expect([...temperature.subarray(0, 4)]).toEqual([1.5, 4.5, Number.NaN, 13.5]);
  });

  test("are expected past the end of the readings, and never observed there", async () => {
    const file = write(csvOf({ air: degrees(STEPS + 24) }));
    const { devices, notices } = await load({ temperature: file, temperatureForecast: file });
    const { temperature, expected } = devices[0].place.surround(STEPS - 1, STEPS + 1);
    expect([[...temperature], [...expected]]).toEqual([
      [19.9, Number.NaN],
      [19.9, 20],
    ]);
    expect(notices).toMatch(/No real forecast is that good/);
  });

  test("have gaps for error codes and where the file has ended, and the user is told", async () => {
    const air = degrees(STEPS / 2)
      .with(3, -9999)
      .with(4, 999.9);
    const { whole, notices } = await load({ temperature: write(csvOf({ air })) });
    expect([2, 3, 4, STEPS / 2].map((step) => whole[0].temperature[step])).toEqual([
      0.2,
      Number.NaN,
      Number.NaN,
      Number.NaN,
    ]);
    expect(notices).toMatch(/2 error codes.*\n.*49% of the steps/);
  });

  test.each([
    ["Fahrenheit", csvOf({ air: degrees(STEPS, (step) => 50 + (step % 30)) }), /is 61 at 2021-01-01 11:00.*Fahrenheit/],
    ["cold Fahrenheit", csvOf({ "Temp (°F)": degrees(STEPS) }), /not in °C/],
    ["kelvins", csvOf({ air: degrees(STEPS, (step) => 280 + (step % 9)) }), /kelvins/],
    ["one site of two", csvOf({ Rat: degrees(STEPS) }), /none for the site "Robin"/],
    [
      "another year",
      csvOf({ air: degrees(100) }, { start: Date.UTC(2019, 0) }),
      /no temperature at any reading's time/,
    ],
  ])("in %s are refused", async (_, text, message) => {
    await expect(load({ temperature: write(text) })).rejects.toThrow(message);
  });

  test("may be given from memory", async () => {
    const series = { start: "2021-01-01", intervalMinutes: 60, meters: { a: meter("a") }, temperature: degrees(STEPS) };
    const { whole, protocol } = await load({ files: [IN_MEMORY] }, seriesToTable(series));
    expect([whole[0].temperature, protocol.temperature, protocol.expected]).toEqual([
      series.temperature,
      true,
      undefined,
    ]);
  });
});

test("a device has the time with no option, whether or not its task names its surroundings", async () => {
  const { devices, protocol, blobs } = await load({});
  const { surroundings, ...bare } = devices[1].ref;
  const [told, derived] = await Promise.all([devices[1].ref, bare].map((ref) => readPrepared(ref, protocol, blobs)));
  expect(dateOf(told.surroundings.minutes[0])).toBe("2021-01-05T04:00");
  expect(derived.surroundings).toEqual(told.surroundings);
});

test("the synthetic fleet has its own weather and holidays, unless they are turned off", async () => {
  const synthetic = { files: [], meters: 2, driftStart: "2023-01-01" };
  const { whole, places } = await load(synthetic);
  expect(listHolidays(whole[0])).toContain("12-25");
  expect(whole[0].temperature).not.toEqual(whole[1].temperature);
  expect(places).toMatchObject({ inputs: { holidays: true, temperature: true }, given: [] });
  expect((await load({ ...synthetic, holidays: "none", temperature: "none" })).places.inputs).toEqual({});
});

test("a device that spans the synthetic fleet's sites has the first one's weather", async () => {
  const synthetic = { files: [], meters: 2, driftStart: "2023-01-01" };
  const [apart, together] = [await load(synthetic), await load({ ...synthetic, device: "file" })];
  expect(together.whole.map(({ temperature }) => temperature)).toEqual([apart.whole[0].temperature]);
});

test("a device is sent two bytes for each temperature and holiday", async () => {
  const air = degrees(STEPS).fill(Number.NaN, 0, 10);
  const { whole, protocol } = await load({ holidays: "GB-ENG", temperature: write(csvOf({ air })) });
  expect(countSentBytes(whole[0], protocol)).toBe(2 * (STEPS - 10 + 4));
});

describe("a model that cannot use its surroundings", () => {
  afterEach(() => delete models.outdoor);

  test("has tasks that do not name them", async () => {
    models.outdoor = { ...models.dlinear, usesSurroundings: true };
    const fleets = [await load({}), await load({ holidays: "US", temperature: write(csvOf({ air: degrees(STEPS) })) })];
    const spell = (model) =>
      fleets.map(({ devices, protocol }) =>
        JSON.stringify(dropUnusedInputs({ kind: "warmup", device: devices[0].ref, spec: { protocol, model } })),
      );
    expect(new Set(spell("dlinear")).size).toBe(1);
    expect(new Set(spell("outdoor")).size).toBe(2);
  });

  test("says so, and its run is resumed only with the same temperatures", async () => {
    const temperature = write(csvOf({ air: degrees(STEPS) }), "air.csv");
    const notices = [];
    const written = { files: [readings], arms: "static", warmupMax: 50, workers: 1, noReport: true };
    const controller = new AbortController();
    function onEvent(event) {
      if (event.type === "notice") notices.push(event.text);
      if (event.type === "fleet") controller.abort();
    }
    await expect(
      runIn(path("run"), { ...written, temperature }, { onEvent, signal: controller.signal }),
    ).rejects.toThrow();
    expect(notices.join()).toMatch(/dlinear cannot use --temperature/);
    write(csvOf({ air: degrees(STEPS).with(2900, 1) }), "air.csv");
    await expect(resume(path("run"), STUDIES)).rejects.toThrow(/temperatures or sites .* changed/);
    write(csvOf({ air: degrees(STEPS) }), "air.csv");
    expect((await resume(path("run"), STUDIES)).digest).toBe((await runIn(path("plain"), written)).summary.digest);
  });
});
