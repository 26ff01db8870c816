import { beforeAll, expect, test } from "vitest";
import { mean } from "../../../common/statistics.ts";
import { exportRun, loadAgent } from "../../../coordinator/commands/library/index.ts";
import { csvOf, meter, scratch } from "../../support/meters.js";
import { expectRelative } from "../../support/numbers.js";
import { armOf, runIn } from "../../support/runs.js";

const { path, write } = scratch();
const DRIFT_START = 59 * 24;
const installed = (name, step) => meter(name).fill(Number.NaN, 0, step);
const EARLY = { a: meter("a"), b: meter("b"), c: meter("c") };
/** The last reads a constant for its first 1,500 steps. */
const LATE = { d: installed("d", 1300), e: installed("e", 1805), f: meter("f").fill(0, 0, 1500) };
const SETTINGS = { driftStart: "2021-03-01", commission: "fleet", roundsMax: 10, rates: "1e-4,1e-3", noReport: true };
const run = (meters, written) => runIn(path(), { files: [write(csvOf(meters))], ...SETTINGS, ...written });
const lateRows = ({ table }, arm) => table("late-devices").filter((row) => row.arm === arm);
const listSent = ({ outcomes }, id) =>
  outcomes
    .filter(({ kind, device }) => kind === "install" && device.id === id)
    .map(({ spec, outcome }) => [spec.shared, outcome.snapshot]);

let usual;
beforeAll(async () => {
  usual = await run({ ...EARLY, ...LATE });
});

test("a meter joins at the first issue time at which it has two weeks of readings to train on", () => {
  expect(usual.summary).toMatchObject({
    devices: 6,
    excluded: [],
    setup: { meters: 3, lateMeters: 3, excludedMeters: 0 },
  });
  const joined = Object.fromEntries(
    lateRows(usual, "static").map(({ device, driftStart }) => [
      device,
      new Date(driftStart).toISOString().slice(5, 13),
    ]),
  );
  // Step 1,300 is on 24 February, step 1,805 on 17 March, and step 1,500 on 4 March.
  expect(joined).toMatchObject({ d: "03-11T00", e: "04-01T00" });
  expect(joined.f > "03-11").toBe(true);
});

test("late meters change nothing of the early ones' results, and --join-after never leaves them out", async () => {
  const without = await run({ ...EARLY, ...LATE }, { joinAfter: "never" });
  expect(without.summary.excluded.map(({ id }) => id)).toEqual(["d", "e", "f"]);
  expect(usual.rows).toEqual(without.rows);
  expect(usual.summary.arms).toEqual(without.summary.arms);
});

test("a late meter is sent the fleet's model and its pooled rate, and sends nothing", () => {
  expect(listSent(usual, "e")[0][0]).toBe(listSent(usual, "a")[0][0]);
  expect(lateRows(usual, "pooled")[0]).toMatchObject({
    bytesUp: 0,
    bytesDown: 4 * 4656,
    rate: usual.rows.find(({ arm }) => arm === "pooled").rate,
  });
});

test("no reading of any meter from a commissioning on changes what that meter was sent", async () => {
  const joined = DRIFT_START + 10 * 24;
  const changed = Object.entries({ ...EARLY, ...LATE }).map(([id, readings]) => [
    id,
    readings.map((value, step) => (step < joined ? value : 2 * value + 1)),
  ]);
  const other = await run(Object.fromEntries(changed));
  expect(listSent(other, "d")).toEqual(listSent(usual, "d"));
  expect(lateRows(other, "pooled")[0].rate).toBe(lateRows(usual, "pooled")[0].rate);
  expect(listSent(other, "e")).not.toEqual(listSent(usual, "e"));
});

test("a late meter's error is in the deviation of all its readings, and its ages make it up", () => {
  const readings = [...LATE.d.subarray(1300)];
  const variance = mean(readings.map((value) => value ** 2)) - mean(readings) ** 2;
  const [{ mse, rmse }] = lateRows(usual, "tuned");
  expectRelative(mse, rmse ** 2 / variance, 2e-3);
  const ages = usual.table("ages").filter(({ arm }) => arm === "tuned");
  expect(ages.map(({ ageInDays, devices }) => [ageInDays, devices])).toEqual([
    ["14 to 42", 2],
    ["42 to 105", 3],
    ["105 to 196", 1],
  ]);
});

test("the digest is the same for 1, 2 and 4 workers", async () => {
  for (const workers of [1, 4])
    expect((await run({ ...EARLY, ...LATE }, { workers })).summary.digest).toBe(usual.summary.digest);
});

test.each([false, true])("late meters are exported with the rest, final: %s", async (final) => {
  const { folder, devices, skipped } = await exportRun(usual.summary.folder, { arm: "static", final });
  expect([devices.map(({ id }) => id).sort(), skipped]).toEqual([["a", "b", "c", "d", "e", "f"], []]);
  expect((await loadAgent(`${folder}/${devices.at(-1).folder}`)).horizon).toBe(24);
});

test("a meter that ends early leaves the rounds", async () => {
  const result = await run(
    { ...EARLY, c: meter("c").fill(Number.NaN, DRIFT_START + 20 * 24) },
    { roundEvery: "7d", arms: "static" },
  );
  const during = result.rows
    .filter(({ arm }) => arm === "federated")
    .map((row) => (row.bytesUp + row.bytesDown - row.commissioningBytes) / (8 + 8 * 4656));
  expect(during).toEqual([armOf(result, "federated").rounds.rounds, 9, 2]);
});

test("in recommend, a late meter takes the early fleet's choice, at a lookback that its history allows", async () => {
  const search = {
    study: "recommend",
    models: "ridge",
    lookbacks: "7d",
    commission: undefined,
    roundsMax: undefined,
    rates: undefined,
  };
  const result = await run({ ...EARLY, e: LATE.e }, search);
  const [late] = lateRows(result, "recommended");
  const { discount, penalty, lookback } = result.rows.find(({ arm }) => arm === "fleet-choice");
  expect([lookback, late]).toMatchObject([168, { model: "ridge", lookback: 96, discount, penalty }]);
  expect((await exportRun(result.summary.folder)).devices.map(({ id }) => id)).toContain("e");
});
