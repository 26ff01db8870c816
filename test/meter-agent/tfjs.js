// This suite tests the tfjs engine on one back end. Each back end has a test file, and so a process, of its own.
import * as tf from "@tensorflow/tfjs-core";
import { afterEach, beforeAll, describe, expect, test } from "vitest";
import { chooseBackend } from "../../coordinator/execution/tfjs-backends/choose.ts";
import { models } from "../../meter-agent/registry.ts";
import { tfjsEngine } from "../../meter-agent/targets/tfjs/trainer.ts";
import { simdEngine } from "../../meter-agent/targets/wasm/trainer.ts";
import { csvOf, meter, scratch } from "../support/meters.js";
import { distance, expectRelative } from "../support/numbers.js";
import { runIn } from "../support/runs.js";
import { example, gradientOf, oddModel, part, withTrainer } from "../support/training.js";
import { conformance, longStreams } from "./conformance.js";

const ADAM = { subset: "full", optimizer: "adam" };

function stacking(backendOf) {
  test("every gradient agrees with the simd engine's, though this one's are derived by the library", async () => {
    models.odd = oddModel;
    const odd = example("odd", { lookback: 23, horizon: 3, channels: 3 }, 5);
    const [ours, simd] = [await gradientOf(tfjsEngine(backendOf()), odd, odd), await gradientOf(simdEngine, odd, odd)];
    delete models.odd;
    for (const tensor of odd.graph.tensors)
      expect(distance(part(ours, tensor), part(simd, tensor)), tensor.name).toBeLessThan(1e-4);
  });

  test("a batch too large for the memory goes in parts, with the same gradient", async () => {
    const sample = example("dlinear", { lookback: 40, horizon: 5, channels: 3 }, 32);
    const counted = async (memoryBytes) => {
      let runs = 0;
      function repeatable(work) {
        const { run, forget } = backendOf().repeatable(work);
        return {
          forget,
          run(given) {
            if (given.positions) runs++;
            return run(given);
          },
        };
      }
      const result = await gradientOf(tfjsEngine({ ...backendOf(), memoryBytes, repeatable }), sample, sample);
      return { result, runs };
    };
    const [parts, whole] = [await counted(160_000), await counted(1e9)];
    expect(whole.runs).toBe(1);
    expect(parts.runs).toBeGreaterThan(3);
    expect(distance(parts.result, whole.result)).toBeLessThan(1e-5);
  });

  test.each([
    ["patchtst", 32, 80e6],
    ["patchtst", 1, 40e6],
    ["dlinear", 32, 5e6],
    ["lstm", 4, 40e6],
  ])("a stack of %s at batch %i follows the memory, and stays within it", async (model, batch, memoryBytes) => {
    const lane = { ...example(model, { lookback: 96, horizon: 24, channels: 1 }, batch), rate: 1e-3 };
    const training = { model, shape: lane.shape, adaptation: ADAM, batch };
    const sizeIn = (bytes) => tfjsEngine({ ...backendOf(), memoryBytes: bytes }).stackSize(training, 600);
    const size = sizeIn(memoryBytes);
    expect(size).toBeGreaterThan(1);
    expect(sizeIn(2 * memoryBytes)).toBeGreaterThanOrEqual(2 * size);
    const lanes = Array(size).fill(lane);
    const { peakBytes } = await tf.profile(() =>
      withTrainer(tfjsEngine(backendOf()), training, lanes, (trainer) => trainer.train(lanes.map(() => lane.origins))),
    );
    expect(peakBytes).toBeLessThan(memoryBytes);
    expect(peakBytes).toBeGreaterThan(memoryBytes / 4);
  });
}

function fleets(name) {
  const { path, write } = scratch();
  const late = meter("c", 2600).fill(Number.NaN, 0, 60).fill(Number.NaN, 1100, 1130);
  const file = write(csvOf({ Ant_x_A: meter("a", 2600), Ant_x_B: meter("b", 2600).fill(0, 400, 700), Bee_x_C: late }));

  test.each([
    { model: "dlinear", warmupMax: 500, schedule: "drift:1.1" },
    { model: "dlinear", warmupMax: 50, device: "site", optimizer: "momentum", engineMemory: "3MB" },
    { model: "patchtst", warmupMax: 20, lookback: 32, rates: "1e-4,1e-3" },
  ])("a small fleet gives the simd engine's errors to 1e-3, with %o", async ({ engineMemory, ...written }) => {
    const simd = await runIn(path(), { files: [file], ...written });
    const tfjs = await runIn(path(), { files: [file], ...written, engine: "tfjs", backend: name, engineMemory });
    expect(tfjs.summary.engine).toMatchObject({ name: "tfjs", backend: name });
    expect(tfjs.summary.fingerprint).not.toBe(simd.summary.fingerprint);
    expect(tfjs.rows).toHaveLength(simd.rows.length);
    for (const [at, row] of simd.rows.entries()) {
      const { mse, mae, mase, peakError, staticMse, benefit, rmse, cvRmse, nmbe, ...rest } = row;
      for (const [name, error] of Object.entries({ mse, mae, mase, peakError }))
        expectRelative(tfjs.rows[at][name], error, 1e-3, `${name} of ${rest.device} ${rest.arm}`);
      expect(tfjs.rows[at]).toMatchObject(rest);
    }
  });

  test("a device too large for the memory is refused, with the option to raise", async () => {
    await expect(runIn(path(), { files: [file], engine: "tfjs", backend: name, engineMemory: "1kB" })).rejects.toThrow(
      "Raise --engine-memory",
    );
  });
}

/** Under CI a back end that does not load is a failure. Anywhere else its tests are skipped, and say why. */
export async function tfjsSuite(name, more = () => {}) {
  const backend = await chooseBackend(name).catch((error) => (process.env.CI ? Promise.reject(error) : undefined));
  describe.skipIf(!backend)(
    `the tfjs engine on the ${name} back end${backend ? "" : ", which is not installed or cannot load"}`,
    () => {
      beforeAll(() => expect(tf.getBackend()).toBe(name));
      afterEach(() => {
        expect(tf.memory().numTensors).toBe(0);
        expect(tf.backend().numDataIds()).toBe(0);
      });
      // Only the simd engine ever runs an overlapping stream, and the LSTM's would be a million operations here.
      conformance(
        () => tfjsEngine(backend),
        (model, { order }) => !order || !["lstm", "patchtst"].includes(model),
      );
      longStreams(() => tfjsEngine(backend), name === "wasm");
      stacking(() => backend);
      fleets(name);
      more(() => backend);
    },
  );
}
