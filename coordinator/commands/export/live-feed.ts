// This file checks what a program tells a live agent besides its readings, and follows the agent's local time.
import { z } from "zod";
import { InputError, quote } from "../../../common/errors.ts";
import { countLocalSteps, DAY, MINUTE, parseTime } from "../../../common/time.ts";
import type { Agent } from "../../../meter-agent/device/agent.ts";
import { driveByContexts } from "../../../meter-agent/device/context.ts";
import type { Shape } from "../../../meter-agent/models/model.ts";
import { COLDEST, HOTTEST } from "../../pipeline/fleet/surroundings/weather.ts";
import type { ComingSurroundings, LiveAgent, StepSurroundings } from "./live-agent-type.ts";
import { type LocalTime, openCalendar } from "./local-time.ts";

/**
 * This is saved with an agent that keeps the time. Its newest step ends at `localStep`. Until it knows that, it notes its
 * first channel's newest reading.
 */
export type Feed = { localStep?: number; untimedReading?: number | null };

/** A device that keeps the time knows its first channel's `lastReading` before commissioning ended. */
export type Timekeeping = { intervalMinutes: number; shape: Shape; clock?: LocalTime; lastReading?: number | null };

const DEGREES = z
  .union([z.number(), z.nan(), z.null()])
  .refine((degrees) => !(degrees! < COLDEST || degrees! > HOTTEST), {
    error: `A temperature should be from ${COLDEST} to ${HOTTEST} °C, or NaN or null for a gap.`,
  });
const STEP = z.strictObject({ time: z.date(), holiday: z.boolean(), temperature: DEGREES }).partial();
const COMING = z
  .strictObject({
    holidays: z.array(z.iso.date()),
    temperatureForecast: z.preprocess(
      (given) => (ArrayBuffer.isView(given) ? Array.from(given as Float64Array) : given),
      z.array(DEGREES),
    ),
  })
  .partial();

function check<Schema extends z.ZodType>(schema: Schema, given: unknown, call: string): z.output<Schema> {
  const { data, error } = schema.safeParse(given);
  if (error) throw new InputError(`${call} cannot take these surroundings.\n${z.prettifyError(error)}`);
  return data;
}

export function listUses({ stepMinutes, holidays, temperature, expected }: Shape): LiveAgent["uses"] {
  const uses = { time: stepMinutes, holidays, temperature: temperature ?? expected, temperatureForecast: expected };
  return (Object.keys(uses) as LiveAgent["uses"]).filter((name) => uses[name]);
}

type Fed = {
  take(readings: number[], surroundings: StepSurroundings): boolean;
  forecast(out: Float64Array, time: Date | undefined, surroundings: ComingSurroundings): void;
};

/** It keeps `feed` up to date. A call that is refused changes nothing. */
export function followFeed(agent: Agent, description: Timekeeping, feed: Feed): Fed {
  const { intervalMinutes, shape, lastReading, clock = { first: 0, offsetMinutes: 0 } } = description;
  const calendar = openCalendar(clock, intervalMinutes);
  const driven = driveByContexts(agent, shape.stepMinutes, calendar.epoch);
  const toStep = (time: Date): number =>
    countLocalSteps(time.getTime(), clock.offsetMinutes * MINUTE, intervalMinutes * MINUTE);

  /** Readings with no time were taken for commissioning's own, and nothing was learned from them. */
  function refuseUntimed(told: number | undefined): void {
    if (feed.untimedReading === undefined) return;
    if (told === undefined ? feed.untimedReading === toSaved(lastReading) : told <= clock.first) return;
    throw new InputError(
      "This agent's model needs the time of its readings, and they do not end where its commissioning did. Give the first of them its time, as in push(reading, { time }).",
    );
  }

  return {
    take(readings, surroundings) {
      const { time, holiday, temperature } = check(STEP, surroundings, "push");
      if (!shape.stepMinutes) return driven.take(readings, null);
      if (!time && feed.localStep === undefined) {
        feed.untimedReading = toSaved(readings[0]);
        return driven.take(readings, null);
      }
      Object.assign(feed, { localStep: time ? toStep(time) : feed.localStep! + 1, untimedReading: undefined });
      const context = { ...calendar.atPush(feed.localStep!), temperature };
      return driven.take(readings, holiday === undefined ? context : { ...context, holidays: Number(holiday) });
    },
    forecast(out, time, surroundings) {
      if (time !== undefined && !z.date().safeParse(time).success)
        throw new InputError(`forecast takes the time as a Date, or nothing, not ${quote(`${time}`)}.`);
      const { holidays, temperatureForecast: expected } = check(COMING, surroundings, "forecast");
      if (expected && expected.length !== shape.horizon)
        throw new InputError(
          `temperatureForecast should have a value for each of the ${shape.horizon} steps that are forecast, not ${expected.length}.`,
        );
      const told = time && toStep(time);
      if (!shape.stepMinutes) return driven.forecast(out, told === undefined ? null : calendar.atForecast(told));
      refuseUntimed(told);
      Object.assign(feed, { localStep: told ?? feed.localStep ?? clock.first, untimedReading: undefined });
      const days = holidays && new Set(holidays.map((date) => parseTime(date) / DAY));
      driven.forecast(out, { ...calendar.atForecast(feed.localStep!, days), expected });
    },
  };
}

/** JSON has null for a gap. */
function toSaved(reading: number | null | undefined): number | null {
  return Number.isFinite(reading) ? reading! : null;
}
