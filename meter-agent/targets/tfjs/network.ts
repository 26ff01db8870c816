// This file keeps a stack's weights and optimizer state on the accelerator.
import * as tf from "@tensorflow/tfjs-core";
import { squaredError } from "../../device/loss.ts";
import { isTensorwise, type Optimizer, stateOf } from "../../device/optimizers.ts";
import { type Graph, inOrder, type Tensor, type Value, type Weights } from "../../models/graph.ts";
import type { Named } from "../../program/arithmetic.ts";
import { type Arithmetic, BY_ELEMENT, extentIn, type Matrix, matrixOf, sizeIn } from "../../program/arithmetic.ts";
import type { Backend, Repeatable, Tensors } from "./backend.ts";
import { type Forward, OPERATIONS, type Operation } from "./operations.ts";
import type { StackedReadings } from "./readings.ts";

/** A mean is given [lanes, rows, columns]. */
const MATH: Arithmetic<tf.Tensor> = {
  add: tf.add,
  sub: tf.sub,
  mul: tf.mul,
  div: tf.div,
  min: tf.minimum,
  max: tf.maximum,
  sqrt: tf.sqrt,
  abs: tf.abs,
  sign: tf.sign,
  mean: (a) => tf.mean(a, [1, 2], true),
  rowMeans: (a) => tf.mean(a, 2, true),
  columnMeans: (a) => tf.mean(a, 1, true),
};

function countFloats(tensors: Tensor[]): number {
  return tensors.reduce((sum, { size }) => sum + size, 0);
}

/** The result is [lanes, the tensors end to end]. */
function upload(lanes: Weights[], tensors: Tensor[]): tf.Tensor {
  const values = new Float32Array(lanes.length * countFloats(tensors));
  let at = 0;
  for (const weights of lanes) {
    for (const { offset, size } of tensors) {
      values.set(weights.subarray(offset, offset + size), at);
      at += size;
    }
  }
  return tf.tensor(values, [lanes.length, countFloats(tensors)]);
}

/** This names the column of an update that says which lanes move, when some do not. No optimizer has such a name. */
const MOVES = "lanes that move";

export class StackedNetwork {
  readonly #graph: Graph;
  readonly #trained: Tensor[];
  readonly #optimizer: Optimizer;
  /** These are the trained tensors, if the optimizer takes them one at a time. */
  readonly #matrices: Matrix[] | undefined;
  readonly #forwards = new Map<Value, Forward>();
  readonly #constants: tf.Tensor[] = [];
  readonly #work: Record<"forecast" | "gradient" | "update", Repeatable>;
  /** These are each lane's first weights, which its frozen tensors still have. */
  #starts: Weights[];
  #frozen: Tensors;
  /** This holds `weight` and the optimizer's state, each as one tensor so that an update is a few large operations. */
  #changing: Tensors;

  constructor(
    graph: Graph,
    trained: Tensor[],
    optimizer: Optimizer,
    starts: Weights[],
    readings: StackedReadings,
    { repeatable }: Backend,
  ) {
    this.#graph = graph;
    this.#trained = trained;
    this.#optimizer = optimizer;
    this.#starts = starts;
    const frozen = graph.tensors.filter((tensor) => !trained.includes(tensor));
    this.#frozen = Object.fromEntries(frozen.map((tensor) => [tensor.name, upload(starts, [tensor])]));
    const weight = upload(starts, trained);
    const matrices = trained.map(matrixOf);
    this.#matrices = isTensorwise(optimizer) ? matrices : undefined;
    this.#changing = { weight };
    for (const [name, extent] of Object.entries(stateOf(optimizer))) {
      this.#changing[name] = tf.fill(
        [starts.length, matrices.reduce((sum, matrix) => sum + sizeIn(matrix, extent), 0)],
        0,
      );
    }
    for (const node of inOrder(graph.output)) {
      if (node.op === "input") continue;
      const forward = (OPERATIONS[node.op] as Operation)(node as Parameters<Operation>[0], (rows, columns, values) => {
        this.#constants.push(tf.tensor(values, [rows, columns]));
        return this.#constants[this.#constants.length - 1];
      });
      this.#forwards.set(node, forward);
    }
    this.#work = {
      forecast: repeatable(({ positions, weight }) => ({
        forecast: this.#forward(readings.inputs(positions), weight),
      })),
      gradient: repeatable(({ positions, shares, weight }) => {
        const input = readings.inputs(positions);
        const { target, real } = readings.targets(positions);
        const losses = (at: tf.Tensor): tf.Tensor => squaredError.value(MATH, tf.sub(this.#forward(input, at), target));
        return { gradient: tf.grad(losses)(weight, tf.mul(real, shares)) };
      }),
      update: repeatable(({ [MOVES]: moves, ...now }) => {
        const next = this.#next(now);
        return mapValues(this.#changing, ({ shape }, name) =>
          moves ? tf.where(tf.broadcastTo(moves, shape), next[name], now[name]) : tf.clone(next[name]),
        );
      }),
    };
  }

  /** `positions` are [lanes, rows, 1, 1], and the result [lanes, rows, horizon]. */
  forecast(positions: tf.Tensor): tf.Tensor {
    return this.#work.forecast.run({ positions, weight: this.#changing.weight }).forecast;
  }

  /** Differentiates the sum of the rows' losses, weighted by `shares`. Lanes share no weight, so each has its gradient. */
  gradient(positions: tf.Tensor, shares: tf.Tensor): tf.Tensor {
    return this.#work.gradient.run({ positions, shares, weight: this.#changing.weight }).gradient;
  }

  /** `coefficients` are each lane's for this step, or undefined for a lane that sits it out. */
  update(gradient: tf.Tensor, coefficients: (Named<number> | undefined)[]): void {
    const column = (values: number[], type: "float32" | "bool"): tf.Tensor =>
      tf.tensor(tf.util.toTypedArray(values, type), [values.length, 1], type);
    const now = this.#changing;
    this.#changing = tf.tidy(() => {
      const columns = mapValues(coefficients.find(Boolean)!, (_, name) =>
        column(
          coefficients.map((ofLane) => ofLane?.[name] ?? 1),
          "float32",
        ),
      );
      if (!coefficients.every(Boolean))
        columns[MOVES] = column(
          coefficients.map((ofLane) => (ofLane ? 1 : 0)),
          "bool",
        );
      return this.#work.update.run({ ...now, gradient, ...columns });
    });
    tf.dispose(now);
  }

  async weights(): Promise<Weights[]> {
    const values = await this.#changing.weight.data<"float32">();
    let at = 0;
    return this.#starts.map((start) => {
      const weights = start.slice();
      for (const { offset, size } of this.#trained) {
        weights.set(values.subarray(at, at + size), offset);
        at += size;
      }
      return weights;
    });
  }

  /** `lanes` are the indices of those that stay, and there is at least one. */
  keep(lanes: number[]): void {
    this.#forget();
    const before = [this.#frozen, this.#changing];
    const kept = (tensor: tf.Tensor): tf.Tensor => tf.gather(tensor, lanes);
    [this.#frozen, this.#changing] = tf.tidy(() => before.map((tensors) => mapValues(tensors, kept)));
    this.#starts = lanes.map((lane) => this.#starts[lane]);
    tf.dispose(before);
  }

  dispose(): void {
    this.#forget();
    tf.dispose([this.#frozen, this.#changing, this.#constants]);
  }

  #forget(): void {
    for (const work of Object.values(this.#work)) work.forget();
  }

  /** [lanes, rows, lookback] → [lanes, rows, horizon]. */
  #forward(input: tf.Tensor, weight: tf.Tensor): tf.Tensor {
    const parts = tf.split(
      weight,
      this.#trained.map(({ size }) => size),
      1,
    );
    const tensorOf = (tensor: Tensor): tf.Tensor => this.#frozen[tensor.name] ?? parts[this.#trained.indexOf(tensor)];
    const values = new Map<Value, tf.Tensor>();
    for (const [node, forward] of this.#forwards) {
      const inputs = node.inputs.map((source) => (source.op === "input" ? input : values.get(source)!));
      values.set(node, forward(inputs, node.tensors.map(tensorOf)));
    }
    return values.get(this.#graph.output)!;
  }

  /** Runs the optimizer's formula. Its tensors are [lanes, trained values], and its coefficients [lanes, 1]. */
  #next(now: Tensors): Tensors {
    const matrices = this.#matrices;
    if (!matrices) return this.#optimizer.update(MATH, now);
    const lanes = this.#starts.length;
    const extents = stateOf(this.#optimizer);
    const shapeOf = (name: string, at: number): [number, number, number] => {
      const { rows, columns } = extentIn(matrices[at], extents[name] ?? BY_ELEMENT);
      return [lanes, rows, columns];
    };
    const pieces = mapValues(now, (whole, name) => {
      const isCoefficient = name !== "gradient" && !(name in this.#changing);
      if (isCoefficient) return matrices.map(() => tf.reshape(whole, [lanes, 1, 1]));
      const sizes = matrices.map((matrix) => sizeIn(matrix, extents[name] ?? BY_ELEMENT));
      return tf.split(whole, sizes, 1).map((piece, at) => tf.reshape(piece, shapeOf(name, at)));
    });
    const results = matrices.map((_, at) =>
      this.#optimizer.update(
        MATH,
        mapValues(pieces, (all) => all[at]),
      ),
    );
    return mapValues(this.#changing, (_, name) =>
      tf.concat(
        results.map((result, at) => tf.reshape(tf.broadcastTo(result[name], shapeOf(name, at)), [lanes, -1])),
        1,
      ),
    );
  }
}

function mapValues<From, To>(tensors: Named<From>, change: (tensor: From, name: string) => To): Named<To> {
  return Object.fromEntries(Object.entries(tensors).map(([name, tensor]) => [name, change(tensor, name)]));
}
