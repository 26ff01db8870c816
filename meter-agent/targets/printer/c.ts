// These are C99's spellings. The headers in ../native/ define `Vector` and the primitives.
import type { Dialect, Parameter } from "./dialect.ts";
import { isRecord, isRoutine, type Type } from "./types.ts";

const TYPES: Record<string, string> = { i32: "int", f32: "float", f64: "double", boolean: "bool" };

const STANDARD: Record<string, string> = {
  absFloat: "fabsf",
  absDouble: "fabs",
  sqrtFloat: "sqrtf",
  sqrtDouble: "sqrt",
  floorFloat: "floorf",
  floorDouble: "floor",
  isNaNFloat: "isnan",
  isNaNDouble: "isnan",
  isFiniteFloat: "isfinite",
  isFiniteDouble: "isfinite",
};

function storedType(type: Type): string {
  return typeof type === "string" ? (TYPES[type] ?? type) : type.kind === "pointer" ? storedType(type.to) : type.name;
}

export function declareInC(type: Type, name: string): string {
  if (typeof type === "string" || isRoutine(type)) return `${storedType(type)} ${name}`;
  return `${type.readonly ? "const " : ""}${storedType(type)} *${name}`;
}

/** Firmware's routines find their device's memory through this. */
const CONTEXT = "meter";

export function listParametersInC(parameters: Parameter[], hasContext: boolean): string {
  const declared = parameters.map(({ type, name }) => declareInC(type, name));
  return [...(hasContext ? [`Meter *${CONTEXT}`] : []), ...declared].join(", ") || "void";
}

/** Puts parentheses around all but a name, a number, a field, an element or a call. */
function tight(text: string): string {
  let outline = text;
  for (let before = ""; before !== outline;)
    [before, outline] = [outline, outline.replace(/\([^()]*\)|\[[^[\]]*\]/g, "")];
  return /^([\w.]|->)*$/.test(outline) ? text : `(${text})`;
}

/** This C is for people to read, and its loops are left to the compiler. */
export const C: Dialect = {
  unrolls: false,
  name: (name) => name,
  number(digits, type) {
    if (digits === "NaN" || digits === "Infinity") return `${type === "f64" ? "(double)" : ""}${digits.toUpperCase()}`;
    if (type === "i32") return digits;
    return `${digits}${/[.e]/i.test(digits) ? "" : ".0"}${type === "f32" ? "f" : ""}`;
  },
  nothing: "NULL",
  isPresent: tight,
  convert: ({ text }, type) => `(${TYPES[type]})${tight(text)}`,
  skip: (pointer, count) => `&${tight(pointer.text)}[${count.text}]`,
  element: ({ text, type }, index) => ({ text: `${isRecord(type.to) ? "&" : ""}${tight(text)}[${index.text}]` }),
  field({ text }, { name, type }) {
    const place = text.startsWith("&") ? `${text.slice(1)}.${name}` : `${tight(text)}->${name}`;
    return { text: isRecord(type) ? `&${place}` : place };
  },
  register: (registers, index) => `${registers.text}[${index.text}]`,
  operate: (operator, left, right) => `${left.text} ${operator} ${right.text}`,
  negate: ({ text }) => `-${tight(text)}`,
  builtIn(name, args) {
    const call = `${STANDARD[name] ?? name}(${args.map(({ text }) => text).join(", ")})`;
    // These two may return any number but 0 for true.
    return /^is(NaN|Finite)/.test(name) ? `(bool)${call}` : call;
  },
  assign: (_target, _result, written) => written,
  variable: (name, type, value, isConst) =>
    `${isConst && typeof type === "string" ? "const " : ""}${declareInC(type, name)} = ${value}`,
  room: (name, of, count) =>
    of === "floats" ? `ALIGNED float ${name}[${count.text}]` : `Vector ${name}[${count.text}] = {ZEROS}`,
  constant: (name, { text }) => `#define ${name} ${tight(text)}`,
  table: (name, type, values) => `static const ${TYPES[type]} ${name}[] = {${values.join(", ")}};`,
  record({ name, fields }) {
    const lines = fields.flatMap((field) => [...field.comments, `${storedType(field.type)} ${field.name};`]);
    return ["typedef struct {", ...lines.map((line) => `  ${line}`), `} ${name};`].join("\n");
  },
  routines: {
    context: CONTEXT,
    define: ({ name, parameters, returns }) =>
      `typedef ${declareInC(returns, `(*${name})`)}(${listParametersInC(parameters, true)});`,
  },
  ignore: (name) => [`(void)${name};`],
  header({ name, parameters, returns, inline }) {
    const list = listParametersInC(
      parameters,
      parameters.some(({ type }) => isRoutine(type)),
    );
    return `${inline ? "INLINE" : "static"} ${declareInC(returns, name)}(${list})`;
  },
};

/** This C compiles sooner and runs faster. A function on vectors stays apart, so that it has all the registers. */
export const UNROLLED_C: Dialect = {
  ...C,
  unrolls: true,
  header: (signature) =>
    `${signature.vectorized && !signature.inline ? "__attribute__((noinline)) " : ""}${C.header(signature)}`,
};
