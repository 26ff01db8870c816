import type { Axis } from "../common/time.ts";

export type Meter = {
  id: string;
  site: string | null;
  /** These give the building's use and floor area, where metadata has them. */
  use?: string;
  squareMetres?: number;
  /** The meter first appears in this file. */
  source: string;
  /** Makes a new array over the table's axis, with NaN for a gap. It is lazy so that a fleet is held once at most. */
  read(): Float64Array;
};

/** A table has regular series on one axis. `gatheredFrom` holds any finer intervals that its steps were made from. */
export type Table = {
  name: string;
  axis: Axis;
  meters: Meter[];
  gatheredFrom?: number[];
  /** Readings that are from no file may bring their holidays, as days since 1970, and their temperatures by site. */
  holidays?: Set<number>;
  temperature?: Table;
  expected?: Table;
};

export function missing(length: number): Float64Array {
  return new Float64Array(length).fill(Number.NaN);
}

type Change = (readings: Float64Array, meter: Meter) => Float64Array;

/** Returns the same meters on another axis. */
export function mapTable(table: Table, axis: Axis, change: Change): Table {
  return {
    ...table,
    axis,
    meters: table.meters.map((meter) => ({ ...meter, read: () => change(meter.read(), meter) })),
  };
}

/** Building Data Genome 2 names its buildings Site_use_Name. */
export function siteOf(id: string): string | null {
  return /^([A-Z][a-z]+)_[a-z]+_[A-Z][A-Za-z]*$/.exec(id)?.[1] ?? null;
}
