// Runs what is written over `Arithmetic`: by a fused kernel where one matches, else an operation at a time.
import { type Arithmetic, arithmeticOf } from "../../arithmetic.ts";
import { UNLIMITED } from "../../budget.ts";
import type { Named } from "../../optimizers.ts";
import { Arena } from "./arena.ts";
import { kernels, SCALAR, TENSOR } from "./kernels.ts";

/** A tensor, a scalar, or the result of an earlier instruction. */
export type Term = { kind: "t" | "s" | "r"; index: number };
type Instruction = { op: keyof Arithmetic<Term>; a: Term; b: Term };
/** `outputs` gives the term that replaces each tensor, if one does. */
type Program = { instructions: Instruction[]; outputs: (Term | undefined)[]; scalars: number[] };

/** `tensors` are addresses of `count` floats each. Both arrays follow the order of the formula's names. */
type Run = (tensors: number[], scalars: number[], count: number) => void;

export type Formula = { operationsEach: number; fused: boolean; run: Run };

type Definition = (math: Arithmetic<Term>, given: Named<Term>) => Named<Term>;

/** Named scalars come first in `Program.scalars`, and the formula's constants after them. */
function trace(tensors: string[], scalars: string[], define: Definition): Program {
  const program: Program = { instructions: [], outputs: [], scalars: scalars.map(() => 0) };
  const term = (value: Term | number): Term =>
    typeof value === "number" ? { kind: "s", index: program.scalars.push(value) - 1 } : value;
  const record =
    (op: Instruction["op"]) =>
    (a: Term | number, b: Term | number = a): Term => ({
      kind: "r",
      index: program.instructions.push({ op, a: term(a), b: term(b) }) - 1,
    });
  const given: Named<Term> = {};
  for (const [index, name] of tensors.entries()) given[name] = { kind: "t", index };
  for (const [index, name] of scalars.entries()) given[name] = { kind: "s", index };
  const results = define(arithmeticOf(record), given);
  program.outputs = tensors.map((name) => results[name]);
  return program;
}

/** A program's form, with every scalar written as `s`. */
function patternOf({ instructions, outputs }: Program): string {
  const show = (term?: Term): string => (!term ? "-" : term.kind === "s" ? "s" : `${term.kind}${term.index}`);
  return `${instructions.map(({ op, a, b }) => `${op}(${show(a)},${show(b)})`).join(" ")} → ${outputs.map(show).join(" ")}`;
}

/** Fused kernels by pattern. Each takes its scalars in the order that they stand in the pattern. */
const FUSED: Record<string, Run> = {
  "mul(s,t2) mul(s,t1) add(r0,r1) mul(s,t3) mul(s,t1) mul(r4,t1) add(r3,r5) sqrt(r6,r6) add(r7,s) div(r2,r8) mul(s,r9) sub(t0,r10) → r11 - r2 r6":
    (t, s, count) => kernels.moments(t[0], t[1], t[2], t[3], count, s[0], s[1], s[2], s[3], s[5], s[4]),
  "sub(t1,t2) mul(s,r0) mul(r1,t3) mul(r2,s) → r3 - - -": (t, s, count) =>
    kernels.maskedDifference(t[0], t[1], t[2], t[3], count, s[0] * s[1]),
};

function fuse(program: Program, kernel: Run): Run {
  const sources = program.instructions.flatMap(({ a, b }) => [a, b]).filter(({ kind }) => kind === "s");
  const values = sources.map(({ index }) => program.scalars[index]);
  return (tensors, scalars, count) => {
    for (let at = 0; at < sources.length; at++) {
      if (sources[at].index < scalars.length) values[at] = scalars[sources[at].index];
    }
    kernel(tensors, values, count);
  };
}

/** Floats of a tensor that go through all the instructions together, and so stay in the first cache. */
const BLOCK = 1024;

/** Intermediate results lie outside any device's arena: on a device they would be registers. */
function interpret({ instructions, outputs, scalars: constants }: Program): Run {
  const room = new Arena(
    [
      { name: "scalars", kind: "buffers", bytes: 16 * constants.length },
      { name: "results", kind: "buffers", bytes: 4 * BLOCK * instructions.length },
    ],
    UNLIMITED,
  );
  const lanes = room.floats("scalars");
  const results = room.floats("results").byteOffset;
  const stepOf = ({ kind }: Term): number => (kind === "s" ? SCALAR : TENSOR);
  const addressOf = ({ kind, index }: Term, tensors: number[], done: number): number =>
    kind === "t"
      ? tensors[index] + 4 * done
      : kind === "s"
        ? lanes.byteOffset + 16 * index
        : results + 4 * BLOCK * index;

  return (tensors, scalars, count) => {
    for (let lane = 0; lane < lanes.length; lane++) lanes[lane] = scalars[lane >> 2] ?? constants[lane >> 2];
    for (let done = 0; done < count; done += BLOCK) {
      const size = Math.min(BLOCK, count - done);
      for (const [index, { op, a, b }] of instructions.entries()) {
        const out = results + 4 * BLOCK * index;
        if (op === "sqrt" || op === "abs" || op === "sign")
          kernels[op](out, addressOf(a, tensors, done), stepOf(a), size);
        else kernels[op](out, addressOf(a, tensors, done), stepOf(a), addressOf(b, tensors, done), stepOf(b), size);
      }
      for (const [index, term] of outputs.entries()) {
        if (term) kernels.copy(tensors[index] + 4 * done, addressOf(term, tensors, done), stepOf(term), size);
      }
    }
  };
}

/** `define` returns new values for some of the tensors. A formula keeps its room for good, so compile it once. */
export function compileFormula(tensors: string[], scalars: string[], define: Definition): Formula {
  const program = trace(tensors, scalars, define);
  const operationsEach = program.instructions.length;
  // A tensor handed on as it is must be read before any tensor is overwritten.
  program.outputs = program.outputs.map((term) => {
    if (term?.kind !== "t") return term;
    const one: Term = { kind: "s", index: program.scalars.push(1) - 1 };
    return { kind: "r", index: program.instructions.push({ op: "mul", a: term, b: one }) - 1 };
  });
  const kernel = FUSED[patternOf(program)];
  return { operationsEach, fused: Boolean(kernel), run: kernel ? fuse(program, kernel) : interpret(program) };
}
