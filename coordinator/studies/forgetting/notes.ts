// These notes tell a reader of the forgetting study about its samples and inputs.
import { quote } from "../../../common/errors.ts";
import { compact, countOf, tenths } from "../../../common/format.ts";
import { correlation, sum } from "../../../common/statistics.ts";
import type { ContinualRunResult } from "../../../simulator/continual/continual-run.ts";
import { wholeRows } from "../../../simulator/continual/period-split.ts";
import type { Fleet } from "../../pipeline/fleet/fleet.ts";

const FEW_SAMPLES = 30;
const MOST_INPUTS_NAMED = 20;
/** An input that follows the target this closely is likely the target itself, in another unit. */
const TELLTALE_CORRELATION = 0.999;

export function notesOnInputs({ scenario: { target }, table, devices: [{ meters }] }: Fleet): string[] {
  if (target === undefined) return [];
  const columns = new Map(table.meters.filter(({ id }) => meters.includes(id)).map(({ id, read }) => [id, read()]));
  const rows = wholeRows([...columns.values()]);
  const valuesOf = (id: string): number[] => rows.map((row) => columns.get(id)![row]);
  const inputs = meters.filter((id) => id !== target);
  return [
    `The inputs are ${inputs.slice(0, MOST_INPUTS_NAMED).map(quote).join(", ")}${inputs.length > MOST_INPUTS_NAMED ? ", and more" : ""}.`,
    ...inputs
      .filter((id) => Math.abs(correlation(valuesOf(id), valuesOf(target))) > TELLTALE_CORRELATION)
      .map(
        (id) =>
          `${quote(id)} has a correlation over ${TELLTALE_CORRELATION} with the target, and may be it in another unit. If so, --drop it.`,
      ),
  ];
}

/** One method's results are enough, since all methods are given the same samples. */
export function notesOnSamples(results: ContinualRunResult[]): string[] {
  const periods = results.flatMap(({ samples }) => samples.trained);
  const counts = [
    sum(periods),
    ...(["held", "between"] as const).map((part) => sum(results.map(({ samples }) => samples[part]))),
  ];
  const [trained, held, between] = counts.map((count) => `${tenths((100 * count) / sum(counts))}%`);
  const few = periods.filter((count) => count < FEW_SAMPLES);
  return compact([
    counts[2] > 0 &&
      `Of the windows, ${trained} were trained on and ${held} held out; ${between} overlap a held one, and were not used.`,
    few.length > 0 &&
      `Over devices and seeds, ${few.length} of ${countOf(periods.length, "period")} had under ${FEW_SAMPLES} samples to train on, and ${few.filter((count) => count === 0).length} had none, which no replay buffer can keep.`,
  ]);
}

/** The results are of one method and one seed. */
export function notesOnWildReadings(results: ContinualRunResult[]): string[] {
  const count = sum(results.map(({ wild }) => wild));
  return count > 0 ? [`Wild readings taken as gaps: ${count}. --screen off keeps them.`] : [];
}
