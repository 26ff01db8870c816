// This file reads a user's own forecasts, in the long layout of forecasts.csv.
import { InputError, quote } from "../common/errors.ts";
import { formatTime } from "../common/time.ts";
import { Zone } from "../common/zone.ts";
import { type Cell, cellText } from "./reader/cells.ts";
import { isIdName, isIndexName, isThingName, isTimeName, splitWords } from "./reader/columns/names.ts";
import { readRows } from "./reader/formats/rows.ts";
import type { Hints } from "./reader/hints.ts";
import { type Decimal, parseReading } from "./reader/numbers.ts";
import { type Calendar, settleCalendar } from "./reader/times/calendar.ts";
import { Clock } from "./reader/times/clock.ts";

/** These are one meter's rows that have a forecast. A cutoff or a reading that the file lacks is NaN. */
export type ForecastRows = Record<"lines" | "times" | "cutoffs" | "readings" | "forecasts", number[]>;

export type ForecastFile = { path: string; column: string; hasCutoffs: boolean; meters: Map<string, ForecastRows> };

/** Without a `column`, the first of `usualColumns` that the file has is taken. Steps that `areDays` are known by their dates. */
export type ForecastRequest = Pick<Hints, "timezone" | "dates" | "decimal" | "encoding"> & {
  column?: string;
  usualColumns: string[];
  areDays: boolean;
};

/** A column that the file lacks is at −1. */
type Layout = Record<"id" | "time" | "cutoff" | "reading" | "forecast", number>;

const RANGE_END = /\b(low|high|(lo|hi) \d+)$/;

function findLayout(path: string, names: string[], { column, usualColumns }: ForecastRequest): Layout {
  const words = names.map((name) => splitWords(name));
  const cutoff = words.findIndex((name) => /^cut ?off$/.test(name));
  const id = names.findIndex((name) => isIdName(name) || isThingName(name));
  const time = words.includes("ds") ? words.indexOf("ds") : names.findIndex(isTimeName);
  const reading = words.indexOf("y");
  if (id < 0 || time < 0)
    throw new InputError(
      `${path} has no column ${id < 0 ? "unique_id" : "ds"}. Its first line should name unique_id, ds, cutoff and the forecast, as that of forecasts.csv does.`,
    );
  const others = names.filter(
    (name, at) => name && ![id, time, cutoff, reading].includes(at) && !isIndexName(name) && !RANGE_END.test(words[at]),
  );
  const wanted = column ?? (others.length === 1 ? others[0] : usualColumns.find((name) => others.includes(name)));
  if (wanted === undefined || !names.includes(wanted))
    throw new InputError(
      others.length === 0
        ? `${path} has no column of forecasts. The column y is taken for the readings.`
        : `Name the forecasts in ${path} with --against-column. It has ${others.map(quote).join(", ")}.`,
    );
  return { id, time, cutoff, reading, forecast: names.indexOf(wanted) };
}

/** Unless it is told the mark, it takes a lone comma for a decimal one. `finish` throws if every such comma could part thousands. */
function numberReader(
  path: string,
  told: Decimal | undefined,
): { read(cell: Cell, line: number): number; finish(): void } {
  let doubt: string | undefined;
  let isSettled = told !== undefined;
  return {
    read(cell, line) {
      if (typeof cell === "number") return cell;
      const text = cellText(cell);
      const hasComma = text.lastIndexOf(",") > text.lastIndexOf(".") && told !== "point";
      if (hasComma && /^\s*-?[1-9]\d{0,2},\d{3}\s*$/.test(text)) doubt ??= `line ${line}: ${quote(text)}`;
      else if (hasComma) isSettled = true;
      const value = parseReading(text, hasComma ? "comma" : "point");
      if (value !== undefined) return value;
      throw new InputError(
        `${path}, line ${line}: ${quote(text)} is not a number. Leave the cell empty if it has none.`,
      );
    },
    finish() {
      if (doubt && !isSettled)
        throw new InputError(`${path}, ${doubt} has a comma that may be a decimal one. Give --decimal comma or point.`);
    },
  };
}

/** Turns the rows' moments into times. Of two rows in the hour that repeats, the first is taken for the earlier. */
function placeTimes(
  path: string,
  rows: ForecastRows,
  calendar: Calendar,
  { timezone, areDays }: ForecastRequest,
  zone: Zone,
): void {
  function listInstants(moment: number): number[] {
    const [wall, { offset }] = [calendar.wall(moment), calendar.clock(moment)];
    return areDays ? [wall] : offset === undefined ? zone.instants(wall) : [wall - offset];
  }
  const seen = new Set<string>();
  for (const [row, moment] of rows.times.entries()) {
    const [times, cutoff] = [listInstants(moment), rows.cutoffs[row]];
    if (times.length === 0)
      throw new InputError(
        `${path}, line ${rows.lines[row]}: ${formatTime(calendar.wall(moment))} never was in ${timezone}, where the clocks went forward then. If the times are not that zone's clock, give them their offset, such as +00:00.`,
      );
    const key = times.length > 1 && `${moment} ${cutoff}`;
    rows.times[row] = key && seen.has(key) ? times[1] : times[0];
    if (key) seen.add(key);
    if (!Number.isNaN(cutoff)) rows.cutoffs[row] = listInstants(cutoff)[0] ?? zone.reaches(calendar.wall(cutoff));
  }
}

export async function readForecasts(path: string, request: ForecastRequest): Promise<ForecastFile> {
  const [clock, numbers] = [new Clock(path, "count"), numberReader(path, request.decimal)];
  const meters = new Map<string, ForecastRows>();
  let names: string[] = [];
  let layout: Layout | undefined;
  function readMoment(cell: Cell = "", line: number): number {
    const moment = clock.add(cell, undefined, line);
    if (moment !== undefined) return moment;
    throw new InputError(`${path}, line ${line}: ${quote(cellText(cell))} is not a time such as 2017-01-31 13:00.`);
  }
  function take(cells: Cell[], line: number): void {
    if (!layout) {
      names = cells.map((cell) => cellText(cell).trim());
      layout = findLayout(path, names, request);
      return;
    }
    const forecast = numbers.read(cells[layout.forecast], line);
    if (Number.isNaN(forecast)) return;
    const id = cellText(cells[layout.id]).trim();
    if (!meters.has(id)) meters.set(id, { lines: [], times: [], cutoffs: [], readings: [], forecasts: [] });
    const rows = meters.get(id)!;
    rows.lines.push(line);
    rows.times.push(readMoment(cells[layout.time], line));
    rows.cutoffs.push(layout.cutoff < 0 ? Number.NaN : readMoment(cells[layout.cutoff], line));
    rows.readings.push(numbers.read(cells[layout.reading], line));
    rows.forecasts.push(forecast);
  }
  await readRows(path, request, { take });
  if (!layout || meters.size === 0) throw new InputError(`${path} has no forecasts.`);
  numbers.finish();
  const [calendar, zone] = [settleCalendar(clock, [], request, []), new Zone(request.timezone ?? "UTC")];
  for (const rows of meters.values()) placeTimes(path, rows, calendar, request, zone);
  return { path, column: names[layout.forecast], hasCutoffs: layout.cutoff >= 0, meters };
}
