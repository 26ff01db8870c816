// These lines go to standard error, beside the table that `forecast` prints.
import { countOf, fewDigits } from "../../common/format.ts";
import { formatDuration, MINUTE } from "../../common/time.ts";
import type { Forecasted } from "../forecast.ts";
import { wrap } from "./text-table.ts";

const MOST_LATE_SHOWN = 10;

export function describeForecast(forecast: Forecasted, out: string | undefined): string[] {
  const { table, cutoff, timezone, intervalMinutes, coverage, skipped, late, newcomers } = forecast;
  const meters = table.meters();
  const steps = `${countOf(meters[0].times[0].length, "step")} of ${formatDuration(intervalMinutes * MINUTE)}`;
  const range = coverage === null ? "" : ` A range is meant to hold ${fewDigits(100 * coverage)}% of the readings.`;
  const clock = timezone ? `in ${timezone}` : "as the file has them, or UTC if it has offsets";
  const hidden = late.length - MOST_LATE_SHOWN;
  return [
    `Forecast ${steps} for ${countOf(meters.length, "meter")}${out ? `, to ${out}` : ""}. The last step read began at ${cutoff}. Times are the starts of steps, ${clock}.${range}`,
    ...late
      .slice(0, MOST_LATE_SHOWN)
      .map(
        ({ id, lastReading }) => `${JSON.stringify(id)} is forecast across a gap, from its reading of ${lastReading}.`,
      ),
    ...(hidden > 0 ? [`So ${hidden > 1 ? "are" : "is"} ${hidden} more, which --json lists.`] : []),
    ...(newcomers.length > 0
      ? [
          `New, and so forecast from the fleet's prior, with ranges that are less sure: ${newcomers.map((id) => JSON.stringify(id)).join(", ")}.`,
        ]
      : []),
    ...skipped.map(({ id, reason }) => `Not forecast: ${JSON.stringify(id)} has ${reason}.`),
  ].map(wrap);
}
