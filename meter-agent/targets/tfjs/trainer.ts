// The tfjs engine's Trainer runs all lanes at once, in batched products.
import * as tf from "@tensorflow/tfjs-core";
import type { Sums } from "../../device/loss.ts";
import type { Optimizer } from "../../device/optimizers.ts";
import { addErrors } from "../../device/series.ts";
import { tensorsIn, traceModel, type Weights } from "../../models/graph.ts";
import type { Shape } from "../../models/model.ts";
import { models, optimizers } from "../../registry.ts";
import {
  type Engine,
  EngineTooSmall,
  type Lane,
  type Trainer,
  type Training,
  type TrainingSeries,
} from "../trainer.ts";
import type { Backend } from "./backend.ts";
import { Capacity } from "./capacity.ts";
import { StackedNetwork } from "./network.ts";
import { StackedReadings } from "./readings.ts";

class StackTrainer implements Trainer {
  readonly #backend: Backend;
  readonly #shape: Shape;
  readonly #batch: number;
  readonly #optimizer: Optimizer;
  readonly #originsAtOnce: number;
  readonly #readings: StackedReadings;
  readonly #network: StackedNetwork;
  #lanes: { series: TrainingSeries; rate: number; steps: number }[];

  constructor({ model, shape, adaptation, batch }: Training, lanes: Lane[], backend: Backend) {
    const graph = traceModel(models[model], shape);
    const longest = lanes.reduce((most, { series }) => Math.max(most, series.length), 0);
    this.#originsAtOnce = new Capacity(graph, longest, backend).origins(lanes.length);
    if (this.#originsAtOnce === 0) {
      throw new EngineTooSmall(
        `${model} on ${shape.channels} channels of ${longest} steps does not fit the back end's memory.`,
      );
    }
    this.#backend = backend;
    this.#shape = shape;
    this.#batch = batch;
    this.#optimizer = optimizers[adaptation.optimizer];
    this.#lanes = lanes.map(({ series, rate }) => ({ series, rate, steps: 0 }));
    this.#readings = new StackedReadings(
      lanes.map(({ series }) => series),
      shape,
    );
    const trained = tensorsIn(graph, models[model].subsets[adaptation.subset]);
    this.#network = new StackedNetwork(
      graph,
      trained,
      this.#optimizer,
      lanes.map(({ weights }) => weights),
      this.#readings,
      backend,
    );
  }

  async train(origins: Int32Array[]): Promise<void> {
    for (let first = 0; origins.some(({ length }) => length > first); first += this.#batch) {
      this.#step(origins.map((ofLane) => ofLane.subarray(first, first + this.#batch)));
      await this.#backend.pace();
    }
  }

  async score(origins: Int32Array[]): Promise<Sums[]> {
    const { horizon, lead = 0 } = this.#shape;
    const sums = origins.map(() => ({ squared: 0, count: 0 }));
    for (const part of this.#partsOf(origins)) {
      const forecast = tf.tidy(() => this.#network.forecast(this.#positionsOf(part)));
      const values = await forecast.data<"float32">().finally(() => forecast.dispose());
      this.#eachRow(part, (lane, position, row) =>
        addErrors(sums[lane], this.#lanes[lane].series, position + lead, values, row * horizon, horizon),
      );
    }
    await this.#backend.check();
    return sums;
  }

  async weights(): Promise<Weights[]> {
    const weights = await this.#network.weights();
    await this.#backend.check();
    return weights;
  }

  keep(kept: boolean[]): void {
    if (kept.every(Boolean)) return;
    const staying = kept.flatMap((stays, lane) => (stays ? [lane] : []));
    this.#lanes = staying.map((lane) => this.#lanes[lane]);
    if (staying.length > 0) this.#network.keep(staying);
    this.#backend.trim();
  }

  close(): void {
    this.#network.dispose();
    this.#readings.dispose();
    this.#backend.trim();
  }

  #step(origins: Int32Array[]): void {
    const parts = this.#partsOf(origins);
    const targets = origins.map(() => 0);
    for (const part of parts) {
      this.#eachRow(part, (lane, position) => {
        targets[lane] += this.#lanes[lane].series.trained[position];
      });
    }
    if (!targets.some(Boolean)) return;

    let gradient: tf.Tensor | undefined;
    for (const part of parts) {
      const shares = new Float32Array(origins.length * part.rows);
      this.#eachRow(part, (lane, position, row) => {
        if (this.#lanes[lane].series.trained[position] > 0) shares[row] = 1 / targets[lane];
      });
      const earlier = gradient;
      gradient = tf.tidy(() => {
        const partGradient = this.#network.gradient(
          this.#positionsOf(part),
          tf.tensor(shares, [origins.length, part.rows, 1]),
        );
        return earlier ? tf.add(earlier, partGradient) : partGradient;
      });
      earlier?.dispose();
    }
    const coefficients = this.#lanes.map((lane, index) =>
      targets[index] > 0 ? this.#optimizer.coefficients(lane.rate, ++lane.steps) : undefined,
    );
    this.#network.update(gradient!, coefficients);
    gradient!.dispose();
  }

  #partsOf(origins: Int32Array[]): Part[] {
    const most = origins.reduce((longest, { length }) => Math.max(longest, length), 0);
    const parts: Part[] = [];
    for (let first = 0; first < most; first += this.#originsAtOnce) {
      const count = Math.min(this.#originsAtOnce, most - first);
      parts.push({
        origins: origins.map((ofLane) => ofLane.subarray(first, first + count)),
        rows: count * this.#shape.channels,
      });
    }
    return parts;
  }

  /** `position` is in the lane's own series, and `row` counts through all the lanes. */
  #eachRow({ origins, rows }: Part, visit: (lane: number, position: number, row: number) => void): void {
    for (const [lane, { series }] of this.#lanes.entries()) {
      let row = lane * rows;
      for (const origin of origins[lane]) {
        for (let position = origin; position < series.real.length; position += series.length)
          visit(lane, position, row++);
      }
    }
  }

  /** A lane with fewer origins than the rest is padded with its own first window, which counts for nothing. */
  #positionsOf(part: Part): tf.Tensor {
    const starts = this.#lanes.map(({ series }) => this.#readings.startOf(series));
    const positions = new Int32Array(starts.length * part.rows);
    for (const [lane, start] of starts.entries())
      positions.fill(start + this.#shape.lookback, lane * part.rows, (lane + 1) * part.rows);
    this.#eachRow(part, (lane, position, row) => {
      positions[row] = starts[lane] + position;
    });
    return tf.tensor(positions, [starts.length, part.rows, 1, 1], "int32");
  }
}

/** A part has as many of each lane's origins as fit at once. Every lane has `rows` rows in it. */
type Part = { origins: Int32Array[]; rows: number };

export function tfjsEngine(backend: Backend): Engine {
  return {
    stackSize: ({ model, shape, batch }, length) =>
      new Capacity(traceModel(models[model], shape), length, backend).lanes(batch),
    open: (training, lanes) => new StackTrainer(training, lanes, backend),
  };
}
