// This file lets the host read and write the device's records, by the layouts that the build worked out.
import { views } from "#built";
import type { Cells } from "../printer/record-views.ts";
import { memory } from "./kernels.ts";

/** A view knows its address, as a typed array does. */
export type Viewed<Fields> = Fields & { byteOffset: number };

let cells: Cells | undefined;

/** A field of a record within the record has a name such as `home.low`. */
export function viewRecord<Fields>(name: string, address: number): Viewed<Fields> {
  const { buffer } = memory;
  // The memory has a new buffer each time that it grows. Older views go on showing the part that they did.
  if (cells?.i32.buffer !== buffer)
    cells = { i32: new Int32Array(buffer), f32: new Float32Array(buffer), f64: new Float64Array(buffer) };
  return new views[name](cells, address) as Viewed<Fields>;
}
