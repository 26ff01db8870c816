// This file reads the device language's types, and lays out its records as C does.
import * as ts from "typescript/ast";
import { commentsAbove, declaredName, refuse, refuseUnknown } from "./source.ts";
import {
  CONST_FLOATS,
  FLOATS,
  isNumber,
  isRecord,
  type NumberType,
  type RecordType,
  type RoutineType,
  sizeInBytes,
  type Type,
} from "./types.ts";

const NAMED: Record<string, Type> = {
  i32: "i32",
  f32: "f32",
  f64: "f64",
  Fixed: "i32",
  Vector: "Vector",
  Floats: FLOATS,
  ConstFloats: CONST_FLOATS,
};

export type FindAlias = (name: ts.Identifier) => RecordType | RoutineType;

function readStoredType(node: ts.TypeNode, findAlias: FindAlias): NumberType | RecordType {
  const type = readType(node, findAlias);
  return isNumber(type) || isRecord(type) ? type : refuse(node, "Memory holds only i32, f32, f64 and records.");
}

export function readType(node: ts.TypeNode, findAlias: FindAlias): Type {
  if (node.kind === ts.SyntaxKind.BooleanKeyword) return "boolean";
  if (node.kind === ts.SyntaxKind.VoidKeyword) return "void";
  if (ts.isUnionTypeNode(node) && node.types.length === 2 && node.types[1].getText() === "null") {
    const type = readType(node.types[0], findAlias);
    if (typeof type === "object") return type;
  }
  if (ts.isTypeOperatorNode(node) && ts.isArrayTypeNode(node.type))
    return { kind: "pointer", to: readStoredType(node.type.elementType, findAlias), readonly: true };
  if (!ts.isTypeReferenceNode(node) || !ts.isIdentifier(node.typeName)) return refuseUnknown(node);
  const { text } = node.typeName;
  if (node.typeArguments && (text === "Pointer" || text === "ConstPointer"))
    return { kind: "pointer", to: readStoredType(node.typeArguments[0], findAlias), readonly: text !== "Pointer" };
  if (node.typeArguments && text === "Readonly") {
    const record = readType(node.typeArguments[0], findAlias);
    return isRecord(record) ? { ...record, readonly: true } : refuseUnknown(node);
  }
  return Object.hasOwn(NAMED, text) ? NAMED[text] : findAlias(node.typeName);
}

export function readRoutine(name: string, node: ts.FunctionTypeNode, findAlias: FindAlias): RoutineType {
  const parameters = node.parameters.map((parameter) => ({
    name: declaredName(parameter.name, parameter),
    type: readType(parameter.type ?? refuseUnknown(parameter), findAlias),
  }));
  return { kind: "routine", name, parameters, returns: readType(node.type, findAlias) };
}

export function readRecord(node: ts.TypeAliasDeclaration, findAlias: FindAlias): RecordType {
  if (!ts.isTypeLiteralNode(node.type) || node.type.members.length === 0) return refuseUnknown(node);
  const record: RecordType = { kind: "record", name: node.name.text, fields: [], bytes: 0, alignment: 4 };
  for (const member of node.type.members) {
    if (!ts.isPropertySignatureDeclaration(member) || !member.type || member.postfixToken) return refuseUnknown(member);
    const type = readStoredType(member.type, findAlias);
    const alignment = isRecord(type) ? type.alignment : sizeInBytes(type);
    const offset = Math.ceil(record.bytes / alignment) * alignment;
    record.fields.push({ name: declaredName(member.name, member), type, offset, comments: commentsAbove(member) });
    record.bytes = offset + sizeInBytes(type);
    record.alignment = Math.max(record.alignment, alignment);
  }
  record.bytes = Math.ceil(record.bytes / record.alignment) * record.alignment;
  return record;
}
