// A seasonal device that has left the simulator is told the time, holidays and weather, and repeats what was scored.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { commission, exportRun, loadAgent, run } from "../../../coordinator/commands/library/index.ts";
import { decodeSnapshot } from "../../../meter-agent/snapshot.ts";
import { ROOT } from "../../support/command.js";
import { meter, START, scratch } from "../../support/meters.js";
import { HOUR } from "../../support/numbers.js";
import { findProgram } from "../../support/programs.js";
import { readRun } from "../../support/runs.js";

const { path, write } = scratch();
const GCC = findProgram("gcc");

// New York's standard time is 5 hours behind UTC. The test begins at its midnight of 1 March, and has a change of clocks.
const toStep = (time) => (Date.parse(time) - START) / HOUR;
const [DRIFT, SUMMER, END] = ["2021-03-01T05:00Z", "2021-03-14T07:00Z", "2021-04-10T05:00Z"].map(toStep);
const HOLIDAYS = ["2021-01-18", "2021-02-15", "2021-03-05", "2021-03-17", "2021-03-27", "2021-04-02"];
const CALENDAR = write(HOLIDAYS.join("\n"));
const findDate = (step, daysOn = 0) =>
  new Date(START + (step + 24 * daysOn - (step >= SUMMER ? 4 : 5)) * HOUR).toISOString().slice(0, 10);
const isHoliday = (step, daysOn) => HOLIDAYS.includes(findDate(step, daysOn));
const endOf = (step) => new Date(START + (step + 1) * HOUR);
const isIssue = (step) => step >= DRIFT && step < END && (step - DRIFT) % 24 === 0;

const WEATHER = Array.from({ length: END }, (_, step) =>
  Math.round(16 + 5 * Math.sin(step / 4) + 9 * Math.sin(step / 31)),
);
const OBSERVED = WEATHER.map((degrees, step) => (step % 200 < 15 ? null : degrees));
const EXPECTED = WEATHER.map((degrees, step) => (step % 90 === 0 ? null : degrees + (step % 3) - 1));
const makeLoad = (name) =>
  meter(name, END).map((load, step) => load + Math.abs(WEATHER[step] - 16) - (isHoliday(step) ? 15 : 0));
const LOAD = makeLoad("a").fill(Number.NaN, DRIFT + 100, DRIFT + 140);

function makeSettings(meters, steps = END) {
  const cut = (values) => values.slice(0, steps);
  return {
    series: {
      start: new Date(START),
      intervalMinutes: 60,
      meters: Object.fromEntries(Object.entries(meters).map(([id, load]) => [id, cut(load)])),
      temperature: cut(OBSERVED),
      temperatureForecast: cut(EXPECTED),
    },
    model: "seasonal",
    timezone: "America/New_York",
    holidays: CALENDAR,
    noCache: true,
    workers: 1,
  };
}

async function runAndExport(arm, more, driftStart = "2021-03-01", steps = END) {
  const settings = makeSettings({ a: LOAD, b: makeLoad("b") }, steps);
  const kept = { arms: arm, saveForecasts: true, saveAs: "csv", noReport: true, out: path() };
  const { folder } = await run({ ...settings, ...kept, driftStart, ...more });
  const rows = readRun(folder).table("forecasts");
  async function exportFirst(final) {
    const exported = await exportRun(folder, { arm, series: settings.series, final });
    return [exported.devices[0].folder, exported.devices[0].firmware].map((name) => join(exported.folder, name));
  }
  return { scored: rows.filter((row) => row.unique_id === "a").map((row) => row[arm]), exportFirst };
}

const describeStep = (step) => ({ temperature: OBSERVED[step] ?? EXPECTED[step] });
const describeDay = (step) => ({ temperatureForecast: EXPECTED.slice(step, step + 24) });
const closeTo = (values, digits = 4) => values.map((value) => expect.closeTo(value, digits));

/** Returns the forecasts of the steps from `from`. `tell` gives more surroundings of a push, and `told` those of a forecast. */
function feed(agent, from, to, tell = () => ({}), told = {}) {
  const forecasts = [];
  for (let step = from; step < to; step++) {
    if (isIssue(step)) forecasts.push(...agent.forecast(undefined, { ...describeDay(step), ...told })[0]);
    agent.push(LOAD[step], { ...describeStep(step), ...tell(step) });
  }
  return forecasts;
}

const NETWORK = { model: "seasonal-network", commission: "fleet", roundsMax: 2 };

describe.each([
  ["shared", { coverage: "80%" }],
  ["static", { commission: "fleet" }],
  ["shared", NETWORK],
])("the export of %s %o", (arm, more) => {
  let scored;
  let device;
  let library;
  beforeAll(async () => {
    const result = await runAndExport(arm, more);
    ({ scored } = result);
    [device, library] = await result.exportFirst(false);
    expect(scored).toHaveLength(END - DRIFT);
  });

  test("repeats the scored forecasts as a live agent that is told the time once, and is saved on the way", async () => {
    const agent = await loadAgent(device);
    const early = feed(agent, 0, DRIFT + 205, (step) => (step === 0 ? { time: endOf(0) } : {}));
    const late = feed(await loadAgent(agent.save()), DRIFT + 205, END);
    expect([...early, ...late]).toEqual(closeTo(scored));
    expect(feed(agent, DRIFT + 205, END)).toEqual(late);
  });

  test.skipIf(!GCC)("repeats them in C", () => {
    const sources = [join(library, "meter.c"), join(device, "start.c")];
    const [program, main] = [path(), join(ROOT, "test/meter-agent/targets/replay-contexts.c")];
    execFileSync(GCC, ["-std=c99", "-I", library, ...sources, main, "-lm", "-o", program]);
    const records = Array.from(LOAD, (reading, step) => [
      reading,
      START / HOUR - 5 + step + 1,
      step >= SUMMER ? 60 : 0,
      [0, 1, 2].reduce((bits, days) => bits + (isHoliday(step, days) << days), 0),
      describeStep(step).temperature,
      Number(isIssue(step + 1)),
      ...Array.from({ length: 24 }, (_, ahead) => EXPECTED[step + 1 + ahead]),
    ]);
    const output = execFileSync(program, { input: Float64Array.from(records.flat(), (value) => value ?? Number.NaN) });
    expect([...new Float64Array(Uint8Array.from(output).buffer)]).toEqual(closeTo(scored, 2));
  });

  test("is, with --final, what a run that starts at the last issue time would export", async () => {
    const load = ([folder]) => decodeSnapshot(readFileSync(join(folder, "weights.safetensors")));
    // These readings go on for 20 days, which the later run needs for its test.
    const shorter = await runAndExport(arm, more, "2021-02-10", END - 20 * 24);
    const later = await runAndExport(arm, more, "2021-03-21T05:00Z");
    const final = load(await shorter.exportFirst(true));
    expect(final.weights.some((weight) => weight !== 0)).toBe(more.commission === "fleet");
    expect(final).toEqual(load(await later.exportFirst(false)));
  });
});

test("commission refuses a network that only a fleet can train, and says how to get one", async () => {
  const settings = { ...makeSettings({ a: LOAD }), model: "seasonal-network" };
  await expect(commission(settings)).rejects.toThrow("run a fleet");
});

describe("a seasonal agent", () => {
  let scored;
  let device;
  beforeAll(async () => {
    const result = await runAndExport("tuned", {});
    ({ scored } = result);
    [device] = await result.exportFirst(false);
  });

  test("from commission knows the time and its calendar", async () => {
    const agent = await commission(makeSettings({ a: LOAD }, DRIFT));
    expect(agent.uses).toEqual(["time", "holidays", "temperature", "temperatureForecast"]);
    expect(feed(agent, DRIFT, END)).toEqual(closeTo(scored));
  });

  test("takes the holidays that it is told of in place of its calendar's", async () => {
    const play = async (tell, told) => feed(await loadAgent(device), 0, END, tell, told);
    const asCalendar = (step) => ({ holiday: isHoliday(step) });
    expect(await play(asCalendar, { holidays: HOLIDAYS })).toEqual(closeTo(scored));
    // The fifth day of the test is a holiday.
    const findChange = (forecasts) =>
      Math.floor(forecasts.findIndex((value, at) => Math.abs(value - scored[at]) > 0.01) / 24);
    expect(findChange(await play(asCalendar, { holidays: [] }))).toBe(4);
    expect(findChange(await play(() => ({ holiday: false })))).toBe(5);
  });

  test("repeats its first vectors from their readings and weather alone", async () => {
    const { readings, contexts, forecasts } = JSON.parse(readFileSync(join(device, "vectors.json"), "utf8"));
    const agent = await loadAgent(device);
    for (const [at, { after, context, values }] of forecasts.entries()) {
      for (let step = forecasts[at - 1]?.after ?? 0; step < after; step++)
        agent.push(readings[step], { temperature: contexts[step].temperature });
      expect(agent.forecast(undefined, { temperatureForecast: context.expected })).toEqual(values);
    }
  });

  test("refuses to forecast from new readings whose time it was never told, until it is told", async () => {
    const untimed = await loadAgent(device);
    for (const reading of LOAD.subarray(DRIFT, DRIFT + 48)) untimed.push(reading);
    const agent = await loadAgent(untimed.save());
    expect(() => agent.forecast()).toThrow("needs the time of its readings");
    expect(() => agent.forecast(endOf(DRIFT + 47))).toThrow("push(reading, { time })");
    agent.push(LOAD[DRIFT + 48], { time: endOf(DRIFT + 48) });
    expect(agent.forecast()[0].every(Number.isFinite)).toBe(true);
  });

  test.each([
    [(agent) => agent.push(1, { time: "2021-03-01" }), /expected date.*time/s],
    [(agent) => agent.push(1, { temperature: 75 }), "from -90 to 60 °C"],
    [(agent) => agent.push(1, { holidays: true }), /Unrecognized key.*holidays/],
    [(agent) => agent.forecast(undefined, { holidays: ["25/12/2021"] }), /date.*holidays\[0\]/s],
    [(agent) => agent.forecast(undefined, { temperatureForecast: new Float32Array(3) }), "each of the 24 steps"],
  ])("refuses bad surroundings, and is as it was: %s", async (call, message) => {
    const agent = await loadAgent(device);
    const before = agent.save();
    expect(() => call(agent)).toThrow(message);
    expect(agent.save()).toEqual(before);
  });
});
