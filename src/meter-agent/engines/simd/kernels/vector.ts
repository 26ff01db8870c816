// Helpers over four float32 lanes. Addresses and strides are in bytes, counts in floats.
// Tensors are dense, so a row's last load may read past its end; no store ever writes past it.

/** a·b + c, fused where the processor can. */
export function madd(a: v128, b: v128, c: v128): v128 {
  return f32x4.relaxed_madd(a, b, c);
}

/** Stores the first `count` lanes; all four if `count` is 4 or more. */
export function storeSome(at: usize, value: v128, count: i32): void {
  if (count >= 4) {
    v128.store(at, value);
  } else if (count === 1) {
    v128.store32_lane(at, value, 0);
  } else {
    v128.store64_lane(at, value, 0);
    if (count === 3) v128.store32_lane(at, value, 2, 8);
  }
}

/** All ones in the first `count` lanes, and zeros after. */
export function firstLanes(count: i32): v128 {
  return i32x4.lt_s(i32x4(0, 1, 2, 3), i32x4.splat(count));
}

/** The sum of the four lanes, in every lane. */
export function sumLanes(value: v128): v128 {
  const halves = f32x4.add(value, v128.shuffle<f32>(value, value, 2, 3, 0, 1));
  return f32x4.add(halves, v128.shuffle<f32>(halves, halves, 1, 0, 3, 2));
}

/** 1 if `madd` rounds once and 0 if twice, given 1 + 2⁻¹² (an argument, so that nothing folds it). */
export function fusesMultiplyAdd(nearOne: f32): i32 {
  const x = f32x4.splat(nearOne);
  return f32x4.extract_lane(madd(x, x, f32x4.neg(f32x4.mul(x, x))), 0) !== 0 ? 1 : 0;
}
