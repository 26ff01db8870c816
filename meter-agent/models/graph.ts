// A graph records what a model's `build` does for one shape. Engines run graphs, and know no model.
import type { Model, Ops, Shape } from "./model.ts";

/** A tensor holds learned values. Each starts as `centre` plus a uniform draw within ±`spread`. */
export type Tensor = {
  name: string;
  shape: number[];
  size: number;
  /** The tensor lies at this offset in the model's `Weights`. */
  offset: number;
  centre: number;
  spread: number;
};

/** All of a graph's tensors lie end to end, in the order of `Graph.tensors`. */
export type Weights = Float32Array;

export type Operator =
  | { op: "input" | "add" | "sub" | "relu" | "linear" | "calibrate" | "position" | "flatten" | "lstm" }
  | { op: "movingAverage"; window: number }
  | { op: "patches"; size: number; stride: number }
  | { op: "attention"; heads: number }
  | { op: "layerNorm"; epsilon: number };

export type Value<Kind = Operator> = Kind & { tokens: number; width: number; inputs: Value<Kind>[]; tensors: Tensor[] };

export type Graph = { output: Value; hidden: Value; tensors: Tensor[]; parameters: number; shape: Shape };

/** Kernels trust their sizes, so a plug-in's are checked here. */
function isSound(value: Value): boolean {
  const counts = (...sizes: number[]): boolean => sizes.every((size) => Number.isInteger(size) && size > 0);
  if (!counts(value.tokens, value.width)) return false;
  if (value.op === "movingAverage") return counts((value.window + 1) / 2);
  if (value.op === "lstm") return counts(value.width / 4) && value.inputs[0].tokens === 1;
  if (value.op === "attention") return counts(value.heads, value.width / value.heads);
  return value.op !== "patches" || (counts(value.stride) && value.inputs[0].tokens === 1);
}

/** Returns the shape that the model's graph is traced and trained at, on a device of this shape. */
export function shapeGraph({ rowWidth }: Model, shape: Shape): Shape {
  return rowWidth ? { lookback: rowWidth, horizon: 1, channels: 1 } : shape;
}

export function traceModel(model: Model, shape: Shape): Graph {
  const tensors: Tensor[] = [];
  let parameters = 0;

  function declare(name: string, dimensions: number[], centre: number, spread: number): Tensor {
    if (tensors.some((tensor) => tensor.name === name)) throw new Error(`The model declares ${name} twice.`);
    const size = dimensions.reduce((a, b) => a * b);
    const tensor = { name, shape: dimensions, size, offset: parameters, centre, spread };
    tensors.push(tensor);
    parameters += size;
    return tensor;
  }

  function from(x: Value, operator: Operator, changes: Partial<Value<unknown>> = {}): Value {
    const value = { tokens: x.tokens, width: x.width, inputs: [x], tensors: [], ...changes, ...operator } as Value;
    if (!isSound(value))
      throw new Error(`The arguments of ${value.op} do not suit a value of [${x.tokens}, ${x.width}].`);
    return value;
  }

  function pair(op: "add" | "sub", a: Value, b: Value): Value {
    if (a.tokens !== b.tokens || a.width !== b.width) throw new Error(`The operands of ${op} differ in shape.`);
    return from(a, { op }, { inputs: [a, b] });
  }

  const ops: Ops<Value> = {
    add: (a, b) => pair("add", a, b),
    sub: (a, b) => pair("sub", a, b),
    relu: (x) => from(x, { op: "relu" }),
    movingAverage: (x, window) => from(x, { op: "movingAverage", window }),
    linear(name, x, outputs, start = {}) {
      const uniform = 1 / Math.sqrt(x.width);
      const spread = start.weight === "xavier" ? Math.sqrt(6 / (x.width + outputs)) : uniform;
      const weight = declare(`${name}.weight`, [x.width, outputs], 0, spread);
      const bias = declare(`${name}.bias`, [outputs], 0, start.bias === "zero" ? 0 : uniform);
      return from(x, { op: "linear" }, { width: outputs, tensors: [weight, bias] });
    },
    calibrate(name, x) {
      const learned = [
        declare(`${name}.gain`, [shape.channels], 1, 0),
        declare(`${name}.shift`, [shape.channels], 0, 0),
      ];
      return from(x, { op: "calibrate" }, { tensors: learned });
    },
    patches: (x, size, stride) =>
      from(x, { op: "patches", size, stride }, { tokens: Math.floor((x.width - size) / stride) + 1, width: size }),
    position: (name, x) => from(x, { op: "position" }, { tensors: [declare(name, [x.tokens, x.width], 0, 0)] }),
    attention: (qkv, heads) => from(qkv, { op: "attention", heads }, { width: qkv.width / 3 }),
    layerNorm(name, x) {
      const learned = [declare(`${name}.weight`, [x.width], 1, 0), declare(`${name}.bias`, [x.width], 0, 0)];
      return from(x, { op: "layerNorm", epsilon: 1e-5 }, { tensors: learned });
    },
    lstm(name, x, width) {
      const dimensions = {
        "input.weight": [1, 4 * width],
        "state.weight": [width, 4 * width],
        "input.bias": [4 * width],
        "state.bias": [4 * width],
      };
      const learned = Object.entries(dimensions).map(([part, sizes]) =>
        declare(`${name}.${part}`, sizes, 0, 1 / Math.sqrt(width)),
      );
      return from(x, { op: "lstm" }, { width, tensors: learned });
    },
    flatten: (x) => from(x, { op: "flatten" }, { tokens: 1, width: x.tokens * x.width }),
  };

  const input: Value = { op: "input", tokens: 1, width: shape.lookback, inputs: [], tensors: [] };
  const { output, hidden } = model.build!(ops, input, shape);
  if (output.tokens !== 1 || output.width !== shape.horizon) throw new Error("The model's output is not one horizon.");
  const used = new Set(inOrder(output).flatMap((value) => value.tensors));
  const idle = tensors.find((tensor) => !used.has(tensor));
  if (idle) throw new Error(`The model's output does not depend on ${idle.name}.`);
  // Only hints need `hidden`, and where it is no part of the model the output stands in.
  return { output, hidden: inOrder(output).includes(hidden) ? hidden : output, tensors, parameters, shape };
}

/** Lists every value that `output` depends on, each after its inputs. */
export function inOrder<Kind>(output: Value<Kind>): Value<Kind>[] {
  const ordered = new Set<Value<Kind>>();
  function visit(value: Value<Kind>): void {
    if (ordered.has(value)) return;
    for (const input of value.inputs) visit(input);
    ordered.add(value);
  }
  visit(output);
  return [...ordered];
}

/** Returns the tensors whose names start with one of a subset's prefixes. */
export function tensorsIn(graph: Graph, prefixes: string[]): Tensor[] {
  return graph.tensors.filter(({ name }) => prefixes.some((prefix) => name.startsWith(prefix)));
}

/** `random` draws from [0, 1). */
export function initialWeights(graph: Graph, random: () => number): Weights {
  const weights = new Float32Array(graph.parameters);
  for (const { offset, size, centre, spread } of graph.tensors) {
    for (let at = offset; at < offset + size; at++) weights[at] = centre + spread * (2 * random() - 1);
  }
  return weights;
}
