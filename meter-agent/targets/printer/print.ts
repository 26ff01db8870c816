// This file prints what a source exports and all that it uses, each definition before its first use.
import * as ts from "typescript/ast";
import type { Context, Dialect, Signature, Value } from "./dialect.ts";
import { knownInteger, printAs, printExpression } from "./expressions.ts";
import { readRecord, readRoutine, readType } from "./read-types.ts";
import { joinSections, type Piece, type Section } from "./sections.ts";
import { commentsAbove, type Definition, declaredName, refuse, refuseUnknown, type Source } from "./source.ts";
import { braced, printBody } from "./statements.ts";
import { isNumber, isPointer, type RecordType, type RoutineType, type Type } from "./types.ts";

export type Width = { LANES: number; REGISTERS: number };

export type Printed = { text: string; sections: Section[]; kernels: Signature[]; records: RecordType[] };

const INLINE_TAG = /^\s*(\/\*\*\s*@inline\s*\*\/|\*\s*@inline)$|\s@inline\b/;

/** The comments that open a file, up to its first import or blank line, describe all of it. */
function fileComments(file: ts.SourceFile): string[] {
  return /^(\/\/.*\r?\n)+(?=\r?\n|import )/.exec(file.text)?.[0].trim().split(/\r?\n/) ?? [];
}

function definitionComments(node: Definition): string[] {
  const statement = ts.isVariableDeclaration(node) ? node.parent.parent : node;
  const above = commentsAbove(statement).slice(statement.pos === 0 ? fileComments(node.getSourceFile()).length : 0);
  return above.map((line) => line.replace(INLINE_TAG, "")).filter(Boolean);
}

export function print(source: Source, dialect: Dialect, width: Width): Printed {
  const pieces: (Piece & { node: Definition })[] = [];
  /** Each definition that is being printed gathers the names that it uses here. */
  const printing = [new Set<string>()];
  const done = new Map<string, unknown>();
  const records: RecordType[] = [];

  function find<Found extends Definition>(name: ts.Identifier, is: (node: ts.Node) => node is Found): Found {
    const node = source.definitions.get(name.text);
    return node && is(node) ? node : refuse(name, `The device language has no ${name.text} that can stand here.`);
  }

  /** Prints a definition the first time that it is used. */
  function once<Result>(key: string, use: ts.Node, node: Definition, make: () => [Result, string[]]): Result {
    printing.at(-1)!.add(key);
    if (done.has(key)) return (done.get(key) as Result) ?? refuse(use, "The device language has no recursion.");
    done.set(key, undefined);
    printing.push(new Set());
    const [result, lines] = make();
    done.set(key, result);
    pieces.push({
      node,
      name: key,
      text: [...definitionComments(node), ...lines].join("\n"),
      uses: [...printing.pop()!],
    });
    return result;
  }

  function findAlias(name: ts.Identifier): RecordType | RoutineType {
    const node = find(name, ts.isTypeAliasDeclaration);
    return once<RecordType | RoutineType>(name.text, name, node, () => {
      if (ts.isFunctionTypeNode(node.type)) {
        const routine = readRoutine(name.text, node.type, findAlias);
        return [routine, [dialect.routines?.define(routine) ?? refuse(name, "A kernel cannot be passed a routine.")]];
      }
      const record = readRecord(node, findAlias);
      records.push(record);
      return [record, [dialect.record(record)]];
    });
  }

  const type = (node: ts.TypeNode): Type => readType(node, findAlias);

  function constant(name: ts.Identifier): Value {
    if (name.text === "LANES" || name.text === "REGISTERS")
      return { ...knownInteger(topLevel, width[name.text]), text: dialect.name(name.text) };
    const node = find(name, ts.isVariableDeclaration);
    const text = dialect.name(name.text);
    return once(name.text, name, node, (): [Value, string[]] => {
      const declared = node.type && type(node.type);
      const given = node.initializer ?? refuseUnknown(node);
      const evaluate = (expression: ts.Expression, wanted?: Type): Value => {
        const value = wanted ? printAs(topLevel, expression, wanted) : printExpression(topLevel, expression);
        return value.constant ? value : refuse(expression, "A constant is made of literals and other constants.");
      };
      if (ts.isArrayLiteralExpression(given) && isPointer(declared) && isNumber(declared.to)) {
        const values = given.elements.map((element) => evaluate(element, declared.to).text);
        return [{ text, type: { ...declared, length: values.length } }, [dialect.table(text, declared.to, values)]];
      }
      const value = evaluate(given, declared);
      return [{ ...value, text }, [dialect.constant(text, value)]];
    });
  }

  function parameters(name: ts.Identifier): ReturnType<Context["parameters"]> {
    return find(name, ts.isFunctionDeclaration).parameters.map((node) => {
      if (!node.type || node.initializer || node.questionToken || node.dotDotDotToken)
        return refuse(node, "A parameter has a name and a type, and nothing else.");
      return { name: declaredName(node.name, node), type: type(node.type), fixed: node.type.getText() === "Fixed" };
    });
  }

  function printFunction(use: ts.Identifier, fixed: (number | undefined)[]): Signature {
    const node = find(use, ts.isFunctionDeclaration);
    const known = dialect.unrolls ? fixed : [];
    const name = [use.text, ...known.flatMap((value) => value ?? [])].join("_").replaceAll("-", "minus");
    return once(name, use, node, () => {
      if (!node.type) return refuse(node, "A function states the type that it returns.");
      const isAsync = ts.getCombinedModifierFlags(node) & ts.ModifierFlags.Async;
      if (!node.body || node.asteriskToken || node.typeParameters || isAsync) return refuseUnknown(node);
      const given = parameters(use);
      // Where the printer makes no copy for each `Fixed` argument, the compiler must.
      const needsInlining = !dialect.unrolls && given.some(({ fixed }) => fixed);
      const inline = needsInlining || commentsAbove(node).some((line) => INLINE_TAG.test(line));
      const printed = { name, parameters: given, returns: type(node.type), inline, vectorized: false };
      const variables = given.map(({ name, type, fixed }, at): [string, Value] => [
        name,
        known[at] === undefined
          ? { text: dialect.name(name), type, assignable: !fixed }
          : knownInteger(topLevel, known[at]),
      ]);
      const body = printBody(contextIn(printed, new Map(variables)), node.body);
      const ignored = given.flatMap(({ name }) => (name.startsWith("_") && dialect.ignore?.(name)) || []);
      return [printed, braced(dialect.header(printed), [...ignored, ...body])];
    });
  }

  function contextIn(caller: Pick<Signature, "returns" | "vectorized">, scope: Context["scope"]): Context {
    const useVectors = (): void => {
      caller.vectorized = true;
    };
    function callee(name: ts.Identifier, fixed: (number | undefined)[]): Signature {
      const printed = printFunction(name, fixed);
      if (printed.vectorized) useVectors();
      return printed;
    }
    return { dialect, scope, returns: caller.returns, constant, type, parameters, callee, useVectors };
  }

  const topLevel = contextIn({ returns: "void", vectorized: false }, new Map());
  const kernels = source.exported.flatMap((name) => {
    if (ts.isTypeAliasDeclaration(source.definitions.get(name.text) ?? name)) return findAlias(name) && [];
    const kernel = printFunction(name, []);
    const takesVectors = kernel.parameters.some((parameter) => parameter.type === "Vector");
    if (takesVectors || kernel.returns === "Vector" || typeof kernel.returns === "object")
      refuse(name, `The host cannot call ${name.text}: it passes no vector, and takes back only a number.`);
    return kernel;
  });
  const sections = source.files.map((file) => ({
    comment: fileComments(file).join("\n"),
    pieces: pieces.flatMap(({ node, ...piece }) => (node.getSourceFile() === file ? piece : [])),
  }));
  return { text: joinSections(sections), sections, kernels, records };
}
