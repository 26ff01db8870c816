import type { Budget } from "./budget.ts";
import { Conditioner } from "./conditioner.ts";
import { Arena } from "./engines/simd/arena.ts";
import { designOf, type Firmware } from "./firmware.ts";
import type { Learner } from "./learners/learner.ts";
import { meanError } from "./loss.ts";
import type { Shape } from "./models/model.ts";
import { type Due, followSchedule } from "./registry.ts";
import { addErrors, type Series } from "./series.ts";
import type { Checkpoint } from "./snapshot.ts";

export type AgentSettings = { firmware: Firmware; budget: Budget; stuckAfter: number | null };

/**
 * One device. It is pushed readings and asked for forecasts, both in the meter's unit, and holds only the past.
 * A window goes: `forecast`, then `push` for each step of the horizon, then `learn`.
 */
export class Agent {
  readonly #shape: Shape;
  readonly #history: number;
  readonly #arena: Arena;
  readonly #conditioner: Conditioner;
  readonly #learner: Learner;
  readonly #due: Due | undefined;
  readonly #recent: Series;
  readonly #forecast: Float32Array;
  /** The steps in `#recent`. It starts with a history of zeros, which the first real reading fills. */
  #held: number;
  #stepsSinceForecast = Number.NaN;

  /** Throws `BudgetExceeded` if the firmware does not fit. */
  constructor({ shape, scales, weights }: Omit<Checkpoint, "model">, { firmware, budget, stuckAfter }: AgentSettings) {
    const design = designOf(firmware, shape);
    const arena = new Arena(design.needs, budget);
    this.#shape = shape;
    this.#history = design.history;
    this.#arena = arena;
    this.#conditioner = new Conditioner(scales, stuckAfter, arena.view("conditioner", Float64Array));
    this.#learner = design.start(arena, weights);
    this.#due =
      firmware.kind === "adaptive"
        ? followSchedule(firmware.schedule, arena.view("schedule", Float64Array))
        : undefined;
    this.#recent = { values: arena.floats("values"), real: arena.floats("real"), length: design.kept };
    this.#forecast = arena.floats("forecast");
    this.#held = design.history;
  }

  /** How often it has diverged and returned to its checkpoint. */
  get resets(): number {
    return this.#learner.resets;
  }

  /** Takes the next reading of each channel: NaN where one is missing. */
  push(readings: ArrayLike<number>): void {
    if (this.#held === this.#recent.length) this.#dropOldest();
    for (let channel = 0; channel < this.#shape.channels; channel++) {
      this.#conditioner.push(channel, readings[channel], this.#recent, this.#held);
    }
    this.#held++;
    this.#stepsSinceForecast++;
  }

  /** Writes the next horizon of each channel to `out`, as [channels, horizon]. */
  forecast(out: Float64Array): void {
    const { channels, horizon } = this.#shape;
    this.#dropOldest();
    this.#learner.forecast(this.#recent, this.#history, this.#forecast);
    for (let channel = 0, at = 0; channel < channels; channel++) {
      for (let step = 0; step < horizon; step++, at++) out[at] = this.#conditioner.restore(channel, this.#forecast[at]);
    }
    this.#stepsSinceForecast = 0;
  }

  /** Updates on the window just completed, if the schedule says so. Returns the operations spent: 0 without an update. */
  learn(): number {
    const { channels, horizon } = this.#shape;
    if (this.#stepsSinceForecast !== horizon)
      throw new Error("An agent learns once, a whole horizon after a forecast.");
    this.#stepsSinceForecast = Number.NaN;
    if (!this.#due) return 0;
    const sums = { squared: 0, count: 0 };
    for (let channel = 0; channel < channels; channel++) {
      addErrors(
        sums,
        this.#recent,
        channel * this.#recent.length + this.#history,
        this.#forecast,
        channel * horizon,
        horizon,
      );
    }
    return this.#due(meanError(sums)) ? this.#learner.learn(this.#recent, this.#history) : 0;
  }

  /** Gives back the arena. The agent cannot be used after this. */
  release(): void {
    this.#arena.release();
  }

  /** Keeps the newest history, and so makes room for a horizon. */
  #dropOldest(): void {
    const { values, real } = this.#recent;
    // All channels move at once: what slides into the end of one is overwritten before it is read.
    values.copyWithin(0, this.#held - this.#history);
    real.copyWithin(0, this.#held - this.#history);
    this.#held = this.#history;
  }
}
