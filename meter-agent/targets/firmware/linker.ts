// This file prints a device's wiring as C: a small function for each routine, which calls a rule, a kernel or some steps.
import { code } from "#firmware";
import * as rules from "../../device/rules/index.ts";
import type { Argument, FormulaSource, Place, Step, Variable } from "../../program/steps.ts";
import { findWiring, type Routine, type StepWiring, type Wiring } from "../../program/wiring.ts";
import { declareInC, listParametersInC } from "../printer/c.ts";
import type { Parameter, Signature } from "../printer/dialect.ts";
import { isNumber, isPointer, isRecord, isRoutine, type NumberType, type Type } from "../printer/types.ts";
import type { Arena } from "../wasm/arena.ts";
import { printFormula } from "./formulas.ts";
import { Members } from "./members.ts";
import { NotPrintable, spellBlock, spellCall, spellName, spellNumber, spellRecord } from "./spelling.ts";

const RULE_NAMES = new Map<unknown, string>(Object.entries(rules).map(([name, rule]) => [rule, name]));

/** These are the routines' parameters that stand for the variables of steps. Firmware runs one row at a time. */
const VARIABLES: Record<string, string> = { accumulate: "adds", lossShare: "share", rate: "rate", updates: "updates" };

export type Call = Pick<Signature, "parameters" | "returns">;

export class Linker {
  readonly members: Members;
  /** These are the rules and kernels that are called. */
  readonly called = new Set<string>();
  /** These are the functions and constants that were printed, each after those that it uses. */
  readonly definitions: string[] = [];
  readonly #arena: Arena;
  readonly #settings: string[];
  readonly #names = new Map<Routine | FormulaSource | string, string>();

  /** An argument that is named in `settings` differs from device to device, and is read from the starting data. */
  constructor(arena: Arena, settings: string[]) {
    this.members = new Members(arena);
    this.#arena = arena;
    this.#settings = settings;
  }

  /** Prints a routine for its `role` if that has not been done, and returns its name. */
  link(routine: Routine, role: string, call: Call): string {
    const wiring = findWiring(routine);
    if (!wiring)
      throw new NotPrintable(
        "it has a replay buffer, or a plug-in's optimizer or schedule, which run only in JavaScript",
      );
    return this.#define(routine, `wired ${role}`, (name) => {
      const body = "steps" in wiring ? this.#printSteps(wiring) : this.#printCall(wiring, call);
      const unused = ["meter", ...call.parameters.map((parameter) => parameter.name)].filter(
        (parameter) => !new RegExp(`(?<![\\w.>])${parameter}\\b`).test(body.join()),
      );
      const header = `static ${declareInC(call.returns, name)}(${listParametersInC(call.parameters, true)})`;
      return spellBlock(header, [...unused.map((parameter) => `(void)${parameter};`), ...body]).join("\n");
    });
  }

  #define(key: Routine | FormulaSource | string, words: string, print: (name: string) => string): string {
    if (this.#names.has(key)) return this.#names.get(key)!;
    const taken = [...this.#names.values()];
    let name = spellName(words);
    for (let count = 2; taken.includes(name); count++) name = spellName(words) + count;
    this.#names.set(key, name);
    const text = print(name);
    this.definitions.push(text);
    return name;
  }

  #findSignature(name: string): Signature {
    this.called.add(name);
    return code.functions[name];
  }

  #printCall({ callee, bound }: Exclude<Wiring, StepWiring>, call: Call): string[] {
    const { name, parameters } = this.#findSignature(typeof callee === "string" ? callee : RULE_NAMES.get(callee)!);
    const args = parameters.map((parameter, at) =>
      at < bound.length ? this.#printBound(bound[at], parameter) : call.parameters[at - bound.length].name,
    );
    const context = parameters.some(({ type }) => isRoutine(type)) ? ["meter"] : [];
    return spellCall(`${call.returns === "void" ? "" : "return "}${name}`, [...context, ...args]);
  }

  #printBound(value: unknown, { name, type }: Parameter): string {
    if (value === null) return "NULL";
    if (isNumber(type))
      return this.#settings.includes(name) ? `meter->start->${name}` : spellNumber(value as number, type);
    if (isRoutine(type)) return this.link(value as Routine, name, type);
    const { byteOffset, length } = value as { byteOffset?: number; length?: number };
    if (isPointer(type)) return length === 0 ? "NULL" : this.members.pointTo(byteOffset!, type.to);
    if (!isRecord(type)) throw new Error(`${name} cannot be bound.`);
    if (type.readonly) {
      const fields = spellRecord(type, value as object)
        .replace("{", "{\n  ")
        .replaceAll(", ", ",\n  ")
        .replace("}", ",\n}");
      return `&${this.#define(fields, `wired ${name}`, (constant) => `static const ${type.name} ${constant} = ${fields};`)}`;
    }
    if (byteOffset === undefined) return this.members.pointToRecord(value as object, name, type);
    return this.members.pointTo(byteOffset, type);
  }

  #printSteps({ steps, room, after }: StepWiring): string[] {
    let scalars = 0;
    const printPlace = ({ region, offset, bytes }: Place, element: NumberType): string => {
      if (region === "scalars") {
        scalars = Math.max(scalars, (offset + bytes) / 4);
        return `&scalars[${offset / 4}]`;
      }
      // C may not point before an array, so the row's position is added here, and not by the kernel.
      if (region === "positions") return "(const int[]){0}";
      if (region !== "values" && region !== "real")
        return this.members.pointTo(room.range(region).address + offset, element);
      const series = this.members.pointTo(this.#arena.range(region).address, element);
      const position = this.members.pointTo(room.range("positions").address, "i32");
      return `&${series}[${position}[0]${offset === 0 ? "" : ` ${offset < 0 ? "-" : "+"} ${Math.abs(offset) / 4}`}]`;
    };
    const printVariable = ({ variable, times }: Variable): string =>
      typeof variable === "number" ? `scalars[${variable}]` : variable === "rows" ? `${times}` : VARIABLES[variable];
    function printArgument(argument: Argument, type: Type): string {
      if (argument === undefined) return "NULL";
      if (typeof argument !== "object")
        return isNumber(type) ? spellNumber(Number(argument), type) : `${Boolean(argument)}`;
      return "region" in argument
        ? printPlace(argument, isPointer(type) ? (type.to as NumberType) : "f32")
        : printVariable(argument);
    }
    const printStep = ({ kernel, args, partOf }: Step, at: number): string[] => {
      if (!partOf) {
        const { parameters } = this.#findSignature(kernel);
        return spellCall(
          kernel,
          parameters.map(({ type }, place) => printArgument(args[place], type)),
        );
      }
      if (partOf === steps[at - 1]?.partOf) return [];
      const { source, places, named, matrix } = partOf;
      const name = this.#define(source, "apply formula", (given) => printFormula(given, source));
      return spellCall(name, [
        ...[...places, ...named].map((arg) => printArgument(arg, "f32")),
        `${matrix.rows}`,
        `${matrix.columns}`,
      ]);
    };
    const first = after ? [`${this.link(after, "runForward", { parameters: [], returns: "void" })}(meter);`] : [];
    const lines = steps.flatMap(printStep);
    return [...(scalars > 0 ? [`float scalars[${scalars}];`] : []), ...first, ...lines];
  }
}
