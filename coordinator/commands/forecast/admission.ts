// This file says which steps `forecast` is to forecast, and which meters it takes. All the readings are history.
import { InputError } from "../../../common/errors.ts";
import { countOf } from "../../../common/format.ts";
import { type Axis, DAY, timeAt } from "../../../common/time.ts";
import { Zone } from "../../../common/zone.ts";
import type { Table } from "../../../datasets/table.ts";
import { realReadings } from "../../../meter-agent/device/conditioner.ts";
import { isErrorCode } from "../../../meter-agent/device/rules/screen.ts";
import { issueStride } from "../../../meter-agent/device/windows.ts";
import { formatLocalTime } from "../../../reports/tables/long-table.ts";
import { findExclusion, hasVariation } from "../../../simulator/commissioning/admission.ts";
import { type Protocol, stepsInDay, stuckAfter } from "../../../simulator/protocol.ts";
import { screenReadings } from "../../../simulator/wild-readings.ts";
import type { Admission } from "../../pipeline/fleet/fleet.ts";
import type { ScenarioCell } from "../../scenario/cells.ts";
import { nextIssueStep } from "../../scenario/drift-start.ts";
import { resolveProtocol } from "../../scenario/resolve-protocol.ts";

/** A meter with no real reading in so many days, or in so many steps of over a day, has stopped. */
const MOST_SILENT_DAYS = 3;

export const STOPPED = "no real reading since";

/** A newcomer needs real readings for so many days, and for this many steps. */
const FEWEST = { days: 2, steps: 7 };

/** A cell that `takesNewcomers` asks less history of a meter than training does. */
export type ForecastCell = ScenarioCell & { takesNewcomers?: true };

/** Daily readings are named by their dates, in any zone. */
export function findTimezone({ timezone }: Pick<ScenarioCell, "timezone">, { interval }: Axis): string | undefined {
  return interval < DAY ? timezone : undefined;
}

export function formatStep(cell: ScenarioCell, axis: Axis, step: number): string {
  const timezone = findTimezone(cell, axis);
  return formatLocalTime(timeAt(axis, step), timezone === undefined ? undefined : new Zone(timezone));
}

/** Counts the steps since the newest reading that is neither a gap, stuck, nor an error code. */
export function countSilentSteps(readings: Float64Array, protocol: Protocol): number {
  const real = realReadings(readings, stuckAfter(protocol));
  const isReal = (reading: number, step: number): boolean =>
    real[step] > 0 && !(protocol.screens && isErrorCode(reading));
  return readings.length - 1 - readings.findLastIndex(isReal);
}

/** Returns the step after the fleet's newest reading, since a file may end in empty rows. */
function findEnd({ meters, name }: Table): number {
  const end = meters.reduce(
    (latest, meter) => Math.max(latest, meter.read().findLastIndex((reading) => !Number.isNaN(reading)) + 1),
    0,
  );
  if (end === 0) throw new InputError(`${name} has no readings to forecast from.`);
  return end;
}

/**
 * Returns the steps from the readings' end to the first that is forecast. That is the first step of the newest forecast
 * that is due, or of the next one if that has begun. `firstIssue` is a time at which a plan issued one.
 */
function findLead(cell: ScenarioCell, axis: Axis, end: number, protocol: Protocol, firstIssue?: number): number {
  const [{ lead = 0 }, stride, day] = [protocol, issueStride(protocol), stepsInDay(protocol)];
  if (firstIssue === undefined && typeof cell.issueAt !== "number") return lead;
  const issue =
    firstIssue === undefined ? nextIssueStep(cell, axis, timeAt(axis, end)) : (firstIssue - axis.start) / axis.interval;
  if (!Number.isInteger(issue)) throw new InputError("The steps of these readings fall between those of the run.");
  const period = firstIssue !== undefined || day % stride === 0 ? stride : day;
  const sinceIssue = (((end - issue) % period) + period) % period;
  return lead - sinceIssue + (sinceIssue > lead ? period : 0);
}

function objectToNewcomer(readings: Float64Array, protocol: Protocol): string | undefined {
  const { real, scale } = screenReadings(readings, protocol);
  const [count, needed] = [real.reduce((a, b) => a + b, 0), Math.max(FEWEST.steps, FEWEST.days * stepsInDay(protocol))];
  if (count < needed) return `${countOf(count, "real reading")}, and it needs ${needed}`;
  return hasVariation(scale) ? undefined : "no variation";
}

export function admitForForecast(firstIssue?: number): Admission {
  const ends = new WeakMap<Table, number>();
  return {
    synthetic: () => "fleet",
    cutOf(cell: ForecastCell, table) {
      const [end, asked] = [ends.getOrInsertComputed(table, findEnd), resolveProtocol(cell, table.axis)];
      const protocol = { ...asked, lead: findLead(cell, table.axis, end, asked, firstIssue) || undefined };
      function objectionTo(all: Float64Array): string | undefined {
        const readings = all.subarray(0, end);
        const silent = countSilentSteps(readings, protocol);
        if (silent < end && silent > MOST_SILENT_DAYS * stepsInDay(protocol))
          return `${STOPPED} ${formatStep(cell, table.axis, end - 1 - silent)}`;
        if (cell.takesNewcomers) return objectToNewcomer(readings, protocol);
        return findExclusion(readings, end, protocol)?.replace(" before the drift start", "");
      }
      const advice = `Give more readings, ${cell.takesNewcomers ? "" : "a shorter --lookback, "}or --to a time before they stopped.`;
      return { protocol, driftStart: end, studyRule: { objectionTo, advice } };
    },
  };
}
