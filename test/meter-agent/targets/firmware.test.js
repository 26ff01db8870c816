// These tests export real runs, and build and run their C on this machine.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { beforeAll, describe, expect, test } from "vitest";
import { exportRun, run } from "../../../coordinator/commands/library/index.ts";
import { addToChecksum } from "../../../meter-agent/device/rules/checksum.ts";
import { meter, START, scratch } from "../../support/meters.js";
import { expectRelative } from "../../support/numbers.js";
import { findProgram } from "../../support/programs.js";
import { readRun } from "../../support/runs.js";
import { FAULTS } from "./faults.js";

const { path, write } = scratch();
const [GCC, CLANG, MAKE, CMAKE] = ["gcc", "clang", "make", "cmake"].map((name) => findProgram(name));
const STRICT = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror"];
const SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"];
const NAUGHTY_ID = '*/ "b" \\ ??/ $(x)';
const DRIFT = 1500;

const WEATHER = Array.from({ length: 3000 }, (_, step) => 16 + 12 * Math.sin(step / 30));
const SURROUNDED = { model: "seasonal", holidays: write("2021-01-18\n2021-03-08"), hasWeather: true };

async function exportOne(arm, { hasWeather, ...settings } = {}, meters = { a: meter("a") }) {
  const weather = hasWeather && { temperature: WEATHER, temperatureForecast: WEATHER.map(Math.round) };
  const series = { start: new Date(START), intervalMinutes: 60, meters, ...weather };
  const brief = /ridge|seasonal/.test(settings.model) ? {} : { warmupMax: 200, rates: "3e-6,1e-3" };
  const driftStart = new Date(START + DRIFT * 3_600_000).toISOString();
  const quick = { noCache: true, noReport: true, workers: 1, out: path() };
  const summary = await run({ series, driftStart, arms: arm, ...quick, ...brief, ...settings });
  const { folder, devices } = await exportRun(summary.folder, { arm, series });
  const [library, device] = [devices[0].firmware ?? "", devices[0].folder].map((name) => join(folder, name));
  return { summary, devices, library, device };
}

/** Builds `sources` with the device's start.c, and returns the program. */
function build(compiler, flags, { library, device }, sources) {
  const program = path();
  execFileSync(compiler, [...flags, "-I", library, ...sources, join(device, "start.c"), "-lm", "-o", program]);
  return program;
}

function listSelfTestSources({ library, device }) {
  return [join(library, "meter.c"), join(library, "selftest.c"), join(device, "vectors.c")];
}

test("the checksum is zlib's CRC-32", () => {
  const words = Int32Array.of(1, -2, 0x7fffffff, 12345);
  expect(words.reduce((checksum, word) => addToChecksum(checksum, word), 0) >>> 0).toBe(crc32(words));
});

describe.skipIf(!GCC || !CLANG)("with gcc and clang", () => {
  const PLUGIN = `export default { models: { odd: {
    subsets: { full: [""] },
    shortestLookback: 1,
    build(ops, input, { horizon }) {
      const hidden = ops.relu(ops.linear("*/ first", ops.movingAverage(input, 3), 5));
      return { output: ops.linear("head", hidden, horizon), hidden };
    },
  } } };`;

  test.each([
    ["naive", { lead: 5 }],
    ["static", { model: "mlp", issueEvery: 6 }],
    ["naive", { lead: 30, coverage: "80%" }],
    ["guarded", { model: "ridge", lookback: 48, coverage: "90%", device: "file" }],
    ["shared", { issueEvery: 6, coverage: "80%" }],
    ["guarded", { lookback: 50, horizon: 7, schedule: "drift:1.1", optimizer: "momentum" }],
    ["guarded", { model: "ridge", lookback: 48, lead: 12 }],
    ["static", { model: "seasonal", lead: 12, device: "file" }],
    ["guarded", { ...SURROUNDED, coverage: "80%", issueEvery: 6, warmupMax: 20 }],
    ["shared", { model: "seasonal-network", commission: "fleet", roundsMax: 2, adapt: "quarter" }],
    ["weekly", { model: "mlp", optimizer: "adafactor", screen: "off" }],
    ["shared", { model: "lstm", lookback: 24, warmupMax: 20, optimizer: "sgd", schedule: "every:2" }],
    ["shared", { model: "patchtst", lookback: 32, warmupMax: 10, budget: "none", device: "file" }],
    ["shared", { model: "odd", plugin: [write(PLUGIN, "odd.mjs")], optimizer: "obsign", issueEvery: 5, lead: 3 }],
  ])("%s %o builds without a warning, and passes its vectors under the sanitizers", async (arm, settings) => {
    const exported = await exportOne(arm, settings, { a: meter("a"), ...(settings.device && { b: meter("b") }) });
    const sources = listSelfTestSources(exported);
    expect(spawnSync(build(CLANG, [...STRICT, "-O2"], exported, sources)).status).toBe(0);
    const program = build(GCC, [...STRICT, "-O1", ...SANITIZERS], exported, sources);
    expect(execFileSync(program, { encoding: "utf8" })).toMatch(/^Passed: \d\d+ forecasts/);
  });

  describe("a guarded DLinear", () => {
    const readings = meter("a", DRIFT + 8760)
      .fill(Number.NaN, 2000, 2100)
      .fill(7, 3000, 3100)
      .with(4000, -9999);
    let exported;
    beforeAll(async () => {
      exported = await exportOne("guarded", {}, { a: readings, [NAUGHTY_ID]: meter("b", readings.length) });
    });

    test("shares one library among its devices, whose names never reach the C", () => {
      expect(new Set(exported.devices.map(({ firmware }) => firmware))).toEqual(new Set(["firmware/1-dlinear"]));
      for (const file of [...listSelfTestSources(exported), join(exported.device, "start.c")])
        expect(readFileSync(file, "utf8")).not.toContain("??/");
    });

    test("needs no heap, no variable of its own, and no kernel that it does not use", () => {
      const object = path();
      execFileSync(GCC, [
        ...STRICT,
        "-O0",
        "-fno-stack-protector",
        "-c",
        join(exported.library, "meter.c"),
        "-o",
        object,
      ]);
      const symbols = execFileSync("nm", [object], { encoding: "utf8" })
        .trim()
        .split("\n")
        .map((line) => line.slice(17).split(" "));
      const namesOf = (types) => symbols.filter(([type]) => types.includes(type)).map(([, name]) => name);
      expect(namesOf("bBdDC")).toEqual([]);
      expect(namesOf("U").filter((name) => !/^(mem(cpy|set|move)|sqrtf?|floor|fmaf)$/.test(name))).toEqual([]);
      expect(namesOf("t")).toContain("movingAverage");
      expect(namesOf("t").filter((name) => /lstm|attention|ridge/i.test(name))).toEqual([]);
    });

    test.skipIf(!MAKE || !CMAKE)("passes by its Makefile and by its CMake file", () => {
      expect(execFileSync(MAKE, ["-C", exported.library, "test", `CC=${CLANG}`], { encoding: "utf8" })).toContain(
        "Passed",
      );
      const folder = path();
      execFileSync(CMAKE, ["-S", exported.library, "-B", folder]);
      execFileSync(CMAKE, ["--build", folder]);
      expect(execFileSync(join(folder, "selftest"), { encoding: "utf8" })).toContain("Passed");
    });

    test("gives the simulated error over a year, though it is saved and moved to another instance every week", () => {
      const device = join(exported.library, "../..", exported.devices.find(({ id }) => id === "a").folder);
      const sources = [join(exported.library, "meter.c"), join(import.meta.dirname, "replay.c")];
      const program = build(GCC, [...STRICT, "-O2"], { ...exported, device }, sources);
      const output = execFileSync(program, [`${DRIFT}`], { input: readings, maxBuffer: 1e7 });
      const forecasts = new Float64Array(Uint8Array.from(output).buffer);
      // The scorer leaves out the gap, the stuck readings after the first day, and the error code.
      const isScored = (step) => readings[step] > 0 && !(step >= 3024 && step < 3100);
      const misses = [...forecasts.subarray(0, 8760)].flatMap((value, at) =>
        isScored(DRIFT + at) ? (value - readings[DRIFT + at]) ** 2 : [],
      );
      const { rmse } = readRun(exported.summary.folder).rows.find(({ device: id }) => id === "a");
      expectRelative(misses.reduce((a, b) => a + b) / misses.length, rmse ** 2, 1e-4);
    });
  });

  describe.each([
    ["DLinear", "guarded", { rates: "3e-6" }],
    ["ridge", "guarded", { model: "ridge", lookback: 48 }],
    ["seasonal", "shared", SURROUNDED],
    ["a weekly step", "weekly", { rates: "3e-6", optimizer: "momentum" }],
    ["a range", "static", { lead: 12, coverage: "80%" }],
    ["overlapping forecasts", "shared", { issueEvery: 6, lead: 3, schedule: "drift:1.1" }],
  ])("the vectors of %s catch a port that", (device, arm, settings) => {
    let exported;
    let objects;
    beforeAll(async () => {
      exported = await exportOne(arm, settings);
      objects = [...listSelfTestSources(exported).slice(1), join(exported.device, "start.c")].map((source) => {
        const object = `${path()}.o`;
        execFileSync(GCC, ["-c", "-I", exported.library, source, "-o", object]);
        return object;
      });
    });
    function playWith(right, wrong) {
      const source = readFileSync(join(exported.library, "meter.c"), "utf8");
      expect(source).toContain(right);
      const [file, program] = [`${path()}.c`, path()];
      writeFileSync(file, source.replace(right, wrong));
      execFileSync(GCC, ["-w", "-I", exported.library, file, ...objects, "-lm", "-o", program]);
      return spawnSync(program, { encoding: "utf8" }).stdout;
    }

    test.each(FAULTS[device])("%s", (_, right, wrong) => expect(playWith(right, wrong)).toMatch(/^Failed/));

    test("is wrong, and pass one that is right", () => expect(playWith("", "")).toMatch(/^Passed/));
  });
});

test("a device with a replay buffer keeps its other files, and the export says why it has no C", async () => {
  const { devices, device } = await exportOne("shared", { memory: "reservoir" });
  expect(devices[0].whyNoC).toContain("replay buffer");
  expect(devices[0]).not.toHaveProperty("firmware");
  expect(existsSync(join(device, "agent.safetensors"))).toBe(true);
  expect(existsSync(join(device, "start.c"))).toBe(false);
});
