// This file turns a trace into shaders. A formula that is read once is worked out where it is read, and never stored.
import { type DataId, type TensorInfo, util } from "@tensorflow/tfjs-core";
import { MOST_BUFFERS_READ } from "./formulas.ts";
import type { Program, Uniform } from "./internals.ts";
import type { Call, Formula, Step } from "./trace.ts";

type FormulaStep = Step & { formula: Formula };

/** These formulas are not stored. They are listed by their outputs. */
type Inlined = Map<DataId, FormulaStep>;

/** It returns the value of a tensor that is one fixed number, and else undefined. */
type ScalarOf = (tensor: TensorInfo) => number | undefined;

const THREADS = 256;

/** Drops the steps that no result needs, and inlines what costs no more for it. */
function chooseInlined(steps: Step[], results: TensorInfo[]): { needed: Step[]; inlined: Inlined } {
  // This counts a value's readers. One that must find it in memory counts as infinitely many.
  const readers = new Map(results.map(({ dataId }) => [dataId, Infinity]));
  const inlined: Inlined = new Map();
  const needed: Step[] = [];
  for (const step of steps.toReversed()) {
    const count = readers.get(step.output.dataId);
    if (!count) continue;
    needed.push(step);
    const kind = "formula" in step ? step.formula.kind : "product";
    const isInlined = (kind === "view" && count < Infinity) || (kind === "element" && count === 1);
    if (isInlined) inlined.set(step.output.dataId, step as FormulaStep);
    const added = kind === "product" ? Infinity : isInlined ? count : 1;
    for (const id of new Set(step.operands.map(({ dataId }) => dataId)))
      readers.set(id, (readers.get(id) ?? 0) + added);
  }
  return { needed: needed.reverse(), inlined };
}

/** Some compilers are slow on long shaders. */
const MOST_FORMULAS = 48;

/** Stores operands, the largest first, wherever a shader would otherwise have too many buffers or formulas. */
function limitShaders(steps: Step[], inlined: Inlined, scalarOf: ScalarOf): void {
  type Demand = { buffers: Set<DataId>; formulas: number };
  const demands = new Map<DataId, Demand>();
  const demandOf = (tensor: TensorInfo): Demand =>
    inlined.has(tensor.dataId)
      ? demands.get(tensor.dataId)!
      : { buffers: new Set(scalarOf(tensor) === undefined ? [tensor.dataId] : []), formulas: 0 };
  const total = (operands: TensorInfo[]): Demand =>
    operands
      .map(demandOf)
      .reduce((a, b) => ({ buffers: a.buffers.union(b.buffers), formulas: a.formulas + b.formulas }), {
        buffers: new Set(),
        formulas: 1,
      });
  for (const { output, operands } of steps) {
    for (const largest of operands.toSorted((a, b) => demandOf(b).buffers.size - demandOf(a).buffers.size)) {
      const { buffers, formulas } = total(operands);
      if (buffers.size > MOST_BUFFERS_READ || formulas > MOST_FORMULAS) inlined.delete(largest.dataId);
    }
    demands.set(output.dataId, total(operands));
  }
}

/** Writes the shader that stores `root`, with a thread for each element and a function for each value. */
function writeShader(root: FormulaStep, inlined: Inlined, scalarOf: ScalarOf): Call {
  const operands: TensorInfo[] = [];
  const uniforms: Uniform[] = [];
  const functions: string[] = [];
  const names = new Map<DataId, string>();
  const uniform = (type: Uniform["type"], value: number): string =>
    `uniforms.n${uniforms.push({ type, data: [value] }) - 1}`;

  function writeBody(tensor: TensorInfo): string {
    const step = tensor === root.output ? root : inlined.get(tensor.dataId);
    if (step) return step.formula.write(step.operands.map(declare), (index) => uniform("uint32", index));
    const scalar = scalarOf(tensor);
    if (scalar !== undefined) return `return ${uniform("float32", scalar)};`;
    return `return f32(x${operands.push({ ...tensor, shape: [util.sizeFromShape(tensor.shape)] }) - 1}[i]);`;
  }

  function declare(tensor: TensorInfo): string {
    if (!names.has(tensor.dataId)) {
      const body = writeBody(tensor);
      names.set(tensor.dataId, `value${functions.length}`);
      functions.push(`fn value${functions.length}(i: u32) -> f32 { ${body} }`);
    }
    return names.get(tensor.dataId)!;
  }

  const result = declare(root.output);
  const code = `${functions.join("\n")}
    fn main(index: i32) { if (index < uniforms.size) { setOutputAtIndex(index, ${result}(u32(index))); } }`;
  const size = util.sizeFromShape(root.output.shape);
  const program: Program = {
    variableNames: operands.map((_, at) => `x${at}`),
    outputShape: [size],
    workgroupSize: [THREADS, 1, 1],
    dispatch: [Math.ceil(size / THREADS), 1, 1],
    dispatchLayout: { x: [0] },
    size: true,
    uniforms: uniforms.map(({ type }, at) => `n${at}: ${type === "float32" ? "f32" : "u32"},`).join(" "),
    shaderKey: code,
    getUserCode: () => code,
  };
  return { program, operands, uniforms };
}

/** Returns the calls that give `results`, in order. */
export function fuse(steps: Step[], results: TensorInfo[], scalarOf: ScalarOf): (Call & { output: TensorInfo })[] {
  const { needed, inlined } = chooseInlined(steps, results);
  // Storing a view can add a buffer to a shader that was already counted.
  for (let before = Infinity; inlined.size < before; limitShaders(needed, inlined, scalarOf)) before = inlined.size;
  return needed
    .filter(({ output }) => !inlined.has(output.dataId))
    .map((step) => {
      const call = "call" in step ? step.call : writeShader(step, inlined, scalarOf);
      return { ...call, output: { ...step.output, shape: call.program.outputShape } };
    });
}
