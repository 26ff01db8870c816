// The simd engine's Trainer: one lane after another, each with its work in cache.
import { type Allocation, footprintOf, UNLIMITED } from "../../budget.ts";
import type { Sums } from "../../loss.ts";
import type { Weights } from "../../models/graph.ts";
import { addErrors } from "../../series.ts";
import type { Engine, Lane, Trainer, Training, TrainingSeries } from "../trainer.ts";
import { Arena } from "./arena.ts";
import { Network } from "./network.ts";
import { type Plan, planFor } from "./plan.ts";

/** A batch goes through in parts whose activations take about this much. */
const PART_BYTES = 500_000;

function planOfParts({ model, shape, adaptation, batch }: Training): Plan {
  const single = planFor({ model, shape, adaptation, rows: 1 });
  const rowBytes = footprintOf(single.needs.filter(({ kind }) => kind === "activations")).ramBytes;
  // Products work on four rows at a time.
  const fitting = 4 * Math.max(1, Math.floor(PART_BYTES / rowBytes / 4));
  return planFor({ model, shape, adaptation, rows: Math.min(fitting, batch * shape.channels) });
}

class Learning {
  readonly #plan: Plan;
  readonly #arena: Arena;
  readonly #series: TrainingSeries;
  readonly #rate: number;
  readonly #positions: Int32Array;
  readonly network: Network;

  constructor(plan: Plan, batch: number, { series, weights, rate }: Lane) {
    const own = ["values", "real"].map(
      (name): Allocation => ({ name, kind: "buffers", bytes: series.values.byteLength }),
    );
    this.#plan = plan;
    this.#arena = new Arena([...plan.needs, ...own], UNLIMITED);
    this.#series = { ...series, values: this.#arena.floats("values"), real: this.#arena.floats("real") };
    this.#series.values.set(series.values);
    this.#series.real.set(series.real);
    this.#rate = rate;
    this.#positions = new Int32Array(batch * plan.graph.shape.channels);
    this.network = new Network(plan, this.#arena, weights);
  }

  train(origins: Int32Array, batch: number): void {
    const { trained, length } = this.#series;
    const positions = this.#positions;
    for (let first = 0; first < origins.length; first += batch) {
      let count = 0;
      let targets = 0;
      for (let pick = first; pick < first + batch; pick++) {
        for (let position = origins[pick]; position < trained.length; position += length) {
          if (trained[position] === 0) continue;
          positions[count++] = position;
          targets += trained[position];
        }
      }
      if (count > 0) this.network.train(this.#series, positions, count, targets, this.#rate);
    }
  }

  score(origins: Int32Array): Sums {
    const { channels, horizon } = this.#plan.graph.shape;
    const positions = this.#positions;
    const sums = { squared: 0, count: 0 };
    const total = origins.length * channels;
    for (let done = 0; done < total; done += this.#plan.rows) {
      const rows = Math.min(this.#plan.rows, total - done);
      for (let row = 0; row < rows; row++) {
        positions[row] = ((done + row) % channels) * this.#series.length + origins[Math.floor((done + row) / channels)];
      }
      this.network.forecast(this.#series, positions, 0, rows);
      for (let row = 0; row < rows; row++)
        addErrors(sums, this.#series, positions[row], this.network.output, row * horizon, horizon);
    }
    return sums;
  }

  release(): void {
    this.#arena.release();
  }
}

function open(training: Training, lanes: Lane[]): Trainer {
  const plan = planOfParts(training);
  let stack = lanes.map((lane) => new Learning(plan, training.batch, lane));
  function keep(kept: boolean[]): void {
    for (const [index, lane] of stack.entries()) if (!kept[index]) lane.release();
    stack = stack.filter((_, index) => kept[index]);
  }
  return {
    async train(origins: Int32Array[]): Promise<void> {
      for (let index = 0; index < stack.length; index++) stack[index].train(origins[index], training.batch);
    },
    score: async (origins: Int32Array[]): Promise<Sums[]> => stack.map((lane, index) => lane.score(origins[index])),
    weights: async (): Promise<Weights[]> => stack.map(({ network }) => network.weights()),
    keep,
    close: () => keep([]),
  };
}

export const simdEngine: Engine = { stackSize: () => 1, open };
