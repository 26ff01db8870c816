// This file reads a file of temperatures, and moves them onto the steps of the readings.
import { InputError } from "../../common/errors.ts";
import { type Axis, DAY, timeAt } from "../../common/time.ts";
import type { Zone } from "../../common/zone.ts";
import { readFile } from "../reader/file.ts";
import type { Hints } from "../reader/hints.ts";
import { Selector } from "../selection.ts";
import { joinIntervals } from "../shaping/intervals.ts";
import { missing, type Table } from "../table.ts";

type Spelling = Pick<Hints, "timezone" | "dates" | "decimal" | "encoding">;

/** The options describe the readings' file, which may be spelt otherwise, so they are used only if this one needs them. */
export async function readTemperatures(
  path: string,
  { timezone, dates, decimal, encoding }: Spelling,
): Promise<Table[]> {
  const how = { timezone, readings: "power" } as const;
  async function read(spelling: Spelling): Promise<Table[]> {
    const hints = { ...spelling, ...how, takesAnyQuantity: true };
    return joinIntervals((await readFile({ path, hints, selection: new Selector({}) })).tables, how);
  }
  try {
    return await read({});
  } catch (error) {
    if (!(error instanceof InputError) || !(dates || decimal || encoding)) throw error;
    return read({ dates, decimal, encoding });
  }
}

/** Returns where each step of `steps` begins, and where the last ends, counted in steps of `source`. */
function locateEdges(source: Axis, steps: Axis, zone: Zone): Float64Array {
  // An axis of days holds local dates, and a finer one holds instants.
  const [areDates, wantsDates] = [steps, source].map(({ interval }) => interval >= DAY);
  return Float64Array.from({ length: steps.length + 1 }, (_, step) => {
    const edge = timeAt(steps, step);
    const time = areDates === wantsDates ? edge : areDates ? zone.reaches(edge) : zone.wallTime(edge);
    return (time - source.start) / source.interval;
  });
}

/**
 * Gives each step the mean of its values, if it has at least half of them. A forecast value belongs to each step that it
 * overlaps. An observed one may be the mean of its whole interval, so it is known only from the step in which that
 * interval ends, and stands until the next is due. Nothing is interpolated, since that would look ahead.
 */
export function resample(
  values: Float64Array,
  source: Axis,
  steps: Axis,
  zone: Zone,
  kind: "temperature" | "expected",
): Float64Array {
  const edges = locateEdges(source, steps, zone);
  const resampled = missing(steps.length);
  for (let step = 0; step < steps.length; step++) {
    const before = kind === "expected" ? Math.ceil(edges[step + 1]) : Math.floor(edges[step + 1]);
    const from = Math.min(Math.floor(edges[step]), before - 1);
    let [sum, count] = [0, 0];
    for (let at = Math.max(0, from); at < Math.min(values.length, before); at++) {
      if (Number.isNaN(values[at])) continue;
      sum += values[at];
      count++;
    }
    if (2 * count >= before - from) resampled[step] = sum / count;
  }
  return resampled;
}
