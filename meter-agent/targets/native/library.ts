// This file loads a library that was built from the printed C, to work in this thread's WebAssembly memory.
import { signatures } from "#built";
import type { KernelSignature } from "../printer/targets.ts";
import { type Kernels, memory, useKernels } from "../wasm/kernels.ts";

const C_TYPES = { address: "uint32_t", i32: "int", f32: "float", f64: "double", void: "void" };
const RUN_STEPS: KernelSignature = { parameters: ["address", "i32", "address"], returns: "void", vectorized: true };

export async function loadLibrary(path: string): Promise<Kernels> {
  const { default: koffi } = await import("koffi");
  const library = koffi.load(path);
  library.func("attachMemory", "void", ["void *"])(new Uint8Array(memory.buffer));
  const entries = Object.entries({ ...signatures, runSteps: RUN_STEPS }).map(([name, { parameters, returns }]) => [
    name,
    library.func(
      `call_${name}`,
      C_TYPES[returns],
      parameters.map((type) => C_TYPES[type]),
    ),
  ]);
  return Object.fromEntries(entries);
}

/** These kernels have no vectors, and yet work on enough steps at a time to repay a native call. */
const LONG_KERNELS = ["conditionRow", "seasonalAbsorbSteps"];

/** Runs this thread on a library. Any other kernel with no vectors stays on WebAssembly, which is quicker to call. */
export async function useLibrary(path: string): Promise<void> {
  const all = Object.entries(await loadLibrary(path));
  useKernels(
    Object.fromEntries(
      all.filter(([name]) => (signatures[name] ?? RUN_STEPS).vectorized || LONG_KERNELS.includes(name)),
    ),
  );
}
