// This file writes what a device that uses its surroundings is told in its test vectors. The weather is made up, so that
// it has gaps, and calls for both cooling and heating.
import type { Context } from "../../../meter-agent/device/context.ts";
import { DAY_MINUTES } from "../../../meter-agent/device/seasonal/records.ts";
import type { Shape } from "../../../meter-agent/models/model.ts";
import { type Calendar, markHolidays } from "./local-time.ts";
import type { Script, Stage } from "./scenes.ts";

/** Each function gives the context of its call, `steps` after the scene's first forecast. Null is no context. */
export type Teller = Record<"atPush" | "atForecast", (steps: number) => Context | null>;

export const SILENT: Teller = { atPush: () => null, atForecast: () => null };

function addWeather(times: Teller, { stepMinutes, horizon, lead = 0, temperature, expected }: Shape): Teller {
  function makeDegrees(step: number, error = 0): number | null {
    const days = (step * stepMinutes!) / DAY_MINUTES;
    const isGap = step % 11 === 5 || (days > 2.6 && days < 3.1);
    return isGap
      ? null
      : Math.round(10 * (16 + 6 * Math.sin(2 * Math.PI * days) + 9 * Math.sin(2 * days) + error)) / 10;
  }
  return {
    atPush(steps) {
      const context = times.atPush(steps);
      return context && (temperature || expected) ? { ...context, temperature: makeDegrees(steps - 1) } : context;
    },
    atForecast(steps) {
      const context = times.atForecast(steps);
      if (!context || !expected) return context;
      return { ...context, expected: Array.from({ length: horizon }, (_, at) => makeDegrees(steps + lead + at, 1)) };
    },
  };
}

/** The device is told its own time and holidays, as a live agent works them out. */
export function tellTruly({ epoch, atPush, atForecast }: Calendar, shape: Shape): Teller {
  const { firstStep } = epoch;
  return addWeather(
    { atPush: (steps) => atPush(firstStep + steps), atForecast: (steps) => atForecast(firstStep + steps) },
    shape,
  );
}

const CLOCK_CYCLES = 16;
const DAYS_JUMPED = 3.3;

export function writeClockScene(script: Script, { scale, history, cycle }: Stage): void {
  script.add(history).ask();
  for (let window = 0; window < CLOCK_CYCLES; window++)
    script.add(cycle, (reading) => reading + (window % 3) * scale.deviation).ask();
}

/**
 * In the clock's scene every third day is a holiday. Summer time begins and ends, the contexts stop for a while, and
 * the clock jumps ahead. Late in it, the device is told only of days off.
 */
export function tellUnsteadily({ epoch }: Calendar, shape: Shape, { cycle }: Stage): Teller {
  const stepMinutes = shape.stepMinutes!;
  function tell(steps: number): Context | null {
    const isBetween = (from: number, to: number): boolean => steps > from * cycle && steps <= to * cycle;
    if (isBetween(4.5, 7.5)) return null;
    const jumped = isBetween(13.5, CLOCK_CYCLES) ? Math.round((DAYS_JUMPED * DAY_MINUTES) / stepMinutes) : 0;
    const localStep = epoch.firstStep + steps + jumped;
    const summerMinutes = stepMinutes < DAY_MINUTES && isBetween(1.1, 3.1) ? 60 : 0;
    const wallMinute = localStep * stepMinutes + epoch.phaseMinutes + summerMinutes;
    const mark = (isMarked: (day: number) => boolean): number => markHolidays(isMarked, wallMinute, stepMinutes);
    if (!isBetween(7.5, 13.5)) return { localStep, summerMinutes, holidays: mark((day) => day % 3 === 0) };
    // Days count from a Thursday, so these are a Friday and a weekend.
    return { localStep, summerMinutes, holidays: 0, isDayOff: mark((day) => day % 7 > 0 && day % 7 < 4) % 2 === 1 };
  }
  return addWeather({ atPush: tell, atForecast: tell }, shape);
}
