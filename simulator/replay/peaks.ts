// This file measures how well each day's peak was forecast, in size and in time.
import { DAY, HOUR } from "../../common/time.ts";
import type { Protocol } from "../protocol.ts";

/** These are mean absolute errors over days: of the peak in the meter's unit, and of its time. They are null with no whole day. */
export type PeakErrors = { peakError: number | null; peakHours: number | null };

/** Both arrays cover the test. A step that was not scored has NaN for its forecast. */
export type Scored = { readings: Float64Array; forecasts: Float64Array };

/** Only a day of local standard time whose steps were all scored counts, since a gap could hide its peak. The first of equal peaks is taken. */
export function measurePeaks(
  channels: Scored[],
  { interval, localStart = 0 }: Pick<Protocol, "interval" | "localStart">,
): PeakErrors {
  const firstStepOf = (day: number): number => Math.ceil((day * DAY) / interval) - localStart;
  let [days, sizes, steps] = [0, 0, 0];
  for (const { readings, forecasts } of interval < DAY ? channels : []) {
    for (let day = Math.floor((localStart * interval) / DAY); firstStepOf(day + 1) <= forecasts.length; day++) {
      const [from, end] = [firstStepOf(day), firstStepOf(day + 1)];
      if (from < 0) continue;
      let [step, read, forecast] = [from, from, from];
      for (; step < end && !Number.isNaN(forecasts[step]); step++) {
        if (readings[step] > readings[read]) read = step;
        if (forecasts[step] > forecasts[forecast]) forecast = step;
      }
      if (step < end) continue;
      days++;
      sizes += Math.abs(readings[read] - forecasts[forecast]);
      steps += Math.abs(read - forecast);
    }
  }
  if (days === 0) return { peakError: null, peakHours: null };
  return { peakError: sizes / days, peakHours: (steps * interval) / HOUR / days };
}
