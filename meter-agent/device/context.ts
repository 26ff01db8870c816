// This file drives an agent by contexts, as firmware's caller does. meter.h describes a context, as `MeterContext`.
import { wire } from "../program/wiring.ts";
import type { Agent, Entries } from "./agent.ts";
import {
  advanceWallClock,
  forecastByWallClock,
  type Issue,
  setWallClock,
  type TakeTimed,
  type TellOutlook,
  takeByWallClock,
  type WallClock,
} from "./rules/wall-clock.ts";

/** A temperature that is null or absent is not known. */
export type Context = {
  localStep: number;
  summerMinutes: number;
  holidays: number;
  isDayOff?: boolean;
  temperature?: number | null;
  expected?: (number | null)[];
};

/**
 * Commissioning ended at the local step `firstStep`, when summer time was `firstSummerMinutes` ahead. Steps begin
 * `phaseMinutes` after the whole multiples of their length.
 */
export type Epoch = { firstStep: number; firstSummerMinutes: number; phaseMinutes: number };

type ClockedEntries = {
  wallClock: WallClock;
  set(localStep: number, aheadMinutes: number, holidays: number, isDayOff: boolean): void;
  advance(): void;
  take(readings: Float64Array, degrees: number): boolean;
  forecast(out: Float64Array, expected: Float32Array | null): void;
};

/** Puts a wall clock before the entries of a device that uses its surroundings. */
export function wireWallClock({ take, lookAhead, forecast }: Entries, stepMinutes: number): ClockedEntries {
  const wallClock: WallClock = { localStep: 0, minute: 0, holidays: 0, isSet: 0 };
  return {
    wallClock,
    set: wire(setWallClock, wallClock, stepMinutes),
    advance: wire(advanceWallClock, wallClock, stepMinutes),
    take: wire(takeByWallClock, take as TakeTimed, wallClock, stepMinutes),
    forecast: wire(forecastByWallClock, lookAhead as TellOutlook, forecast as Issue, wallClock, stepMinutes),
  };
}

/** With null for a context, the device counts on from the last. */
export type Driven = {
  take(readings: number[], context: Context | null): boolean;
  forecast(out: Float64Array, context: Context | null): void;
};

/** A device that does not use its surroundings has no `stepMinutes`, and reads only a forecast's local step. */
export function driveByContexts(agent: Agent, stepMinutes: number | undefined, epoch: Epoch): Driven {
  if (!stepMinutes) {
    return {
      take: (readings) => agent.take(readings),
      forecast: (out, context) => agent.forecast(out, context?.localStep ?? agent.countLocalStep(epoch.firstStep)),
    };
  }
  const { wallClock, set, advance, take, forecast } = wireWallClock(agent.entries, stepMinutes);
  function tell({ localStep, summerMinutes, holidays, isDayOff = false }: Context): void {
    set(localStep, epoch.phaseMinutes + summerMinutes, holidays | 0, isDayOff);
  }
  const first: Context = { localStep: epoch.firstStep, summerMinutes: epoch.firstSummerMinutes, holidays: 0 };
  return {
    take(readings, context) {
      if (context) tell(context);
      else advance();
      return take(agent.hold(readings), context?.temperature ?? Number.NaN);
    },
    forecast(out, context) {
      if (context || !wallClock.isSet) tell(context ?? first);
      forecast(out, context?.expected ? Float32Array.from(context.expected, (degrees) => degrees ?? Number.NaN) : null);
    },
  };
}
