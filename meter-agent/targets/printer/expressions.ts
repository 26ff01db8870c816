// This file types and prints expressions. No number changes its type unasked, so every target rounds alike.
import * as ts from "typescript/ast";
import type { Context, PointerValue, Value } from "./dialect.ts";
import { refuse, refuseUnknown } from "./source.ts";
import { CONST_FLOATS, describe, FLOATS, fits, isNumber, isPointer, isRecord, isRoutine, type Type } from "./types.ts";

type Operation = { takes: string[]; compares?: true; fold(a: number, b: number): number | boolean };

const NUMBERS = ["i32", "f32", "f64"];
const ARITHMETIC = [...NUMBERS, "Vector"];
const OPERATORS: Record<string, Operation> = {
  "+": { takes: ARITHMETIC, fold: (a, b) => a + b },
  "-": { takes: ARITHMETIC, fold: (a, b) => a - b },
  "*": { takes: ARITHMETIC, fold: (a, b) => a * b },
  "/": { takes: ARITHMETIC, fold: (a, b) => a / b },
  "%": { takes: ["i32"], fold: (a, b) => a % b },
  "<<": { takes: ["i32"], fold: (a, b) => a << b },
  ">>": { takes: ["i32"], fold: (a, b) => a >> b },
  "&": { takes: ["i32"], fold: (a, b) => a & b },
  "|": { takes: ["i32"], fold: (a, b) => a | b },
  "^": { takes: ["i32"], fold: (a, b) => a ^ b },
  "<": { takes: NUMBERS, compares: true, fold: (a, b) => a < b },
  "<=": { takes: NUMBERS, compares: true, fold: (a, b) => a <= b },
  ">": { takes: NUMBERS, compares: true, fold: (a, b) => a > b },
  ">=": { takes: NUMBERS, compares: true, fold: (a, b) => a >= b },
  "===": { takes: [...NUMBERS, "boolean", "pointer"], compares: true, fold: (a, b) => a === b },
  "!==": { takes: [...NUMBERS, "boolean", "pointer"], compares: true, fold: (a, b) => a !== b },
  "&&": { takes: ["boolean"], fold: (a, b) => a && b },
  "||": { takes: ["boolean"], fold: (a, b) => a || b },
};

/** Each primitive has its result's type, and then its parameters'. */
const PRIMITIVES: Record<string, Type[]> = {
  splat: ["Vector", "f32"],
  load: ["Vector", CONST_FLOATS, "i32"],
  store: ["void", FLOATS, "i32", "Vector"],
  loadSome: ["Vector", CONST_FLOATS, "i32", "i32"],
  storeSome: ["void", FLOATS, "i32", "Vector", "i32"],
  keepSome: ["Vector", "Vector", "i32"],
  madd: ["Vector", "Vector", "Vector", "Vector"],
  sumLanes: ["f32", "Vector"],
  zipLow: ["Vector", "Vector", "Vector"],
  zipHigh: ["Vector", "Vector", "Vector"],
  joinHalves: ["Vector", "Vector", "Vector"],
  swapHalves: ["Vector", "Vector"],
  powerOfTwo: ["Vector", "Vector"],
};

const STANDARD: Record<string, { takes: string[]; count: number; returns?: Type }> = {
  "Math.min": { takes: ARITHMETIC, count: 2 },
  "Math.max": { takes: ARITHMETIC, count: 2 },
  "Math.abs": { takes: ARITHMETIC, count: 1 },
  "Math.sqrt": { takes: ["f32", "f64", "Vector"], count: 1 },
  "Math.floor": { takes: ["f32", "f64"], count: 1 },
  "Number.isNaN": { takes: ["f32", "f64"], count: 1, returns: "boolean" },
  "Number.isFinite": { takes: ["f32", "f64"], count: 1, returns: "boolean" },
};
const SUFFIXES: Record<string, string> = { i32: "Int", f32: "Float", f64: "Double", Vector: "Lanes" };
const SPECIAL_NUMBERS: Record<string, string> = { "Number.NaN": "NaN", "Number.POSITIVE_INFINITY": "Infinity" };

/** An expression of literals takes its type from what it meets. */
function isLiteral(node: ts.Expression): boolean {
  if (ts.isParenthesizedExpression(node)) return isLiteral(node.expression);
  if (ts.isPrefixUnaryExpression(node)) return isLiteral(node.operand);
  if (ts.isBinaryExpression(node)) return isLiteral(node.left) && isLiteral(node.right);
  if (ts.isConditionalExpression(node)) return isLiteral(node.whenTrue) && isLiteral(node.whenFalse);
  return ts.isNumericLiteral(node) || node.kind === ts.SyntaxKind.NullKeyword || node.getText() in SPECIAL_NUMBERS;
}

export function knownInteger(context: Context, known: number): Value {
  return { text: context.dialect.number(`${known}`, "i32"), type: "i32", known, constant: true };
}

function printNumber(context: Context, node: ts.Node, digits: string, hint: Type | undefined): Value {
  const isWhole = /^\d+$/.test(digits);
  const type = hint === "f64" ? hint : hint === "f32" || hint === "Vector" || !isWhole ? "f32" : "i32";
  if (/^0[a-z]/i.test(digits) || (type === "i32" && Number(digits) >= 2 ** 31)) refuseUnknown(node);
  if (type === "i32") return knownInteger(context, Number(digits));
  return { text: context.dialect.number(digits, type), type, constant: true };
}

export function coerce(context: Context, node: ts.Node, value: Value, wanted: Type): Value {
  if (value.type === "f32" && wanted === "Vector")
    return { text: context.dialect.builtIn("splat", [value]), type: wanted };
  if (fits(value.type, wanted)) return value;
  return refuse(node, `\`${node.getText()}\` is ${describe(value.type)}, where ${describe(wanted)} is needed.`);
}

export function printAs(context: Context, node: ts.Expression, wanted: Type): Value {
  return coerce(context, node, printExpression(context, node, wanted), wanted);
}

/** A condition is a boolean, or a pointer that may be null. */
export function printCondition(context: Context, node: ts.Expression): Value {
  const value = printExpression(context, node);
  if (typeof value.type === "object") return { text: context.dialect.isPresent(value.text), type: "boolean" };
  return coerce(context, node, value, "boolean");
}

/** Prints some expressions that must have one type. */
function printAlike(context: Context, nodes: readonly ts.Expression[], hint?: Type): Value[] {
  const typed = nodes.map((node) => (isLiteral(node) ? undefined : printExpression(context, node, hint)));
  const hasFraction = nodes.some((node, at) => !typed[at] && printExpression(context, node, hint).type === "f32");
  const types = typed.flatMap((value) => value?.type ?? []);
  const met = types.find((type) => type === "Vector" || (isPointer(type) && type.readonly)) ?? types[0];
  const values = nodes.map(
    (node, at) => typed[at] ?? printExpression(context, node, met ?? (hasFraction ? "f32" : hint)),
  );
  return values.map((value, at) => coerce(context, nodes[at], value, met ?? values[0].type));
}

export function operate(context: Context, node: ts.Node, operator: string, left: Value, right: Value): Value {
  const { takes, compares, fold } = OPERATORS[operator] ?? refuseUnknown(node);
  if (!takes.includes(isPointer(left.type) ? "pointer" : describe(left.type)))
    refuse(node, `${operator} does not work on ${describe(left.type)}.`);
  const known =
    left.known === undefined || right.known === undefined ? undefined : Number(fold(left.known, right.known)) | 0;
  const text = context.dialect.operate(operator.replace(/^(.=)=$/, "$1"), left, right);
  return { text, type: compares ? "boolean" : left.type, known, constant: left.constant && right.constant };
}

function printBinary(context: Context, node: ts.BinaryExpression, hint?: Type): Value {
  const operator = node.operatorToken.getText();
  const { takes, compares } = OPERATORS[operator] ?? refuseUnknown(node);
  const sides = [node.left, node.right];
  // A side that is known to settle the answer hides the other, which may use what this target lacks.
  const first = takes[0] === "boolean" ? printCondition(context, node.left) : undefined;
  if (first?.known === Number(operator === "||")) return first;
  const [left, right] =
    takes[0] === "boolean"
      ? [first!, printCondition(context, node.right)]
      : printAlike(context, sides, compares ? undefined : hint);
  return operate(context, node, operator, left, right);
}

function printUnary(context: Context, node: ts.PrefixUnaryExpression, hint?: Type): Value {
  if (node.operator === ts.SyntaxKind.ExclamationToken) {
    const { text, known } = printCondition(context, node.operand);
    return { text: `!${text}`, type: "boolean", known: known === undefined ? known : 1 - known };
  }
  if (node.operator !== ts.SyntaxKind.MinusToken) return refuseUnknown(node);
  const value = printExpression(context, node.operand, hint);
  if (!ARITHMETIC.includes(describe(value.type))) refuse(node, `- does not work on ${describe(value.type)}.`);
  const { type, constant, known } = value;
  return { text: context.dialect.negate(value), type, constant, known: known && -known };
}

/** Vectors are compared only by `<` or `>` before a `?`, which then chooses lane by lane. */
function printChoice(context: Context, node: ts.ConditionalExpression, hint?: Type): Value {
  const { condition, whenTrue, whenFalse } = node;
  if (ts.isBinaryExpression(condition) && ["<", ">"].includes(condition.operatorToken.getText())) {
    const sides = printAlike(context, [condition.left, condition.right]);
    if (sides[0].type === "Vector") {
      if (condition.operatorToken.getText() === ">") sides.reverse();
      const choices = [whenTrue, whenFalse].map((choice) => printAs(context, choice, "Vector"));
      return { text: context.dialect.builtIn("whereLess", [...sides, ...choices]), type: "Vector" };
    }
  }
  const test = printCondition(context, condition);
  const [yes, no] = printAlike(context, [whenTrue, whenFalse], hint);
  if (test.known !== undefined) return { ...(test.known ? yes : no), assignable: false };
  return { text: `${test.text} ? ${yes.text} : ${no.text}`, type: fits(no.type, yes.type) ? yes.type : no.type };
}

function printArguments(context: Context, node: ts.CallExpression, types: Type[]): Value[] {
  if (node.arguments.length !== types.length) refuse(node, `This call needs ${types.length} arguments.`);
  return node.arguments.map((argument, at) => printAs(context, argument, types[at]));
}

function printPointer(context: Context, node: ts.Expression): PointerValue {
  const value = printExpression(context, node);
  return isPointer(value.type) ? { ...value, type: value.type } : refuse(node, `\`${node.getText()}\` is no pointer.`);
}

function printCall(context: Context, node: ts.CallExpression, hint?: Type): Value {
  const { dialect } = context;
  const name = node.expression.getText();
  if (isNumber(name as Type) && node.arguments.length === 1) {
    const value = printExpression(
      context,
      node.arguments[0],
      isLiteral(node.arguments[0]) ? (name as Type) : undefined,
    );
    if (!isNumber(value.type) && value.type !== "boolean") refuse(node, `${describe(value.type)} is no number.`);
    return { text: dialect.convert(value, name as "f32"), type: name as Type, constant: value.constant };
  }
  if (name === "skip" && node.arguments.length === 2) {
    const pointer = printPointer(context, node.arguments[0]);
    const type = { ...pointer.type, length: undefined };
    return { text: dialect.skip(pointer, printAs(context, node.arguments[1], "i32")), type };
  }
  if (Object.hasOwn(PRIMITIVES, name)) {
    const [type, ...parameters] = PRIMITIVES[name];
    context.useVectors();
    return { text: dialect.builtIn(name, printArguments(context, node, parameters)), type };
  }
  if (Object.hasOwn(STANDARD, name)) {
    const { takes, count, returns } = STANDARD[name];
    if (node.arguments.length !== count) refuse(node, `This call needs ${count} arguments.`);
    const args = printAlike(context, node.arguments, hint);
    const type = describe(args[0].type);
    if (!takes.includes(type)) refuse(node, `${name} does not work on ${type}.`);
    return { text: dialect.builtIn(name.split(".")[1] + SUFFIXES[type], args), type: returns ?? args[0].type };
  }
  const routine = context.scope.get(name)?.type;
  if (isRoutine(routine)) {
    const args = printArguments(
      context,
      node,
      routine.parameters.map(({ type }) => type),
    );
    return {
      text: `${name}(${[dialect.routines!.context, ...args.map(({ text }) => text)].join(", ")})`,
      type: routine.returns,
    };
  }
  if (!ts.isIdentifier(node.expression) || context.scope.has(name)) return refuseUnknown(node);
  const parameters = context.parameters(node.expression);
  const args = printArguments(
    context,
    node,
    parameters.map(({ type }) => type),
  );
  const fixed = args.map(({ known }, at) => (parameters[at].fixed ? known : undefined));
  const unknown = parameters.find((parameter, at) => parameter.fixed && fixed[at] === undefined);
  if (unknown && dialect.unrolls) refuse(node, `${unknown.name} must be known when the code is built.`);
  const callee = context.callee(node.expression, fixed);
  const texts = args.map(({ text }) => text);
  if (parameters.some(({ type }) => isRoutine(type))) texts.unshift(dialect.routines!.context);
  return { text: `${dialect.name(callee.name)}(${texts.join(", ")})`, type: callee.returns };
}

function printElement(context: Context, node: ts.ElementAccessExpression): Value {
  const { dialect } = context;
  const index = printAs(context, node.argumentExpression, "i32");
  const registers = context.scope.get(node.expression.getText());
  if (registers?.type === "vectors") {
    if (dialect.unrolls && !(index.known! >= 0 && index.known! < registers.known!))
      refuse(node, "An index into vectors must be within them, and known when the code is built.");
    return { text: dialect.register(registers, index), type: "Vector", assignable: true };
  }
  const pointer = printPointer(context, node.expression);
  const { to, readonly } = pointer.type;
  if (isRecord(to) && readonly) refuse(node, "Records are reached through a Pointer.");
  return { ...dialect.element(pointer, index), type: to, assignable: !readonly && !isRecord(to) };
}

function printField(context: Context, node: ts.PropertyAccessExpression): Value {
  const parent = printExpression(context, node.expression);
  const { type } = parent;
  if (isPointer(type) && type.length && node.name.text === "length") return knownInteger(context, type.length);
  const field = isRecord(type) && !node.questionDotToken && type.fields.find(({ name }) => name === node.name.text);
  if (!field) return refuse(node, `${describe(type)} has no field ${node.name.text}.`);
  return {
    ...context.dialect.field(parent, field),
    type: field.type,
    assignable: !isRecord(field.type) && !type.readonly,
  };
}

/** `hint` is the type that a literal takes. */
export function printExpression(context: Context, node: ts.Expression, hint?: Type): Value {
  if (ts.isNumericLiteral(node)) return printNumber(context, node, node.getText().replaceAll("_", ""), hint);
  if (Object.hasOwn(SPECIAL_NUMBERS, node.getText()))
    return printNumber(context, node, SPECIAL_NUMBERS[node.getText()], hint);
  if (node.kind === ts.SyntaxKind.TrueKeyword || node.kind === ts.SyntaxKind.FalseKeyword)
    return { text: node.getText(), type: "boolean", known: Number(node.getText() === "true"), constant: true };
  if (node.kind === ts.SyntaxKind.NullKeyword)
    return { text: context.dialect.nothing, type: typeof hint === "object" ? hint : FLOATS };
  if (ts.isIdentifier(node)) return context.scope.get(node.text) ?? context.constant(node);
  if (ts.isParenthesizedExpression(node)) {
    const value = printExpression(context, node.expression, hint);
    return { ...value, text: `(${value.text})` };
  }
  if (ts.isBinaryExpression(node)) return printBinary(context, node, hint);
  if (ts.isPrefixUnaryExpression(node)) return printUnary(context, node, hint);
  if (ts.isConditionalExpression(node)) return printChoice(context, node, hint);
  if (ts.isCallExpression(node)) return printCall(context, node, hint);
  if (ts.isElementAccessExpression(node)) return printElement(context, node);
  if (ts.isPropertyAccessExpression(node)) return printField(context, node);
  return refuseUnknown(node);
}
