import type { Allocation } from "../budget.ts";
import type { Arena } from "../engines/simd/arena.ts";
import type { Weights } from "../models/graph.ts";
import type { Series } from "../series.ts";

/** `recent` lies in the device's arena, and ends at `origin` when forecasting and a horizon later when learning. */
export interface Learner {
  /** Writes [channels, horizon], in normalized units. */
  forecast(recent: Series, origin: number, out: Float32Array): void;
  /** Learns from the window at `origin`. Returns the operations spent: 0 if there was nothing to train on. */
  learn(recent: Series, origin: number): number;
  /** How often it has diverged and returned to its checkpoint. */
  readonly resets: number;
}

/** What a learner needs and costs, known before it is given any memory. */
export interface LearnerDesign {
  needs: Allocation[];
  /** The steps before an origin that it reads. */
  history: number;
  forecastOperations: number;
  /** Of an update on all the channels. */
  updateOperations: number;
  start(arena: Arena, weights: Weights): Learner;
}
