/**
 * A shape says what a device forecasts from what, in steps. Its first target lies `lead` steps after the issue, and it
 * forecasts each `issueEvery` steps. By default those are 0 and the horizon.
 */
export type Shape = { lookback: number; horizon: number; channels: number; lead?: number; issueEvery?: number } & Told;

/** The shape of a model that uses its surroundings has the length of a step, and a 1 for each input that it is given. */
export type Told = { stepMinutes?: number; holidays?: 1; temperature?: 1; expected?: 1 };

/** How a linear layer starts: `uniform` as PyTorch's `Linear`, `xavier` as its attention's input projection. */
export type LinearStart = { weight?: "uniform" | "xavier"; bias?: "uniform" | "zero" };

/**
 * The operations that a model is written over. A value is [tokens, width] for each row of a batch,
 * and a row is one channel's window. An operation that takes a name declares tensors under it.
 */
export interface Ops<T> {
  add(a: T, b: T): T;
  sub(a: T, b: T): T;
  relu(x: T): T;
  /** The centred mean over an odd `window`, with the ends repeated. */
  movingAverage(x: T, window: number): T;
  /** `name.weight` [width, outputs] and `name.bias`. */
  linear(name: string, x: T, outputs: number, start?: LinearStart): T;
  /** `name.gain` and `name.shift`, one of each for every channel. */
  calibrate(name: string, x: T): T;
  /** [1, width] → [patches, size]. The last patch ends with the row. */
  patches(x: T, size: number, stride: number): T;
  /** Adds the learned tensor `name`, which starts at zero. */
  position(name: string, x: T): T;
  /** [tokens, 3·width] of queries, keys and values → [tokens, width]. */
  attention(qkv: T, heads: number): T;
  layerNorm(name: string, x: T): T;
  /**
   * Reads [1, steps] a value at a time, and gives its last state, [1, width]. The width is a multiple of 4. Declares
   * `name.input.weight` [1, 4·width], `name.state.weight` [width, 4·width] and a bias for each, with PyTorch's gates.
   */
  lstm(name: string, x: T, width: number): T;
  /** [tokens, width] → [1, tokens·width]. */
  flatten(x: T): T;
}

export type Built<T> = { output: T; hidden: T };

/** The parts that may adapt, widest first. Each lists prefixes of tensor names. */
export type Subsets = Record<string, string[]>;

export interface Model {
  /** Maps [1, lookback] to [1, horizon]. A model that only its own learner can run has no such graph. */
  build?<T>(ops: Ops<T>, input: T, shape: Shape): Built<T>;
  subsets: Subsets;
  shortestLookback: number;
  /** Only such a model's device is told of holidays and temperatures. */
  usesSurroundings?: true;
  /** The graph of such a model maps a row of this many features to one value. Its learner makes the rows. */
  rowWidth?: number;
  /** A solved model that can start from the fleet's sums keeps their solution in a tensor of this shape, after any others. */
  measurePrior?(shape: Shape): number[];
  /** A model may be solved by a learner of its own, and not trained by steps. */
  solved?: { learner: string; longestLookback: number; guardModel: string };
}
