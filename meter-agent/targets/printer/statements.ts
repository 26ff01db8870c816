// This file prints statements, as lists of lines. A branch that is ruled out when the code is built is left out.
import * as ts from "typescript/ast";
import type { Context, Value } from "./dialect.ts";
import { knownInteger, operate, printAs, printCondition, printExpression } from "./expressions.ts";
import { commentAfter, commentsAbove, declaredName, refuse, refuseUnknown } from "./source.ts";
import { FLOATS } from "./types.ts";

function within(context: Context): Context {
  return { ...context, scope: new Map(context.scope) };
}

export function braced(opening: string, lines: string[]): string[] {
  return [`${opening} {`.trimStart(), ...lines.map((line) => line && `  ${line}`), "}"];
}

/** Returns the one argument of a call to `name`, if `node` is such a call. */
function argumentTo(name: string, node: ts.Expression): ts.Expression | undefined {
  const isCall = ts.isCallExpression(node) && node.expression.getText() === name && node.arguments.length === 1;
  return isCall ? node.arguments[0] : undefined;
}

function printKnown(context: Context, node: ts.Expression): Value {
  const value = printAs(context, node, "i32");
  return value.known === undefined
    ? refuse(node, `\`${node.getText()}\` must be known when the code is built.`)
    : value;
}

function printVariable(context: Context, list: ts.VariableDeclarationList): string {
  const { dialect, scope } = context;
  const [node] = list.declarations;
  if (list.declarations.length > 1 || !node.initializer || !(list.flags & (ts.NodeFlags.Let | ts.NodeFlags.Const)))
    return refuse(list, "A declaration has `let` or `const`, one name and a first value.");
  const name = declaredName(node.name, node);
  const text = dialect.name(name);
  for (const kind of ["floats", "vectors"] as const) {
    const size = argumentTo(kind, node.initializer);
    if (!size) continue;
    const count = printKnown(context, size);
    scope.set(name, kind === "floats" ? { text, type: FLOATS } : { text, type: kind, known: count.known });
    return dialect.room(text, kind, count);
  }
  const declared = node.type && context.type(node.type);
  const value = declared ? printAs(context, node.initializer, declared) : printExpression(context, node.initializer);
  const type = declared ?? value.type;
  if (type === "void" || type === "vectors") refuseUnknown(node);
  const isConst = (list.flags & ts.NodeFlags.Const) !== 0;
  scope.set(name, { text, type, assignable: !isConst, known: isConst && dialect.unrolls ? value.known : undefined });
  return dialect.variable(text, type, value.text, isConst);
}

/** Assignments stand only here, and never within an expression, where C would leave their order open. */
function printEffect(context: Context, node: ts.Expression): string {
  if (ts.isCallExpression(node)) return printExpression(context, node).text;
  if (!ts.isPostfixUnaryExpression(node) && !ts.isBinaryExpression(node)) return refuseUnknown(node);
  const operator = ts.isBinaryExpression(node) ? node.operatorToken.getText() : ts.tokenToString(node.operator)!;
  if (ts.isBinaryExpression(node) && operator === ",")
    return `${printEffect(context, node.left)}, ${printEffect(context, node.right)}`;
  if (!/^(\+\+|--|([-+*/%&|]|<<|>>)?=)$/.test(operator)) return refuseUnknown(node);
  const changed = ts.isBinaryExpression(node) ? node.left : node.operand;
  const target = printExpression(context, changed);
  if (!target.assignable) refuse(node, `\`${changed.getText()}\` cannot be changed.`);
  if (ts.isPostfixUnaryExpression(node)) {
    const one = { text: context.dialect.number("1", target.type as "i32"), type: target.type };
    if (target.type === "Vector") refuseUnknown(node);
    return context.dialect.assign(target, operate(context, node, operator[0], target, one), target.text + operator);
  }
  const value = printAs(context, node.right, target.type);
  const whole = { ...value, text: `(${value.text})` };
  const result = operator === "=" ? value : operate(context, node, operator.slice(0, -1), target, whole);
  return context.dialect.assign(target, result, `${target.text} ${operator} ${value.text}`);
}

export function printBody(context: Context, node: ts.Statement): string[] {
  const inner = within(context);
  return (ts.isBlock(node) ? node.statements : [node]).flatMap((statement) => {
    const lines = printStatement(inner, statement);
    if (lines.length === 0) return [];
    // A body with no braces ends where its parent does, which prints the comment after it.
    if (ts.isBlock(node)) lines.push(lines.pop() + commentAfter(statement));
    return [...commentsAbove(statement), ...lines];
  });
}

function printIf(context: Context, { expression, thenStatement, elseStatement }: ts.IfStatement): string[] {
  const { text, known } = printCondition(context, expression);
  if (known !== undefined) {
    const taken = known ? thenStatement : elseStatement;
    if (!taken) return [];
    return ts.isBlock(taken) ? braced("", printBody(context, taken)) : printBody(context, taken);
  }
  const lines = braced(`if (${text})`, printBody(context, thenStatement));
  const others = elseStatement ? printBody(context, elseStatement) : [];
  if (others.length === 0) return lines;
  const isChain = ts.isIfStatement(elseStatement!) && others[0].startsWith("if (");
  const [first, ...rest] = isChain ? others : braced("", others);
  return [...lines.slice(0, -1), `} else ${first}`, ...rest];
}

function printFor(outer: Context, node: ts.ForStatement): string[] {
  const context = within(outer);
  const { initializer, condition, incrementor } = node;
  if (initializer && !ts.isVariableDeclarationList(initializer)) return refuseUnknown(initializer);
  const first = initializer ? printVariable(context, initializer) : "";
  const test = condition ? ` ${printCondition(context, condition).text}` : "";
  const next = incrementor ? ` ${printEffect(context, incrementor)}` : "";
  return braced(`for (${first};${test};${next})`, printBody(context, node.statement));
}

function printUnrolled(outer: Context, node: ts.ForOfStatement): string[] {
  const context = within(outer);
  const limit = argumentTo("unrolled", node.expression);
  if (!limit || !ts.isVariableDeclarationList(node.initializer)) return refuseUnknown(node);
  const name = declaredName(node.initializer.declarations[0].name, node);
  if (context.dialect.unrolls) {
    return Array.from({ length: printKnown(outer, limit).known! }).flatMap((_, turn) => {
      context.scope.set(name, knownInteger(context, turn));
      return braced("", printBody(context, node.statement));
    });
  }
  const { text, known } = printAs(outer, limit, "i32");
  if (known === 0) return [];
  context.scope.set(name, { text: name, type: "i32" });
  const count = /[?<>&|]/.test(text) ? `(${text})` : text;
  return braced(`UNROLLED for (int ${name} = 0; ${name} < ${count}; ${name}++)`, printBody(context, node.statement));
}

function printJump(node: ts.BreakOrContinueStatement): string[] {
  const loop = ts.findAncestor(node, (parent) => ts.isIterationStatement(parent, false));
  if (node.label || !loop || ts.isForOfStatement(loop)) refuse(node, "Only a plain loop can be left early.");
  return [ts.isBreakStatement(node) ? "break;" : "continue;"];
}

function printStatement(context: Context, node: ts.Statement): string[] {
  if (ts.isVariableStatement(node)) return [`${printVariable(context, node.declarationList)};`];
  if (ts.isExpressionStatement(node)) return [`${printEffect(context, node.expression)};`];
  if (ts.isIfStatement(node)) return printIf(context, node);
  if (ts.isForStatement(node)) return printFor(context, node);
  if (ts.isForOfStatement(node)) return printUnrolled(context, node);
  if (ts.isWhileStatement(node))
    return braced(`while (${printCondition(context, node.expression).text})`, printBody(context, node.statement));
  if (ts.isBreakOrContinueStatement(node)) return printJump(node);
  if (!ts.isReturnStatement(node)) return refuseUnknown(node);
  if (!node.expression && context.returns !== "void") refuse(node, "This function must return a value.");
  return [node.expression ? `return ${printAs(context, node.expression, context.returns).text};` : "return;"];
}
