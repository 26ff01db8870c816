// This file turns readings that a program holds into a table.
import { InputError, quote } from "../common/errors.ts";
import { parseTime } from "../common/time.ts";
import { LARGEST } from "./reader/numbers.ts";
import { checkLength } from "./reader/times/grid.ts";
import { siteOf, type Table } from "./table.ts";

/** This name stands for such readings among a run's files. */
export const IN_MEMORY = "series in memory";

/** Each meter has regular readings from `start`, which is UTC unless it has an offset. A gap is NaN or null. */
export type Series = {
  start: string | Date;
  intervalMinutes: number;
  meters: Record<string, Values>;
  sites?: Record<string, string>;
  /** These are in °C, on the readings' steps, for all meters or by site. A forecast may go on past the readings. */
  temperature?: Temperatures;
  temperatureForecast?: Temperatures;
};

type Values = ArrayLike<number | null>;
type Temperatures = Values | Record<string, Values>;

export function isReading(value: unknown): value is number | null {
  return value === null || (typeof value === "number" && !(Math.abs(value) > LARGEST));
}

function copyColumns({ start, intervalMinutes, meters, sites = {} }: Series, field: string): Table {
  const [first, interval] = [
    start instanceof Date ? start.getTime() : parseTime(`${start}`),
    Math.round(60_000 * intervalMinutes),
  ];
  if (Number.isNaN(first))
    throw new InputError(
      `series.start should be a Date, or a time such as 2016-01-31T13:00, not ${quote(`${start}`)}.`,
    );
  if (!(interval >= 1)) throw new InputError("series.intervalMinutes should be a positive number.");
  const entries = Object.entries(meters ?? {});
  const length = entries[0]?.[1]?.length;
  if (!length)
    throw new InputError(
      field === "meters"
        ? "series.meters should have an array of readings for each meter."
        : `series.${field} should be an array, or have one for each site.`,
    );
  const axis = checkLength(IN_MEMORY, { start: first, interval, length });
  function makeMeter([id, given]: (typeof entries)[number]): Table["meters"][number] {
    if (given?.length !== length)
      throw new InputError(
        `series.${field} has ${length} readings for ${quote(entries[0][0])} and ${given?.length} for ${quote(id)}. Pad with null.`,
      );
    const readings = Float64Array.from(given, (value, step) => {
      if (!isReading(value))
        throw new InputError(
          `Reading ${step} of ${quote(id)} should be a finite number, NaN or null, not ${typeof value} ${quote(`${value}`)}.`,
        );
      return value ?? Number.NaN;
    });
    return {
      id,
      site: Object.hasOwn(sites, id) ? sites[id] : siteOf(id),
      source: IN_MEMORY,
      read: () => readings.slice(),
    };
  }
  return { name: field === "meters" ? IN_MEMORY : `series.${field}`, axis, meters: entries.map(makeMeter) };
}

/** Copies the readings, so the caller may go on changing its own arrays. */
export function seriesToTable(series: Series): Table {
  const [temperature, expected] = (["temperature", "temperatureForecast"] as const).map((field) => {
    const given = series[field];
    if (given === undefined) return undefined;
    const meters = typeof given?.length === "number" ? { [field]: given } : given;
    return copyColumns({ ...series, meters: meters as Series["meters"] }, field);
  });
  return { ...copyColumns(series, "meters"), ...(temperature && { temperature }), ...(expected && { expected }) };
}
