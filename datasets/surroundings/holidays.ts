// This file lists holidays, from a region's calendar or from a file of dates.
import type { HolidaysTypes } from "date-holidays";
import { InputError, quote } from "../../common/errors.ts";
import { DAY, parseTime } from "../../common/time.ts";
import { readText } from "../text.ts";

/** This holds local dates, each as a count of days since 1970. */
export type Days = Set<number>;

const MOST_FILE_CHARACTERS = 10_000_000;

/** These kinds close offices and schools, and include the weekday on which a holiday at a weekend is observed. */
const CLOSING: HolidaysTypes.HolidayType[] = ["public", "bank"];

/** A region is a country's ISO 3166 code, then perhaps a state's and a district's, as in DE-BY-A. */
export function isRegion(name: string): boolean {
  return /^[a-z]{2}(-[a-z\d]+){0,2}$/i.test(name);
}

/** A holiday counts for each day whose noon it covers, so an afternoon off is no holiday. */
function listDaysCovered({ date, start, end }: HolidaysTypes.Holiday): number[] {
  const from = parseTime(date.slice(0, 19)) / DAY;
  const to = from + (end.getTime() - start.getTime()) / DAY;
  const days = [];
  for (let day = Math.floor(from); day + 0.5 < to; day++) if (day + 0.5 > from) days.push(day);
  return days;
}

/** Returns a function that lists the region's holidays in a year. */
export async function openRegion(region: string): Promise<(year: number) => number[]> {
  const { default: Holidays } = await import("date-holidays");
  const codes = region.toUpperCase().split("-");
  const [country, state, district] = codes;
  const all = new Holidays();
  const choices = [() => all.getCountries(), () => all.getStates(country), () => all.getRegions(country, state)];
  // The library would silently take the whole country for a state that it does not know.
  for (const [level, code] of codes.entries()) {
    const known = Object.keys(choices[level]() ?? {});
    if (known.some((name) => name.toUpperCase() === code)) continue;
    const within = codes.slice(0, level).join("-");
    const advice = level
      ? `${within} has ${known.length > 0 ? known.join(", ") : "no parts with holidays of their own"}`
      : "Countries have their ISO 3166 codes, such as US, GB or DE";
    throw new InputError(`--holidays does not know the region ${quote(region)}. ${advice}. Or give a file of dates.`);
  }
  const calendar = new Holidays({ country, state, region: district }, { types: CLOSING });
  return (year) => calendar.getHolidays(year).flatMap(listDaysCovered);
}

/** Reads one date from each line. The first line may be a header, and a line may also name its holiday. */
export async function readHolidayFile(path: string, encoding?: string): Promise<Days> {
  const text = await readText(path, MOST_FILE_CHARACTERS, encoding ?? "utf-8").catch((error) => {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(`--holidays takes a region, such as US or GB-ENG, or a file of dates. ${error.message}`);
  });
  const days: Days = new Set();
  for (const [at, line] of text.split("\n").entries()) {
    if (/^[\s,;]*(#|$)/.test(line)) continue;
    const dates = line.match(/(?<!\d)\d{4}[-/]\d\d?[-/]\d\d?(?!\d)/g) ?? [];
    if (at === 0 && !/\d\d?[-/.]\d/.test(line)) continue;
    const time = dates.length === 1 ? parseTime(dates[0]) : Number.NaN;
    if (Number.isNaN(time))
      throw new InputError(
        `${path}, line ${at + 1}: a holiday should be one date with the year first, such as 2017-12-25, not ${quote(line)}.`,
      );
    days.add(time / DAY);
  }
  if (days.size === 0) throw new InputError(`${path} has no dates. Give one on each line, such as 2017-12-25.`);
  return days;
}
