// Whole formulas in one pass. The planner swaps these in where it finds their pattern (../formulas.ts).
import { madd, storeSome } from "./vector";

/** Keeps a moment whose gradient stays at zero from decaying into denormal numbers, which are slow. */
const FLOOR: f32 = 1e-30;

/** mean' = keep·mean + take·g; square' = keepSquare·square + takeSquare·g²; weight' = weight − size·mean'/(√square' + epsilon). */
export function moments(
  weight: usize,
  gradient: usize,
  mean: usize,
  square: usize,
  count: i32,
  keep: f32,
  take: f32,
  keepSquare: f32,
  takeSquare: f32,
  size: f32,
  epsilon: f32,
): void {
  const keeps = f32x4.splat(keep);
  const takes = f32x4.splat(take);
  const keepSquares = f32x4.splat(keepSquare);
  const takeSquares = f32x4.splat(takeSquare);
  const sizes = f32x4.splat(-size);
  const epsilons = f32x4.splat(epsilon);
  const floor = f32x4.splat(FLOOR);
  for (; count > 0; count -= 4, weight += 16, gradient += 16, mean += 16, square += 16) {
    const g = v128.load(gradient);
    const m = madd(keeps, v128.load(mean), madd(takes, g, floor));
    const v = madd(keepSquares, v128.load(square), madd(f32x4.mul(takeSquares, g), g, floor));
    const w = madd(sizes, f32x4.div(m, f32x4.add(f32x4.sqrt(v), epsilons)), v128.load(weight));
    if (count >= 4) {
      v128.store(mean, m);
      v128.store(square, v);
      v128.store(weight, w);
    } else {
      inline.always(storeSome(mean, m, count));
      inline.always(storeSome(square, v, count));
      inline.always(storeSome(weight, w, count));
    }
  }
}

/** out = (a − b) · mask · factor. */
export function maskedDifference(out: usize, a: usize, b: usize, mask: usize, count: i32, factor: f32): void {
  const factors = f32x4.splat(factor);
  for (; count > 0; count -= 4, out += 16, a += 16, b += 16, mask += 16) {
    const masked = f32x4.mul(f32x4.sub(v128.load(a), v128.load(b)), v128.load(mask));
    inline.always(storeSome(out, f32x4.mul(masked, factors), count));
  }
}
