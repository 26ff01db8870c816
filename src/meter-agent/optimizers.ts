import type { Arithmetic } from "./arithmetic.ts";

export type Named<T> = Record<string, T>;

export interface Optimizer {
  /** The values kept for each trained parameter. They start at zero. */
  state: string[];
  /** The rates to rehearse, if not the standard ones. */
  rates?: number[];
  /** Numbers that change from step to step. The first step is 1. */
  coefficients(rate: number, step: number): Named<number>;
  /** `now` holds `weight`, `gradient`, the state and the coefficients. Returns the next `weight` and state. */
  update<T>(math: Arithmetic<T>, now: Named<T>): Named<T>;
}

/** By squaring, since `**` rounds differently from one Node version to the next. */
function power(base: number, exponent: number): number {
  let result = 1;
  for (let factor = base, rest = exponent; rest > 0; factor *= factor, rest >>>= 1) {
    if (rest & 1) result *= factor;
  }
  return result;
}

const MEAN_DECAY = 0.9;
const SQUARE_DECAY = 0.999;
const EPSILON = 1e-8;

export const adam: Optimizer = {
  state: ["mean", "square"],
  coefficients(rate, step) {
    // Both bias corrections move into the step size and epsilon.
    const root = Math.sqrt(1 - power(SQUARE_DECAY, step));
    return { size: (rate * root) / (1 - power(MEAN_DECAY, step)), epsilon: EPSILON * root };
  },
  update({ add, sub, mul, div, sqrt }, now) {
    const mean = add(mul(MEAN_DECAY, now.mean), mul(1 - MEAN_DECAY, now.gradient));
    const square = add(mul(SQUARE_DECAY, now.square), mul(mul(1 - SQUARE_DECAY, now.gradient), now.gradient));
    return { mean, square, weight: sub(now.weight, mul(now.size, div(mean, add(sqrt(square), now.epsilon)))) };
  },
};

const MOMENTUM = 0.9;

export const momentum: Optimizer = {
  state: ["velocity"],
  coefficients: (rate) => ({ rate }),
  update({ add, sub, mul }, now) {
    const velocity = add(mul(MOMENTUM, now.velocity), now.gradient);
    return { velocity, weight: sub(now.weight, mul(now.rate, velocity)) };
  },
};

export const sgd: Optimizer = {
  state: [],
  coefficients: (rate) => ({ rate }),
  update: ({ sub, mul }, now) => ({ weight: sub(now.weight, mul(now.rate, now.gradient)) }),
};
