import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { designDevice } from "../../meter-agent/firmware.ts";
import { sumFootprint, UNLIMITED } from "../../meter-agent/program/budget.ts";
import { simdEngine } from "../../meter-agent/targets/wasm/trainer.ts";
import { replayWithHeadEnd } from "../../simulator/federation/head-end.ts";
import { createAggregator, replayInRounds } from "../../simulator/federation/test-rounds.ts";
import { replay } from "../../simulator/replay/replay.ts";
import { buildTruth } from "../../simulator/replay/scorer.ts";
import { adaptive } from "../support/agents.js";
import { meter, PROTOCOL } from "../support/meters.js";
import { distance, HOUR } from "../support/numbers.js";
import { example } from "../support/training.js";

const DRIFT_START = 500;
const shape = { lookback: 96, horizon: 24, channels: 1 };
const checkpoint = example("dlinear", shape, 1);
const READINGS = ["a", "b", "c"].map((name) => meter(name, DRIFT_START + 20 * 24));
const PERFECT = { offline: 0, lost: 0, late: 0, delay: 30 * HOUR, bytesPerSecond: null, slow: 0 };
const POOR = { ...PERFECT, offline: 0.2, lost: 0.1, late: 0.3, bytesPerSecond: 100, slow: 0.3 };
const SHARING = { personal: null, bits: 32 };

function deviceOf(readings, firmware, field) {
  const truth = buildTruth([readings.subarray(0, DRIFT_START)], [readings.subarray(DRIFT_START)], PROTOCOL);
  const forecasts = [];
  return {
    truth,
    start: { ...checkpoint, scales: truth.scales },
    spec: { protocol: PROTOCOL, firmware, budget: UNLIMITED, order: "clean", newestTrained: 400, field },
    forecasts,
    onForecast: (_, forecast) => forecasts.push([...forecast]),
  };
}

function alone(readings, firmware = adaptive("sgd", 0.01), field = undefined) {
  const { truth, start, spec, onForecast, forecasts } = deviceOf(readings, firmware, field);
  return { ...replay(truth, start, spec, onForecast).result, forecasts };
}

async function together(all, { sharing = SHARING, name = "fedavg", links = PERFECT, windows = 3 } = {}) {
  const firmware = adaptive("sgd", 0.01, { sharing });
  const profile = { operationsPerSecond: 1e9 };
  const devices = all.map((readings, at) => ({ id: `${at}`, profile, ...deviceOf(readings, firmware) }));
  const strategy = { name, parameter: 1 };
  const aggregator = createAggregator(
    checkpoint,
    firmware,
    { strategy },
    all.map((_, at) => `${at}`),
  );
  const spec = { seed: 1, strategy, links, deadline: HOUR, windows };
  const { replays, tally } = await replayInRounds(
    devices,
    spec,
    async (_, updates) => aggregator.close(updates),
    async () => {},
  );
  return { tally, devices: replays.map(({ result }, at) => ({ ...result, forecasts: devices[at].forecasts })) };
}

describe("rounds during the test", () => {
  test("use nothing from after their time: a change to one meter moves no forecast of any made by then", () =>
    fc.assert(
      fc.asyncProperty(
        fc.integer({ min: 0, max: 9 * 24 }),
        fc.constantFrom("fedavg", "fedbuff"),
        fc.constantFrom(PERFECT, POOR),
        async (after, name, links) => {
          const changed = READINGS.map((readings, at) =>
            readings.map((value, t) => (at === 0 && t >= DRIFT_START + after ? value + 9 : value)),
          );
          const [before, later] = [await together(READINGS, { name, links }), await together(changed, { name, links })];
          const made = Math.floor(after / 24) + 1;
          for (const [at, { forecasts }] of before.devices.entries())
            expect(later.devices[at].forecasts.slice(0, made)).toEqual(forecasts.slice(0, made));
          if (links === PERFECT) expect(later.devices[1].forecasts).not.toEqual(before.devices[1].forecasts);
        },
      ),
      { seed: 7, numRuns: 16 },
    ));

  test("give the shared model only after the deadline, and count every byte", async () => {
    const { devices, tally } = await together(READINGS);
    const { forecasts } = alone(READINGS[1]);
    // The first round opens before the fourth forecast, and closes an hour after it.
    expect(devices[1].forecasts.slice(0, 4)).toEqual(forecasts.slice(0, 4));
    expect(devices[1].forecasts[4]).not.toEqual(forecasts[4]);
    expect(tally).toEqual({ rounds: 6, asked: 18, missed: 0, late: 0, refused: 0, used: 18 });
    // Days old at each forecast: 0 to 3, then 1, 2, 3 five times, and 1.
    expect(devices[1].radio).toMatchObject({
      bytesUp: 6 * (8 + 4 * 4656),
      bytesDown: 6 * 4 * 4656,
      modelStalenessHours: expect.closeTo((24 * 37) / 20, 9),
      // Each weight takes one operation to send, and two to adopt.
      operations: 6 * 3 * 4656,
    });
  });

  test("among equal meters lose no step and count none twice", async () => {
    const { devices } = await together([READINGS[0], READINGS[0]]);
    expect(distance(devices[0].forecasts.flat(), alone(READINGS[0]).forecasts.flat())).toBeLessThan(1e-6);
  });

  test.each([{ offline: 1 }, { lost: 1 }, { bytesPerSecond: 1 }])("change nothing with %o", async (conditions) => {
    const { devices, tally } = await together(READINGS, { links: { ...PERFECT, ...conditions } });
    expect(devices.map(({ forecasts }) => forecasts)).toEqual(READINGS.map((readings) => alone(readings).forecasts));
    expect([tally.used, tally.missed + tally.late, devices[0].radio.bytesUp > 0]).toEqual([0, 18, !conditions.offline]);
  });

  test("send no personal head, and a quarter of the bytes in 8 bits", async () => {
    const [usual, personal, small] = await Promise.all(
      [{}, { personal: "head" }, { bits: 8 }].map(
        async (own) => (await together(READINGS, { sharing: { ...SHARING, ...own } })).devices[0],
      ),
    );
    expect([personal.radio.bytesUp, small.radio.bytesUp]).toEqual([6 * (8 + 4 * 2328), 6 * (8 + 16 + 4656)]);
    expect(distance(small.forecasts.flat(), usual.forecasts.flat())).toBeLessThan(1e-3);
  });

  test("take a copy of what is shared, and room for a message, from the budget", () => {
    const [without, within] = [undefined, SHARING].map((sharing) =>
      sumFootprint(designDevice(adaptive("adam", 1, { sharing }), shape, {}).needs),
    );
    expect([within.stateBytes - without.stateBytes, within.ramBytes - without.ramBytes]).toEqual([
      4 * 4656,
      8 * 4656 + 16,
    ]);
  });
});

describe("a head end", () => {
  async function served(readings, links = PERFECT) {
    const { truth, start, spec, onForecast, forecasts } = deviceOf(readings, { learner: "frozen", model: "dlinear" });
    const headEnd = { model: "dlinear", seed: 0, id: "a", links, every: 5 * 24 * HOUR, steps: 200 };
    return { ...(await replayWithHeadEnd(simdEngine, truth, start, spec, headEnd, onForecast)).result, forecasts };
  }
  const frozen = alone(READINGS[0], { learner: "frozen", model: "dlinear" });

  test("retrains on time, and on nothing from after", async () => {
    const own = await served(READINGS[0]);
    expect(own.forecasts.slice(0, 5)).toEqual(frozen.forecasts.slice(0, 5));
    expect([own.mse < 0.8 * frozen.mse, own.staleness.meanHours < frozen.staleness.meanHours / 2]).toEqual([
      true,
      true,
    ]);
    const changed = (from) => served(READINGS[0].map((value, t) => (t >= from ? value + 9 : value)));
    expect((await changed(DRIFT_START + 10 * 24)).forecasts.slice(0, 11)).toEqual(own.forecasts.slice(0, 11));
  });

  test("that cannot be reached leaves the device as it was", async () => {
    const own = await served(READINGS[0], { ...PERFECT, offline: 1 });
    expect([own.forecasts, own.radio.bytesUp]).toEqual([frozen.forecasts, 0]);
  });
});

describe("in the field", () => {
  const CALM = { seed: 0, id: "a", lateReadings: 0, reboots: null, faulty: 0, faults: ["spikes", "jump"] };
  const naive = (field) => alone(READINGS[0], { learner: "naive", period: 24 }, { ...CALM, ...field });

  test("a unit that jumps misleads the device, and not the scorer", () => {
    const { forecasts, mse } = naive({ faulty: 1, faults: ["jump"] });
    const ratios = forecasts.flat().map((value, at) => Math.round(value / READINGS[0][DRIFT_START - 24 + at]));
    expect([...new Set(ratios)]).toEqual([1, 1000]);
    const { deviation } = deviceOf(READINGS[0]).truth.scales[0];
    const squares = forecasts.flat().map((value, at) => ((value - READINGS[0][DRIFT_START + at]) / deviation) ** 2);
    expect(mse / (squares.reduce((a, b) => a + b) / squares.length)).toBeCloseTo(1, 9);
  });

  test("spikes are few, and 20 deviations high", () => {
    const { deviation } = deviceOf(READINGS[0]).truth.scales[0];
    const calm = naive().forecasts.flat();
    const rises = naive({ faulty: 1, faults: ["spikes"] })
      .forecasts.flat()
      .map((value, at) => Math.round((value - calm[at]) / deviation))
      .filter(Boolean);
    expect([[...new Set(rises)], rises.length < 10]).toEqual([[20], true]);
  });

  test("late readings and reboots cost an adapting device, and make its model staler", () => {
    const run = (field) => alone(READINGS[0], adaptive("adam", 1e-3), { ...CALM, ...field });
    expect(run({})).toEqual(alone(READINGS[0], adaptive("adam", 1e-3)));
    expect(run({ lateReadings: 1 }).staleness.meanHours).toBeGreaterThan(run({}).staleness.meanHours + 3);
    expect(run({ reboots: 48 * HOUR }).mse).not.toBe(run({}).mse);
  });
});
