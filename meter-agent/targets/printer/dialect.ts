// A dialect is a table of spellings. The printer checks the code, and asks a dialect how to write each piece of it.
import type * as ts from "typescript/ast";
import type { Field, NumberType, PointerType, RecordType, RoutineType, Type } from "./types.ts";

export type Value = {
  text: string;
  type: Type;
  /** An i32 or a boolean has this value, if it is known when the code is built. */
  known?: number;
  /** This is true of a value that is made only of literals and constants. */
  constant?: boolean;
  assignable?: boolean;
  /** A dialect that has no pointers of its own notes where a number lies in memory. */
  address?: string;
};

export type PointerValue = Omit<Value, "type"> & { type: PointerType };

export type Parameter = { name: string; type: Type };
/** `vectorized` says whether it or anything that it calls works on vectors. */
export type Signature = { name: string; parameters: Parameter[]; returns: Type; inline: boolean; vectorized: boolean };

export type Spelling = Pick<Value, "text" | "address">;

export interface Dialect {
  /** This is true if the printer must write out unrolled loops, and a copy of a function for each `Fixed` argument. */
  unrolls: boolean;
  name(name: string): string;
  /** `digits` may also be NaN or Infinity. */
  number(digits: string, type: NumberType): string;
  nothing: string;
  isPresent(pointer: string): string;
  convert(value: Value, type: NumberType): string;
  skip(pointer: PointerValue, count: Value): string;
  element(pointer: PointerValue, index: Value): Spelling;
  field(record: Value, field: Field): Spelling;
  register(registers: Value, index: Value): string;
  operate(operator: string, left: Value, right: Value): string;
  negate(value: Value): string;
  /** A built-in's name ends in its arguments' type where it takes several, as in `minFloat` and `sqrtLanes`. */
  builtIn(name: string, args: Value[]): string;
  /** `written` is the assignment in C's syntax, and `result` is what the target holds after it. */
  assign(target: Value, result: Value, written: string): string;
  variable(name: string, type: Type, value: string, isConst: boolean): string;
  room(name: string, of: "floats" | "vectors", count: Value): string;
  constant(name: string, value: Value): string;
  table(name: string, type: NumberType, values: string[]): string;
  record(record: RecordType): string;
  /** A dialect that has routines passes a `context` to each of them, and to each function that is given one. */
  routines?: { context: string; define(routine: RoutineType): string };
  /** Says that a parameter, whose name starts with an underscore, is not used. */
  ignore?(name: string): string[];
  header(signature: Signature): string;
}

/** Expressions and statements are printed within this. */
export interface Context {
  dialect: Dialect;
  /** These are the variables in sight. */
  scope: Map<string, Value>;
  returns: Type;
  constant(name: ts.Identifier): Value;
  type(node: ts.TypeNode): Type;
  parameters(callee: ts.Identifier): (Parameter & { fixed: boolean })[];
  /** Prints a function if that has not been done. `fixed` has the value of each `Fixed` argument that is known. */
  callee(name: ts.Identifier, fixed: (number | undefined)[]): Signature;
  /** Notes that the function being printed works on vectors. */
  useVectors(): void;
}
