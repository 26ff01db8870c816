// The tfjs engine's Trainer runs all lanes at once, in batched products.
import * as tf from "@tensorflow/tfjs-core";
import type { Sums } from "../../device/loss.ts";
import type { Optimizer } from "../../device/optimizers.ts";
import { addErrors } from "../../device/series.ts";
import { tensorsIn, traceModel, type Weights } from "../../models/graph.ts";
import type { Shape } from "../../models/model.ts";
import type { Named } from "../../program/arithmetic.ts";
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
  #lanes: { series: TrainingSeries; start: number; rate: number; steps: number }[];

  constructor({ model, shape, adaptation, batch }: Training, lanes: Lane[], backend: Backend) {
    const graph = traceModel(models[model], shape);
    const longest = lanes.reduce((most, { series }) => Math.max(most, series.length), 0);
    this.#originsAtOnce = new Capacity(graph, longest, backend).origins(lanes.length);
    if (this.#originsAtOnce === 0) {
      throw new EngineTooSmall(
        `${model} on ${shape.channels} channels of ${longest} steps does not fit the back end's RAM.`,
      );
    }
    this.#backend = backend;
    this.#shape = shape;
    this.#batch = batch;
    this.#optimizer = optimizers[adaptation.optimizer];
    this.#readings = new StackedReadings(
      lanes.map(({ series }) => series),
      shape,
    );
    this.#lanes = lanes.map(({ series, rate }) => ({ series, start: this.#readings.startOf(series), rate, steps: 0 }));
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
    const most = mostOf(origins);
    for (let first = 0; first < most; first += this.#batch) {
      this.#step([...this.#partsOf(origins, first, Math.min(most, first + this.#batch))]);
      await this.#backend.pace();
    }
  }

  async score(origins: Int32Array[]): Promise<Sums[]> {
    const { horizon, lead = 0 } = this.#shape;
    const sums = origins.map(() => ({ squared: 0, count: 0 }));
    for (const { rows, filled, positions } of this.#partsOf(origins, 0, mostOf(origins))) {
      const forecast = tf.tidy(() => this.#network.forecast(this.#byRow(positions, 1, 1)));
      const values = await forecast.data<"float32">().finally(() => forecast.dispose());
      for (const [lane, { series, start }] of this.#lanes.entries()) {
        for (let row = lane * rows; row < filled[lane]; row++)
          addErrors(sums[lane], series, positions[row] - start + lead, values, row * horizon, horizon);
      }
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

  #step(parts: Part[]): void {
    const { targets, shares } = this.#weighRows(parts);
    if (!targets.some(Boolean)) return;

    let gradient: tf.Tensor | undefined;
    for (const [at, { positions }] of parts.entries()) {
      const earlier = gradient;
      gradient = tf.tidy(() => {
        const partGradient = this.#network.gradient(this.#byRow(positions, 1, 1), this.#byRow(shares[at], 1));
        return earlier ? tf.add(earlier, partGradient) : partGradient;
      });
      earlier?.dispose();
    }
    this.#network.update(gradient!, this.#advance(targets));
    gradient!.dispose();
  }

  /** Counts each lane's targets in a step. A row that has any is given the share of one target in its lane's loss. */
  #weighRows(parts: Part[]): { targets: number[]; shares: Float32Array[] } {
    const shares = parts.map(({ positions }) => new Float32Array(positions.length));
    const targets = this.#lanes.map(({ series: { trained }, start }, lane) => {
      let count = 0;
      for (const { rows, filled, positions } of parts)
        for (let row = lane * rows; row < filled[lane]; row++) count += trained[positions[row] - start];
      for (const [at, { rows, filled, positions }] of parts.entries()) {
        for (let row = lane * rows; row < filled[lane]; row++)
          if (trained[positions[row] - start] > 0) shares[at][row] = 1 / count;
      }
      return count;
    });
    return { targets, shares };
  }

  /** Counts a step for each lane that has targets, and returns its coefficients. Lanes in step have the same ones. */
  #advance(targets: number[]): (Named<number> | undefined)[] {
    let last: { rate: number; steps: number; coefficients: Named<number> } | undefined;
    return this.#lanes.map((lane, index) => {
      if (targets[index] === 0) return undefined;
      const [rate, steps] = [lane.rate, ++lane.steps];
      if (last?.rate !== rate || last.steps !== steps)
        last = { rate, steps, coefficients: this.#optimizer.coefficients(rate, steps) };
      return last.coefficients;
    });
  }

  /** Lays out each lane's origins from index `from` up to `to`. */
  *#partsOf(origins: Int32Array[], from: number, to: number): Generator<Part> {
    const { channels, lookback } = this.#shape;
    for (let first = from; first < to; first += this.#originsAtOnce) {
      const count = Math.min(this.#originsAtOnce, to - first);
      const rows = count * channels;
      const positions = new Int32Array(origins.length * rows);
      const filled = this.#lanes.map(({ series, start }, lane) => {
        const ofLane = origins[lane];
        let row = lane * rows;
        for (let at = first; at < Math.min(first + count, ofLane.length); at++)
          for (let channel = 0; channel < channels; channel++)
            positions[row++] = start + channel * series.length + ofLane[at];
        // A lane with fewer origins than the rest is padded with its own first window, which counts for nothing.
        if (row < (lane + 1) * rows) positions.fill(start + lookback, row, (lane + 1) * rows);
        return row;
      });
      yield { rows, filled, positions };
    }
  }

  /** The result is [lanes, rows, …rest]. */
  #byRow(values: Int32Array | Float32Array, ...rest: number[]): tf.Tensor {
    return tf.tensor(values, [this.#lanes.length, values.length / this.#lanes.length, ...rest]);
  }
}

/**
 * A part has as many of each lane's origins as fit at once. Every lane has `rows` rows in it, and its padding starts at
 * the row that `filled` gives. Rows count through all the lanes, and `positions` through all their readings.
 */
type Part = { rows: number; filled: number[]; positions: Int32Array };

function mostOf(origins: Int32Array[]): number {
  return origins.reduce((longest, { length }) => Math.max(longest, length), 0);
}

export function tfjsEngine(backend: Backend): Engine {
  return {
    stackSize: ({ model, shape, batch }, length) =>
      new Capacity(traceModel(models[model], shape), length, backend).lanes(batch),
    open: (training, lanes) => new StackTrainer(training, lanes, backend),
  };
}
