import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import Papa from "papaparse";
import { describe, expect, test } from "vitest";
import {
  commission,
  exportRun,
  InputError,
  loadAgent,
  resume,
  run,
} from "../../../coordinator/commands/library/index.ts";
import { replayVectors } from "../../reference/port.js";
import { launcher, ROOT } from "../../support/command.js";
import { csvOf, meter, START, scratch } from "../../support/meters.js";
import { readRun } from "../../support/runs.js";

const { folder, path, write } = scratch();
const { start } = launcher(folder);
const [STEPS, DRIFT] = [4032, 2016];
const meters = {
  a: meter("a", STEPS).fill(Number.NaN, 0, 30).fill(Number.NaN, 2500, 2560).fill(3, 3000, 3050),
  "../b": meter("b", STEPS),
};
const seriesOf = (readingsById) => ({ start: new Date(START), intervalMinutes: 60, meters: readingsById });
const series = seriesOf(meters);
const BRIEF = { warmupMax: 200, noCache: true, workers: 2 };
const driftStart = new Date(START + DRIFT * 3_600_000).toISOString();
const json = (...parts) => JSON.parse(readFileSync(join(...parts), "utf8"));

/** The result is every forecast of the test half, as [meter][step]. `between` may swap the agent after any reading. */
async function forecastsOf(first, between = (agent) => agent) {
  let agent = first;
  const all = agent.meters.map(() => []);
  for (let step = DRIFT; step < STEPS; step++) {
    if (agent.stepsLeft === 0 && step + agent.lead + agent.horizon <= STEPS)
      for (const [channel, values] of agent.forecast().entries()) all[channel].push(...values);
    agent.push(agent.meters.map((id) => meters[id][step]));
    agent = await between(agent, step);
  }
  return all;
}

function fed(agent) {
  for (let step = 0; step < DRIFT; step++) agent.push(agent.meters.map((id) => meters[id][step]));
  return agent;
}

/** The result is what the simulator forecast, in full precision. The stream is found by its row's error. */
function simulated(out, device, arm) {
  const { rows, outcomes } = readRun(out);
  const { mse, meters: channels } = rows.find((row) => row.device === device && row.arm === arm);
  const { forecasts } = outcomes.find(({ outcome }) => outcome.mse === mse && outcome.forecasts).outcome;
  const values = [...new Float64Array(new Uint8Array(readFileSync(join(out, "blobs", forecasts))).buffer)];
  return Array.from({ length: channels }, (_, channel) =>
    values.filter((_, at) => Math.floor(at / 24) % channels === channel),
  );
}

test("series from memory give the digest of the same file, with events, and resume when given again", async () => {
  const [events, stop, out] = [new Set(), new AbortController(), path()];
  const onEvent = ({ type, name }) => events.add(type) && name === "Replaying" && stop.abort();
  await expect(run({ ...BRIEF, series, out }, { onEvent, signal: stop.signal })).rejects.toThrow("aborted");
  await expect(resume(out)).rejects.toThrow("Pass the same series again");
  const summary = await resume(out, { series }, { onEvent });
  expect(summary.synthetic).toBe(false);
  expect(summary.digest).toBe((await run({ ...BRIEF, files: [write(csvOf(meters))], out: path() })).digest);
  expect([...events]).toEqual(expect.arrayContaining(["fleet", "stage", "assigned", "done", "scored"]));
});

test.each([
  ["study should be one of", { study: "best" }],
  ["is not a setting", { modle: "mlp" }],
  ["Pad with null", { series: seriesOf({ a: [1, 2], b: [1] }) }],
  ['Reading 1 of "a"', { series: seriesOf({ a: [1, "2"] }) }],
  ["series.start", { series: { ...series, start: "soon" } }],
  ["not both", { series, files: ["a.csv"] }],
])("bad settings reject with an InputError: %s", async (cause, settings) => {
  const error = await run({ ...settings, out: path() }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toContain(cause);
});

describe("an exported agent repeats the simulated forecasts exactly, saved and restored on the way", () => {
  test.each([
    ["naive", {}],
    ["static", {}],
    ["weekly", { budget: "40kB" }],
    ["guarded", { model: "ridge" }],
    ["shared", { device: "file", schedule: "drift:1.1", optimizer: "adafactor" }],
    ["shared", { model: "patchtst", warmupMax: 5, lookback: 32 }],
    ["shared", { memory: "dmshm", period: "3d" }],
    ["shared", { memory: "clear", period: "2d" }],
    ["tuned", { commission: "fleet", roundsMax: 5, history: "30d" }],
    ["guarded", { lead: "12h" }],
    ["guarded", { issueEvery: "1h" }],
    ["static", { issueEvery: "2d", lead: 5 }],
    ["guarded", { model: "ridge", issueEvery: "5h", lead: "2d" }],
    ["shared", { memory: "dmshm", period: "3d", issueEvery: "6h", lead: 3 }],
  ])("%s %o", async (arm, more) => {
    const { folder: out } = await run({
      ...BRIEF,
      series,
      arms: arm,
      driftStart,
      saveForecasts: true,
      out: path(),
      ...more,
    });
    const exported = await exportRun(out, { arm, series });
    for (const { id, folder: deviceFolder } of exported.devices) {
      const agent = fed(await loadAgent(join(exported.folder, deviceFolder)));
      const restored = (one, step) => (step % 301 === 0 ? loadAgent(one.save()) : one);
      expect(await forecastsOf(agent, restored)).toEqual(simulated(out, id, arm));
    }
  });
});

test("an agent may be asked at any step, and its due forecasts and updates stay as they were", async () => {
  const saved = (
    await commission({ ...BRIEF, guarded: true, series: seriesOf({ a: meters.a.slice(0, DRIFT) }) })
  ).save();
  const [left, asked] = [await loadAgent(saved), await loadAgent(saved)];
  const extras = [];
  function askBetween(agent) {
    if (agent.stepsLeft > 0) extras.push(agent.forecast()[0][0]);
    return agent;
  }
  expect(await forecastsOf(asked, askBetween)).toEqual(await forecastsOf(left));
  expect(asked.updates).toBe(left.updates);
  expect(new Set(extras).size).toBeGreaterThan(0.9 * (STEPS - DRIFT));
});

test("an agent that is told the time learns from the windows of that time", async () => {
  const settings = { ...BRIEF, issueEvery: "1h", series: seriesOf({ a: meters.a.slice(0, DRIFT) }) };
  const saved = (await commission(settings)).save();
  async function listUpdates(timeAt) {
    const agent = await loadAgent(saved);
    return Array.from({ length: 200 }, (_, step) => {
      agent.forecast(timeAt(step));
      agent.push(meters.a[DRIFT + step]);
      return agent.updates;
    });
  }
  const untold = await listUpdates(() => undefined);
  expect(await listUpdates((step) => new Date(START + (DRIFT + step) * 3_600_000))).toEqual(untold);
  expect(await listUpdates((step) => new Date(START + (DRIFT + step + 7) * 3_600_000))).not.toEqual(untold);
});

test("an agent commissioned on the history is the simulated one, and refuses what would mislead it", async () => {
  const { folder: out } = await run({
    ...BRIEF,
    series,
    arms: "guarded",
    driftStart,
    saveForecasts: true,
    out: path(),
  });
  const agent = await commission({ ...BRIEF, guarded: true, series: seriesOf({ a: meters.a.slice(0, DRIFT) }) });
  expect(await forecastsOf(agent)).toEqual(simulated(out, "a", "guarded"));
  expect(agent.updates).toBe(readRun(out).rows.find(({ device }) => device === "a").updates);

  expect(() => agent.forecast("noon")).toThrow("as a Date");
  for (const reading of ["5", [1, 2], undefined, Number.POSITIVE_INFINITY])
    expect(() => agent.push(reading)).toThrow(InputError);
  const saved = agent.save();
  await fc.assert(
    fc.asyncProperty(fc.integer({ min: saved.length >> 1, max: saved.length - 1 }), async (at) => {
      for (const bytes of [saved.subarray(0, at), saved.with(at, saved[at] ^ 1)])
        await expect(loadAgent(bytes)).rejects.toThrow(InputError);
    }),
    { seed: 1, numRuns: 20 },
  );
  agent.release();
  expect(() => agent.push(1)).toThrow("released");
  await expect(commission({ ...BRIEF, series })).rejects.toThrow("of 2 devices");
});

test("the export of a plan has each device's own firmware, and its map adds up to the run's bytes", async () => {
  write(csvOf(meters), "fleet.csv");
  expect(start("recommend", "fleet.csv", "--warmup-max", "200", "--lookbacks", "2d", "--out", "plan").status).toBe(0);
  const { devices, folder: out } = JSON.parse(start("export", "plan", "--json").stdout);
  expect(devices.map((device) => device.folder)).toEqual(["0001-_b", "0002-a"]);
  for (const { id, folder: deviceFolder } of devices) {
    const { model, lookback, ramBytes, flashBytes, guarded, mse } = readRun(path("plan")).rows.find(
      (row) => row.device === id && row.arm === "recommended",
    );
    expect(json(folder, out, deviceFolder, "settings.json")).toMatchObject({
      scored: true,
      score: { mse },
      model,
      lookback,
      ramBytes,
      flashBytes,
      guarded,
    });
    const { data } = Papa.parse(readFileSync(join(folder, out, deviceFolder, "memory.csv"), "utf8").trim(), {
      header: true,
      dynamicTyping: true,
    });
    const last = data.findLast(({ region }) => region === "RAM");
    expect(last.offset + last.bytes).toBe(ramBytes);
  }
  expect(start("export", "plan")).toMatchObject({ status: 2, stderr: expect.stringContaining("never overwritten") });
  expect(start("export", "plan", "--arm", "best")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("one of static, tuned"),
  });
});

test.each([[{}], [{ model: "ridge" }], [{ commission: "fleet", roundsMax: 20 }]])(
  "--final keeps the firmware, learns from the last readings, and is unscored: %o",
  async (more) => {
    const { folder: out } = await run({ ...BRIEF, series, arms: "guarded", out: path(), ...more });
    const [scored, final] = [
      await exportRun(out, { arm: "guarded", series }),
      await exportRun(out, { arm: "guarded", series, final: true }),
    ];
    const [before, after] = [scored, final].map((exported) => json(exported.folder, "0001-_b/settings.json"));
    const mean = meters["../b"].reduce((a, b) => a + b) / STEPS;
    expect(after).toEqual({
      ...before,
      scored: false,
      score: null,
      firstIssue: new Date(START + STEPS * 3_600_000).toISOString(),
      firstIssueStep: START / 3_600_000 + STEPS,
      normalization: [expect.objectContaining({ mean: expect.closeTo(mean, 9) })],
    });
    const weights = [scored, final].map((exported) =>
      readFileSync(join(exported.folder, "0001-_b/weights.safetensors")).subarray(-400),
    );
    expect(final.scored).toBe(false);
    expect(weights[0]).not.toEqual(weights[1]);
  },
);

test.each([
  ["static", {}],
  ["shared", {}],
  ["shared", { optimizer: "momentum", adapt: "head", sharedRate: 0.01 }],
  ["shared", { optimizer: "sgd", sharedRate: 0.1 }],
  ["shared", { optimizer: "sgd", schedule: "every:2" }],
  ["weekly", {}],
  ["shared", { device: "file", schedule: "drift:1.1", lookback: 30, horizon: 7 }],
])("a port written from the manual alone matches the test vectors: %s %o", async (arm, more) => {
  const { folder: out } = await run({ ...BRIEF, series, arms: arm, out: path(), ...more });
  const exported = await exportRun(out, { arm, series });
  const deviceFolder = join(exported.folder, exported.devices[0].folder);
  const { forecasts } = json(deviceFolder, "vectors.json");
  const close = forecasts.map(({ tolerance, ...one }) => ({
    ...one,
    values: one.values.map((values) => values.map((value) => expect.closeTo(value, 3))),
  }));
  expect(await replayVectors(deviceFolder)).toEqual(close);
  const { updates } = forecasts.at(-1);
  if (arm === "static") expect(updates).toBe(0);
  else expect(updates).toBeGreaterThan(0);
  expect(updates).toBeLessThan(forecasts.length - 1);
});

test("an arm with rounds during the test is refused, and nothing is written", async () => {
  const { folder: out } = await run({
    ...BRIEF,
    series,
    commission: "fleet",
    roundsMax: 5,
    roundEvery: "7d",
    arms: "federated",
    out: path(),
  });
  await expect(exportRun(out, { arm: "federated", series })).rejects.toThrow("needs rounds");
  expect(existsSync(join(out, "export-federated"))).toBe(false);
});

test("a run of version 0.1.0 can be exported, and an agent of 0.2.0 goes on where it was", async () => {
  cpSync(join(ROOT, "test/stored/0.1.0"), path("old"), { recursive: true });
  expect((await exportRun(path("old"))).devices).toHaveLength(2);
  for (const [name, { readings, forecast }] of Object.entries(json(ROOT, "test/stored/0.2.0/agents.json"))) {
    const agent = await loadAgent(join(ROOT, `test/stored/0.2.0/${name}.safetensors`));
    for (const reading of readings) agent.push(reading);
    expect(agent.forecast()[0]).toEqual(forecast.map((value) => expect.closeTo(value, 3)));
  }
});

test("an agent keeps the interval of the readings that it will be pushed", async () => {
  const agent = await commission({ ...BRIEF, series: { ...seriesOf({ a: meters["../b"] }), intervalMinutes: 15 } });
  expect(agent.intervalMinutes).toBe(15);
});

test("an export takes a run's only arm, and refuses an oracle and settings that it does not know", async () => {
  const only = await run({ ...BRIEF, series, arms: "static", out: path() });
  expect((await exportRun(only.folder, { series })).arm).toBe("static");
  const tuning = await run({ ...BRIEF, series, study: "tuning", rates: "1e-4,1e-3", out: path() });
  const { name } = tuning.arms.find(({ oracle }) => oracle);
  await expect(exportRun(tuning.folder, { series, arm: name })).rejects.toThrow("is an oracle");
  for (const settings of [{ finale: true }, { final: "no" }])
    await expect(exportRun(tuning.folder, { series, ...settings })).rejects.toThrow(/cannot take.*final/s);
  for (const call of [exportRun, resume, commission]) await expect(call()).rejects.toThrow(InputError);
});
