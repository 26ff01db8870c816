import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { exportRun, measureExport } from "../../../coordinator/commands/library/index.ts";
import { launcher, ROOT } from "../../support/command.js";
import { csvOf, meter, scratch } from "../../support/meters.js";
import { HAS_ARM_TOOLS } from "../../support/programs.js";
import { runIn } from "../../support/runs.js";

const { folder, path, write } = scratch();
const { start, env } = launcher(folder);
const FILE = write(csvOf({ "north $(x)": meter("a", 1500) }));
const PAIR = write(csvOf({ a: meter("a", 1500), b: meter("b", 1500) }));

async function runAndExport({ arm, ...settings }) {
  const usual = { files: [FILE], arms: arm, budget: "none", warmupMax: 50, workers: 1, noReport: true };
  const { summary, rows } = await runIn(path(), { ...usual, ...settings });
  const exported = await exportRun(summary.folder, { arm });
  return { exported, row: rows.find((row) => row.arm === arm) };
}

/** The costs were fitted to none of these shapes, and to no built-in model but the linear and seasonal ones. */
const DEVICES = {
  "DLinear, as by default": { arm: "shared" },
  "guarded ridge": { arm: "guarded", model: "ridge", lookback: 48 },
  "seasonal, with a range": { arm: "shared", model: "seasonal", coverage: "80%" },
  "a frozen seasonal network": { arm: "static", model: "seasonal-network", commission: "fleet", roundsMax: 2 },
  "an MLP with Adafactor": { arm: "shared", model: "mlp", lookback: 96, horizon: 12, optimizer: "adafactor" },
  "an LSTM": { arm: "shared", model: "lstm", lookback: 8, horizon: 6 },
  "a frozen DLinear on two channels": { arm: "static", files: [PAIR], device: "file", lookback: 168 },
};
/** A whole transformer takes minutes to emulate without a floating-point unit. */
const PATCHTST = { arm: "shared", model: "patchtst", horizon: 8 };
const CASES = [
  ...["stm32f405", "cc2340r5"].flatMap((chip) => Object.entries(DEVICES).map(([name, device]) => [name, chip, device])),
  ["PatchTST", "stm32f405", { ...PATCHTST, lookback: 32 }],
  ["PatchTST's head", "cc2340r5", { ...PATCHTST, lookback: 24, adapt: "head" }],
];

describe.skipIf(!HAS_ARM_TOOLS).each(CASES)("%s, on %s", (_, profile, settings) => {
  let row;
  let device;
  beforeAll(async () => {
    const result = await runAndExport({ ...settings, profile });
    ({ row } = result);
    [device] = (await measureExport(result.exported.folder, { profile })).devices;
  });

  test("passes its vectors", () => {
    expect(device).toMatchObject({ passed: true, output: expect.stringMatching(/^Passed/) });
  });

  test("takes the RAM that the run reported, and at most 1 kB of stack", () => {
    expect(Math.abs(device.ramBytes - row.ramBytes)).toBeLessThanOrEqual(Math.max(256, 0.02 * row.ramBytes));
    expect(device.stackBytes).toBeLessThanOrEqual(1000);
    expect(device.flashBytes).toBeGreaterThan(row.flashBytes);
    expect(device.flashBytes).toBeLessThan(row.flashBytes + 48_000);
  });

  test("was modelled within 15% of its counted instructions", () => {
    for (const latency of ["forecastMilliseconds", "updateMilliseconds"])
      expect(Math.abs(row[latency] - device[latency]), latency).toBeLessThanOrEqual(0.15 * device[latency]);
  });
});

test
  .skipIf(!HAS_ARM_TOOLS)
  .each([{ model: "seasonal" }, { model: "seasonal-network", commission: "fleet", roundsMax: 2 }])(
  "a day's work of $model takes at most 600,000 instructions on the M4F",
  async (settings) => {
    const { exported } = await runAndExport({ arm: "shared", coverage: "80%", ...settings });
    const [device] = (await measureExport(exported.folder, { profile: "stm32f405" })).devices;
    expect(device.passed).toBe(true);
    const day = 23 * device.pushInstructions + device.updateInstructions + device.forecastInstructions;
    expect(day).toBeLessThanOrEqual(600_000);
  },
);

describe("the command", () => {
  let exported;
  beforeAll(async () => {
    ({ exported } = await runAndExport({ arm: "static", lookback: 24, horizon: 6 }));
  });

  function copyExport(file, change) {
    const copy = path();
    cpSync(exported.folder, copy, { recursive: true });
    writeFileSync(join(copy, file), change(readFileSync(join(copy, file), "utf8")));
    return copy;
  }

  test.skipIf(!HAS_ARM_TOOLS)("prints JSON for an export in a folder of any name", () => {
    cpSync(exported.folder, path("-a, b@'c"), { recursive: true });
    const { status, stdout } = start("measure", "./-a, b@'c", "--profile", "nrf52840", "--json");
    expect(status).toBe(0);
    const [device] = JSON.parse(stdout).devices;
    expect(device).toMatchObject({
      id: "north $(x)",
      passed: true,
      fits: true,
      updateInstructions: 0,
      updateMilliseconds: 0,
    });
    // Each of the two maps has 24 × 6 multiply-adds, which take a load and an instruction of their own.
    expect(device.forecastInstructions).toBeGreaterThan(2 * 2 * 24 * 6);
  });

  test.skipIf(!HAS_ARM_TOOLS)("fails, and says where, when the firmware is wrong", () => {
    const file = join(exported.devices[0].firmware, "meter.c");
    const { status, stdout, stderr } = start(
      "measure",
      copyExport(file, (text) => text.replace("1.0f / (float)window", "2.0f / (float)window")),
    );
    expect(status).toBe(1);
    expect(stdout).toMatch(/No board was\s+measured.*FAILED.*north \$\(x\): Failed: in the scene/s);
    expect(stderr).toContain("The self-test failed on 1 device.");
  });

  test.skipIf(!HAS_ARM_TOOLS)("gives the compiler's reason when the C does not build", async () => {
    const copy = copyExport(join(exported.devices[0].folder, "start.c"), (text) => `#error torn\n${text}`);
    await expect(measureExport(copy)).rejects.toThrow(/arm-none-eabi-gcc failed: .*start\.c.*#error torn/);
  });

  test("says what to install", () => {
    mkdirSync(path("empty"));
    const words = [join(ROOT, "dist/cli.js"), "measure", exported.folder];
    const { status, stderr } = spawnSync(process.execPath, words, {
      env: { ...env, PATH: path("empty") },
      encoding: "utf8",
    });
    expect(status).toBe(2);
    expect(stderr).toContain("apt-get install gcc-arm-none-eabi libnewlib-arm-none-eabi qemu-system-arm");
  });

  test("refuses what is no chip, no export, or an export with no C", async () => {
    await expect(measureExport(exported.folder, { profile: "paper" })).rejects.toThrow("--profile should be a chip");
    await expect(measureExport(folder)).rejects.toThrow("has no export.json");
    const outside = copyExport("export.json", (text) => text.replace('"firmware/', '"../'));
    await expect(measureExport(outside)).rejects.toThrow("is not as `export` wrote it");
    const old = join(ROOT, "test/stored/0.2.0/folders/ridge/export");
    await expect(measureExport(old)).rejects.toThrow("has no C to measure. An earlier version wrote it");
  });
});
