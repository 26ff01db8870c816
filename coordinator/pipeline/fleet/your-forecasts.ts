// `--against`: this file lays the user's own forecasts over the steps that a fleet forecasts, before any work starts.
import { InputError, quote } from "../../../common/errors.ts";
import { printable } from "../../../common/format.ts";
import { DAY, formatDuration, formatTime, timeAt } from "../../../common/time.ts";
import { type ForecastFile, type ForecastRows, readForecasts } from "../../../datasets/forecasts.ts";
import { type Meter, missing } from "../../../datasets/table.ts";
import { issueStride } from "../../../meter-agent/device/windows.ts";
import { YOURS } from "../../../reports/summary.ts";
import { countWindows, type Fleet } from "./fleet.ts";

/** `meters` has each meter's forecasts as [windows, horizon], with NaN for one that the file lacks. */
export type YourForecasts = Omit<ForecastFile, "meters"> & { meters: Map<string, Float64Array> };

const USUAL_COLUMNS = [YOURS, "forecast", "yhat", "recommended", "tuned"];

/** A file's readings may have been rounded by this much: in part a share of their size, and in part a number. */
const ROUNDING = 0.005;

/** Each of our forecasts of a step is matched with the newest of theirs that was made no later. */
function placeRows(path: string, rows: ForecastRows, fleet: Fleet): Float64Array {
  const { table, driftStart, protocol } = fleet;
  const [{ horizon, lead = 0, interval }, stride, windows] = [protocol, issueStride(protocol), countWindows(fleet)];
  const [forecasts, cutoffs] = [missing(windows * horizon), missing(windows * horizon)];
  const cutoffOf = (window: number): number => timeAt(table.axis, driftStart + window * stride - 1);
  for (const [row, time] of rows.times.entries()) {
    const refuse = (cause: string): InputError => new InputError(`${path}, line ${rows.lines[row]}: ${cause}`);
    const step = (time - timeAt(table.axis, driftStart + lead)) / interval;
    if (!Number.isInteger(step))
      throw refuse(
        `${formatTime(time)} falls between two steps of the run, which are ${formatDuration(interval)} apart. Give --interval the spacing of your forecasts.`,
      );
    const [first, last] = [
      Math.max(0, Math.ceil((step - horizon + 1) / stride)),
      Math.min(windows - 1, Math.floor(step / stride)),
    ];
    const cutoff = Number.isNaN(rows.cutoffs[row]) ? Number.NEGATIVE_INFINITY : rows.cutoffs[row];
    if (first <= last && cutoff > cutoffOf(last))
      throw refuse(
        `the forecast of ${formatTime(time)} has the cutoff ${formatTime(cutoff)}, which is later than the run's, ${formatTime(cutoffOf(last))}${fleet.scenario.timezone ? " (all in UTC)" : ""}. A cutoff is the start of the last step that was read. Leave such forecasts out, or issue the run's when yours are, with --issue-at, --issue-every and --lead.`,
      );
    for (let window = last; window >= first && cutoff <= cutoffOf(window); window--) {
      const at = window * (horizon - stride) + step;
      if (cutoff === cutoffs[at] && forecasts[at] !== rows.forecasts[row])
        throw refuse(`this meter has another forecast of ${formatTime(time)}, and no cutoff tells them apart.`);
      if (!(cutoffs[at] > cutoff)) [forecasts[at], cutoffs[at]] = [rows.forecasts[row], cutoff];
    }
  }
  return forecasts;
}

/** Where the file has readings too, they show a clock or a unit that is not the run's. */
function checkReadings(path: string, matched: [Meter, ForecastRows][], { table: { axis } }: Fleet): void {
  let [compared, differing, example] = [0, 0, ""];
  for (const [meter, rows] of matched) {
    const readings = meter.read();
    for (const [row, theirs] of rows.readings.entries()) {
      const ours = readings[(rows.times[row] - axis.start) / axis.interval];
      if (Number.isNaN(theirs - ours)) continue;
      compared++;
      if (Math.abs(theirs - ours) <= ROUNDING * (1 + Math.abs(ours))) continue;
      differing++;
      example ||= `On line ${rows.lines[row]} it is ${theirs}, and the reading is ${ours}.`;
    }
  }
  if (2 * differing > compared)
    throw new InputError(
      `The column y of ${path} mostly differs from the run's readings, so its times or its unit are not the run's. ${example} Times are the starts of steps, and are in any --timezone unless they have an offset.`,
    );
}

function matchForecasts({ meters: given, ...file }: ForecastFile, fleet: Fleet): YourForecasts {
  const ids = new Set(fleet.devices.flatMap(({ meters }) => meters));
  const matched = fleet.table.meters.flatMap((meter): [Meter, ForecastRows][] => {
    // Our own CSV files spell out control characters, and put an apostrophe before what looks like a formula.
    const rows = given.get(meter.id) ?? given.get(printable(meter.id)) ?? given.get(`'${printable(meter.id)}`);
    return rows && ids.has(meter.id) ? [[meter, rows]] : [];
  });
  if (matched.length === 0)
    throw new InputError(
      `${file.path} has no forecast for any meter of the run. It names ${quote([...given.keys()][0])}, and the run has ${quote([...ids][0])}.`,
    );
  checkReadings(file.path, matched, fleet);
  const meters = new Map(matched.map(([{ id }, rows]) => [id, placeRows(file.path, rows, fleet)]));
  if (meters.values().every((forecasts) => forecasts.every(Number.isNaN)))
    throw new InputError(
      `${file.path} has no forecast of any step that the run forecasts. Its test begins at ${formatTime(timeAt(fleet.table.axis, fleet.driftStart))}, which --drift-start moves.`,
    );
  return { ...file, meters };
}

/** Returns the user's forecasts for each fleet. Cells that differ only in their model or seed share them. */
export async function loadYourForecasts(path: string, fleets: Fleet[]): Promise<YourForecasts[]> {
  const [files, matched] = [new Map<string, ForecastFile>(), new Map<Fleet["devices"], YourForecasts>()];
  for (const fleet of fleets) {
    const { timezone, dates, decimal, encoding, againstColumn: column } = fleet.scenario;
    const areDays = fleet.protocol.interval >= DAY;
    const request = { timezone, dates, decimal, encoding, column, usualColumns: USUAL_COLUMNS, areDays };
    const key = JSON.stringify(request);
    if (!files.has(key)) files.set(key, await readForecasts(path, request));
    if (!matched.has(fleet.devices)) matched.set(fleet.devices, matchForecasts(files.get(key)!, fleet));
  }
  return fleets.map(({ devices }) => matched.get(devices)!);
}
