// What one cell leaves open (day or month first, hours from 0 or 1) is settled by all of a file's times together.
import { InputError, quote } from "../../../common/errors.ts";
import { DAY, HOUR } from "../../../common/time.ts";
import { Zone } from "../../../common/zone.ts";
import type { Hints } from "../hints.ts";
import type { Sheet } from "../sheet.ts";
import { type Clock, type ClockEntry, clockIndex, dateIndex, type Seen } from "./clock.ts";
import { settleLetters } from "./letters.ts";

/** A calendar says what a file's moments mean. */
export type Calendar = {
  /** These are the file's times of day. A numbered step has been given its `clock`. */
  clocks: ClockEntry[];
  clock(moment: number): ClockEntry;
  /** Returns what the clock showed, as if it were UTC. */
  wall(moment: number): number;
};

/** The clocks' going back adds an hour to one day. */
const SLOTS_IN_A_DAY = [24, 48, 96];

const ORDERS = ["day", "month", "year"];
/** A wrong order spreads a few days over years. */
const TIMES_LONGER = 20;

function locate(path: string, { text, line }: Seen): string {
  return `${path}, line ${line}: ${quote(text)}`;
}

/** 08:00-09:00 reads as a time and its offset. It is a range if that offset keeps pace with the time. */
function withoutRanges(clocks: ClockEntry[]): ClockEntry[] {
  const lengths = new Set(
    clocks.map(({ clock = 0, offset = 1 }) => (offset > 0 ? Number.NaN : (DAY - offset - clock) % DAY)),
  );
  const areRanges =
    lengths.size === 1 && !lengths.has(Number.NaN) && new Set(clocks.map(({ clock }) => clock)).size > 2;
  return areRanges ? clocks.map((entry) => ({ ...entry, offset: undefined })) : clocks;
}

/** A 00:00 that always follows its own date's last hour, in whichever direction the rows run, is 24:00. */
function withLateMidnights(clocks: ClockEntry[], sheets: Sheet[]): ClockEntry[] {
  function endDays(back: number): boolean {
    const ended = new Set<number>();
    for (const sheet of sheets) {
      const clockAt = (row: number): number | undefined => clocks[clockIndex(sheet.moment(row))].clock;
      const dateAt = (row: number): number => (row >= 0 && row < sheet.length ? dateIndex(sheet.moment(row)) : -1);
      for (let row = 0; row < sheet.length; row++) {
        const date = dateAt(row);
        if (clockAt(row) !== 0 || ended.has(date)) continue;
        const follows =
          dateAt(row + back) === date && dateAt(row + 2 * back) === date && clockAt(row + back)! >= DAY - HOUR;
        if (!follows || (dateAt(row - back) === date && clockAt(row - back)! < DAY / 2 && clockAt(row - back) !== 0))
          return false;
        ended.add(date);
      }
    }
    return true;
  }
  return sheets.length > 0 && [-1, 1].some(endDays)
    ? clocks.map((entry) => (entry.clock === 0 ? { ...entry, clock: DAY } : entry))
    : clocks;
}

/** Returns a place in `ORDERS`. */
function settleOrder({ path, dates: entries }: Clock, { dates }: Hints, notes: string[]): number {
  const open = entries.filter(({ days }) => new Set(days).size > 1);
  if (open.length === 0) return 0;
  const misfits = ORDERS.map((_, order) => open.find(({ days }) => Number.isNaN(days[order])));
  const spans = ORDERS.map((_, order) => {
    const days = Float64Array.from(open, (entry) => entry.days[order]).sort();
    return misfits[order] ? Number.POSITIVE_INFINITY : days[days.length - 1] - days[0];
  });
  const possible = [...ORDERS.keys()].filter(
    (order) => !misfits[order] && spans[order] <= Math.max(364 * DAY, TIMES_LONGER * Math.min(...spans)),
  );
  if (!dates && possible.length > 1)
    throw new InputError(
      `${locate(path, open[0])} could have the ${possible.map((order) => ORDERS[order]).join(" or the ")} first, and no date in the file settles it. Give ${possible.map((order) => `--dates ${ORDERS[order]}-first`).join(" or ")}.`,
    );
  const order = dates ? ORDERS.indexOf(dates.replace("-first", "")) : (possible[0] ?? 1);
  const misfit = misfits[order];
  if (misfit)
    throw new InputError(
      `${locate(path, misfit)} is no date with the ${ORDERS[order]} first, as ${dates ? "--dates says" : `line ${misfits[0]!.line} has it`}.`,
    );
  notes.push(`dates have the ${ORDERS[order]} first`);
  return order;
}

/** Gives each numbered step the time since midnight at which it starts. */
function withNumberedSteps(clocks: ClockEntry[], path: string, { timezone }: Hints, notes: string[]): ClockEntry[] {
  const numbered = clocks.filter(({ number }) => number !== undefined).sort((a, b) => a.number! - b.number!);
  if (numbered.length === 0) return clocks;
  const [lowest, highest] = [numbered[0], numbered[numbered.length - 1]];
  const base = Math.min(1, lowest.number!);
  const count = highest.number! + 1 - base;
  const slots = SLOTS_IN_A_DAY.find((usual) => count === usual || count === usual + usual / 24);
  if (!slots || base < 0)
    throw new InputError(
      `${locate(path, highest)} is the highest step of any day, which should be hour 23 from 0, or 24, 48 or 96 from 1. Write times of day.`,
    );
  if (count > slots && !timezone)
    throw new InputError(
      `${locate(path, highest)} is in a day of 25 hours, as when the clocks go back. Give the zone with --timezone.`,
    );
  notes.push(`a day's ${slots} steps count from ${base}`);
  return clocks.map((entry) => ({ ...entry, clock: ((entry.number! - base) * DAY) / slots }));
}

/** Daily readings keep their own dates, whatever the clocks did. */
export function areDaily(clocks: ClockEntry[]): boolean {
  return clocks.every(({ clock = 0 }) => clock % DAY === 0);
}

/** Gives each time with a zone's letters the offset that they stand for. `day` is one of the file's. */
function withLettersSettled(clocks: ClockEntry[], path: string, { timezone }: Hints, day: number): ClockEntry[] {
  if (areDaily(clocks)) return clocks;
  const zone = timezone === undefined ? undefined : new Zone(timezone);
  const all = new Set(clocks.map(({ letters, offset }) => letters ?? (offset === 0 ? "GMT" : undefined)));
  return clocks.map((entry) => {
    if (!entry.letters || entry.offset !== undefined) return entry;
    const offset = settleLetters(entry.letters, all, zone, day);
    if (offset === undefined)
      throw new InputError(
        `${locate(path, entry)} has the letters ${entry.letters}, which ${zone ? `are not used in ${timezone}` : "do not settle its zone"}. Give the zone that they stand for with --timezone, as in Europe/London.`,
      );
    return offset === "zone" ? entry : { ...entry, offset };
  });
}

/** Adds to `notes` what it made of them. */
export function settleCalendar(written: Clock, sheets: Sheet[], hints: Hints, notes: string[]): Calendar {
  const order = settleOrder(written, hints, notes);
  const days = Float64Array.from(written.dates, (entry) => entry.days[order]);
  const spelled = withLateMidnights(withoutRanges(written.clocks), sheets);
  const numbered = withNumberedSteps(spelled, written.path, hints, notes);
  const clocks = withLettersSettled(numbered, written.path, hints, days[0]);
  const sinceMidnight = Float64Array.from(clocks, ({ clock = 0 }) => clock);
  return {
    clocks,
    clock: (moment) => clocks[clockIndex(moment)],
    wall: (moment) => days[dateIndex(moment)] + sinceMidnight[clockIndex(moment)],
  };
}
