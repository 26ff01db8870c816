// Finds the regular axis that a file's rows lie on.
import { InputError } from "./input-error.ts";
import { type Axis, DAY, formatDuration, formatTime } from "./time.ts";

const MOST_STEPS = 5_000_000;
const YEAR = 366 * DAY;

function commonest(values: number[]): number {
  const counts = new Map<number, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].reduce((best, next) =>
    next[1] > best[1] || (next[1] === best[1] && next[0] < best[0]) ? next : best,
  )[0];
}

/** `times` and `lines` have an entry for each row, in any order. */
export function findAxis(path: string, times: number[], lines: number[]): Axis {
  const sorted = [...new Set(times)].sort((a, b) => a - b);
  if (sorted.length < 2) throw new InputError(`${path} has readings at only one time, which is too short a history.`);
  const at = (time: number): string => `${formatTime(time)} (line ${lines[times.indexOf(time)]})`;
  const gaps = sorted.slice(1).map((time, index) => time - sorted[index]);
  const span = sorted[sorted.length - 1] - sorted[0];

  const leap = gaps.findIndex((gap) => gap > YEAR && gap > span / 2);
  if (leap >= 0) {
    throw new InputError(
      `${path} has no rows between ${at(sorted[leap])} and ${at(sorted[leap + 1])}, most of its span. Is a year mistyped?`,
    );
  }

  const interval = commonest(gaps);
  const uneven = gaps.findIndex((gap) => gap % interval !== 0);
  if (uneven >= 0) {
    throw new InputError(
      `${path}: rows are mostly ${formatDuration(interval)} apart, but ${at(sorted[uneven + 1])} follows ${at(sorted[uneven])}. Times must be evenly spaced, gaps aside.`,
    );
  }
  return checkLength(path, { start: sorted[0], interval, length: span / interval + 1 });
}

export function checkLength(name: string, axis: Axis): Axis {
  if (axis.length <= MOST_STEPS) return axis;
  throw new InputError(
    `${name} spans ${axis.length} steps of ${formatDuration(axis.interval)}, and the limit is ${MOST_STEPS}.`,
  );
}
