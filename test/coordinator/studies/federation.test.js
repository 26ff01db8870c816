import { createHash } from "node:crypto";
import { subscribe } from "node:diagnostics_channel";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { InputError } from "../../../common/errors.ts";
import { AggregationServer } from "../../../coordinator/execution/aggregation-server.ts";
import { OutcomeStore } from "../../../coordinator/execution/outcome-store.ts";
import { decodeSnapshot } from "../../../meter-agent/snapshot.ts";
import { renderSummary } from "../../../reports/terminal/summary-text.ts";
import { csvOf, meter, scratch } from "../../support/meters.js";
import { expectRelative } from "../../support/numbers.js";
import { armOf, runIn } from "../../support/runs.js";

/** These are the coordinator's ends of its workers' connections, kept so that a test can cut them. */
const connections = new Set();
subscribe("net.server.socket", ({ socket }) => connections.add(socket));

const _ = Number.NaN;
const { path, write } = scratch();
const METERS = {
  Ant_office_Al: meter("a"),
  Ant_shop_Bo: meter("b").fill(_, 700, 760).fill(_, 2000, 2100),
  Ant_shop_Cy: meter("c"),
  Bee_shop_Di: meter("d").fill(_, 0, 130),
  Bee_shop_Ed: meter("e"),
};
const fileOf = (change = (readings) => readings) =>
  write(csvOf(Object.fromEntries(Object.entries(METERS).map(([id, readings]) => [id, change(readings, id)]))));
const FILE = fileOf();
const FLEET = {
  issueAt: "12:00",
  commission: "fleet",
  roundsMax: 20,
  cohort: 3,
  roundEvery: "7d",
  arms: "static,tuned",
};
const run = (written) => runIn(path(), { files: [FILE], ...FLEET, ...written });
const errorsOf = ({ rows }, name, site = "") =>
  rows.filter(({ arm, device }) => arm === name && device.startsWith(site)).map(({ mse }) => mse);
const checkpointsOf = ({ outcomes, summary }) =>
  outcomes
    .filter(({ kind }) => kind === "install")
    .map(({ outcome }) => decodeSnapshot(readFileSync(join(summary.folder, "blobs", outcome.snapshot))));

let usual;
beforeAll(async () => {
  usual = await run();
});

test("the fleet trains one model, which each device then rehearses alone with its own scale", () => {
  const checkpoints = checkpointsOf(usual);
  expect(new Set(checkpoints.map(({ weights }) => weights.join())).size).toBe(1);
  expect(new Set(checkpoints.map(({ scales }) => scales[0].mean)).size).toBe(5);
  const errors = usual.outcomes
    .filter(({ kind, device }) => kind === "validate" && device.id === "Ant_shop_Cy")
    .map(({ outcome }) => outcome.error);
  expect(errors.at(-1)).toBeLessThan(0.8 * errors[0]);
  expect(usual.outcomes.filter(({ kind }) => kind === "rehearse")).toHaveLength(50);
  expect(usual.summary.commissioning.together).toEqual([
    { kept: 30, rounds: 40, asked: 120, missed: 0, late: 0, refused: 0, used: 120 },
  ]);
  expect(renderSummary(usual.summary, "details")).toMatch(/With --commission fleet, .*--round-every 7d.*radio energy/s);
});

test("bytes are those of the rounds, and radio energy is theirs at the profile's cost", async () => {
  const [model, update] = [4 * 4656, 8 + 4 * 4656];
  // There are 120 turns in rounds over 5 devices, and 6 validations each. Half of both are in phase with the test.
  // The model that is kept is not the last, and so comes down once more.
  expect(armOf(usual, "tuned")).toMatchObject({
    bytesUp: 24 * update + 6 * 8,
    bytesDown: 31 * model,
    commissioningBytes: 24 * update + 48 + 31 * model,
  });
  const federated = armOf(await run({ profile: "1W,1GFLOPS,2uJ/B" }), "federated");
  expect(federated.bytesUp + federated.bytesDown - federated.commissioningBytes).toBeCloseTo(8 * (update + model), 6);
  expect(federated.rounds.used).toBe(40);
  expectRelative(federated.radioEnergyJoules, 2e-6 * (federated.bytesUp + federated.bytesDown), 1e-12);
});

test("a radio changes the energy of the same bytes, and its airtime can make every update late", async () => {
  const [cellular, slow] = [await run({ radio: "nb-iot" }), await run({ radio: "lorawan" })];
  const [plain, costed] = [usual, cellular].map((result) => armOf(result, "tuned"));
  expect(costed).toMatchObject({ mse: plain.mse, bytesUp: plain.bytesUp });
  // There are 30 messages up and 31 down, at a joule each, and all but 6 of them take 16 packets.
  const seconds = (bytes, packets) => 0.02 * packets + bytes / 2500;
  const onAir = 0.5 * seconds(plain.bytesUp, 24 * 16 + 6) + 0.15 * seconds(plain.bytesDown, 31 * 16);
  expectRelative(costed.radioEnergyJoules, 61 + onAir, 1e-9);
  expect(slow.summary.commissioning.together).toEqual([expect.objectContaining({ used: 0, late: 60 })]);
});

test("the number of rounds is the one with the lowest pooled validation error, and rounds stop soon after it", async () => {
  const { summary, outcomes } = await run({
    strategy: "fedadam:0.05",
    roundsMax: 1000,
    warmupMax: 20000,
    phaseMax: 0,
    history: "14d",
    roundEvery: undefined,
  });
  const [{ kept, rounds }] = summary.commissioning.together;
  const scores = outcomes.filter(({ kind }) => kind === "validate");
  const curves = Object.keys(METERS).map((id) =>
    scores.filter(({ device }) => device.id === id).map(({ outcome }) => outcome.error),
  );
  const pooled = curves[0].map((_, at) =>
    curves.reduce((sum, curve) => sum + Math.min(2, curve[at] / Math.min(...curve)), 0),
  );
  const milestones = [5, 10, 20, 50, 100, 200, 500, 1000];
  const best = pooled.indexOf(Math.min(...pooled));
  expect(kept).toBe(milestones[best]);
  expect(rounds).toBe(milestones[Math.min(7, best + 2)]);
});

test("the fleet's rounds come from the cache, until any one device's history changes", async () => {
  process.env.METERFLEET_CACHE = path("cache");
  const changed = fileOf((readings, id) => (id === "Bee_shop_Ed" ? readings.with(500, 41) : readings));
  const runs = [];
  for (const files of [[FILE], [FILE], [changed]]) runs.push(await run({ files, noCache: false }));
  expect(runs.map(({ summary }) => summary.timing.cachedWarmups)).toEqual([0, 5, 0]);
  expect(runs[1].outcomes.filter(({ kind }) => kind === "validate")).toEqual([]);
  expect(runs[1].summary.digest).toBe(usual.summary.digest);
});

test("the digest is the same for 1, 2 and 4 workers, with every fault on", async () => {
  const faults = {
    strategy: "fedbuff",
    updateBits: 8,
    federate: "site",
    offline: "20%",
    lostMessages: 0.1,
    lateMessages: 0.3,
    bandwidth: "1kbit/s",
    slowDevices: 0.3,
    deadline: "20min",
    lateReadings: 0.2,
    rebootEvery: "10d",
    faultyMeters: 0.5,
    roundsMax: 10,
  };
  const runs = [];
  for (const workers of [1, 2, 4]) runs.push(await run({ ...faults, workers }));
  expect(new Set(runs.map(({ summary }) => summary.digest)).size).toBe(1);
  const { missed, late, used } = armOf(runs[0], "federated").rounds;
  expect(missed).toBeGreaterThan(0);
  expect(late).toBeGreaterThan(0);
  expect(used).toBeGreaterThan(0);
  expect(runs[0].rows.filter(({ fault }) => fault)).not.toHaveLength(0);
  expect((await run({ ...faults, seed: 1 })).summary.digest).not.toBe(runs[0].summary.digest);
});

test.each([
  ["an update has come", OutcomeStore, "update"],
  ["a model is asked for", AggregationServer, "download"],
  ["a round during the test has closed", AggregationServer, "round"],
])("a socket that is cut just as %s loses no update and counts none twice", async (_when, owner, method) => {
  const real = owner.prototype[method];
  const heard = [];
  const spy = vi.spyOn(owner.prototype, method).mockImplementation(async function (message) {
    const answer = await real.call(this, message);
    heard.push(JSON.stringify([message.key ?? message, message.round]));
    if ([1, 4].includes(heard.length)) for (const socket of connections) socket.destroy();
    return answer;
  });
  const cut = await run().finally(() => spy.mockRestore());
  expect(heard.filter((one) => one === heard[0]).length).toBeGreaterThan(1);
  expect(cut.summary.digest).toBe(usual.summary.digest);
  expect(cut.summary.commissioning).toEqual(usual.summary.commissioning);
  expect(armOf(cut, "federated").rounds).toEqual(armOf(usual, "federated").rounds);
});

test("a model over 1 MB goes up and down, before the test and during it", async () => {
  const large = await run({
    lookback: 700,
    horizon: 200,
    files: [write(csvOf({ a: meter("a", 6000), b: meter("b", 6000) }))],
    budget: "none",
    roundsMax: 2,
    phaseMax: 0,
    localSteps: 1,
    roundEvery: "80d",
  });
  const { bytesUp, commissioningBytes, bytesDown, rounds } = armOf(large, "federated");
  expect(bytesUp + bytesDown - commissioningBytes).toBe(8 + 2 * 4 * 2 * 701 * 200);
  expect(rounds.used).toBe(2);
  expect(large.summary.commissioning.together[0].used).toBe(4);
  expect(errorsOf(large, "federated")).not.toEqual(errorsOf(large, "tuned"));
});

describe.each([{ offline: 1 }, { lostMessages: 1 }])("a fleet that no update gets out of (%o)", (links) => {
  let [cutOff, alone] = [];
  beforeAll(async () => {
    cutOff = await run(links);
    alone = await runIn(path(), { files: [FILE], issueAt: "12:00", arms: "static,tuned" });
  });

  test.each(["static", "tuned"])("has the %s errors of devices that warm up alone", (arm) => {
    expect(errorsOf(cutOff, arm)).toEqual(errorsOf(alone, arm));
  });

  test("gains nothing from rounds during the test", () => {
    expect(errorsOf(cutOff, "federated")).toEqual(errorsOf(cutOff, "tuned"));
  });

  test("says that its devices warmed up alone", () => {
    expect(cutOff.summary.notes.join()).toContain("5 devices warmed up alone");
  });
});

test("the updates that leave a device do not change with the unit of its readings", async () => {
  const sentIn = async (file) => {
    const spies = [vi.spyOn(OutcomeStore.prototype, "update"), vi.spyOn(AggregationServer.prototype, "round")];
    await run({ files: [file] });
    const messages = spies.flatMap((spy) =>
      spy.mock.calls.map(([{ bytes, updates }]) =>
        createHash("sha256")
          .update(bytes ?? updates)
          .digest("hex"),
      ),
    );
    for (const spy of spies) spy.mockRestore();
    return messages.sort();
  };
  const usualMessages = await sentIn(FILE);
  expect(usualMessages).toHaveLength(120 + 8);
  expect(await sentIn(fileOf((readings) => readings.map((reading) => 4 * reading)))).toEqual(usualMessages);
});

test("rounds within sites keep one site's test half from another", async () => {
  const files = [
    fileOf((readings, id) => readings.map((reading, t) => (id.startsWith("Bee") && t >= 1500 ? reading + 9 : reading))),
  ];
  const ants = async (written) => errorsOf(await run(written), "federated", "Ant");
  expect(await ants({ files, federate: "site" })).toEqual(await ants({ federate: "site" }));
  expect(await ants({ files })).not.toEqual(errorsOf(usual, "federated", "Ant"));
});

test("rounds come out of the budget, and devices share only with those that adapt the same weights", async () => {
  const { rows, summary } = await run({ budget: "80kB", classes: [{ name: "small", ids: "Bee_*", budget: "45kB" }] });
  const runs = (name) =>
    rows.filter(({ arm }) => arm === name).map(({ subset, optimizer }) => `${subset} ${optimizer}`);
  expect(runs("tuned")).toEqual([...Array(3).fill("full adam"), ...Array(2).fill("full adafactor")]);
  expect(runs("federated")).toEqual([...Array(3).fill("full adafactor"), ...Array(2).fill("head adafactor")]);
  expect(summary.arms.at(-1).rounds.rounds).toBe(2 * 8);
  expect(summary.notes[0]).toContain("To make room for rounds, 5 devices");
});

test("devices with different numbers of channels share PatchTST, and the tfjs engine gives the same errors", async () => {
  const written = {
    model: "patchtst",
    lookback: 24,
    device: "site",
    roundsMax: 2,
    localSteps: 2,
    rates: "1e-4",
    budget: "none",
    personal: "head",
  };
  const [simd, tfjs] = [await run(written), await run({ ...written, engine: "tfjs", backend: "wasm" })];
  expect(armOf(simd, "federated").rounds.used).toBe(2 * 8);
  for (const [at, { mse }] of simd.rows.entries()) expectRelative(tfjs.rows[at].mse, mse, 1e-3);
});

describe("--history", () => {
  const local = (written) => runIn(path(), { files: [FILE], arms: "naive,static,shared", ...written });

  test("hides all that is older from the device, and leaves errors in the unit of the full history", async () => {
    const [full, short] = [await local(), await local({ history: "14d" })];
    for (const [at, mse] of errorsOf(full, "naive").entries()) expectRelative(errorsOf(short, "naive")[at], mse, 1e-6);
    expect(armOf(short, "static").mse).toBeGreaterThan(armOf(full, "static").mse);
    expect(short.summary.setup.training.days).toBe(14);

    const other = await local({
      history: "14d",
      files: [fileOf((readings) => readings.map((reading, t) => (t < 1500 - 336 ? 3 * reading : reading)))],
    });
    const inOwnUnit = ({ rows }) =>
      rows.filter(({ arm }) => arm !== "naive").map(({ cvRmse, stalenessHours }) => [cvRmse, stalenessHours]);
    expect(inOwnUnit(other)).toEqual(inOwnUnit(short));
    expect(armOf(other, "static").mse).toBeLessThan(armOf(short, "static").mse / 2);
  });

  test("that is too short to train on says so", () =>
    expect(local({ history: "5d" })).rejects.toThrow("within --history"));
});

test.each([
  ["--round-every needs --commission fleet", { commission: "local", roundsMax: 200, cohort: 8 }],
  [
    "--offline needs --commission fleet",
    { commission: "local", roundsMax: 200, cohort: 8, roundEvery: undefined, offline: 0.1 },
  ],
  ["--personal needs --round-every", { roundEvery: undefined, personal: "head" }],
  ["has federated, which needs --round-every", { roundEvery: undefined, arms: "federated" }],
  ["--deadline is longer than --round-every", { deadline: "8d" }],
  ["the test would end before", { roundEvery: "61d" }],
  ["must be less than all", { study: "federation", history: "70d", arms: undefined }],
  ["nothing to share", { adapt: "head", personal: "head" }],
  ["calibration is not a part of dlinear", { personal: "calibration" }],
  ["ridge is solved", { model: "ridge" }],
  ["The nearest valid choice is fedavg", { strategy: "fed-avg" }],
  ["at most 0.5, for trimmed", { strategy: "trimmed:2" }],
  ["The nearest valid choice is 0.2", { lostMessages: 20 }],
  ["a speed in bit/s", { bandwidth: "2kB/s" }],
  ['"a" has none', { federate: "site", files: [write(csvOf({ a: meter("a") }))] }],
  [
    "Use --federate site, or fewer --meters",
    { files: [], meters: 1100, model: "patchtst", budget: "none", to: "2022-02-01" },
  ],
])("is refused: %s", async (cause, written) => {
  const error = await run(written).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toContain(cause);
});
