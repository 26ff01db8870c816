// This file adds to a study's findings all that is made from the forecasts that its replays kept.
import type { Findings, Total } from "../../../reports/summary.ts";
import { toCsv } from "../../../reports/tables/csv.ts";
import type { Blobs } from "../../execution/tasks/task.ts";
import type { Fleet } from "../fleet/fleet.ts";
import type { Replayed } from "../replay/replay-arms.ts";
import { type Export, listForecastFiles } from "./forecast-files.ts";
import { hasKept, readKept } from "./kept-forecasts.ts";
import { scoreTotals } from "./totals.ts";

/** `replayed` has each cell's arms, in a study that replays. */
export type StudyFindings = Findings & { replayed?: Replayed[][] };

export async function addFromForecasts(
  { replayed, ...findings }: StudyFindings,
  fleets: Fleet[],
  blobs: Blobs,
): Promise<{ findings: Findings; exports: Export[] }> {
  if (!replayed) return { findings, exports: [] };
  const totals: Total[] = [];
  for (const [cell, fleet] of fleets.entries()) {
    const arms = replayed[cell].filter(hasKept);
    if (arms.length === 0 || fleet.scenario.totals === "none") continue;
    const names = arms.map(({ name }) => name);
    const ofCell = await scoreTotals(fleet, names, (device) => readKept(fleet, arms, device, blobs));
    totals.push(...ofCell.map((total) => (fleets.length > 1 ? { cell: cell + 1, ...total } : total)));
  }
  const exports = listForecastFiles(fleets, replayed, blobs);
  if (totals.length === 0) return { findings, exports };
  exports.push({ name: "totals.csv", content: () => toCsv({ name: "totals", rows: totals }) });
  return { findings: { ...findings, totals }, exports };
}
