import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { expandCells } from "../../../coordinator/scenario/cells.ts";
import { readScenarioFile } from "../../../coordinator/scenario/file.ts";
import { parseScenario } from "../../../coordinator/scenario/scenario.ts";
import { launcher, ROOT } from "../../support/command.js";
import { csvOf, meter, START, scratch } from "../../support/meters.js";
import { HOUR } from "../../support/numbers.js";
import { readRun, runIn } from "../../support/runs.js";

const { folder, path, write } = scratch();
const { start } = launcher(folder);
const METERS = { a: meter("a"), b: meter("b").fill(Number.NaN, 1510, 1515) };
const FILE = write(csvOf(METERS), "one.csv");
write(csvOf({ c: meter("c"), junk: meter("d") }), "two.csv");

describe("a scenario file is refused before any work, with its line and the nearest valid choice", () => {
  test.each([
    ["seed: 1\nlokback: 48\n", "line 2: lokback is not a setting. The nearest valid choice is lookback."],
    [
      '{\n "seed": 1,\n "warmup_max": 5\n}',
      "line 3: warmup_max is not a setting. The nearest valid choice is warmup-max.",
    ],
    [
      "# note\nmodel: patchts\n",
      'line 2: model should be one of dlinear, patchtst, lstm, mlp, ridge, seasonal, seasonal-network, not "patchts". The nearest valid choice is patchtst.',
    ],
    ["horizon: -3\n", /line 1: horizon should be .* The nearest valid choice is 1\./],
    ["budget: 192 kBytes\n", /line 1: budget .* The nearest valid choice is 192kB\./],
    ["arms: [static, tunned]\n", "The nearest valid choice is static,tuned."],
    ["schedule: evry:7\n", "The nearest valid choice is every:7."],
    ["drift-start: 50\n", /line 1: drift-start .* The nearest valid choice is 0\.5\./],
    ["grid:\n  model:\n    - dlinear\n    - gru\n", "line 4: an item of model should be one of"],
    ["classes:\n  - name: a\n    share: 70\n", /line 3: share .* The nearest valid choice is 0\.7\./],
    [
      "classes:\n  - name: a\n    share: 1\n    buget: 1kB\n",
      "line 4: buget is not a setting. The nearest valid choice is budget.",
    ],
    [
      "classes:\n  - { name: a, share: 0.6 }\n  - { name: b, share: 0.6 }\n",
      "line 3: an item of classes brings the shares to more than 1.",
    ],
    ["model: patchtst\ngrid:\n  lookback: [96, 8]\n", "line 3: lookback must be at least 16"],
    ["seed: 1\ncolumns: [zzz]\n", 'line 2: columns "zzz" matches no column'],
    ["seed: 1\nseed: 2\n", "line 2: this is not valid YAML"],
    ["seed:\n", "line 1: seed should be a whole number"],
    ["", "should hold settings"],
  ])("%j", (text, message) => {
    const out = path();
    const { status, stderr } = start("run", FILE, "--scenario", write(text, "bad.yaml"), "--out", out);
    expect(stderr).toMatch(message);
    expect(status).toBe(2);
    expect(existsSync(out)).toBe(false);
  });
});

test("a grid runs every cell, each as it would run alone, and options override the file", async () => {
  const scenario = write(
    `warmup-max: 9000\narms: [static, shared]\nseeds: 2\nseed: 5\ngrid:\n  data:\n    - one.csv\n    - { files: two.csv, drop: junk, name: second }\n  lookback: [24, 2d]\n  horizon: [6, 12]\n`,
    "grid.yaml",
  );
  const out = path();
  const { stdout } = start("run", "--scenario", scenario, "--warmup-max", "50", "--horizon", "12", "--out", out);
  const { table, summary } = readRun(out);
  const cells = table("cells");
  expect(
    new Set(cells.map(({ data, lookback, horizon, seed, arm }) => [data, lookback, horizon, seed, arm].join())).size,
  ).toBe(16);
  expect(cells).toHaveLength(16);
  expect(summary.cells).toHaveLength(8);
  expect(summary.devices).toBe(3);
  expect(stdout).toContain("Figures pool 8 cells, with 2 seeds");

  const alone = await runIn(path(), {
    files: [FILE],
    warmupMax: 50,
    lookback: 48,
    horizon: 12,
    seed: 6,
    arms: "shared",
  });
  expect(cells).toContainEqual(alone.table("cells")[0]);
  expect(alone.table("cells")[0]).toMatchObject({ data: "one.csv", model: "dlinear", rate: 0.001, devices: 2 });
});

test("a cell that a grid spells twice is run once, and a subset need suit only the grid's models", async () => {
  const grid = { model: ["patchtst"], horizon: [24, "1d"] };
  const { table } = await runIn(path(), {
    files: [FILE],
    grid,
    adapt: "calibration",
    budget: "none",
    warmupMax: 2,
    arms: "static",
  });
  expect(table("cells")).toMatchObject([{ model: "patchtst", devices: 2 }]);
});

test("a setting that a study does not take is set aside, and said to be", () => {
  const scenario = write("budget: 1kB\nsave-forecasts: true\nbudgets: 40kB\n", "shared.yaml");
  const { stdout, stderr } = start("study", "budget", FILE, "--scenario", scenario, "--warmup-max", "5");
  expect(stderr).toContain("budget does not use --budget, --save-forecasts.");
  expect(stdout).toContain("with a range of budgets");
});

test("seeds are warmed up together, so that one device keeps two workers busy", async () => {
  const stages = [];
  await runIn(
    path(),
    { files: [FILE], device: "file", seeds: 3, arms: "tuned" },
    { onEvent: ({ type, tasks }) => type === "stage" && stages.push(tasks) },
  );
  // Each seed replays static and tuned, and all share one naive forecast.
  expect(stages).toEqual([0, 3, 30, 7]);
});

test("--splits repeats a run from 30% to 70% of the data, at one time of day, and gives the range", async () => {
  const { summary } = await runIn(path(), { files: [FILE], splits: 3, arms: "shared" });
  expect(summary.cells.map(({ test }) => (Date.parse(test.from) - START) / HOUR)).toEqual([912, 1512, 2112]);
  const benefits = summary.tables[0].rows.map(({ benefit }) => benefit);
  expect(new Set(benefits).size).toBe(3);
  expect(summary.answer).toContain(`from ${Math.min(...benefits).toFixed(1)}% to ${Math.max(...benefits).toFixed(1)}%`);
});

test("--save-forecasts writes the long layout, from which the errors can be worked out again", async () => {
  const { table, rows } = await runIn(path(), {
    files: [FILE],
    device: "file",
    saveForecasts: true,
    issueAt: "12:00",
    arms: "naive,tuned",
  });
  const forecasts = table("forecasts");
  expect(forecasts).toHaveLength(2 * 62 * 24);
  expect(forecasts[62 * 24 + 25]).toMatchObject({
    unique_id: "b",
    ds: "2021-03-05 13:00:00",
    cutoff: "2021-03-05 11:00:00",
    y: METERS.b[1525],
  });
  expect(forecasts[62 * 24 + 25].naive).toBeCloseTo(METERS.b[1501], 4);
  const variance = (values) =>
    values.reduce((sum, value) => sum + value * value, 0) / 1500 - (values.reduce((a, b) => a + b) / 1500) ** 2;
  const variances = { a: variance(METERS.a.slice(0, 1500)), b: variance(METERS.b.slice(0, 1500)) };
  const scored = forecasts.filter(({ y }) => y !== null);
  expect(forecasts.length - scored.length).toBe(5);
  expect(
    scored.reduce((sum, row) => sum + (row.y - row.tuned) ** 2 / variances[row.unique_id], 0) / scored.length,
  ).toBeCloseTo(rows[1].mse, 5);
});

test("the examples are valid, and the paper's has 360 cells", async () => {
  const counts = {};
  for (const name of readdirSync(join(ROOT, "examples"))) {
    counts[name] = expandCells(parseScenario((await readScenarioFile(join(ROOT, "examples", name))).under({}))).length;
  }
  expect(counts).toEqual({ "lookbacks.yaml": 9, "mixed-hardware.yaml": 1, "paper-grid.yaml": 360 });
});
