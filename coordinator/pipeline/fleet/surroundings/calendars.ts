// This file finds each site's holidays.
import { InputError, quote } from "../../../../common/errors.ts";
import { DAY, formatTime, timeAt } from "../../../../common/time.ts";
import { listNames } from "../../../../datasets/reader/columns/names.ts";
import { type Days, isRegion, openRegion, readHolidayFile } from "../../../../datasets/surroundings/holidays.ts";
import type { Table } from "../../../../datasets/table.ts";
import type { Scenario } from "../../../scenario/scenario.ts";

export type Calendars = (site: string | null) => Days;

/** A real forecast looks past the end of the readings, so a region's holidays are listed for this many years more. */
const YEARS_AHEAD = 2;
/** A file whose dates leave this many days of the readings bare at one end has likely left out a year. */
const LONGEST_WITHOUT_HOLIDAYS = 366;

async function listDays(source: string, { axis }: Table, { encoding }: Scenario, notices: string[]): Promise<Days> {
  if (source === "none") return new Set();
  const [first, last] = [axis.start, timeAt(axis, axis.length - 1)];
  if (isRegion(source)) {
    const listYear = await openRegion(source);
    const [from, to] = [first, last].map((time) => new Date(time).getUTCFullYear());
    return new Set(Array.from({ length: to - from + 2 + YEARS_AHEAD }, (_, at) => listYear(from - 1 + at)).flat());
  }
  const days = await readHolidayFile(source, encoding);
  const sorted = [...days].sort((a, b) => a - b);
  const [earliest, latest] = [sorted[0] * DAY, sorted.at(-1)! * DAY];
  const spans = `The holidays of ${source} run from ${formatTime(earliest).slice(0, 10)} to ${formatTime(latest).slice(0, 10)}, and the readings from ${formatTime(first)} to ${formatTime(last)}.`;
  if (Math.max(earliest - first, last - latest) > LONGEST_WITHOUT_HOLIDAYS * DAY || earliest > last || latest < first)
    notices.push(`${spans} Other days are taken for no holidays.`);
  return days;
}

/** Where options narrow the fleet, a site that is missing may only have been left out. */
function checkSites(named: string[], { meters }: Table, scenario: Scenario, notices: string[]): void {
  const sites = [...new Set(meters.flatMap(({ site }) => site ?? []))];
  const unknown = named.filter((site) => !sites.includes(site));
  if (unknown.length === 0) return;
  const known = sites.length > 0 ? `the sites are ${listNames(sites)}` : "no meter has a site: give --metadata";
  if (!(scenario.meters || scenario.columns || scenario.drop))
    throw new InputError(`--holidays names the site ${quote(unknown[0])}, and ${known}.`);
  notices.push(`--holidays names ${listNames(unknown)}, where none of these meters is.`);
}

/** Returns nothing if the fleet has no holidays. */
export async function loadCalendars(
  scenario: Scenario,
  table: Table,
  notices: string[],
): Promise<Calendars | undefined> {
  if (!scenario.holidays) return table.holidays && (() => table.holidays!);
  const { usual, exceptions } = scenario.holidays;
  const bySite = new Map(exceptions);
  checkSites([...bySite.keys()], table, scenario, notices);
  const sources = new Set([usual, ...bySite.values()]);
  if (sources.size === 1 && usual === "none") return undefined;
  const days = new Map<string, Days>();
  for (const source of sources) days.set(source, await listDays(source, table, scenario, notices));
  return (site) => days.get(bySite.get(site ?? "") ?? usual)!;
}
