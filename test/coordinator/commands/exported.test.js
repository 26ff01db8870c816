// What an export holds is what was scored, at the hour that it was scored at.
import { readFileSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { exportRun, loadAgent, run } from "../../../coordinator/commands/library/index.ts";
import { UNLIMITED } from "../../../meter-agent/program/budget.ts";
import { decodeSnapshot } from "../../../meter-agent/snapshot.ts";
import { agentOf, drive } from "../../support/agents.js";
import { meter, START, scratch } from "../../support/meters.js";
import { readRun } from "../../support/runs.js";
import { steadyFleet } from "../../support/steady.js";

const { path } = scratch();
const json = (...parts) => JSON.parse(readFileSync(join(...parts), "utf8"));
const BRIEF = { warmupMax: 100, noCache: true, noReport: true, workers: 2 };
const seriesOf = (meters) => ({ start: new Date(START), intervalMinutes: 60, meters });
const [READINGS, DRIFT] = [meter("a", 3360), 1680];
const series = seriesOf({ a: READINGS });

test.each([
  ["static", {}],
  ["tuned", {}],
  ["weekly", {}],
  ["guarded", {}],
  ["shared", { model: "mlp" }],
  ["shared", { model: "lstm", lookback: 24, warmupMax: 5 }],
  ["shared", { model: "patchtst", lookback: 32, warmupMax: 5 }],
  ["shared", { memory: "dmshm" }],
  ["tuned", { commission: "fleet", roundsMax: 5 }],
  ["static", { model: "ridge" }],
  ["tuned", { model: "ridge" }],
  ["guarded", { model: "ridge" }],
])("the exported weights alone repeat the scored forecasts: %s %o", async (arm, more) => {
  const { folder } = await run({ ...BRIEF, series, arms: arm, saveForecasts: true, out: path(), ...more });
  const exported = await exportRun(folder, { arm, series });
  const { rows, outcomes, table } = readRun(folder);
  const { spec, guard } = outcomes.find(({ outcome }) => outcome.mse === rows[0].mse);
  const load = (name) => decodeSnapshot(readFileSync(join(exported.folder, "0001-a", `${name}.safetensors`)));
  const start = { ...load("weights"), id: "a", guard: guard && load("guard").weights };
  const agent = agentOf(start, spec.firmware, UNLIMITED, { levelAfter: 24, rollsBack: true });
  const forecasts = drive(agent, READINGS, { lookback: DRIFT, horizon: 24 }).flatMap(({ forecast }) => [...forecast]);
  expect(forecasts).toEqual(table("forecasts").map((row) => expect.closeTo(row[arm], 4)));
  if (more.model === "ridge" && arm === "tuned") expect([rows[0].discount, rows[0].penalty]).not.toEqual([0.995, 30]);
});

describe.each(["dlinear", "ridge"])("a final export of a noon %s, from readings that end at midnight", (model) => {
  test("forecasts from noon as well as the scored model, and records the hour", async () => {
    const { m0 } = steadyFleet("office", 1, 500);
    const known = seriesOf({ m0: m0.subarray(0, 400 * 24) });
    const settings = { ...BRIEF, warmupMax: 1000, model, series: known, issueAt: "12:00", arms: "static" };
    const { folder } = await run({ ...settings, out: path() });
    async function laterError(final) {
      const device = join((await exportRun(folder, { series: known, final })).folder, "0001-m0");
      const agent = await loadAgent(device);
      let squared = 0;
      for (let step = 390 * 24; step < m0.length - 24; step++) {
        if (step > 400 * 24 && step % 24 === 12)
          for (const [at, value] of agent.forecast()[0].entries()) squared += (value - m0[step + at]) ** 2;
        agent.push(m0[step]);
      }
      return { squared, ...json(device, "settings.json") };
    }
    const [scored, final] = [await laterError(false), await laterError(true)];
    expect(final.squared).toBeLessThan(1.2 * scored.squared);
    expect(scored).toMatchObject({ issueAt: "12:00", firstIssue: "2021-07-20T12:00:00.000Z" });
    expect(final).toMatchObject({ issueAt: "12:00", firstIssue: "2022-02-04T12:00:00.000Z" });
  });
});

test("a meter that was installed too late is listed as skipped, with the reason", async () => {
  const fleet = seriesOf({ a: READINGS, b: meter("b", 3360), late: meter("late", 3360).fill(Number.NaN, 0, 3000) });
  const { folder } = await run({ ...BRIEF, series: fleet, arms: "static", out: path() });
  const { skipped, whySkipped } = await exportRun(folder, { series: fleet, final: true });
  expect(skipped).toEqual(["late"]);
  expect(whySkipped.late).toContain("no readings before the drift start");
});

test("an export's folder has the mode of the folders in it", async () => {
  const { folder } = await exportRun((await run({ ...BRIEF, series, arms: "static", out: path() })).folder, { series });
  expect(statSync(folder).mode).toBe(statSync(join(folder, "0001-a")).mode);
});

test("cut outcomes are named as damage, and not as rounds", async () => {
  const { folder } = await run({ ...BRIEF, series, arms: "static", out: path() });
  truncateSync(join(folder, "outcomes.jsonl"), 500);
  await expect(exportRun(folder, { series })).rejects.toThrow(/is damaged: outcomes.jsonl.*meterfleet resume/);
});
