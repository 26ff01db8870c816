import { readFileSync } from "node:fs";
import * as fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { randomStream } from "../../common/random.ts";
import { Continual, continualNeeds } from "../../meter-agent/device/memory/continual.ts";
import { Density } from "../../meter-agent/device/memory/density.ts";
import { METHODS } from "../../meter-agent/device/memory/methods.ts";
import { gapOfMixture } from "../../meter-agent/device/memory/mixture.ts";
import { blendChances } from "../../meter-agent/device/memory/selection.ts";
import { designDevice, LEARNERS } from "../../meter-agent/firmware.ts";
import { sumFootprint, UNLIMITED } from "../../meter-agent/program/budget.ts";
import { Arena } from "../../meter-agent/targets/wasm/arena.ts";
import { adaptive, agentOf, drive } from "../support/agents.js";
import { meter } from "../support/meters.js";
import { dot, expectRelative, norm } from "../support/numbers.js";
import { example, part } from "../support/training.js";

const SKLEARN = JSON.parse(readFileSync(new URL("../reference/density.json", import.meta.url), "utf8"));
const SHAPE = { lookback: 16, horizon: 3, channels: 1 };
const total = (values) => values.reduce((a, b) => a + b, 0);

function arenaOf(needs) {
  const arena = new Arena(needs, UNLIMITED);
  onTestFinished(() => arena.release());
  return arena;
}

function learner(name, { model = "mlp", shape = SHAPE, seed = 0, parameter = METHODS[name].strength, ...more } = {}) {
  const own = example(model, shape, 1);
  const spec = {
    model,
    shape,
    adaptation: { subset: "full", optimizer: "adam" },
    method: { name, parameter },
    size: 8,
    periodSamples: 40,
    batch: 4,
    rows: 4,
    ...more,
  };
  const continual = new Continual(
    spec,
    arenaOf(continualNeeds(spec)),
    own.weights,
    randomStream(seed, "test", "memory"),
  );
  const period = (positions, steps = 2, rate = 0.01) => {
    for (const position of positions) continual.add(own.series, position);
    return continual.endPeriod(rate, steps);
  };
  return { ...own, continual, period, kept: () => [...continual.samples.periods.subarray(0, continual.samples.count)] };
}
const from = (first, count) => Array.from({ length: count }, (_, at) => first + at);

describe("scikit-learn's", () => {
  function density() {
    const own = new Density(arenaOf(Density.needs(SKLEARN.features.length, SKLEARN.points)));
    own.features.set([0, 1, 2, 3].flatMap((feature) => SKLEARN.features.map((sample) => sample[feature])));
    return own;
  }

  test("bandwidth is found to 1%", () => expectRelative(density().bandwidth(SKLEARN.points), SKLEARN.bandwidth, 0.01));

  test("densities are matched, far from the memory too", () => {
    const out = new Float64Array(SKLEARN.features.length);
    density().at(SKLEARN.points, SKLEARN.bandwidth, out);
    for (const [at, wanted] of SKLEARN.densities.entries()) expectRelative(out[at], wanted, 1e-4);
  });

  test.each(SKLEARN.mixtures)("mixture has the same gap, $gap", ({ values, gap }) =>
    expectRelative(gapOfMixture(Float64Array.from(values)).gap, gap, 2e-3),
  );
});

describe("chances", () => {
  test("follow a case worked out on paper", () => {
    // r is 4/8 for the two held and 2/8 for the four new. q·r is 0.5, 0.25, 0.125 ×4, which sums to 1.25; scaled to 2.
    const chances = Float64Array.of(1, 0.5, 0.5, 0.5, 0.5, 0.5);
    blendChances(chances, 0.25, { size: 2, held: 2, seen: 4 });
    expect([...chances]).toEqual([0.725, 0.425, ...Array(4).fill(0.2125)].map((value) => expect.closeTo(value, 12)));
  });

  test("sum to the memory's size, and none passes 1", () =>
    fc.assert(
      fc.property(
        fc.array(fc.constantFrom(0.5, 0.6, 1), { minLength: 11, maxLength: 30 }),
        fc.integer({ min: 1, max: 300 }),
        fc.constantFrom(0, 0.3),
        (scores, seen, shift) => {
          const chances = Float64Array.from(scores);
          blendChances(chances, shift, { size: 10, held: Math.min(10, seen), seen });
          expect([total(chances), Math.max(...chances) <= 1]).toEqual([expect.closeTo(10, 9), true]);
        },
      ),
      { seed: 8 },
    ));
});

test("the reservoir gives every past sample the same chance, through periods of unequal size", () => {
  const [sizes, trials] = [[3, 12, 1, 0, 20, 4], 1500];
  const counts = Array(total(sizes)).fill(0);
  const shape = { lookback: 1, horizon: 1, channels: 1 };
  const spec = {
    model: "mlp",
    shape,
    adaptation: { subset: "head", optimizer: "sgd" },
    method: { name: "reservoir", parameter: 1 },
    size: 8,
    periodSamples: 20,
    batch: 1,
    rows: 1,
  };
  const series = { values: Float32Array.from(from(0, 41)), real: new Float32Array(41).fill(1), length: 41 };
  const [arena, weights, random] = [
    arenaOf(continualNeeds(spec)),
    new Float32Array(193),
    randomStream(1, "test", "reservoir"),
  ];
  for (let trial = 0; trial < trials; trial++) {
    const continual = new Continual(spec, arena, weights, random);
    for (const [period, size] of sizes.entries()) {
      for (const position of from(1 + total(sizes.slice(0, period)), size)) continual.add(series, position);
      continual.endPeriod(0, 0);
    }
    const { samples } = continual;
    expect(samples.count).toBe(8);
    for (let slot = 0; slot < 8; slot++) counts[samples.series.values[samples.positionOf(slot) - 1]]++;
  }
  // Each count is binomial with p = 8/40. The statistic has 39 degrees of freedom: 17.3 and 72.1 cut off 0.1% each.
  const chiSquared = (total(counts.map((count) => (count - 0.2 * trials) ** 2)) / (trials * 0.2 * 0.8)) * (39 / 40);
  expect([chiSquared > 17.3, chiSquared < 72.1]).toEqual([true, true]);
});

describe.each(Object.keys(METHODS))("%s", (name) => {
  const replays = Boolean(METHODS[name].selection);
  const isSound = ({ continual }) =>
    continual.network.isFinite() && continual.samples.series.values.every(Number.isFinite);

  test("takes identical samples", () => {
    const own = learner(name);
    for (let period = 0; period < 3; period++) own.period(Array(20).fill(100));
    expect([isSound(own), own.kept().length]).toEqual([true, replays ? 8 : 0]);
  });

  test("keeps whole a period that is smaller than the memory", () => {
    const own = learner(name);
    for (const first of [100, 200]) own.period(from(first, first === 100 ? 5 : 2));
    expect(isSound(own)).toBe(true);
    if (replays) expect(own.kept()).toEqual([1, 1, 1, 1, 1, 2, 2]);
  });

  test("is unchanged by an empty period", () => {
    const [plain, idle] = [learner(name), learner(name)];
    for (const own of [plain, idle]) own.period(from(100, 20));
    expect(idle.period([])).toEqual({ operations: 0, updated: false });
    for (const own of [plain, idle]) own.period(from(200, 20));
    expect(idle.continual.network.weights()).toEqual(plain.continual.network.weights());
  });

  test("learns with a memory of size zero", () => {
    const own = learner(name, { size: 0 });
    for (const first of [100, 200]) expect(own.period(from(first, 20)).updated).toBe(true);
    expect([isSound(own), own.kept()]).toEqual([true, []]);
  });
});

test("the methods are one loop: with nothing to replay or hold, each is fine-tuning", () => {
  const after = (name) => {
    const own = learner(name, { size: 0 });
    own.period(from(100, 20), 5);
    return own.continual.network.weights();
  };
  for (const name of Object.keys(METHODS)) expect(after(name), name).toEqual(after("finetune"));
});

test("consolidation holds weights back, and CLeaR trains only once enough samples surprise it", () => {
  const moved = (parameter) => {
    const own = learner("clear", { parameter });
    own.period(from(100, 30), 50);
    const before = own.continual.network.weights();
    own.period(from(460, 30), 50);
    return norm(own.continual.network.weights().map((weight, at) => weight - before[at]));
  };
  expect(moved(1e4)).toBeLessThan(0.8 * moved(1e-4));

  const own = learner("clear");
  own.period(from(100, 30), 200);
  const updates = from(500, 4).map((position) => own.period([position]).updated);
  expect(updates).toEqual([false, false, false, true]);
});

describe.each([
  ["mlp", "dmshm"],
  ["lstm", "dmshm"],
  ["patchtst", "dmshm"],
  ["dlinear", "dmshm"],
  ["mlp", "der"],
])("the losses of %s under %s", (model, name) => {
  test.each([
    ["targets", 1, 0],
    ["hints", 0, 1],
  ])("on %s have the gradient that finite differences show", (_, lossShare, hintShare) => {
    const shape = { lookback: 26, horizon: 3, channels: 2 };
    const { continual, series, graph, weights } = learner(name, { model, shape });
    const { network, samples, plan } = continual;
    const width = network.hinted.length / 4;
    const positions = Int32Array.from([100, 700, 200, 800], (position, slot) => {
      continual.add(series, position);
      samples.setHint(
        slot,
        Float32Array.from({ length: width }, (_, at) => 4 * Math.sign(Math.sin(at + slot + 1))),
      );
      return samples.positionOf(slot);
    });
    const { values, real } = samples.series;
    const lossAt = (own) => {
      network.load(own);
      network.forecast(samples.series, positions, 0, 4);
      const errors = [...network.output]
        .map((value, at) => [value, positions[Math.floor(at / 3)] + (at % 3)])
        .map(([value, at]) => real[at] * Math.abs(value - values[at]));
      const gaps = [...network.hinted].map((value, at) =>
        Math.abs(value - values[positions[Math.floor(at / width)] + 6 + (at % width)]),
      );
      return lossShare * total(errors) + hintShare * (name === "der" ? dot(gaps, gaps) : total(gaps));
    };
    network.backward(samples.series, positions, 4, lossShare, hintShare);
    const gradient = new Float32Array(weights.length);
    for (const [tensor, at] of plan.offsets)
      gradient.set(network.gradient.subarray(at, at + tensor.size), tensor.offset);

    for (const tensor of graph.tensors) {
      const own = part(gradient, tensor);
      const isPastHints = lossShare === 0 && name === "dmshm" && tensor.name.startsWith("head.");
      expect(norm(own) === 0, tensor.name).toBe(isPastHints);
      if (isPastHints) continue;
      const length = norm(own);
      const moved = (stride) =>
        weights.map((weight, at) => weight + (stride * (own[at - tensor.offset] ?? 0)) / length);
      expectRelative((lossAt(moved(1e-3)) - lossAt(moved(-1e-3))) / 2e-3, length, 0.02, tensor.name);
    }
  });
});

describe("on a meter", () => {
  const firmware = (name, size, model = "mlp") =>
    adaptive("adam", 0.003, {
      model,
      schedule: { name: "every", parameter: 7 },
      memory: { method: { name, parameter: 1 }, size, steps: 14, seed: 0 },
    });
  const stateOf = (own) =>
    sumFootprint(designDevice(own, { lookback: 96, horizon: 24, channels: 1 }, {}).needs).stateBytes;

  test("a sample costs its inputs, targets, mask and hint, and the selection's room for it", () => {
    const each = (name) => (stateOf(firmware(name, 104)) - stateOf(firmware(name, 100))) / 4;
    // Two numbers say where it is from; its chance and its place in the shuffle take 12 bytes; its density, 28.
    expect(["der", "reservoir", "dmshm", "clear"].map(each)).toEqual([
      4 * (96 + 48 + 24 + 2) + 12,
      4 * (96 + 48 + 64 + 2) + 12,
      4 * (96 + 48 + 64 + 2) + 12 + 28,
      0,
    ]);
    expect(stateOf(firmware("clear", 0)) - stateOf(firmware("finetune", 0))).toBe(8 * (97 * 64 + 65 * 24) + 4 * 7);
  });

  test("it learns once a period, with work that does not grow, and never from a later reading", () => {
    const start = example("mlp", SHAPE, 1);
    const run = (readings) => {
      const settings = firmware("dmshm", 20);
      const { state } = LEARNERS.memory.fit(settings, { ...start, id: "a", origins: from(20, 50) });
      return drive(agentOf({ ...start, id: "a", state }, settings), readings, SHAPE);
    };
    const windows = run(meter("a", 1500));
    expect(windows.map(({ updated }) => updated)).toEqual(windows.map((_, at) => at % 7 === 0));
    const work = windows
      .filter(({ updated }) => updated)
      .map(({ operations }) => operations)
      .slice(1);
    expect(Math.max(...work) / Math.min(...work)).toBeLessThan(1.1);
    const changed = run(meter("a", 1500).fill(99, windows[22].origin));
    expect(changed.slice(0, 23).map(({ forecast }) => forecast)).toEqual(
      windows.slice(0, 23).map(({ forecast }) => forecast),
    );
  });
});
