// The drift start ends commissioning and begins the test. It is the first issue time, so it fixes the issue hour.

import { median } from "../../common/statistics.ts";
import { type Axis, DAY, formatDuration, formatTime, timeAt } from "../../common/time.ts";
import { Zone } from "../../common/zone.ts";
import type { Table } from "../../datasets/table.ts";
import type { ScenarioCell } from "./cells.ts";
import { SettingError } from "./setting-error.ts";

const SPLITS_BETWEEN = [0.3, 0.7];

type StepRange = { first: number; length: number };

/** Every cell of a run asks for its table's span, and finding it reads every meter. */
const typicalSpans = new WeakMap<Table, StepRange>();

/** The span runs from the median of the meters' first readings to the median of their last, so no one meter decides it. */
function findTypicalSpan({ meters, axis }: Table): StepRange {
  const isPresent = (reading: number): boolean => !Number.isNaN(reading);
  const spans = meters.flatMap((meter) => {
    const readings = meter.read();
    const first = readings.findIndex(isPresent);
    return first < 0 ? [] : [{ first, end: readings.findLastIndex(isPresent) + 1 }];
  });
  if (spans.length === 0) return { first: 0, length: axis.length };
  const first = Math.floor(median(spans.map((span) => span.first)));
  return { first, length: Math.floor(median(spans.map(({ end }) => end))) - first };
}

/** Returns the steps that a fractional drift start is a fraction of. Synthetic meters all cover their axis. */
function spanToSplit({ issueAt, files }: ScenarioCell, table: Table): StepRange {
  if (issueAt === "any" || files.length === 0) return { first: 0, length: table.axis.length };
  if (!typicalSpans.has(table)) typicalSpans.set(table, findTypicalSpan(table));
  return typicalSpans.get(table)!;
}

/** Splits lie whole days from half way, so that they all forecast from one time of day. */
function splitStep({ split, splits }: ScenarioCell, length: number, interval: number): number {
  const [first, last] = SPLITS_BETWEEN;
  const fraction = splits === 1 ? 0.5 : first + ((last - first) * split) / (splits - 1);
  const day = Math.max(1, Math.round(DAY / interval));
  return Math.max(0, Math.floor(length / 2) + day * Math.round(((fraction - 0.5) * length) / day));
}

/**
 * Returns how far the clock of issue times is ahead of UTC at `time`, in milliseconds. It keeps the zone's standard
 * time, so that every window has one length. Daily readings keep their own dates, and so have no offset.
 */
export function issueClockOffset(
  { timezone }: Pick<ScenarioCell, "timezone">,
  { interval }: Axis,
  time: number,
): number {
  if (!timezone || interval >= DAY) return 0;
  return new Zone(timezone).offsetsInYear(time)[0];
}

function firstStepFrom({ start, interval }: Axis, time: number): number {
  return Math.ceil((time - start) / interval);
}

/** Returns the step of the first issue time at or after `earliest`. */
export function nextIssueStep(cell: ScenarioCell, axis: Axis, earliest: number): number {
  const { issueAt } = cell;
  if (issueAt === "any" || (issueAt === "auto" && axis.interval >= DAY)) return firstStepFrom(axis, earliest);
  const timeOfDay = (issueAt === "auto" ? 0 : issueAt) - issueClockOffset(cell, axis, earliest);
  const time = timeOfDay + DAY * Math.ceil((earliest - timeOfDay) / DAY);
  const step = firstStepFrom(axis, time);
  if (issueAt !== "auto" && timeAt(axis, step) !== time)
    throw new SettingError(
      ["issueAt"],
      `${cell.written.issueAt} falls between two steps of the data, which are ${formatDuration(axis.interval)} apart from ${formatTime(axis.start)} UTC.`,
    );
  return step;
}

/** Returns the first step of the test. */
export function findDriftStart(cell: ScenarioCell, table: Table): number {
  const { driftStart, issueAt } = cell;
  const { axis } = table;
  if (driftStart && "time" in driftStart) {
    const { time, isDate } = driftStart;
    const earliest = isDate && issueAt !== "any" ? time - issueClockOffset(cell, axis, time) : time;
    const step = issueAt === "auto" ? firstStepFrom(axis, earliest) : nextIssueStep(cell, axis, earliest);
    if (step > 0 && step < axis.length) return step;
    throw new SettingError(
      ["driftStart"],
      `${formatTime(time)} is not inside the data, which runs from ${formatTime(axis.start)} to ${formatTime(timeAt(axis, axis.length - 1))}.`,
    );
  }
  const { first, length } = spanToSplit(cell, table);
  // The product is rounded first, since 0.29 · 100 is not quite 29.
  const earliest =
    first +
    (driftStart
      ? Math.floor(Number((driftStart.fraction * length).toPrecision(15)))
      : splitStep(cell, length, axis.interval));
  const step = nextIssueStep(cell, axis, timeAt(axis, earliest));
  // Data that ends before its next issue time has too short a test in any case, and admission says so.
  return Math.min(step, axis.length - 1);
}
