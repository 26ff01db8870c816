import { describe, expect, test } from "vitest";
import { noise, randomStream } from "../../common/random.ts";
import { Agent } from "../../meter-agent/device/agent.ts";
import { NETWORK_INPUTS, SUMMARY_FLOATS } from "../../meter-agent/device/seasonal/features.ts";
import { passOver } from "../../meter-agent/learners/seasonal/fit.ts";
import { layOut } from "../../meter-agent/learners/seasonal/layout.ts";
import { solvePrior } from "../../meter-agent/learners/seasonal/pooling.ts";
import { initialWeights, shapeGraph, traceModel } from "../../meter-agent/models/graph.ts";
import { UNLIMITED } from "../../meter-agent/program/budget.ts";
import { models } from "../../meter-agent/registry.ts";
import { decodeSnapshot, encodeSnapshot } from "../../meter-agent/snapshot.ts";
import { fit, fitUpTo, listFitHistory, usualFit } from "../../simulator/commissioning/fitting.ts";
import { prepare } from "../../simulator/commissioning/prepare.ts";
import { sumHistory } from "../../simulator/federation/prior.ts";
import { moveStart, shapeFor } from "../../simulator/protocol.ts";
import { replay } from "../../simulator/replay/replay.ts";
import { buildTruth } from "../../simulator/replay/scorer.ts";
import { sliceSurroundings } from "../../simulator/surroundings.ts";
import { PROTOCOL } from "../support/meters.js";

const DAY = 1440;
/** This is the first minute of Monday, 4 January 2021. */
const MONDAY = Date.UTC(2021, 0, 4) / 60_000;
const FROZEN = { learner: "frozen", model: "seasonal" };
const adapting = (subset = "full", rate = 0.15) => ({
  ...usualFit("seasonal"),
  adaptation: { subset, optimizer: "solve" },
  rate,
});

function office(minute, isClosed = false) {
  const isOpen = !isClosed && Math.floor((minute - MONDAY) / DAY) % 7 < 5;
  return isOpen ? 50 + 20 * Math.sin((2 * Math.PI * (minute % DAY)) / DAY) : 20 + (minute % DAY) / 500;
}

/** Makes a meter whose `load` is given each step's minute and number, and whose test begins after `before` steps. */
function makeCase({
  step = 60,
  days = 140,
  before = (84 * DAY) / step,
  load = (minute) => office(minute),
  told = {},
  ...timing
}) {
  const minutes = Float64Array.from({ length: (days * DAY) / step }, (_, at) => MONDAY + at * step);
  const random = randomStream(5, "seasonal", "noise");
  const readings = minutes.map((minute, at) => load(minute, at) + 0.3 * noise(random));
  const surroundings = { minutes, holidays: new Float64Array(minutes.length) };
  const protocol = { ...PROTOCOL, interval: 60_000 * step, lookback: 7, localStart: minutes[before] / step, ...timing };
  for (const [input, valueAt] of Object.entries(told)) {
    surroundings[input] = minutes.map(valueAt);
    protocol[input] = true;
  }
  const history = [readings.subarray(0, before)];
  const device = { id: "a", ...prepare(history, protocol, sliceSurroundings(surroundings, 0, before)) };
  return { protocol, device, truth: buildTruth(history, [readings.subarray(before)], protocol, surroundings) };
}

function commission({ protocol, device }, firmware, prior) {
  const settings = firmware === FROZEN ? usualFit("seasonal") : firmware;
  return decodeSnapshot(encodeSnapshot(fit(device, { protocol, settings }, prior).checkpoint));
}

function play(made, firmware = adapting(), prior = undefined) {
  const spec = { protocol: made.protocol, firmware, budget: UNLIMITED, order: "clean", newestTrained: 0 };
  const forecasts = [];
  const { result } = replay(made.truth, commission(made, firmware, prior), spec, (_, out) => forecasts.push([...out]));
  return { ...result, forecasts };
}

test.each([
  { step: 5, horizon: 288, days: 42, before: 28 * 288 },
  { step: 15, horizon: 24, lead: 10, issueEvery: 7, days: 42, before: 28 * 96 + 5 },
  { step: 60, horizon: 1 },
  { step: 60, horizon: 200, before: 84 * 24 + 13 },
  { step: 360, horizon: 4 },
  { step: DAY, horizon: 10 },
])("it learns a week that repeats, frozen and in every size: %o", (timing) => {
  const made = makeCase(timing);
  for (const firmware of [FROZEN, ...["full", "half", "quarter", "eighth"].map((size) => adapting(size))])
    expect(play(made, firmware).mse).toBeLessThan(0.005);
});

test("frozen, it keeps its profiles after the meter's hours have changed; adapting, it follows", () => {
  const made = makeCase({ load: (minute, at) => office(at < 84 * 24 ? minute : minute + 2 * DAY), days: 240 });
  const [frozen, adaptive] = [play(made, FROZEN), play(made)];
  const miss = ({ forecasts }) =>
    Math.max(
      ...forecasts
        .slice(-7)
        .flat()
        .map((value, at) => Math.abs(value - made.truth.channels[0].at(at - 168))),
    );
  expect(miss(frozen)).toBeGreaterThan(20);
  expect(miss(adaptive)).toBeLessThan(4);
  expect(frozen.updates).toBe(0);
});

test("the last two weeks are not taken for the rule when it is frozen", () => {
  const made = makeCase({
    days: 420,
    before: 364 * 24,
    load: (minute, at) => office(minute, at >= 350 * 24 && at < 364 * 24),
  });
  const [wednesday] = play(made, FROZEN).forecasts.slice(16);
  expect(wednesday[6]).toBeGreaterThan(0.95 * office(MONDAY + 360));
});

describe("surroundings", () => {
  const isHoliday = (minute) => Math.floor(minute / DAY) % 11 === 0;
  const random = randomStream(9, "seasonal", "weather");
  let warmth = 0;
  const days = Array.from({ length: 301 }, () => {
    warmth = 0.6 * warmth + 4 * noise(random);
    return 26 + warmth;
  });
  const degrees = (_, at) => days[Math.floor((at + 3) / 24)];
  const cooled = { days: 300, before: 200 * 24, load: (minute, at) => office(minute) + degrees(minute, at) };

  test("holidays help a meter that closes on them, and not one that stays open", () => {
    const told = { holidays: (minute) => Number(isHoliday(minute)) };
    const load = (minute) => office(minute, isHoliday(minute));
    expect(play(makeCase({ load, told })).mse).toBeLessThan(0.2 * play(makeCase({ load })).mse);
    const open = { days: 400, before: 300 * 24 };
    expect(play(makeCase({ ...open, told })).mse).toBeGreaterThan(0.98 * play(makeCase(open)).mse);
  });

  test("a forecast of the temperature helps a meter that is cooled, and not one that is not", () => {
    const told = { temperature: degrees, expected: degrees };
    expect(play(makeCase({ ...cooled, told })).mse).toBeLessThan(0.6 * play(makeCase(cooled)).mse);
    const uncooled = { ...cooled, load: undefined };
    expect(play(makeCase({ ...uncooled, told })).mse).toBeGreaterThan(0.98 * play(makeCase(uncooled)).mse);
  });

  test("when the temperature stops coming, a meter that it drove has under twice the error of one never told", () => {
    const told = { temperature: (minute, at) => (at < cooled.before ? degrees(minute, at) : Number.NaN) };
    expect(play(makeCase({ ...cooled, told })).mse).toBeLessThan(2 * play(makeCase(cooled)).mse);
  });

  test("a forecast does not depend on temperatures that were observed from its issue on", () => {
    const changed = (minute, at) => degrees(minute, at) + (at >= 250 * 24 ? 9 : 0);
    const [first, second] = [degrees, changed].map(
      (temperature) => play(makeCase({ ...cooled, told: { temperature } })).forecasts,
    );
    expect(second.slice(0, 51)).toEqual(first.slice(0, 51));
    expect(second[51]).not.toEqual(first[51]);
  });
});

test("a clock that is far off or jumps about gives finite forecasts, and it recovers", () => {
  const made = makeCase({});
  const agent = new Agent(commission(made, adapting()), {
    firmware: adapting(),
    budget: UNLIMITED,
    stuckAfter: null,
    safeguards: {},
    anyStep: true,
  });
  const out = new Float64Array(24);
  for (const minute of [0, -(2 ** 31), 2 ** 31 - 1, MONDAY + 9000 * DAY, MONDAY]) {
    agent.take([40], [minute, -1, 1e30]);
    agent.forecast(out, 0, [minute, -1, null]);
    expect(out.every(Number.isFinite)).toBe(true);
  }
  const later = MONDAY + 98 * DAY;
  for (let minute = later - 14 * DAY; minute < later; minute += 60)
    agent.take([office(minute)], [minute, 0, Number.NaN]);
  agent.forecast(out, 0, [later, 0, null]);
  expect(Math.abs(out[6] - office(later + 360))).toBeLessThan(2);
  agent.release();
});

test.each([{}, { lead: 12 }, { issueEvery: 6 }, { horizon: 48, issueEvery: 24 }])(
  "a fit that follows others on the same history is as it would be alone, under %j",
  (timing) => {
    const meter = { days: 200, before: 24 * 190, ...timing };
    const shared = makeCase(meter);
    const { length } = shared.device.series;
    const prior = new Float32Array(
      layOut("seasonal", "full", shapeFor("seasonal", shared.protocol, 1)).floats.coefficients,
    );
    // The later ones differ in phase, in the youth of their history, in rate, in size and in prior.
    const fits = [
      [length - 24 * 40, adapting(), prior],
      [length, adapting(), prior],
      [length - 24 * 50, adapting(), prior],
      [length - 5, adapting(), prior],
      [length, adapting("full", 0.3), prior],
      [length, adapting("quarter"), prior],
      [24 * 60, adapting(), prior.map(() => 0.1)],
      [length, adapting(), prior.map(() => 0.1)],
    ];
    for (const [end, settings, weights] of fits) {
      const fitOn = ({ device, protocol }) =>
        fitUpTo(end, device, { protocol: moveStart(protocol, end - length), settings }, weights);
      expect(fitOn(shared)).toEqual(fitOn(makeCase(meter)));
    }
  },
);

test("the device runs the network as its graph defines it", () => {
  const { protocol, device } = makeCase({});
  const name = "seasonal-network";
  const history = listFitHistory(device.series.length, device, name, protocol);
  const graph = traceModel(models[name], shapeGraph(models[name], history.shape));
  const layout = layOut(name, "full", history.shape);
  const weights = Float32Array.from([
    ...initialWeights(graph, randomStream(1, "a", "b")),
    ...new Array(layout.floats.coefficients).fill(0),
  ]);
  const { features } = layout.sizes;
  let last;
  function onForecast(_, arena) {
    const room = arena.floats("room").slice(SUMMARY_FLOATS);
    const [{ profileMiss }] = arena.records("tracks", "Track");
    last = {
      output: room[features - 1] / (2 * Math.max(0.03, profileMiss)),
      inputs: [...room.subarray(features + 1, features + 1 + NETWORK_INPUTS)],
    };
  }
  passOver(layout, { ...history, weights }, { rate: 0.15, discount: 1, onForecast, finish() {} });
  function evaluate({ op, inputs, tensors: [weight, bias], width }) {
    const [x, y] = inputs.map(evaluate);
    if (op === "input") return last.inputs;
    if (op !== "linear") return x.map((value, at) => (op === "relu" ? Math.max(0, value) : value + y[at]));
    return Array.from({ length: width }, (_, to) =>
      x.reduce((sum, value, at) => sum + value * weights[weight.offset + at * width + to], weights[bias.offset + to]),
    );
  }
  expect(Math.abs(last.output)).toBeGreaterThan(0.01);
  expect(last.output).toBeCloseTo(evaluate(graph.output)[0], 4);
});

describe("the fleet's prior", () => {
  /** Each meter's level wanders, so the newest miss lasts. */
  function wandering(name, days, before) {
    const random = randomStream(4, name, "level");
    let level = 0;
    function load(minute) {
      level = 0.995 * level + 0.5 * noise(random);
      return office(minute) + level;
    }
    return makeCase({ days, before: 24 * before, load });
  }
  const sumsOf = ({ device, protocol }) => sumHistory(device, { protocol, model: "seasonal" });
  const elders = ["a", "b", "c", "d"].map((name) => wandering(name, 150, 140));
  const shape = shapeFor("seasonal", elders[0].protocol, 1);
  const prior = solvePrior("seasonal", shape, elders.map(sumsOf));

  test.each(["full", "eighth"])("helps a meter with two weeks of history, in the size %s", (size) => {
    const errorWith = (given) =>
      ["e", "f", "g", "h"].reduce((sum, name) => sum + play(wandering(name, 42, 14), adapting(size), given).mse, 0);
    expect(errorWith(prior)).toBeLessThan(0.9 * errorWith(undefined));
  });

  test("draws a device of a few days toward it harder than one of months, unless it is noisy", () => {
    // A state ends with the last feature's sum of squares, and then its sum with the target.
    const lastSquares = (days, given) => commission(wandering("e", days + 14, days), adapting(), given).state.at(-2);
    const added = (days) => lastSquares(days, prior) - lastSquares(days, undefined);
    expect(added(14)).toBeCloseTo(100 * (1 - 14 / 120) * 0.995 ** 13, 0);
    expect(added(130)).toBeCloseTo(0, 0);
    const young = wandering("e", 28, 14);
    const noisy = commission({ ...young, protocol: { ...young.protocol, noisyPrior: true } }, adapting(), prior);
    expect(noisy.state.at(-2)).toBeCloseTo(lastSquares(14, undefined), 0);
  });

  test("is not spoiled by a device whose sums are not finite", () => {
    const sums = elders.map(sumsOf);
    expect(solvePrior("seasonal", shape, [...sums, { ...sums[0], sums: sums[0].sums.with(3, Number.NaN) }])).toEqual(
      prior,
    );
  });

  test("has not seen the windows that trials are scored on", () => {
    const [{ device, protocol }] = elders;
    const values = device.series.values.slice().fill(5, Math.floor(0.8 * device.series.length));
    expect(sumsOf({ protocol, device: { ...device, series: { ...device.series, values } } })).toEqual(
      sumsOf(elders[0]),
    );
  });
});
