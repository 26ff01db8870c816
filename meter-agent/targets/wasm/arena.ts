import { records } from "#built";
import type { Series } from "../../device/series.ts";
import {
  type Allocation,
  type AllocationKind,
  type Budget,
  isCounted,
  shortfall,
  UNLIMITED,
} from "../../program/budget.ts";
import { FreeList, roundUp } from "../../program/free-list.ts";
import type { Values } from "../../safetensors.ts";
import { kernels, memory, STATIC_BYTES } from "./kernels.ts";
import { type Viewed, viewRecord } from "./records.ts";

const PAGE_BYTES = 65536;
const CACHE_LINE = 64;
const HEAP_START = roundUp(STATIC_BYTES, CACHE_LINE);

const heap = new FreeList();

export class BudgetExceeded extends Error {}

export type Room = Pick<Arena, "range" | "view" | "floats" | "records" | "keep">;

export type Range = { address: number; bytes: number };

/** A sanitizer sets these, to keep `bytes` free before each allocation and to be told which bytes may be touched. */
export const fences: { bytes: number; mark?(range: Range, isOpen: boolean): void } = { bytes: 0 };

/** Counters are numbers that a part of a device holds outside its allocations, and that are saved with them. */
type Counters = { get(): number[]; set(values: number[]): void };

/**
 * An arena is all of a device's memory: one zeroed range, checked against its budget and laid out once. Each allocation
 * starts on a cache line. That padding is the simulator's, and holds nothing.
 */
export class Arena {
  readonly #start: number;
  readonly #places = new Map<string, Range & { kind: AllocationKind; typed?: Values }>();
  readonly counters = new Map<string, Counters>();

  constructor(needs: Allocation[], budget: Budget) {
    const problem = shortfall(needs, budget);
    if (problem) throw new BudgetExceeded(`The device ${problem}.`);
    const names = new Set<string>();
    const repeated = needs.find(({ name }) => names.size === names.add(name).size);
    if (repeated) throw new Error(`The device asks for "${repeated.name}" twice.`);

    // One more line lies at the end, since WebAssembly reads a whole vector where a row ends within one.
    const total = needs.reduce((sum, { bytes }) => sum + fences.bytes + roundUp(bytes, CACHE_LINE), CACHE_LINE);
    this.#start = heap.take(total);
    const whole = { address: HEAP_START + this.#start, bytes: total };
    const missing = whole.address + total - memory.buffer.byteLength;
    if (missing > 0) memory.grow(Math.ceil(missing / PAGE_BYTES));
    fences.mark?.(whole, true);
    kernels.fill(whole.address, 0, total / 4);
    fences.mark?.(whole, false);
    let address = whole.address;
    for (const { name, bytes, kind } of needs) {
      address += fences.bytes;
      this.#places.set(name, { address, bytes, kind });
      fences.mark?.({ address, bytes }, true);
      address += roundUp(bytes, CACHE_LINE);
    }
  }

  range(name: string): Range {
    const place = this.#places.get(name);
    if (!place) throw new BudgetExceeded(`The device did not ask for "${name}".`);
    return place;
  }

  /** Returns the allocation called `name`. Kernels take its `byteOffset` as an address. */
  view<View extends Values>(
    name: string,
    type: { new (buffer: ArrayBuffer, at: number, length: number): View; BYTES_PER_ELEMENT: number },
  ): View {
    const { address, bytes } = this.range(name);
    const view = new type(memory.buffer, address, bytes / type.BYTES_PER_ELEMENT);
    this.#places.get(name)!.typed = view;
    return view;
  }

  floats(name: string): Float32Array {
    return this.view(name, Float32Array);
  }

  /** Returns the allocation called `name`, as records of the device language's `type`. */
  records<Fields>(name: string, type: string): Viewed<Viewed<Fields>[]> {
    const { bytes, fields } = records[type];
    // Records of mixed fields are saved as their bits.
    const isFloat64 = Object.values(fields).every((field) => field.type === "f64");
    const { byteOffset, byteLength } = isFloat64 ? this.view(name, Float64Array) : this.view(name, Int32Array);
    const views = Array.from({ length: byteLength / bytes }, (_, at) =>
      viewRecord<Fields>(type, byteOffset + at * bytes),
    );
    return Object.assign(views, { byteOffset });
  }

  /** Gives a part its view of the arena. A name means the allocation with `prefix`, or else the shared one. */
  within(prefix: string): Room {
    const named = (name: string): string => (this.#places.has(prefix + name) ? prefix + name : name);
    return {
      range: (name) => this.range(named(name)),
      view: (name, type) => this.view(named(name), type),
      floats: (name) => this.floats(named(name)),
      records: (name, type) => this.records(named(name), type),
      keep: (name, counters) => this.keep(prefix + name, counters),
    };
  }

  keep(name: string, counters: Counters): void {
    this.counters.set(name, counters);
  }

  listAllocations(): (Allocation & Range)[] {
    return [...this.#places].map(([name, { kind, address, bytes }]) => ({ name, kind, address, bytes }));
  }

  /** Lists the allocations that last from one step to the next, by name. */
  lasting(): [string, Values][] {
    return [...this.#places]
      .filter(([, { kind, bytes }]) => kind !== "activations" && isCounted({ kind }) && bytes > 0)
      .map(([name, { typed }]) => [name, typed ?? this.floats(name)]);
  }

  release(): void {
    heap.giveBack(this.#start);
  }
}

/** Makes an arena for the simulator's own use, with one allocation called "reserved". */
export function reserve(bytes: number): Arena {
  return new Arena([{ name: "reserved", kind: "buffers", bytes }], UNLIMITED);
}

/** Makes an arena with no budget that holds `needs` and a copy of `series`, since kernels read only from arenas. */
export function arenaWithSeries<Given extends Series>(needs: Allocation[], series: Given): [Arena, Given] {
  const bytes = series.values.byteLength;
  const copies = ["all values", "all real"].map((name): Allocation => ({ name, kind: "buffers", bytes }));
  const arena = new Arena([...needs, ...copies], UNLIMITED);
  const [values, real] = copies.map(({ name }) => arena.floats(name));
  values.set(series.values);
  real.set(series.real);
  return [arena, { ...series, values, real }];
}
