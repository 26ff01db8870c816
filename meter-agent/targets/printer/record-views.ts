// This file prints a JavaScript class for each of the device's records, by which the host reads and writes one in place.
// V8 compiles a class's own accessors to plain loads and stores, which it cannot do for accessors that are made in a loop.
import type { RecordLayout } from "./targets.ts";

const BYTES = { i32: 4, f32: 4, f64: 8 };

/** A view's `cells` are the whole memory, as an array of each type. */
export type Cells = { i32: Int32Array; f32: Float32Array; f64: Float64Array };

function printView({ fields }: RecordLayout): string {
  const accessors = Object.entries(fields).map(([name, { type, offset }]) => {
    const cell = `this.#cells.${type}[(this.byteOffset >>> ${Math.log2(BYTES[type])}) + ${offset / BYTES[type]}]`;
    return `  get "${name}"() { return ${cell}; }\n  set "${name}"(value) { ${cell} = value; }\n`;
  });
  const start = "  constructor(cells, address) { this.#cells = cells; this.byteOffset = address; }\n";
  return `class {\n  #cells;\n${start}${accessors.join("")}}`;
}

export function printRecordViews(records: Record<string, RecordLayout>): string {
  const views = Object.entries(records).map(([name, layout]) => `${name}: ${printView(layout)},\n`);
  return `export const views = {\n${views.join("")}};\n`;
}
