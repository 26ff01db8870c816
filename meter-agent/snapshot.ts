// A commissioned device as bytes (docs/runs.md has the format).
import type { Scale } from "./device/conditioner.ts";
import { shapeGraph, type Tensor, traceModel, type Weights } from "./models/graph.ts";
import type { Shape } from "./models/model.ts";
import { models } from "./registry.ts";
import { BadSnapshot, encodeTensors, readTensors } from "./safetensors.ts";

const LARGEST_SIZE = 100_000;
const SCALES = "conditioner.scales";
const RANGES = "conditioner.ranges";
const STATE = "state";
/** All but the first two are left out where they have their defaults. */
const SIZES = [
  "lookback",
  "horizon",
  "lead",
  "issueEvery",
  "stepMinutes",
  "holidays",
  "temperature",
  "expected",
] as const;

/** A learner that is fitted also starts from a `state` of its own. */
export type Checkpoint = { model: string; shape: Shape; scales: Scale[]; weights: Weights; state?: Float32Array };

/** A model with no graph keeps all that it knows in its state, but for any prior. */
function listTensors(name: string, shape: Shape): Pick<Tensor, "name" | "shape" | "size" | "offset">[] {
  const model = models[name];
  const { tensors = [], parameters = 0 } = model.build ? traceModel(model, shapeGraph(model, shape)) : {};
  const prior = model.measurePrior?.(shape);
  return prior ? [...tensors, { name: "prior", shape: prior, size: prior[0] * prior[1], offset: parameters }] : tensors;
}

export function encodeSnapshot({ model, shape, scales, weights, state }: Checkpoint): Uint8Array {
  const pairs = Float64Array.from(scales.flatMap(({ mean, deviation }) => [mean, deviation]));
  const ranges = Float64Array.from(scales.flatMap(({ range }) => (range ? [range.low, range.high, range.reach] : [])));
  const tensors = listTensors(model, shape).map(({ name, offset, size, ...tensor }) => ({
    name,
    shape: tensor.shape,
    values: weights.subarray(offset, offset + size),
  }));
  const sizes = SIZES.flatMap((name) => (shape[name] ? [[name, `${shape[name]}`]] : []));
  return encodeTensors({ model, ...Object.fromEntries(sizes) }, [
    { name: SCALES, shape: [scales.length, 2], values: pairs },
    ...(ranges.length > 0 ? [{ name: RANGES, shape: [scales.length, 3], values: ranges }] : []),
    ...tensors,
    ...(state ? [{ name: STATE, shape: [state.length], values: state }] : []),
  ]);
}

export function decodeSnapshot(bytes: Uint8Array): Checkpoint {
  return readTensors(bytes, ({ facts, has, shapeOf, read }) => {
    const { model, lookback, horizon } = facts;
    const shape: Shape = { lookback: Number(lookback), horizon: Number(horizon), channels: shapeOf(SCALES)[0] };
    for (const name of SIZES) if (name in facts) Object.assign(shape, { [name]: Number(facts[name]) });
    if (!Object.hasOwn(models, model))
      throw new BadSnapshot(`The snapshot is of the model ${model}, which needs its plug-in.`);
    if (!Object.values(shape).every((size) => Number.isInteger(size) && size > 0 && size <= LARGEST_SIZE))
      throw new Error("its shape is not possible.");
    const pairs = new Float64Array(2 * shape.channels);
    read(SCALES, pairs);
    const ranges = new Float64Array(has(RANGES) ? 3 * shape.channels : 0);
    read(RANGES, ranges);
    const tensors = listTensors(model, shape);
    const parameters = tensors.reduce((count, { size }) => count + size, 0);
    if (4 * parameters > bytes.length) throw new Error("it is cut short.");
    const weights = new Float32Array(parameters);
    for (const { name, offset, size } of tensors) read(name, weights.subarray(offset, offset + size));
    const scales = Array.from({ length: shape.channels }, (_, at) => ({
      mean: pairs[2 * at],
      deviation: pairs[2 * at + 1],
      ...(ranges.length > 0 && { range: { low: ranges[3 * at], high: ranges[3 * at + 1], reach: ranges[3 * at + 2] } }),
    }));
    if (!has(STATE)) return { model, shape, scales, weights };
    const state = new Float32Array(Math.min(shapeOf(STATE)[0], bytes.length));
    read(STATE, state);
    return { model, shape, scales, weights, state };
  });
}
