// `npm run bench -- accuracy` sets `recommend` beside LightGBM at a head end, and beside the naive forecasts.
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { flagOf, formatBytes } from "../../common/format.ts";
import { randomStream } from "../../common/random.ts";
import { estimateMean, estimateMedian, mean } from "../../common/statistics.ts";
import { readDeviceRows } from "../../coordinator/store/details.ts";
import { findPython, round, timed } from "./contenders.js";
import { runHeadEnd } from "./head-end.js";

const HOLIDAYS = "US,Robin=GB-ENG,Mouse=GB-ENG,Shrew=GB-ENG,Lamb=GB-WLS,Moose=CA-ON";
const BUDGETS = ["32KiB", "16KiB", "8KiB"];
const NAIVE = { yesterday: "naive", "last week": "last-week" };

/** The synthetic fleet brings its own holidays and weather. */
export function listInputs({ data, meters }) {
  if (!data) return { alone: { meters, holidays: "none", temperature: "none" }, told: { meters } };
  const files = [join(data, "fleet240.csv.gz")];
  return { alone: { files }, told: { files, holidays: HOLIDAYS, temperature: join(data, "temperature.csv") } };
}

async function runArm(folder, command, { files = [], ...settings }, arm) {
  const flags = Object.entries(settings).flatMap(([name, value]) => [flagOf(name), value]);
  const out = mkdtempSync(join(folder, "run-"));
  const { cpuSeconds } = timed([command, ...files, ...flags, "--no-cache", "--no-report", "--out", out]);
  const rows = (await readDeviceRows(out)).filter((row) => row.arm === arm);
  const most = (column) => formatBytes(Math.max(...rows.map((row) => row[column])));
  return { rows, cpuSeconds, memory: `${most("ramBytes")} RAM, ${most("flashBytes")} flash` };
}

/** Pairs each meter's error with LightGBM's. A difference below zero is a win. */
function compare(rows, headEnd) {
  const theirs = new Map(headEnd.rows.map(({ device, mse }) => [device, mse]));
  if (rows.length !== theirs.size || !rows.every(({ device }) => theirs.has(device)))
    throw new Error("The contenders were scored on different meters.");
  const differences = rows.map(({ device, mse }) => mse - theirs.get(device));
  const percents = rows.map(({ device }, at) => (100 * differences[at]) / theirs.get(device));
  const ofMean = estimateMean(differences);
  const ofMedian = estimateMedian(percents, rows, randomStream(0, "accuracy", "bootstrap"));
  const spell = (centre, { low, high }, digits) =>
    centre.toFixed(digits) + (Number.isFinite(low) ? ` (${low.toFixed(digits)} to ${high.toFixed(digits)})` : "");
  return {
    "mean less LightGBM's": spell(ofMean.mean, ofMean, 4),
    "median meter, %": spell(ofMedian.median, ofMedian, 1),
    "meters won": differences.filter((difference) => difference < 0).length,
  };
}

function describe({ rows, cpuSeconds, memory }) {
  return {
    error: Number(mean(rows.map(({ mse }) => mse)).toFixed(4)),
    memory,
    "bytes a meter": formatBytes(mean(rows.map(({ bytesUp, bytesDown }) => bytesUp + bytesDown))),
    "processor seconds": round(cpuSeconds),
  };
}

async function compareOn(bench, title, inputs, budgets, naive) {
  const headEnd = await runHeadEnd(bench, inputs);
  const table = {
    [`LightGBM ${headEnd.version}`]: describe({ ...headEnd, memory: `${formatBytes(headEnd.peakBytes)} on a server` }),
  };
  async function add(name, command, settings, arm) {
    const result = await runArm(bench.folder, command, { ...inputs, ...settings }, arm);
    table[name] = { ...describe(result), ...compare(result.rows, headEnd) };
  }
  for (const budget of budgets) await add(`recommend, ${budget}`, "recommend", { budget }, "recommended");
  for (const [name, arm] of Object.entries(naive)) await add(name, "run", { arms: arm }, arm);
  console.log(`\n${title}, on ${headEnd.rows.length} meters. Intervals are 95%.`);
  console.table(table);
}

export async function benchAccuracy({ folder, given }) {
  const bench = { folder, python: findPython(given.python, "lightgbm") };
  const { alone, told } = listInputs(given);
  await compareOn(bench, "From readings alone", alone, BUDGETS, NAIVE);
  await compareOn(bench, "With holidays and temperature", told, BUDGETS.slice(0, 1), {});
}
