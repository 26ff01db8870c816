import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { adam } from "../../meter-agent/device/optimizers.ts";
import { BY_ELEMENT } from "../../meter-agent/program/arithmetic.ts";
import { sumFootprint, UNLIMITED } from "../../meter-agent/program/budget.ts";
import { compileFormula } from "../../meter-agent/program/formulas.ts";
import { LOSS_GRADS } from "../../meter-agent/program/operations/loss.ts";
import { updateFormula } from "../../meter-agent/program/optimizer-step.ts";
import { compilePlan } from "../../meter-agent/program/plan.ts";
import { placeIn, variable } from "../../meter-agent/program/steps.ts";
import { Arena, arenaWithSeries } from "../../meter-agent/targets/wasm/arena.ts";
import { frame } from "../../meter-agent/targets/wasm/frame.ts";
import { memory } from "../../meter-agent/targets/wasm/kernels.ts";
import { LoadedSteps } from "../../meter-agent/targets/wasm/loaded-steps.ts";
import { Network } from "../../meter-agent/targets/wasm/network.ts";
import { simdEngine } from "../../meter-agent/targets/wasm/trainer.ts";
import { distance, expectRelative } from "../support/numbers.js";
import { example, gradientOf, sumsOf } from "../support/training.js";
import { conformance } from "./conformance.js";

describe("the simd engine", () => conformance(() => simdEngine));

const shapes = (shortest) =>
  fc.record({
    lookback: fc.integer({ min: shortest, max: 70 }),
    horizon: fc.integer({ min: 1, max: 19 }),
    channels: fc.integer({ min: 1, max: 3 }),
  });

/** This computes the gradient of DLinear's mean loss, in float64 and straight from the definition. */
function plainDLinear({ shape: { lookback, horizon }, graph, weights, series, origins }) {
  const [season, seasonBias, trend, trendBias] = graph.tensors.map(({ offset }) => offset);
  const gradient = new Float64Array(weights.length);
  let count = 0;
  for (const origin of origins) {
    for (let position = origin; position < series.real.length; position += series.length) {
      if (series.trained[position] === 0) continue;
      const x = [...series.values.subarray(position - lookback, position)];
      const smooth = x.map(
        (_, at) =>
          Array.from({ length: 25 }, (_, k) => x[Math.min(lookback - 1, Math.max(0, at + k - 12))]).reduce(
            (a, b) => a + b,
          ) / 25,
      );
      for (let h = 0; h < horizon; h++) {
        if (!series.real[position + h]) continue;
        const terms = x.flatMap((value, at) => [
          [season + at * horizon + h, value - smooth[at]],
          [trend + at * horizon + h, smooth[at]],
        ]);
        terms.push([seasonBias + h, 1], [trendBias + h, 1]);
        const error = terms.reduce((sum, [at, factor]) => sum + weights[at] * factor, -series.values[position + h]);
        for (const [at, factor] of terms) gradient[at] += 2 * error * factor;
        count++;
      }
    }
  }
  return gradient.map((grad) => grad / count);
}

test("DLinear's gradient is right at any shape and batch, folded or not", () =>
  fc.assert(
    fc.asyncProperty(shapes(1), fc.integer({ min: 2, max: 9 }), async (shape, batch) => {
      const sample = example("dlinear", shape, batch);
      expect(distance(await gradientOf(simdEngine, sample, sample), plainDLinear(sample))).toBeLessThan(1e-5);
    }),
    { seed: 1, numRuns: 80 },
  ));

test("a folded batch too large for one part has the same gradient", async () => {
  const sample = example("dlinear", { lookback: 96, horizon: 22, channels: 3 }, 300);
  expect(distance(await gradientOf(simdEngine, sample, sample), plainDLinear(sample))).toBeLessThan(1e-5);
});

test("PatchTST's batch gives the weighted mean of its windows' errors and gradients, at any shape", () =>
  fc.assert(
    fc.asyncProperty(shapes(16), async (shape) => {
      const sample = example("patchtst", shape, 9);
      const total = new Float64Array(sample.weights.length);
      let squared = 0;
      let targets = 0;
      for (const origin of sample.origins) {
        const one = { series: sample.series, origins: Int32Array.of(origin) };
        const weight = sample.series.trained
          .filter((_, at) => at % sample.series.length === origin)
          .reduce((a, b) => a + b);
        for (const [at, grad] of (await gradientOf(simdEngine, sample, one)).entries()) total[at] += weight * grad;
        squared += (await sumsOf(simdEngine, sample, one)).squared;
        targets += weight;
      }
      expectRelative((await sumsOf(simdEngine, sample, sample)).squared, squared, 1e-5);
      expect(
        distance(
          await gradientOf(simdEngine, sample, sample),
          total.map((grad) => grad / targets),
        ),
      ).toBeLessThan(1e-4);
    }),
    { seed: 2, numRuns: 6 },
  ));

test("a network writes only to the bytes that it asked for, and reads nothing else into its results", () =>
  fc.assert(
    fc.property(fc.constantFrom("dlinear", "patchtst"), shapes(16), fc.constantFrom(1, 5), (model, shape, rows) => {
      const { weights, series, origins } = example(model, shape, 7);
      const plan = compilePlan({ model, shape, adaptation: { subset: "full", optimizer: "adam" }, rows });
      const needs = [
        ...plan.needs,
        ...["values", "real"].map((name) => ({ name, kind: "buffers", bytes: series.values.byteLength })),
      ];
      const arena = new Arena(needs, UNLIMITED);
      const views = needs.map(({ name }) => arena.floats(name));
      const padding = views.map((view, index) => {
        const end = view.byteOffset + view.byteLength;
        return new Uint8Array(memory.buffer, end, index + 1 < views.length ? views[index + 1].byteOffset - end : 64);
      });
      for (const bytes of padding) bytes.fill(0xff); // These bytes read as NaN floats.
      const inArena = { values: arena.floats("values"), real: arena.floats("real"), length: series.length };
      inArena.values.set(series.values);
      inArena.real.set(series.real);
      const network = new Network(plan, arena, weights);
      network.backward(inArena, origins, origins.length, 7);
      network.update(1e-3);
      expect([...network.weights()].filter((weight) => !Number.isFinite(weight))).toEqual([]);
      expect(network.weights()).not.toEqual(weights);
      for (const bytes of padding) expect(bytes).toEqual(new Uint8Array(bytes.length).fill(0xff));
      arena.release();
    }),
    { seed: 3, numRuns: 20 },
  ));

describe("nothing runs that would reach outside its memory", () => {
  const shape = { lookback: 30, horizon: 5, channels: 1 };
  const { weights, series } = example("mlp", shape, 1);
  const plan = compilePlan({ model: "mlp", shape, adaptation: { subset: "full", optimizer: "adam" }, rows: 2 });

  test.each(["activations", "weights", "gradient", "optimizer.square", "positions"])(
    "%s one float short is refused",
    (short) => {
      const needs = plan.needs.map((need) => (need.name === short ? { ...need, bytes: need.bytes - 4 } : need));
      expect(() => new Network(plan, new Arena(needs, UNLIMITED), weights)).toThrow(`bytes of "${short}"`);
    },
  );

  test("a window must lie within its series", () => {
    const [arena, inArena] = arenaWithSeries(plan.needs, series);
    const network = new Network(plan, arena, weights);
    const learnAt =
      (...origins) =>
      () =>
        network.backward(inArena, Int32Array.from(origins), origins.length, 1);
    expect(learnAt(30, 595)).not.toThrow();
    expect(learnAt(100, 29)).toThrow("outside its series");
    expect(learnAt(596, 100)).toThrow("outside its series");
    arena.release();
  });
});

describe("formulas", () => {
  test("Adam and the loss run as fused kernels", () => {
    expect(updateFormula(adam).fused).toBe(true);
    expect(LOSS_GRADS.squared.fused).toBe(true);
  });

  const whole = (...names) => Object.fromEntries(names.map((name) => [name, BY_ELEMENT]));

  function run(formula, tensors, scalars) {
    const arena = new Arena(
      tensors.map((values, at) => ({ name: `${at}`, kind: "buffers", bytes: 4 * values.length })),
      UNLIMITED,
    );
    const views = tensors.map((_, at) => arena.floats(`${at}`));
    for (const [at, view] of views.entries()) view.set(tensors[at]);
    frame.scalars.set(scalars);
    const places = views.map(({ byteLength }, at) => placeIn(`${at}`, 0, byteLength));
    const named = scalars.map((_, at) => variable(at));
    new LoadedSteps(formula.steps(places, named, { rows: 1, columns: tensors[0].length }), arena).run();
    const results = views.map((view) => [...view]);
    arena.release();
    return results;
  }

  test.each([1, 7, 2051])("an unfused Adam agrees with the fused one on %i weights", (count) => {
    const unfused = compileFormula(whole("weight", "gradient", "mean", "square"), ["size", "epsilon"], (math, now) =>
      adam.update(math, { ...now, gradient: math.mul(1, now.gradient) }),
    );
    const tensors = [1, 2, 3, 4].map((k) =>
      Array.from({ length: count }, (_, at) => (k === 4 ? 1.5 : 0) + Math.sin(k * (at + 1))),
    );
    const [plain, fused] = [unfused, updateFormula(adam)].map((formula) => run(formula, tensors, [0.1, 0.01]));
    expect(unfused.fused).toBe(false);
    for (const at of [0, 2, 3]) expect(distance(plain[at], fused[at])).toBeLessThan(1e-6);
  });

  test("results replace their tensors all at once", () => {
    const swap = compileFormula(whole("a", "b"), [], (_, { a, b }) => ({ a: b, b: a }));
    expect(
      run(
        swap,
        [
          [1, 2],
          [3, 4],
        ],
        [],
      ),
    ).toEqual([
      [3, 4],
      [1, 2],
    ]);
  });
});

describe("a device's plan", () => {
  const shape = { lookback: 96, horizon: 24, channels: 1 };
  const plan = (model, subset, optimizer) => compilePlan({ model, shape, adaptation: { subset, optimizer }, rows: 1 });

  test.each([
    ["dlinear", "full", "adam", 4656 * 12],
    ["patchtst", "full", "adam", 85_658 * 12],
    ["patchtst", "full", "momentum", 85_658 * 8],
    ["patchtst", "head", "adam", 16_920 * 12],
    ["patchtst", "calibration", "sgd", 16_922 * 4],
  ])("has the paper's state for %s, %s, %s", (model, subset, optimizer, bytes) => {
    expect(sumFootprint(plan(model, subset, optimizer).needs).stateBytes).toBe(bytes);
  });

  test("does no gradient work for frozen tensors", () => {
    const loss = 4 * 24;
    expect(plan("patchtst", "head", "sgd").operations.backward).toBe(loss + 2 * 704 * 24 + 24);
    expect(plan("dlinear", "head", "sgd").operations.backward).toBe(loss + 2 * 96 * 24 + 24);
    const encoderProducts = 2 * 11 * (16 * 64 + 2 * (64 * 192 + 64 * 64 + 2 * 64 * 128));
    const saved =
      plan("patchtst", "full", "sgd").operations.backward - plan("patchtst", "calibration", "sgd").operations.backward;
    expect(saved).toBeGreaterThan(encoderProducts);
  });

  test("starts attention as PyTorch does", () => {
    const { graph } = plan("patchtst", "full", "adam");
    const start = (name) => graph.tensors.find((tensor) => tensor.name === name);
    expect(start("layers.0.qkv.weight").spread).toBeCloseTo(0.1531, 4);
    for (const name of ["layers.0.qkv.bias", "layers.0.mix.bias", "position"]) expect(start(name).spread, name).toBe(0);
    expect(start("layers.0.mix.weight").spread).toBe(0.125);
  });
});
