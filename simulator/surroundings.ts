// This file cuts, joins and counts what a device is told besides its readings.
import { MINUTE } from "../common/time.ts";
import type { Surroundings } from "../meter-agent/device/surroundings.ts";
import type { Protocol } from "./protocol.ts";

export type { Surroundings };

type Part = keyof Surroundings;

const PARTS: Part[] = ["minutes", "holidays", "temperature", "expected"];

/** Lists the arrays that surroundings have, or have under a protocol, in the order that they are stored. */
export function listParts(holder: Surroundings | Protocol): Part[] {
  return PARTS.filter((part) => part === "minutes" || part === "holidays" || holder[part]);
}

function mapParts(
  surroundings: Surroundings,
  change: (values: Float64Array, part: Part) => Float64Array,
): Surroundings {
  return Object.fromEntries(
    listParts(surroundings).map((part) => [part, change(surroundings[part]!, part)]),
  ) as Surroundings;
}

/** Returns views of the steps from `from` and before `to`. A negative step counts from the end. */
export function sliceSurroundings(surroundings: Surroundings, from: number, to?: number): Surroundings {
  return mapParts(surroundings, (values) => values.subarray(from, to));
}

export function joinSurroundings(earlier: Surroundings, later: Surroundings): Surroundings {
  return mapParts(earlier, (values, part) => {
    const joined = new Float64Array(values.length + later.minutes.length);
    joined.set(values);
    joined.set(later[part]!, values.length);
    return joined;
  });
}

/** Makes `length` steps with the protocol's standard time and nothing else. Step `driftStart` is at its `localStart`. */
export function makeBareSurroundings(protocol: Protocol, driftStart: number, length: number): Surroundings {
  const first = (protocol.localStart ?? 0) - driftStart;
  const minutes = new Float64Array(length);
  for (let step = 0; step < length; step++) minutes[step] = ((first + step) * protocol.interval) / MINUTE;
  return { minutes, holidays: new Float64Array(length) };
}

/** A temperature travels as an int16 of tenths of a degree, and a holiday as a uint16 of days. */
const BYTES_OF_A_VALUE = 2;
const MINUTES_IN_A_DAY = 1440;

/** Counts the bytes that tell a device of these steps. Each temperature and each holiday is sent once, and a gap is not. */
export function countSentBytes(surroundings: Surroundings, protocol: Protocol): number {
  const { minutes, holidays } = surroundings;
  const days = new Set<number>();
  for (let step = 0; protocol.holidays && step < minutes.length; step++)
    if (holidays[step]) days.add(Math.floor(minutes[step] / MINUTES_IN_A_DAY));
  let values = days.size;
  for (const part of ["temperature", "expected"] as const)
    for (const degrees of (protocol[part] && surroundings[part]) || []) if (!Number.isNaN(degrees)) values++;
  return BYTES_OF_A_VALUE * values;
}
