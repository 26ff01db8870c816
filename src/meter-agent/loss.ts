import type { Arithmetic } from "./arithmetic.ts";

/** What one forecast step costs, given forecast − target. Training takes its mean over the real targets. */
export interface Loss {
  value<T>(math: Arithmetic<T>, error: T): T;
  slope<T>(math: Arithmetic<T>, error: T): T;
}

export const squaredError: Loss = {
  value: (math, error) => math.mul(error, error),
  slope: (math, error) => math.mul(2, error),
};

/** Σ masked squared error and Σ mask. Sums over any windows merge by adding. */
export type Sums = { squared: number; count: number };

export function meanError({ squared, count }: Sums): number {
  return squared / count;
}
