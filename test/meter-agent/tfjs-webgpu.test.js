import * as tf from "@tensorflow/tfjs-core";
import { expect, onTestFinished, test, vi } from "vitest";
import { models } from "../../meter-agent/registry.ts";
import { tfjsEngine } from "../../meter-agent/targets/tfjs/trainer.ts";
import { simdEngine } from "../../meter-agent/targets/wasm/trainer.ts";
import { distance } from "../support/numbers.js";
import { example, gradientOf, withTrainer } from "../support/training.js";
import { tfjsSuite } from "./tfjs.js";

await tfjsSuite("webgpu", (backendOf) => {
  const roomyEngine = () => tfjsEngine({ ...backendOf(), memoryBytes: 1e12 });

  /** Runs `work` on each case's arrays, and reads the results only once all have run. */
  async function runEach(work, cases) {
    const { run, forget } = backendOf().repeatable((given) => ({ result: work(given) }));
    const tensorsOf = (arrays) => Object.fromEntries(Object.entries(arrays).map(([name, x]) => [name, tf.tensor(x)]));
    const results = cases.map((arrays) => tf.tidy(() => run(tensorsOf(arrays)).result));
    const values = await Promise.all(results.map(async (result) => [...(await result.data())]));
    tf.dispose(results);
    forget();
    await backendOf().check();
    return values;
  }

  // Each batch needs over 65,535 work groups along one dimension of a product, in little memory.
  test.each([
    [
      "64 heads on 1,100 rows",
      1100,
      (ops, input) => ops.attention(ops.linear("qkv", ops.patches(input, 32, 32), 192), 64),
    ],
    ["64 tokens on 33,000 rows", 33_000, (ops, input) => ops.layerNorm("norm", ops.patches(input, 2, 1))],
  ])("a batch with %s goes in parts that WebGPU allows, with the simd engine's gradient", async (_, batch, encode) => {
    models.wide = {
      subsets: { full: [""] },
      build(ops, input, { horizon }) {
        const hidden = ops.flatten(encode(ops, input));
        return { output: ops.linear("head", hidden, horizon), hidden };
      },
    };
    onTestFinished(() => delete models.wide);
    const sample = example("wide", { lookback: 65, horizon: 1, channels: 1 }, batch);
    const [ours, simd] = [
      await gradientOf(roomyEngine(), sample, sample),
      await gradientOf(simdEngine, sample, sample),
    ];
    expect(distance(ours, simd)).toBeLessThan(1e-3);
  });

  test("however much memory is free, a stack of PatchTST is as large as the work groups allow", () => {
    const [heads, batch] = [4, 32];
    const training = { model: "patchtst", shape: { lookback: 16, horizon: 1, channels: 10 }, batch };
    expect(roomyEngine().stackSize(training, 600)).toBe(Math.floor(65_535 / (heads * batch * 10)));
  });

  test("a softmax over more rows than there may be work groups is right in every row", async () => {
    const rows = 66_000;
    const [shares] = await runEach(({ x }) => tf.softmax(x), [{ x: Array(rows).fill([0, Math.log(3)]) }]);
    expect(distance(shares, Array(rows).fill([0.25, 0.75]).flat())).toBeLessThan(1e-6);
  });

  test("work is traced once for each shape, and every run has its own values", async () => {
    const work = vi.fn(({ x }) => tf.sum(tf.mul(tf.add(x, 1), x), 1));
    const results = await runEach(work, [{ x: [[1, 2]] }, { x: [[3, 4]] }, { x: [[1, 2, 3]] }, { x: [[0, 1]] }]);
    expect(results).toEqual([[8], [32], [20], [2]]);
    expect(work).toHaveBeenCalledTimes(2);
  });

  test("a chain of operations on elements is one dispatch", async () => {
    const dispatches = vi.spyOn(GPUComputePassEncoder.prototype, "dispatchWorkgroups");
    onTestFinished(() => dispatches.mockRestore());
    const work = ({ x, y }) => tf.relu(tf.sub(tf.mul(tf.transpose(x), 2), tf.square(y)));
    expect(
      await runEach(work, [
        {
          x: [
            [1, 2],
            [3, 4],
          ],
          y: [1, 3],
        },
      ]),
    ).toEqual([[1, 0, 3, 0]]);
    expect(dispatches).toHaveBeenCalledTimes(1);
  });

  test("a chain that reads more buffers than one shader may is divided", async () => {
    const given = Object.fromEntries(Array.from({ length: 20 }, (_, at) => [`x${at}`, [at, 1]]));
    const work = (tensors) => Object.values(tensors).reduce((a, b) => tf.add(a, b));
    expect(await runEach(work, [given])).toEqual([[190, 20]]);
  });

  test.each([1, 64, 65, 1031])("a sum of %i terms takes each once", async (count) => {
    const x = [1, 2].map((lane) => Array.from({ length: count }, (_, at) => [lane, at]));
    const total = (count * (count - 1)) / 2;
    expect(await runEach(({ x }) => tf.sum(x, 1), [{ x }])).toEqual([[count, total, 2 * count, total]]);
  });

  test("a minimum or maximum with NaN is NaN", async () => {
    const work = ({ x }) => tf.concat([tf.minimum(x, 1), tf.maximum(1, x)]);
    expect(await runEach(work, [{ x: [Number.NaN, 2] }])).toEqual([[Number.NaN, 1, Number.NaN, 2]]);
  });

  test.each([
    ["patchtst", "adam", 1, 60e6],
    ["patchtst", "adam", 32, 80e6],
    ["dlinear", "adam", 1, 5e6],
    ["dlinear", "adafactor", 1, 5e6],
    ["lstm", "adam", 1, 10e6],
  ])("the buffers of %s under %s at batch %i stay within the memory", async (model, optimizer, batch, memoryBytes) => {
    const lane = { ...example(model, { lookback: 96, horizon: 24, channels: 1 }, batch), rate: 1e-3 };
    const training = { model, shape: lane.shape, adaptation: { subset: "full", optimizer }, batch };
    const engine = tfjsEngine({ ...backendOf(), memoryBytes });
    const lanes = Array(engine.stackSize(training, 600)).fill(lane);
    const { bufferManager } = tf.backend();
    const before = bufferManager.numBytesAllocated;
    await withTrainer(engine, training, lanes, async (trainer) => {
      // A step that one lane sits out has a recording of its own.
      for (const idle of [-1, 0, -1]) {
        await trainer.train(lanes.map((_, at) => (at === idle ? new Int32Array(0) : lane.origins)));
        await trainer.score(lanes.map(() => lane.draw(batch === 1 ? 1 : 73)));
      }
      expect(bufferManager.numBytesAllocated - before).toBeLessThan(memoryBytes);
    });
  });

  // This test comes last, since the failure is permanent.
  test("a failure on the GPU is an error, and not a result of zeros", async () => {
    await backendOf().check();
    tf.backend().device.createBuffer({ size: 2 ** 50, usage: GPUBufferUsage.STORAGE });
    await expect(backendOf().check()).rejects.toThrow("The GPU failed");
  });
});
