// This file fits the instructions of each kind of step on each core. Its samples are single steps of a model that
// serves only for this, and whole devices at shapes that no test uses.
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { exportRun, measureExport, run } from "meterfleet";
import { formatTime } from "../../common/time.ts";
import { Toolchain } from "../../coordinator/commands/measure/toolchain.ts";
import { readDeviceRows } from "../../coordinator/store/details.ts";
import { readOutcomes } from "../../coordinator/store/outcomes.ts";
import { compilePlan } from "../../meter-agent/program/plan.ts";
import { placeIn, step } from "../../meter-agent/program/steps.ts";
import { addWork, countSteps, KINDS, SEASONAL_KINDS } from "../../meter-agent/program/work.ts";
import { models } from "../../meter-agent/registry.ts";
import { CHIPS, CORES } from "../../simulator/costs/chips.ts";
import { designUnder } from "../../simulator/protocol.ts";
import { emulateSteps } from "../support/emulated-steps.js";
import twoLayers from "./two-layers.js";

const PLUGIN = "test/bench/two-layers.js";
Object.assign(models, twoLayers.models);

/** It has every operation, at a width that no built-in model has. */
function makeSampler(width, window) {
  function build(ops, input, { horizon }) {
    const scaled = ops.calibrate("input", input);
    const rest = ops.sub(scaled, ops.movingAverage(scaled, window));
    const tokens = ops.position("position", ops.linear("embed", ops.patches(rest, 12, 6), width));
    const mixed = ops.attention(ops.linear("qkv", tokens, 3 * width), 2);
    const hidden = ops.flatten(ops.relu(ops.layerNorm("norm", ops.add(tokens, mixed))));
    const state = ops.lstm("cell", ops.linear("brief", hidden, 10), width);
    const direct = ops.linear("direct", ops.linear("deep", rest, 2 * width), horizon);
    return { output: ops.add(direct, ops.linear("head", state, horizon)), hidden };
  }
  return { build, subsets: { full: [""] }, shortestLookback: 12 };
}

const SAMPLERS = [
  { width: 20, window: 9, lookback: 40, horizon: 10, accumulates: false },
  { width: 28, window: 21, lookback: 60, horizon: 36, accumulates: true },
  { width: 40, window: 31, lookback: 80, horizon: 20, accumulates: false },
  { width: 48, window: 15, lookback: 54, horizon: 7, accumulates: true },
];

async function sampleSteps(core, folder) {
  const toolchain = new Toolchain(core, folder);
  await toolchain.check();
  const samples = [];
  for (const { width, window, lookback, horizon, accumulates } of SAMPLERS) {
    models.sampler = makeSampler(width, window);
    const [shape, adaptation] = [
      { lookback, horizon, channels: 1 },
      { subset: "full", optimizer: "adam" },
    ];
    const { forward, backward, update, graph } = compilePlan({ model: "sampler", shape, adaptation, rows: 1 });
    const check = step("allFinite", placeIn("weights", 0, 4 * graph.parameters), graph.parameters);
    const steps = [...forward, ...backward, ...update.steps, check];
    const probes = await emulateSteps(toolchain, join(folder, "steps.c"), steps, accumulates);
    for (const [at, one] of steps.entries())
      samples.push({ name: one.kernel, work: countSteps([one], accumulates), counted: probes[at].instructions });
  }
  return samples;
}

/** These give the costs of ridge and of the rules around a model. The linear map is the smallest that learns by steps. */
const DEVICES = [
  { arm: "naive", lookback: 20, horizon: 20 },
  { arm: "naive", lookback: 20, horizon: 4, screen: "off", channels: 3 },
  { arm: "static", model: "dlinear", lookback: 30, horizon: 2 },
  { arm: "shared", model: "dlinear", lookback: 60, horizon: 1, optimizer: "sgd", adapt: "head" },
  {
    arm: "shared",
    model: "dlinear",
    lookback: 40,
    horizon: 2,
    optimizer: "sgd",
    adapt: "head",
    rollback: "off",
    screen: "off",
  },
  { arm: "guarded", model: "dlinear", lookback: 4, horizon: 40, optimizer: "sgd", adapt: "head", channels: 2 },
  ...["sgd", "momentum", "obsign", "adafactor"].map((optimizer) => ({
    arm: "shared",
    model: "dlinear",
    lookback: 36,
    horizon: 20,
    optimizer,
  })),
  ...["adam", "adafactor"].map((optimizer) => ({
    arm: "shared",
    model: "two-layers",
    lookback: 60,
    horizon: 10,
    optimizer,
    plugin: [PLUGIN],
  })),
  { arm: "shared", model: "ridge", lookback: 14, horizon: 4 },
  { arm: "shared", model: "ridge", lookback: 30, horizon: 8, issueEvery: 2, lead: 3 },
  { arm: "shared", model: "ridge", lookback: 120, horizon: 10 },
  { arm: "shared", model: "ridge", lookback: 10, horizon: 40 },
  { arm: "shared", model: "ridge", lookback: 40, horizon: 3, channels: 4 },
  { arm: "shared", model: "ridge", lookback: 20, horizon: 16, channels: 8 },
];

const BARE = { holidays: "none", temperature: "none" };
const NETWORK = { model: "seasonal-network", commission: "fleet", roundsMax: 2 };

/** Each step of these closes a bin, so that the median push is also the mean. */
function listSeasonalDevices(folder) {
  const expected = join(folder, "expected.csv");
  const hours = Array.from({ length: 2 * 8760 }, (_, hour) => Date.UTC(2022, 0, 1, hour));
  const lines = hours.map((time, hour) => `${formatTime(time)},${(15 + 10 * Math.sin(hour / 9)).toFixed(1)}`);
  writeFileSync(expected, `time,temperature\n${lines.join("\n")}\n`);
  const told = { temperatureForecast: expected };
  return [
    { arm: "static", horizon: 2, ...BARE },
    { arm: "static", horizon: 40, interval: "3h", channels: 3 },
    { arm: "static", horizon: 10, ...told },
    { arm: "static", horizon: 6, ...NETWORK, ...BARE },
    { arm: "shared", horizon: 3, ...BARE, channels: 2 },
    { arm: "shared", horizon: 40, ...BARE, adapt: "eighth" },
    { arm: "shared", horizon: 10, interval: "2h" },
    { arm: "shared", horizon: 60, ...told, adapt: "quarter" },
    { arm: "shared", horizon: 16, ...NETWORK, adapt: "half" },
  ].map((settings) => ({ model: "seasonal", ...settings }));
}

async function exportDevice(folder, { arm, channels = 1, ...settings }) {
  const fleet = { meters: channels, device: "file", budget: "none", warmupMax: 200, workers: 1, noReport: true };
  const summary = await run({ ...fleet, ...settings, arms: arm, out: mkdtempSync(join(folder, "run-")) });
  const [{ task }] = (await readDeviceRows(summary.folder)).filter((row) => row.arm === arm);
  const exported = await exportRun(summary.folder, { arm });
  for await (const { key, spec } of readOutcomes(summary.folder))
    if (key === task) return { ...exported, design: designUnder(spec.protocol, spec.firmware, channels) };
}

async function sampleDevice(exported, core) {
  const profile = Object.keys(CHIPS).find((name) => CHIPS[name].core === core);
  const [measured] = (await measureExport(exported.folder, { profile })).devices;
  if (!measured.passed) throw new Error(measured.output);
  const { work, readingWork } = exported.design;
  return [
    { name: "a push", work: readingWork, counted: measured.pushInstructions },
    { name: "a forecast", work: work.forecast, counted: measured.forecastInstructions },
    { name: "an update", work: addWork(readingWork, work.window, work.update), counted: measured.updateInstructions },
  ].filter(({ counted }) => counted > 0);
}

const predict = (costs, work) => Object.entries(work).reduce((sum, [kind, count]) => sum + costs[kind] * count, 0);

/** A sample that is much shorter than this counts for less, since it is little of any forecast or update. */
const SHORT_INSTRUCTIONS = { m4f: 2000, m0plus: 50_000 };
const SWEEPS = 5000;

/** Minimizes the squared relative error with no cost below zero, by coordinate descent. The `held` costs stay. */
function fitLeastSquares(samples, short, kinds, held = {}) {
  const costs = { ...held, ...Object.fromEntries(Object.keys(kinds).map((kind) => [kind, 0])) };
  const rows = samples.map(({ work, counted }) => ({
    work,
    weight: (counted + short) ** -2,
    residual: counted - predict(costs, work),
  }));
  const rowsByKind = Object.keys(kinds).map((kind) => [kind, rows.filter(({ work }) => work[kind])]);
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const [kind, having] of rowsByKind) {
      if (having.length === 0) throw new Error(`No sample has a step of the kind ${kind}.`);
      const total = (term) => having.reduce((sum, row) => sum + row.weight * row.work[kind] * term(row), 0);
      const change = Math.max(-costs[kind], total(({ residual }) => residual) / total(({ work }) => work[kind]));
      costs[kind] += change;
      for (const row of having) row.residual -= change * row.work[kind];
    }
  }
  return Object.fromEntries(Object.entries(costs).map(([kind, cost]) => [kind, Number(cost.toPrecision(3))]));
}

/** It runs in the project's root. */
export async function fitCosts(folder) {
  const fitted = {};
  const ratios = {};
  const exports = [];
  for (const settings of DEVICES) exports.push(await exportDevice(folder, settings));
  const seasonalExports = [];
  for (const settings of listSeasonalDevices(folder)) seasonalExports.push(await exportDevice(folder, settings));
  for (const core of Object.keys(CORES)) {
    const sampleAll = async (all) => (await Promise.all(all.map((exported) => sampleDevice(exported, core)))).flat();
    const samples = await sampleSteps(core, mkdtempSync(join(folder, core)));
    samples.push(...(await sampleAll(exports)));
    const general = fitLeastSquares(samples, SHORT_INSTRUCTIONS[core], KINDS);
    const seasonal = await sampleAll(seasonalExports);
    fitted[core] = fitLeastSquares(seasonal, SHORT_INSTRUCTIONS[core], SEASONAL_KINDS, general);
    samples.push(...seasonal.map((sample) => ({ ...sample, name: `${sample.name}, seasonal` })));
    for (const name of new Set(samples.map((sample) => sample.name))) {
      const total = (term) => samples.reduce((sum, sample) => sum + (sample.name === name ? term(sample) : 0), 0);
      const ratio = total(({ work }) => predict(fitted[core], work)) / total(({ counted }) => counted);
      ratios[name] = { ...ratios[name], [`modelled ÷ counted, ${core}`]: Number(ratio.toFixed(2)) };
    }
  }
  console.table(ratios);
  console.table(
    Object.entries({ ...KINDS, ...SEASONAL_KINDS }).map(([kind, one]) => ({
      one,
      m4f: fitted.m4f[kind],
      m0plus: fitted.m0plus[kind],
    })),
  );
  writeFileSync("simulator/costs/fitted.json", `${JSON.stringify(fitted, null, 2)}\n`);
}
