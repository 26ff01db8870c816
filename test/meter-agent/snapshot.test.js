import * as fc from "fast-check";
import { expect, test } from "vitest";
import { traceModel } from "../../meter-agent/models/graph.ts";
import { models } from "../../meter-agent/registry.ts";
import { BadSnapshot } from "../../meter-agent/safetensors.ts";
import { decodeSnapshot, encodeSnapshot } from "../../meter-agent/snapshot.ts";

const checkpoints = fc
  .record({
    model: fc.constantFrom(...Object.keys(models).filter((model) => !models[model].measurePrior)),
    lookback: fc.integer({ min: 16, max: 40 }),
    horizon: fc.integer({ min: 1, max: 9 }),
    scales: fc.array(fc.record({ mean: fc.double(), deviation: fc.double() }, { noNullPrototype: true }), {
      minLength: 1,
      maxLength: 3,
    }),
    values: fc.array(fc.float(), { minLength: 1 }),
  })
  .map(({ model, lookback, horizon, scales, values }) => {
    const shape = { lookback, horizon, channels: scales.length };
    const weights = new Float32Array(traceModel(models[model], shape).parameters).map((_, at) =>
      at % 3 ? at : values[at % values.length],
    );
    return { model, shape, scales, weights };
  });

const bitsOf = ({ weights, ...rest }) => ({ ...rest, weights: Buffer.from(weights.buffer).toString("base64") });

test("any checkpoint comes back bit for bit, from bytes at any alignment", () =>
  fc.assert(
    fc.property(checkpoints, fc.nat(7), (checkpoint, offset) => {
      const bytes = Buffer.concat([Buffer.alloc(offset), encodeSnapshot(checkpoint)]).subarray(offset);
      expect(bitsOf(decodeSnapshot(bytes))).toEqual(bitsOf(checkpoint));
    }),
    { seed: 1, numRuns: 60 },
  ));

test("a snapshot that is cut short anywhere is refused, and so are any other bytes", () =>
  fc.assert(
    fc.property(checkpoints, fc.nat(), fc.uint8Array(), (checkpoint, where, other) => {
      const bytes = encodeSnapshot(checkpoint);
      for (const own of [bytes.subarray(0, where % bytes.length), other])
        expect(() => decodeSnapshot(own)).toThrow(BadSnapshot);
    }),
    { seed: 1, numRuns: 60 },
  ));

test("a changed header gives the same model or a clear error", () =>
  fc.assert(
    fc.property(checkpoints, fc.nat(120), fc.constantFrom(...'09"x{,'), (checkpoint, where, character) => {
      const bytes = encodeSnapshot(checkpoint).with(where, character.charCodeAt(0));
      try {
        expect(decodeSnapshot(bytes).weights).toHaveLength(checkpoint.weights.length);
      } catch (error) {
        expect(error).toBeInstanceOf(BadSnapshot);
      }
    }),
    { seed: 1, numRuns: 200 },
  ));
