// This file holds this thread's kernels, and the memory that they work in. They start as WebAssembly, and native code
// may take their place at any time, since it gives the same results in the same memory.
import { signatures, wasm } from "#built";
import type { Device, KernelName } from "../../program/steps.ts";

type Numbers<Given extends unknown[]> = { [At in keyof Given]: number };

/** A pointer or a record is passed as its address, which is 0 for null, and a boolean as 1 or 0. */
export type Kernels = { [Name in KernelName]: (...args: Numbers<Parameters<Device[Name]>>) => number } & {
  runSteps(table: number, count: number, frame: number): void;
};

const MOST_PAGES = 65536;

const code = Buffer.from(wasm, "base64");

// No other thread uses it. It is marked as shared because only then does it stay in place when it grows.
export const memory = new WebAssembly.Memory({ initial: 1, maximum: MOST_PAGES, shared: true });

const { exports } = new WebAssembly.Instance(new WebAssembly.Module(code), { env: { memory } });

/** The kernels keep their constants and their own room below this address. */
export const STATIC_BYTES: number = (exports.staticBytes as WebAssembly.Global).value;

export const WASM_KERNELS = Object.fromEntries(
  [...Object.keys(signatures), "runSteps"].map((name) => [name, exports[`call_${name}`]]),
) as Kernels;

export const kernels = { ...WASM_KERNELS };

/** Any kernel that is not given returns to WebAssembly. */
export function useKernels(given: Partial<Kernels>): void {
  Object.assign(kernels, WASM_KERNELS, given);
}

/** Tells whether some kernels round a·b + c once. The last digits of every result depend on it. */
export function isFused({ fusesMultiplyAdd }: Pick<Kernels, "fusesMultiplyAdd">): boolean {
  return fusesMultiplyAdd(1 + 1 / 4096) === 1;
}

export const fusedMultiplyAdd = isFused(WASM_KERNELS);
