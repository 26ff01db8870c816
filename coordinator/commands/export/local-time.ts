// This file works out the wall clock and the holidays of a device that has left the simulator.
import { DAY, MINUTE, timeAt } from "../../../common/time.ts";
import { Zone } from "../../../common/zone.ts";
import type { Context, Epoch } from "../../../meter-agent/device/context.ts";
import { DAYS_TOLD } from "../../../meter-agent/device/surroundings.ts";
import { type Fleet, measureClockOffset } from "../../pipeline/fleet/fleet.ts";
import type { Place } from "../../pipeline/fleet/surroundings/places.ts";

/**
 * Commissioning ended at the local step `first`, and standard time is `offsetMinutes` ahead of UTC. Only a device that
 * uses its surroundings has the rest. Its `holidays` are those to come, as days since 1970.
 */
export type LocalTime = {
  first: number;
  offsetMinutes: number;
  phaseMinutes?: number;
  timezone?: string;
  holidays?: number[];
};

/** `place` is that of a device that uses its surroundings. */
export function describeLocalTime(fleet: Fleet, first: number, place: Place | undefined): LocalTime {
  const offset = measureClockOffset(fleet);
  const plain = { first, offsetMinutes: offset / MINUTE };
  if (!place) return plain;
  const { axis } = fleet.table;
  const end = timeAt(axis, fleet.driftStart) + offset;
  return {
    ...plain,
    phaseMinutes: (end - first * axis.interval) / MINUTE,
    // Daily readings are named by their local dates already.
    timezone: axis.interval < DAY ? fleet.scenario.timezone : undefined,
    holidays: [...(place.holidays ?? [])].filter((day) => day >= end / DAY - 2).sort((a, b) => a - b),
  };
}

/** Returns a context's bits for the holidays, from the day on which the step that ends at `wallMinute` began. */
export function markHolidays(isHoliday: (day: number) => boolean, wallMinute: number, stepMinutes: number): number {
  const today = Math.floor(((wallMinute - stepMinutes) * MINUTE) / DAY);
  let bits = 0;
  for (let ahead = 0; ahead <= DAYS_TOLD; ahead++) if (isHoliday(today + ahead)) bits += 2 ** ahead;
  return bits;
}

/** Each function gives the context of its call, when the newest step ends at `localStep`. `days` replace the calendar's holidays. */
export type Calendar = {
  epoch: Epoch;
  atPush(localStep: number): Context;
  atForecast(localStep: number, days?: Set<number>): Context;
};

export function openCalendar(time: LocalTime, stepMinutes: number): Calendar {
  const { first, offsetMinutes, phaseMinutes = 0, timezone } = time;
  const [zone, known] = [timezone ? new Zone(timezone) : undefined, new Set(time.holidays)];
  function measureSummerMinutes(localStep: number): number {
    const utc = (localStep * stepMinutes + phaseMinutes - offsetMinutes) * MINUTE;
    return zone ? (zone.wallTime(utc) - utc) / MINUTE - offsetMinutes : 0;
  }
  function describe(localStep: number, summerMinutes: number, days = known): Context {
    const wallMinute = localStep * stepMinutes + phaseMinutes + summerMinutes;
    return { localStep, summerMinutes, holidays: markHolidays((day) => days.has(day), wallMinute, stepMinutes) };
  }
  return {
    epoch: { firstStep: first, firstSummerMinutes: measureSummerMinutes(first), phaseMinutes },
    atPush: (localStep) => describe(localStep, measureSummerMinutes(localStep - 1)),
    atForecast: (localStep, days) => describe(localStep, measureSummerMinutes(localStep), days),
  };
}
