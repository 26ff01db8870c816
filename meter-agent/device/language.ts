// These are the types and primitives of the device language, which docs/architecture.md describes. Most are only
// declared here: targets/printer/ spells them for each target.
// biome-ignore-all lint/suspicious/noRedeclare: A type and the conversion to it have one name.

export type i32 = number;
export type f32 = number;
export type f64 = number;
/** A vector is `LANES` float32 values. Operators work lane by lane, and an f32 that meets a vector fills every lane. */
export type Vector = number;
/** An i32 argument of this type is known when the code is built, so a loop over it can be unrolled. */
export type Fixed = number;

export type Pointer<Element> = { [index: number]: Element };
export type ConstPointer<Element> = { readonly [index: number]: Element };
export type Floats = Pointer<f32>;
export type ConstFloats = ConstPointer<f32>;

/** This is 1 in firmware, and 4, 8 or 16 in the simulator. No result may depend on it. */
export declare const LANES: i32;
/** This many vectors can be held in registers. No result may depend on it. */
export declare const REGISTERS: i32;

// The simulator also runs rules/ as plain JavaScript, in which every number is a float64. These four serve it there.

/** Drops the fraction of a value that is within range. */
export function i32(value: number): i32 {
  return Math.trunc(value);
}

export function f32(value: number): f32 {
  return value;
}

export function f64(value: number): f64 {
  return value;
}

/** Returns a pointer to `pointer[count]`. */
export function skip<Given extends ConstPointer<unknown>>(pointer: Given, count: i32): Given {
  // Outside the compiled targets, a pointer to records is a plain array of their views.
  if (count > 0 && Array.isArray(pointer)) return pointer.slice(count) as unknown as Given;
  return count === 0 ? pointer : ((pointer as unknown as Float32Array).subarray(count) as unknown as Given);
}

/** Gives a function room for `count` floats, which start with any values. */
export declare function floats(count: Fixed): Floats;
/** Gives a function `count` vectors of zeros in registers. Every index into them is known when the code is built. */
export declare function vectors(count: Fixed): Vector[];
/** Counts from 0 to `count` − 1, in a loop that is written out in full. */
export declare function unrolled(count: Fixed): Iterable<Fixed>;

export declare function splat(value: f32): Vector;
export declare function load(from: ConstFloats, at: i32): Vector;
export declare function store(to: Floats, at: i32, value: Vector): void;
/** Loads the first `count` lanes, which is at least 1 and may exceed `LANES`. The other lanes hold any values. */
export declare function loadSome(from: ConstFloats, at: i32, count: i32): Vector;
export declare function storeSome(to: Floats, at: i32, value: Vector, count: i32): void;
/** Returns the first `count` lanes, and zeros after them. */
export declare function keepSome(value: Vector, count: i32): Vector;
/** Computes a·b + c, fused where the processor can. Nothing else is ever fused. */
export declare function madd(a: Vector, b: Vector, c: Vector): Vector;
/** Adds the upper half of the lanes to the lower half, until one lane is left. */
export declare function sumLanes(value: Vector): f32;
/** Interleaves the lower halves of two vectors. Code for one lane cannot use this or the next. */
export declare function zipLow(a: Vector, b: Vector): Vector;
export declare function zipHigh(a: Vector, b: Vector): Vector;
/** Returns the lower half of one vector and the upper half of another. Only code for 16 lanes can use this or the next. */
export declare function joinHalves(low: Vector, high: Vector): Vector;
export declare function swapHalves(value: Vector): Vector;
/** Returns 2ⁿ, where each lane holds 1.5·2²³ + n and so has the whole number n in its low bits. */
export declare function powerOfTwo(shifted: Vector): Vector;
