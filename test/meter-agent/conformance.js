// Every engine must pass these tests. Expected values come from PyTorch, arithmetic written here, or finite
// differences.
import { beforeAll, describe, expect, test } from "vitest";
import { condition } from "../../meter-agent/device/conditioner.ts";
import { trainedTargetsTable } from "../../meter-agent/device/series.ts";
import { followSchedule, models, optimizers } from "../../meter-agent/registry.ts";
import { simdEngine } from "../../meter-agent/targets/wasm/trainer.ts";
import { prepare } from "../../simulator/commissioning/prepare.ts";
import { rehearse } from "../../simulator/commissioning/rehearsal.ts";
import { validationOrigins } from "../../simulator/protocol.ts";
import { batchOf, CASES, DRIFT_START, settingsOf } from "../reference/cases.js";
import { distance, dot, expectRelative, norm } from "../support/numbers.js";
import { example, gradientOf, oddModel, part, sumsOf, withTrainer } from "../support/training.js";

const NONE = new Int32Array(0);

function historyOf({ readings, protocol }) {
  return prepare(
    readings.map((values) => values.subarray(0, DRIFT_START)),
    protocol,
  );
}

async function stream(engine, reference, settings, mostWindows = Infinity) {
  const { model, shape, weights, readings } = reference;
  const { adaptation, rate, schedule, order } = settingsOf(settings);
  const whole = condition(readings, historyOf(reference).scales, null);
  const series = { ...whole, trained: trainedTargetsTable(whole, shape) };
  const due = followSchedule(schedule);
  return withTrainer(engine, { model, shape, adaptation, batch: 1 }, [{ series, weights, rate }], async (trainer) => {
    const errors = [];
    let updates = 0;
    for (let t = DRIFT_START; t + shape.horizon <= series.length; t += order === "clean" ? shape.horizon : 1) {
      if (errors.length === mostWindows) break;
      const [{ squared, count }] = await trainer.score([Int32Array.of(t)]);
      errors.push(squared / count);
      if (!due(squared / count) || rate === 0) continue;
      await trainer.train([Int32Array.of(order === "delayed" ? t - shape.horizon : t)]);
      updates++;
    }
    const [after] = await trainer.weights();
    return { windows: errors.length, updates, mse: errors.reduce((a, b) => a + b) / errors.length, after };
  });
}

async function expectStream(engine, reference, wanted) {
  const { tensors, weights } = reference;
  const { windows, updates, mse, after } = await stream(engine, reference, wanted.settings);
  expect(windows).toBe(wanted.windows);
  expect(updates).toBe(wanted.updates);
  expectRelative(mse, wanted.mse, 3e-4);
  for (const name of wanted.gainMoved ? ["gain", "shift"] : []) {
    const { offset } = tensors.find((tensor) => tensor.name === `input.${name}`);
    for (const [channel, move] of wanted[`${name}Moved`].entries()) {
      const miss = Math.abs(after[offset + channel] - weights[offset + channel] - move);
      expect(miss, name).toBeLessThan(Math.max(0.02 * Math.abs(move), 2e-6));
    }
  }
}

function pytorchCases(engineOf, isRun) {
  describe.each(CASES)("PyTorch's $title", (reference) => {
    const { expected, tensors, target, weights, protocol } = reference;

    test("has as many parameters", () => expect(reference.graph.parameters).toBe(expected.parameters));

    test("gives the same forecast", async () => {
      const { squared, count } = await sumsOf(engineOf(), reference, batchOf(reference, expected.forecast));
      expect(count).toBe(expected.forecast.length);
      expect(Math.sqrt(squared)).toBeLessThan(1e-5);
    });

    test("gives the same loss and gradients", async () => {
      const batch = batchOf(reference, target);
      const { squared, count } = await sumsOf(engineOf(), reference, batch);
      expectRelative(squared / count, expected.loss, 1e-4);
      const gradient = await gradientOf(engineOf(), reference, batch);
      for (const [index, { name, gradientNorm, gradientProbe }] of expected.tensors.entries()) {
        const tensorGradient = part(gradient, tensors[index]);
        expectRelative(norm(tensorGradient), gradientNorm, 1e-4, name);
        expect(
          Math.abs(dot(tensorGradient, reference.probes[index]) - gradientProbe) / gradientNorm,
          name,
        ).toBeLessThan(1e-4);
      }
    });

    test("gives the same masked loss and gradients", async () => {
      const batch = batchOf(reference, target, reference.mask);
      const { squared, count } = await sumsOf(engineOf(), reference, batch);
      expectRelative(squared / count, expected.masked.loss, 1e-4);
      const gradient = await gradientOf(engineOf(), reference, batch);
      for (const [index, tensor] of tensors.entries()) {
        expectRelative(norm(part(gradient, tensor)), expected.masked.gradientNorms[index], 1e-4, tensor.name);
      }
    });

    test("gives the same validation and rehearsal", async () => {
      const { series } = historyOf(reference);
      const origins = validationOrigins(DRIFT_START, protocol);
      const { squared, count } = await sumsOf(engineOf(), reference, { series, origins });
      expect(origins).toHaveLength(expected.validation.windows);
      expectRelative(squared / count, expected.validation.mse, 3e-4);

      const { adaptation, rate, schedule } = settingsOf({});
      const spec = { protocol, model: reference.model, adaptation, schedule };
      const [{ error, updates }] = await rehearse(engineOf(), [{ series, weights, rate }], spec, async () => {});
      expect(updates).toBe(expected.rehearsal.updates);
      expectRelative(error, expected.rehearsal.mse, 3e-4);
    });

    test.each(expected.test.filter(({ settings }) => isRun(reference.model, settings)))(
      "gives the same stream with $settings",
      (wanted) => expectStream(engineOf(), reference, wanted),
    );
  });
}

function stacks(engineOf) {
  const shape = { lookback: 30, horizon: 5, channels: 2 };
  const pairs = ["dlinear", "patchtst"]
    .flatMap((model) => Object.keys(optimizers).map((optimizer) => ({ model, optimizer })))
    .concat({ model: "lstm", optimizer: "adam" });

  test.each(pairs)("lanes of $model under $optimizer learn as they would alone", async ({ model, optimizer }) => {
    const training = { model, shape, adaptation: { subset: "full", optimizer }, batch: 4 };
    const lanes = ["a", "b", "c"].map((name, index) => ({
      ...example(model, shape, 4, name),
      rate: 1e-3 * (index + 1),
    }));
    // In the first run the lanes take 3, 0 and 1 steps; then the first leaves.
    const first = lanes.map(({ draw }, index) => draw([12, 0, 4][index]));
    const second = lanes.map(({ draw }) => draw(8));
    const together = await withTrainer(engineOf(), training, lanes, async (trainer) => {
      await trainer.train(first);
      const [left] = await trainer.weights();
      trainer.keep([false, true, true]);
      await trainer.train(second.slice(1));
      return { weights: [left, ...(await trainer.weights())], sums: await trainer.score([lanes[1].origins, NONE]) };
    });
    expect(together.sums[1]).toEqual({ squared: 0, count: 0 });
    for (const [index, lane] of lanes.entries()) {
      await withTrainer(engineOf(), training, [lane], async (trainer) => {
        await trainer.train([first[index]]);
        if (index > 0) await trainer.train([second[index]]);
        const head = lane.graph.tensors.at(-2);
        const moved = (weights) =>
          Float64Array.from(part(weights, head), (value, at) => value - lane.weights[head.offset + at]);
        expect(distance(moved(together.weights[index]), moved((await trainer.weights())[0]))).toBeLessThan(2e-3);
        if (index === 1)
          expectRelative(together.sums[0].squared, (await trainer.score([lane.origins]))[0].squared, 1e-4);
      });
    }
  });

  test("every operation of an optimizer gives what arithmetic does", async () => {
    optimizers.all = {
      state: [],
      coefficients: (rate) => ({ rate }),
      update: ({ add, sub, mul, div, min, max, sqrt, abs, sign }, { weight, rate }) => ({
        weight: add(mul(sign(weight), sqrt(abs(weight))), div(sub(max(weight, rate), min(-0.02, weight)), 4)),
      }),
    };
    const lane = { ...example("dlinear", shape, 1), rate: 0.03 };
    lane.weights[0] = 0;
    const training = { model: "dlinear", shape, adaptation: { subset: "full", optimizer: "all" }, batch: 1 };
    const [after] = await withTrainer(engineOf(), training, [lane], (trainer) =>
      trainer.train([lane.origins]).then(() => trainer.weights()),
    );
    delete optimizers.all;
    const wanted = lane.weights.map(
      (w) => Math.sign(w) * Math.sqrt(Math.abs(w)) + (Math.max(w, 0.03) - Math.min(-0.02, w)) / 4,
    );
    expect(distance(after, wanted)).toBeLessThan(1e-6);
  });

  test("a step with nothing to train on moves neither weights nor optimizer", async () => {
    const lane = { ...example("dlinear", shape, 1), rate: 0.01 };
    const [origin] = lane.origins;
    const empty = origin === 100 ? 101 : 100;
    for (const channel of [0, 1]) lane.series.trained[channel * lane.series.length + empty] = 0;
    const training = { model: "dlinear", shape, adaptation: { subset: "full", optimizer: "adam" }, batch: 1 };
    const after = (...origins) =>
      withTrainer(engineOf(), training, [lane], async (trainer) => {
        await trainer.train([Int32Array.from(origins)]);
        return (await trainer.weights())[0];
      });
    expect(await after(empty)).toEqual(lane.weights);
    expect(await after(origin, empty, origin)).toEqual(await after(origin, origin));
  });

  test("a lane that diverges leaves the others alone", async () => {
    const calm = { ...example("dlinear", shape, 1), rate: 1e-3 };
    const training = { model: "dlinear", shape, adaptation: { subset: "full", optimizer: "sgd" }, batch: 1 };
    const origins = calm.draw(30);
    const errors = (lanes) =>
      withTrainer(engineOf(), training, lanes, async (trainer) => {
        await trainer.train(lanes.map(() => origins));
        return (await trainer.score(lanes.map(() => origins))).map(({ squared }) => squared);
      });
    const [wild, beside] = await errors([{ ...calm, rate: 1e6 }, calm]);
    expect(wild).not.toSatisfy(Number.isFinite);
    expectRelative(beside, (await errors([calm]))[0], 1e-5);
  });
}

const rms = (values) => Math.sqrt(dot(values, values) / values.length);
const total = (values) => values.reduce((a, b) => a + b);

/** Each rule gives one tensor's next weights, as the method's authors write it. `kept` lasts from step to step. */
const PUBLISHED = {
  obsign: (weights, gradient, { rate }) =>
    weights.map((w, at) => w - Math.min(rate, 0.001 * Math.max(rms(weights), 0.001)) * Math.sign(gradient[at])),
  adafactor(weights, gradient, { rate, step, columns, kept }) {
    const decay = 1 - step ** -0.8;
    const squares = gradient.map((grad) => grad * grad + 1e-30);
    const average = (name, count, place) => {
      const sums = Array.from({ length: count }, (_, group) => total(squares.filter((_, at) => place(at) === group)));
      kept[name] = sums.map((sum, at) => decay * (kept[name]?.[at] ?? 0) + (1 - decay) * sum);
    };
    average("rows", weights.length / columns, (at) => Math.floor(at / columns));
    average("columns", columns, (at) => at % columns);
    const update = gradient.map(
      (grad, at) =>
        grad / Math.sqrt((kept.rows[Math.floor(at / columns)] * kept.columns[at % columns]) / total(kept.rows)),
    );
    const size = (Math.max(1e-3, rms(weights)) * Math.min(rate, 1 / Math.sqrt(step))) / Math.max(1, rms(update));
    return weights.map((w, at) => w - size * update[at]);
  },
};

function tensorwise(engineOf) {
  test.each([
    ["obsign", 1e-2],
    ["obsign", 5e-5],
    ["adafactor", 0.03],
    ["adafactor", 0.7],
  ])("%s at %d takes the steps that its authors describe", async (optimizer, rate) => {
    const lane = { ...example("dlinear", { lookback: 30, horizon: 7, channels: 1 }, 1), rate };
    const training = { ...lane, adaptation: { subset: "full", optimizer }, batch: 3 };
    const batches = [1, 2, 3].map(() => lane.draw(3));
    const seen = await withTrainer(engineOf(), training, [lane], async (trainer) => {
      const all = [lane.weights];
      for (const origins of batches)
        all.push(await trainer.train([origins]).then(async () => (await trainer.weights())[0]));
      return all;
    });
    const kept = lane.graph.tensors.map(() => ({}));
    for (const [done, origins] of batches.entries()) {
      const gradient = await gradientOf(engineOf(), { ...lane, weights: seen[done] }, { ...lane, origins });
      for (const [at, tensor] of lane.graph.tensors.entries()) {
        const before = Float64Array.from(part(seen[done], tensor));
        const wanted = PUBLISHED[optimizer](before, part(gradient, tensor), {
          rate,
          step: done + 1,
          columns: 7,
          kept: kept[at],
        });
        const moved = (weights) => before.map((w, index) => weights[index] - w);
        expect(distance(moved(part(seen[done + 1], tensor)), moved(wanted)), tensor.name).toBeLessThan(1e-3);
      }
    }
  });
}

function newModel(engineOf) {
  describe("a model that the engine has never seen", () => {
    beforeAll(() => {
      models.odd = oddModel;
      return () => delete models.odd;
    });
    const shape = { lookback: 23, horizon: 3, channels: 3 };

    test("has the gradient that finite differences of its loss show", async () => {
      const odd = example("odd", shape, 5);
      const gradient = await gradientOf(engineOf(), odd, odd);
      const lossWith = async (tensor, stride) => {
        const weights = odd.weights.slice();
        for (const [at, grad] of part(gradient, tensor).entries()) weights[tensor.offset + at] += stride * grad;
        const { squared, count } = await sumsOf(engineOf(), { ...odd, weights }, odd);
        return squared / count;
      };
      for (const tensor of odd.graph.tensors) {
        const length = norm(part(gradient, tensor));
        const stride = 1e-3 / length;
        const grad = ((await lossWith(tensor, stride)) - (await lossWith(tensor, -stride))) / 2e-3;
        expectRelative(length, grad, 0.02, tensor.name);
      }
    });

    test("trains a subset by the same gradient, and nothing else", async () => {
      const odd = example("odd", shape, 5);
      const full = await gradientOf(engineOf(), odd, odd);
      const middle = await gradientOf(engineOf(), odd, odd, "middle");
      for (const tensor of odd.graph.tensors) {
        if (oddModel.subsets.middle.includes(tensor.name))
          expect(distance(part(middle, tensor), part(full, tensor))).toBeLessThan(1e-4);
        else expect(norm(part(middle, tensor)), tensor.name).toBe(0);
      }
    });
  });
}

/**
 * PatchTST's overlapping streams have over 700 windows each, which takes any engine but simd minutes. Their first windows
 * are held to the simd engine's, whose whole streams are held to PyTorch's. `isWholeInCi` adds the whole streams.
 */
export function longStreams(engineOf, isWholeInCi) {
  describe.each(CASES.filter(({ model }) => model === "patchtst"))("$title", (reference) => {
    describe.each(reference.expected.test.filter(({ settings }) => settings.order))("with $settings", (wanted) => {
      test("starts its stream as the simd engine does", async () => {
        const start = (engine) => stream(engine, reference, wanted.settings, 12);
        const [ours, simd] = [await start(engineOf()), await start(simdEngine)];
        expect(ours).toMatchObject({ windows: 12, updates: 12 });
        expectRelative(ours.mse, simd.mse, 3e-4);
      });

      if (isWholeInCi)
        test.skipIf(!process.env.CI)("gives PyTorch's whole stream, which only CI waits for", () =>
          expectStream(engineOf(), reference, wanted),
        );
    });
  });
}

/** `isRun` may leave out some of the reference's streams. */
export function conformance(engineOf, isRun = () => true) {
  pytorchCases(engineOf, isRun);
  stacks(engineOf);
  tensorwise(engineOf);
  newModel(engineOf);
}
