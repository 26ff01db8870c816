// A trace lists the kernels that some work calls, gradients included, and runs none of them.
import type { DataId, TensorInfo } from "@tensorflow/tfjs-core";
import type { Program, Uniform, WebGpuBackend } from "./internals.ts";

/** An operand is the name of a WGSL function, from the index of an element to its value. */
export type Formula = {
  /** A `view` only moves elements. A `loop` reads many for each of its own, and a `product` reads each many times. */
  kind: "view" | "element" | "loop" | "product";
  /** Returns WGSL statements that return element `i`. A `uniform` is a number that the shader's text should not hold. */
  write(operands: string[], uniform: (index: number) => string): string;
};

export type Call = { program: Program; operands: TensorInfo[]; uniforms?: Uniform[] };

/** A step is either one of the library's programs, or a formula that may share a shader with others. */
export type Step = { output: TensorInfo; operands: TensorInfo[] } & ({ call: Call } | { formula: Formula });

let current: Trace | undefined;

export function currentTrace(): Trace | undefined {
  return current;
}

export class Trace {
  readonly steps: Step[] = [];
  readonly #backend: WebGpuBackend;
  readonly #held: DataId[] = [];

  constructor(backend: WebGpuBackend) {
    this.#backend = backend;
  }

  follow<Result>(work: () => Result): Result {
    const backend = this.#backend;
    const { runWebGPUProgram } = backend;
    backend.runWebGPUProgram = (program, operands, dtype, uniforms) =>
      this.#add({
        output: backend.makeTensorInfo(program.outputShape, dtype),
        operands,
        call: { program, operands, uniforms },
      });
    current = this;
    try {
      return work();
    } finally {
      current = undefined;
      backend.runWebGPUProgram = runWebGPUProgram;
    }
  }

  /** The result has the type of the last operand. */
  define(shape: number[], operands: TensorInfo[], formula: Formula): TensorInfo {
    return this.#add({ output: this.#backend.makeTensorInfo(shape, operands.at(-1)!.dtype), operands, formula });
  }

  /** Keeps a tensor's data until `release`, whatever becomes of the tensor. */
  hold({ dataId }: TensorInfo): void {
    this.#backend.incRef(dataId);
    this.#held.push(dataId);
  }

  release(): void {
    for (const id of this.#held.splice(0)) this.#backend.disposeData(id);
  }

  #add(step: Step): TensorInfo {
    for (const tensor of [step.output, ...step.operands]) this.hold(tensor);
    this.steps.push(step);
    return step.output;
  }
}
