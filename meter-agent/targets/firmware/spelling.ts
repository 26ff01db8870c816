// This file spells names, numbers and data in C.
import type { NumberType, RecordType } from "../printer/types.ts";

/** A device that firmware cannot run throws this, with the reason. */
export class NotPrintable extends Error {}

/** Nothing but letters and digits gets through, whatever the name. */
export function spellName(name: string): string {
  return name.replace(/[^a-zA-Z0-9]+(.?)/g, (_, next: string) => next.toUpperCase());
}

export function spellNumber(value: number, type: NumberType): string {
  if (Number.isNaN(value)) return "NAN";
  if (!Number.isFinite(value)) return value > 0 ? "INFINITY" : "-INFINITY";
  if (type === "i32") return `${value}`;
  const isShort = type === "f64" || Math.fround(Number(value.toPrecision(6))) === Math.fround(value);
  // Nine digits tell every float32 from the next.
  const digits = `${type === "f64" ? value : Number(Math.fround(value).toPrecision(isShort ? 6 : 9))}`;
  return `${digits}${/[.e]/.test(digits) ? "" : ".0"}${type === "f32" ? "f" : ""}`;
}

export function spellRecord({ fields }: RecordType, record: object): string {
  const values = fields.map(
    ({ name, type }) => `.${name} = ${spellNumber(Reflect.get(record, name), type as NumberType)}`,
  );
  return `{${values.join(", ")}}`;
}

const VALUES_IN_A_LINE = 8;

/** Spells a constant array. Long items, such as records, take a line each. */
export function spellArray(declaration: string, items: string[]): string {
  const each = items.some((item) => item.includes("{")) ? 1 : VALUES_IN_A_LINE;
  const lines = [];
  for (let at = 0; at < items.length; at += each) lines.push(`  ${items.slice(at, at + each).join(", ")},`);
  return `static const ${declaration}[] = {\n${lines.join("\n")}\n};`;
}

export function spellBlock(opening: string, lines: string[]): string[] {
  return [`${opening} {`, ...lines.map((line) => `  ${line}`), "}"];
}

const WIDEST_LINE = 110;

/** A call that is too long for a line goes on over several. */
export function spellCall(callee: string, args: string[]): string[] {
  const line = `${callee}(${args.join(", ")});`;
  if (line.length <= WIDEST_LINE) return [line];
  const lines = [`${callee}(`];
  for (const [at, arg] of args.entries()) {
    const text = `${arg}${at === args.length - 1 ? ");" : ","}`;
    if (at === 0 || lines.at(-1)!.length + text.length >= WIDEST_LINE) lines.push(`    ${text}`);
    else lines.push(`${lines.pop()} ${text}`);
  }
  return lines;
}
