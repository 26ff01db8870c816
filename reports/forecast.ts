// This is what `forecast` gives. docs/forecast.md explains it.
import { Zone } from "../common/zone.ts";
import { formatLocalTime } from "./tables/long-table.ts";
import type { LongTable, MeterColumns } from "./tables/long-table-type.ts";

/** This is one step of one meter, in the meter's unit. `ds` is the step's start, and the range is null with no coverage. */
export type ForecastRow = { unique_id: string; ds: string; forecast: number; low: number | null; high: number | null };

export type Forecast = {
  /** This is the start of the last step that was read. Times are on the clock of `timezone`, or else on that of the readings. */
  cutoff: string;
  timezone: string | null;
  intervalMinutes: number;
  /** This is the share of the readings that the ranges are meant to hold. */
  coverage: number | null;
  rows: ForecastRow[];
  /** These meters have no forecast. */
  skipped: { id: string; reason: string }[];
  /** These meters had too little history, or no place in the plan, and so ran the seasonal model from the fleet's prior. */
  newcomers: string[];
  /** These meters' readings end before the cutoff, so they are forecast across a gap. */
  late: { id: string; lastReading: string }[];
};

/** The table's values are the forecast and the two ends of its range. */
export type Forecasted = Omit<Forecast, "rows"> & { table: Omit<LongTable, "meters"> & { meters(): MeterColumns[] } };

export function listRows({ table, ...facts }: Forecasted): Forecast {
  const zone = table.timezone === undefined ? undefined : new Zone(table.timezone);
  const orNull = (value: number): number | null => (Number.isNaN(value) ? null : value);
  const rows = table.meters().flatMap(({ id, times: [times], values: [forecasts, lows, highs] }) =>
    Array.from(times, (time, step) => ({
      unique_id: id,
      ds: formatLocalTime(time, zone),
      forecast: forecasts[step],
      low: orNull(lows[step]),
      high: orNull(highs[step]),
    })),
  );
  return { ...facts, rows };
}
