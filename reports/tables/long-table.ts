// This file writes long tables.
import { MINUTE } from "../../common/time.ts";
import { Zone } from "../../common/zone.ts";
import { csvLines } from "./csv.ts";
import type { LONG_FORMATS, LongTable } from "./long-table-type.ts";

/** Forecasts are computed in float32, so further digits are noise. */
const DIGITS = 7;
/** These powers of ten are exact, so a whole number divided by one prints as its digits. */
const POWERS = Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));

/** Rounds by arithmetic where it can, which is far quicker than going through text. */
export function trimDigits(forecast: number): number {
  const scale = POWERS[DIGITS - 1 - Math.floor(Math.log10(Math.abs(forecast)))];
  return scale ? Math.round(forecast * scale) / scale : Number(forecast.toPrecision(DIGITS));
}

/** Writes a time as 2017-10-29 02:00:00, and with a zone as its clock shows it, with the offset that tells a repeated hour apart. */
export function formatLocalTime(time: number, zone?: Zone): string {
  const offset = zone ? zone.wallTime(time) - time : 0;
  const wall = new Date(time + offset).toISOString().slice(0, 19).replace("T", " ");
  const ahead = new Date(MINUTE * Math.round(Math.abs(offset) / MINUTE)).toISOString().slice(11, 16);
  return zone ? `${wall}${offset < 0 ? "-" : "+"}${ahead}` : wall;
}

export async function* encodeCsv(table: LongTable): AsyncGenerator<string> {
  const zone = table.timezone === undefined ? undefined : new Zone(table.timezone);
  const texts = new Map<number, string>();
  const format = (time: number): string => formatLocalTime(time, zone);
  yield csvLines([["unique_id", ...table.times, ...table.values]]);
  for await (const { id, times, values } of table.meters()) {
    const name = csvLines([[id]]).trimEnd();
    let lines = "";
    for (let row = 0; row < times[0].length; row++) {
      lines += name;
      for (const column of times) lines += `,${texts.getOrInsertComputed(column[row], format)}`;
      for (const column of values) lines += Number.isNaN(column[row]) ? "," : `,${column[row]}`;
      lines += "\n";
    }
    yield lines;
  }
}

export async function* encodeLongTable(
  table: LongTable,
  format: (typeof LONG_FORMATS)[number],
): AsyncGenerator<string | Uint8Array> {
  yield* format === "csv" ? encodeCsv(table) : (await import("./parquet.ts")).encodeParquet(table);
}
