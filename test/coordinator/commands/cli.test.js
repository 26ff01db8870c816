import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { flagOf } from "../../../common/format.ts";
import { optionTable, SWITCHES } from "../../../coordinator/scenario/options/options.ts";
import { parseScenario } from "../../../coordinator/scenario/scenario.ts";
import { LAUNCH, launcher, ROOT } from "../../support/command.js";
import { csvOf, meter, scratch } from "../../support/meters.js";
import { readRun } from "../../support/runs.js";

const { folder, path, write } = scratch();
const { env, start } = launcher(folder);
const GOOD = write(csvOf({ a: meter("a", 4000) }));

test("with no file it runs a synthetic fleet, says so, and keeps it in runs/ where it was called", () => {
  const { status, stdout, stderr } = start("--meters", "8", "--warmup-max", "200");
  expect(status).toBe(0);
  expect(stdout).toMatch(/^8 synthetic meters \(not real data\)/);
  expect(stdout.trimEnd().split("\n").length).toBeLessThanOrEqual(30);
  expect(stdout).toMatch(/pooled +updates at the fleet's best rate/);
  expect(stdout).not.toContain("less than a year");
  expect(stderr).toContain("Warming up");
  expect(stderr).not.toContain("Building…");
  const { summary, rows } = readRun(join(folder, /Results are in (.*)/.exec(stdout)[1]));
  expect(summary.synthetic).toBe(true);
  expect(rows[0].synthetic).toBe(true);
  for (const { name, mse } of summary.arms)
    expect(stdout).toMatch(new RegExp(`${name} +[a-z,' ]+ ${mse.toPrecision(3)}`));
  for (const command of ["report", "resume"])
    expect(start(command, summary.folder, "--details").stdout).toContain("Modelled, not measured");
});

test("--json prints the stored summary and nothing else", () => {
  const out = path();
  const summary = JSON.parse(
    start("run", GOOD, "--json", "--out", out, "--preset", "paper", "--warmup-max", "200").stdout,
  );
  expect(summary).toEqual(readRun(out).summary);
  expect(summary).toMatchObject({
    format: 1,
    devices: 1,
    excluded: [],
    setup: { training: { from: "2021-01-01T00:00:00.000Z" } },
  });
  expect(summary.arms.map(({ name }) => name)).toEqual(["static", "shared", "tuned"]);
});

test("a meter's name stays text in the terminal and in a spreadsheet", () => {
  const out = path();
  const file = write(csvOf({ "=1+1": meter("a"), "\u001b[2J\u009b\u202e": meter("b").fill(1) }));
  const { stdout } = start("run", file, "--out", out, "--warmup-max", "10");
  expect(stdout).toContain('Excluded "\\u001b[2J\\u009b\\u202e"');
  expect(stdout).toContain("less than a year");
  expect(readRun(out).rows[0].device).toBe("'=1+1");
});

describe("bad input gets its cause and exit status 2", () => {
  test.each([
    ["absent.csv: there is no such file", [path("absent.csv")]],
    ["is empty", [write("")]],
    ['line 4, column "a": "oops" is not a number', [write(csvOf({ a: [2, 1, "oops"] }))]],
    ["too short a history", [write(csvOf({ a: meter("a", 200) }))]],
    ["too short a history", [write(csvOf({ a: meter("a", 200) })), "--preset", "paper"]],
    ["unknown option '--modle'", [GOOD, "--modle", "dlinear"]],
    ['not "lstn"', [GOOD, "--model", "lstn"]],
    ["--budget should be a size", [GOOD, "--budget", "lots"]],
    ["--lookback must be at least 16", [GOOD, "--model", "patchtst", "--lookback", "8"]],
    ["--horizon is not a whole number", [GOOD, "--horizon", "90min"]],
    ["--drift-start 2030-01-01 00:00 is not inside", [GOOD, "--drift-start", "2030-01-01"]],
    ["--device site needs", [GOOD, "--device", "site"]],
    ["needs --engine tfjs", [GOOD, "--backend", "wasm"]],
    ["--adapt calibration is not a part of dlinear", [GOOD, "--adapt", "calibration"]],
    ["never overwritten", [GOOD, "--out", folder]],
  ])("%s", (cause, words) => {
    const { status, stdout, stderr } = start("run", ...words);
    expect(status).toBe(2);
    expect(stdout).toBe("");
    expect(stderr).toContain(cause);
    expect(stderr).not.toMatch(/\n\s+at /);
  });
});

describe("--engine tfjs", () => {
  const words = ["run", GOOD, "--engine", "tfjs", "--warmup-max", "10", "--arms", "static"];

  test("says which back end and device it took, before the work and in the result", () => {
    const { status, stdout, stderr } = start(...words);
    expect(status).toBe(0);
    const [, taken] = /^Commissioning on TensorFlow.js, (back end \w+, device [^.]+)/m.exec(stderr);
    expect(stdout).toContain(taken);
    if (taken.endsWith("CPU")) expect(stderr).toContain("That is no GPU");
    else expect(stderr).not.toContain("That is no GPU");
  });

  test.each(["webgpu", "tensorflow", "wasm"])("with the %s back end absent says what to install", (backend) => {
    // The build is copied to a folder that has every package but TensorFlow.js.
    const copy = path();
    for (const name of ["dist", "package.json"]) cpSync(join(ROOT, name), join(copy, name), { recursive: true });
    mkdirSync(join(copy, "node_modules"));
    for (const name of readdirSync(join(ROOT, "node_modules")).filter((name) => name !== "@tensorflow")) {
      symlinkSync(join(ROOT, "node_modules", name), join(copy, "node_modules", name), "junction");
    }
    const command = [join(copy, "dist/cli.js"), ...words, "--backend", backend];
    const { status, stderr } = spawnSync(process.execPath, command, { env, cwd: copy, encoding: "utf8" });
    expect(status).toBe(2);
    expect(stderr).toMatch(new RegExp(`${backend} is not installed, and needs "npm install --no-save -D @tensorflow/`));
  });
});

test("Ctrl-C stops a run at once, and its folder says so", async () => {
  const out = path();
  const child = spawn(
    process.execPath,
    [...LAUNCH, "run", GOOD, "--preset", "paper", "--warmup-max", "10000000", "--out", out],
    { env },
  );
  let said = "";
  child.stderr.on("data", (text) => {
    said += text;
    if (`${text}`.includes("Warming up")) setTimeout(() => child.kill("SIGINT"), 1000);
  });
  const [status] = await once(child, "close");
  expect(status).toBe(1);
  expect(said).toMatch(/Interrupted\.\n$/);
  expect(existsSync(join(out, "summary.json"))).toBe(false);
  expect(JSON.parse(readFileSync(join(out, "run.json"), "utf8")).status).toBe("interrupted");
});

test("the help begins with a few common options, and leaves the rare ones for later", () => {
  const [, first, ...later] = start("run", "--help").stdout.split(/^(?!Usage|Arguments)\S.*:$/m);
  const listFlags = (text) => text.match(/(?<=^ {2})--[\w-]+/gm);
  expect(listFlags(first)).toEqual(expect.arrayContaining(["--budget", "--model", "--timezone", "--out", "--live"]));
  expect(listFlags(first).length).toBeLessThan(20);
  expect(listFlags(later.join())).toEqual(expect.arrayContaining(["--gather-share", "--engine-memory"]));
});

test("the help has every option", () => {
  const helps = new Map(
    ["run", "recommend", "budget", "frontier", "federation", "forgetting"].map((name) => [
      name,
      start(...(["run", "recommend"].includes(name) ? [] : ["study"]), name, "--help").stdout,
    ]),
  );
  for (const [name, { only = ["run"] }] of Object.entries({
    ...optionTable(),
    ...SWITCHES,
    scenario: {},
    plugin: {},
  })) {
    for (const study of only) expect(helps.get(study)).toContain(`${flagOf(name)} `);
  }
});

describe("options", () => {
  test.each([
    [
      { budget: "128KiB", flash: "1.005MB" },
      { budget: 131_072, flash: 1_005_000 },
    ],
    [{ budget: "0" }, { budget: 0 }],
    [
      { lookback: "7d", horizon: 12 },
      { lookback: { duration: 604_800_000 }, horizon: { steps: 12 } },
    ],
    [
      { schedule: "drift:1.5", rates: "0.1, 1e-3" },
      { schedule: { name: "drift", parameter: 1.5 }, rates: [0.1, 0.001] },
    ],
    [{ to: "2016-01-31" }, { to: Date.UTC(2016, 1, 1) }],
    [
      { preset: "paper", budget: "192kB" },
      { budget: 192_000, budgetCounts: "state", interval: "native" },
    ],
  ])("%o mean what they say", (written, meant) => expect(parseScenario(written)).toMatchObject(meant));

  test.each([
    { meters: 0 },
    { seed: -1 },
    { horizon: 1.5 },
    { driftStart: 1 },
    { schedule: "every:0" },
    { rates: "0.1,," },
    { sharedRate: "" },
    { arms: "best" },
    { profile: "constructor" },
    { from: "2017-01-01", to: "2016-01-01" },
  ])("%o are refused by name", (written) =>
    expect(() => parseScenario(written)).toThrow(flagOf(Object.keys(written)[0])),
  );

  test("as stored with a run give the same scenario again", () => {
    const scenario = parseScenario({ preset: "paper", lookback: "2d" });
    expect(parseScenario(JSON.parse(JSON.stringify(scenario.written)))).toEqual(scenario);
  });
});
