import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import koffi from "koffi";
import { beforeAll, describe, expect, test } from "vitest";
import { FLAGS, findCompiler } from "../../../coordinator/execution/native/compiler.ts";
import { C } from "../../../meter-agent/targets/printer/c.ts";
import { print } from "../../../meter-agent/targets/printer/print.ts";
import { parseSource } from "../../../meter-agent/targets/printer/source.ts";
import { printTargets } from "../../../meter-agent/targets/printer/targets.ts";
import { compileWasm } from "../../../scripts/compile-wasm.js";
import { ROOT } from "../../support/command.js";
import { scratch } from "../../support/meters.js";

const { path, write } = scratch();
const compiler = await findCompiler();

const printAll = (text, others = {}) =>
  printTargets("main.ts", (name) => ({ "main.ts": text, ...others })[name] ?? readFileSync(join(ROOT, name), "utf8"));
const printC = (text, LANES = 4) =>
  print(
    parseSource(["main.ts"], () => text),
    C,
    { LANES, REGISTERS: 16 },
  ).text;

test("C keeps the names and comments, indexes arrays and names fields", () => {
  const source = `// This file follows a level.

/** Older readings fade by this much. */
const KEEP = 0.5;

type Level = {
  /** This counts the readings. */
  count: i32;
  mean: f64;
};

/** Takes in a reading. @inline */
export function follow(levels: Pointer<Level>, readings: ConstFloats, at: i32): void {
  // A gap changes nothing.
  if (Number.isNaN(readings[at])) return;
  const level = levels[at];
  levels[at].count++; // It starts at zero.
  level.mean += f64(KEEP * readings[at + 1]) / 2;
}

function unused(): void {}
`;
  expect(printC(source)).toBe(`// This file follows a level.

typedef struct {
  /** This counts the readings. */
  int count;
  double mean;
} Level;

/** Older readings fade by this much. */
#define KEEP 0.5f

/** Takes in a reading. */
INLINE void follow(Level *levels, const float *readings, int at) {
  // A gap changes nothing.
  if ((bool)isnan(readings[at])) {
    return;
  }
  Level *level = &levels[at];
  levels[at].count++; // It starts at zero.
  level->mean += (double)(KEEP * readings[at + 1]) / 2.0;
}
`);
});

test("a branch on the number of lanes prints only what is taken, and what that uses", () => {
  const source = `function wide(): i32 { return 2; }
    export function choose(): i32 { if (LANES === 1) return 1; else return wide(); }`;
  expect(printC(source, 1)).toBe("static int choose(void) {\n  return 1;\n}\n");
  expect(printC(source, 8)).toContain("static int wide(void)");
});

describe("the printer refuses, with the file and line,", () => {
  test.each([
    ["a mix of types", "return n * x;", "`x` is f32, where i32 is needed."],
    ["a fraction among whole numbers", "return n * 0.5;", "`0.5` is f32, where i32 is needed."],
    ["a number as a condition", "if (n) return 1;", "`n` is i32, where boolean is needed."],
    ["a write through a constant pointer", "given[0] = 1;", "`given[0]` cannot be changed."],
    ["an assignment within an expression", "return n++;", "nothing like `n++`"],
    ["a string", 'const name = "a";', 'nothing like `"a"`'],
    ["a closure", "const next = () => 1;", "nothing like `() => 1`"],
    ["an array", "const pair = [1, 2];", "nothing like `[1, 2]`"],
    ["a switch", "switch (n) {}", "nothing like `switch (n) {}`"],
    ["loose equality", "if (n == 1) return 1;", "nothing like `n == 1`"],
    ["a library's curve", "const y = Math.exp(x);", "nothing like `Math.exp(x)`"],
    ["a remainder of floats", "const y = x % x;", "% does not work on f32."],
    ["a comparison of vectors", "if (splat(x) < 1) return 1;", "< does not work on Vector."],
    ["an unknown name", "return other;", "no other"],
    ["a name that C has taken", "const signed = 1;", "C cannot use the name signed."],
    ["a variable with no value", "let later: i32;", "one name and a first value"],
    ["too few arguments", "const v = load(given);", "needs 2 arguments"],
    ["recursion", "return main(n, x, given);", "no recursion"],
    ["an unrolled loop of unknown length", "for (const at of unrolled(n)) n++;", "`n` must be known"],
    ["a break from an unrolled loop", "for (const at of unrolled(2)) break;", "Only a plain loop"],
    ["an index beyond some vectors", "const v = vectors(2); v[2] = 1;", "must be within them"],
    ["a missing result", "return;", "must return a value"],
    ["bad syntax", "const = 3;", "not TypeScript"],
  ])("%s", (_, statement, reason) => {
    const other = `// Line 1\nexport function main(n: i32, x: f32, given: ConstFloats): i32 {\n${statement}\nreturn 0;\n}`;
    const attempt = () => printAll('export { main } from "./deep/other.ts";', { "deep/other.ts": other });
    expect(attempt).toThrow(/^deep\/other\.ts:3: /);
    expect(attempt).toThrow(reason);
  });

  test.each([
    ["a global variable", "let count = 0;", "no global variables"],
    ["a class", "class Meter {}", "nothing like `class Meter {}`"],
    ["a package", 'import { x } from "koffi";', "only device code"],
    ["a renamed import", 'import { a as b } from "./a.ts";', "cannot be changed"],
    ["one name twice", "const A = 1; const A = 2;", "A is defined twice"],
    ["a pointer in a record", "export type Row = { values: Floats };", "Memory holds only"],
    ["a plain number", "export function f(x: number): void {}", "nothing like `number`"],
    ["a vector from the host", "export function f(x: Vector): void {}", "The host cannot call f"],
  ])("%s", (_, line, reason) => {
    expect(() => printAll(`\n${line}`)).toThrow(/^main\.ts:2: /);
    expect(() => printAll(`\n${line}`)).toThrow(reason);
  });
});

const PROGRAM = `
type Range = { low: f32; high: f64 };
export type Channel = { count: i32; range: Range; last: f32 };
const CODES: readonly f64[] = [999.9, -1, 65535];

export function widen(channels: Pointer<Channel>, at: i32, reading: f64): i32 {
  const range = channels[at].range;
  range.low = Math.min(range.low, f32(reading));
  channels[at].range.high = Math.max(range.high, reading);
  channels[at].count++;
  return channels[at].count;
}

export function isCode(reading: f64): boolean {
  for (let at = 0; at < CODES.length; at++) if (reading === CODES[at]) return true;
  return !Number.isFinite(reading);
}

export function third(x: f32): f32 { return (1 / 3) * x; }
export function thirdPrecisely(x: f64): f64 { return (1 / 3) * x; }
export function halve(n: i32): f32 { return f32(n / 2) - f32(-n % 4); }
export function choose(n: i32, flag: boolean): i32 { n -= flag ? 1 : 2 + 3; n *= 1 + 1; return n > 0 ? 1 : n < -8 ? -1 : 0; }

export function countOdd(limit: i32): i32 {
  let count = 0;
  let n = 0;
  while (true) {
    n++;
    if (n > limit) break;
    else if ((n & 1) === 0) continue;
    count++;
  }
  return count;
}

export function clip(x: Floats, count: i32, offset: ConstFloats | null): void {
  for (let at = 0; at < count; at += LANES) {
    const value = loadSome(x, at, count - at) - (offset ? offset[0] : 0);
    storeSome(x, at, value > 0 ? 2 * value : -1, count - at);
  }
}`;

const printed = printAll(PROGRAM);

test("a record is laid out as C lays it out", () =>
  expect(printed.records.Channel).toEqual({
    bytes: 32,
    fields: {
      count: { type: "i32", offset: 0 },
      "range.low": { type: "f32", offset: 8 },
      "range.high": { type: "f64", offset: 16 },
      last: { type: "f32", offset: 24 },
    },
  }));

async function startWasm(memory) {
  const { instance } = await WebAssembly.instantiate(await compileWasm(printed.assemblyScript), { env: { memory } });
  return (name, ...args) => instance.exports[`call_${name}`](...args);
}

function startC(memory) {
  execFileSync(compiler.command, [
    ...FLAGS,
    "-shared",
    "-fPIC",
    write(printed.c.plain, "plain.c"),
    "-o",
    path("plain.so"),
  ]);
  const library = koffi.load(path("plain.so"));
  library.func("void attachMemory(void *memory)")(new Uint8Array(memory.buffer));
  const types = { address: "uint32_t", i32: "int", f32: "float", f64: "double", void: "void" };
  return (name, ...args) => {
    const { parameters, returns } = printed.signatures[name];
    return library.func(
      `call_${name}`,
      types[returns],
      parameters.map((type) => types[type]),
    )(...args);
  };
}

for (const [name, start, isSkipped] of [
  ["WebAssembly", startWasm, false],
  ["C, with a C compiler", startC, !compiler],
]) {
  describe.skipIf(isSkipped)(`printed as ${name}`, () => {
    const memory = new WebAssembly.Memory({ initial: 1, maximum: 65536, shared: true });
    const ADDRESS = 8192;
    let call;
    beforeAll(async () => {
      call = await start(memory);
    });

    test("a record's fields are where its layout says", () => {
      expect([0.1, -0.1].map((reading) => call("widen", ADDRESS, 1, reading))).toEqual([1, 2]);
      const second = new DataView(memory.buffer, ADDRESS + 32);
      expect([second.getInt32(0, true), second.getFloat32(8, true), second.getFloat64(16, true)]).toEqual([
        2,
        Math.fround(-0.1),
        0.1,
      ]);
    });

    test("a table keeps its precision", () =>
      expect([999.9, Math.fround(999.9), 65535, 3, Infinity].map((reading) => call("isCode", reading))).toEqual([
        1, 0, 1, 0, 1,
      ]));

    test("literals take the type of what they meet", () => {
      expect(call("third", 5)).toBe(Math.fround(Math.fround(1 / 3) * 5));
      expect(call("thirdPrecisely", 5)).toBe((1 / 3) * 5);
      expect(call("halve", 7)).toBe(3 + 3);
    });

    test("branches and loops go as TypeScript's do", () => {
      expect([call("choose", 2, 1), call("choose", 2, 0), call("choose", 0, 0)]).toEqual([1, 0, -1]);
      expect(call("countOdd", 9)).toBe(5);
    });

    test("vectors work lane by lane, and stop at the count", () => {
      const x = new Float32Array(memory.buffer, 2 * ADDRESS, 7);
      x.set([3, 0.5, 2, 1, 4, 7, 1]);
      call("clip", x.byteOffset, 5, x.byteOffset + 24);
      expect([...x]).toEqual([4, -1, 2, -1, 6, 7, 1]);
      call("clip", x.byteOffset, 2, 0);
      expect([...x.subarray(0, 3)]).toEqual([8, -1, 2]);
    });
  });
}
