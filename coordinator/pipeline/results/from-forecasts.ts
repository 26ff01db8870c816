// This file adds to a study's findings all that is made from the forecasts that its replays kept.
import { compact } from "../../../common/format.ts";
import { type Findings, type Total, YOURS } from "../../../reports/summary.ts";
import { toCsv } from "../../../reports/tables/csv.ts";
import type { Blobs } from "../../execution/tasks/task.ts";
import type { Fleet } from "../fleet/fleet.ts";
import type { YourForecasts } from "../fleet/your-forecasts.ts";
import type { Replayed } from "../replay/replay-arms.ts";
import { addYours, takeYours } from "./against.ts";
import { type Export, listForecastFiles } from "./forecast-files.ts";
import { hasKept, readKept } from "./kept-forecasts.ts";
import type { StudyFindings } from "./study-results.ts";
import { scoreTotals } from "./totals.ts";

type Cell = { fleet: Fleet; arms: Replayed[]; yours?: YourForecasts };

async function scoreCellTotals({ fleet, arms, yours }: Cell, blobs: Blobs): Promise<Total[]> {
  const kept = arms.filter(hasKept);
  if (kept.length === 0 || fleet.scenario.totals === "none") return [];
  return scoreTotals(fleet, compact([...kept.map(({ name }) => name), yours && YOURS]), async (device) => {
    const { scored, forecasts } = await readKept(fleet, kept, device, blobs);
    return { scored, forecasts: compact([...forecasts, yours && takeYours({ fleet, yours }, device)]) };
  });
}

/** `yours` are the user's own forecasts for each fleet, if there are any. */
export async function addFromForecasts(
  { replayed, ...ofStudy }: StudyFindings,
  { fleets, yours }: { fleets: Fleet[]; yours?: YourForecasts[] },
  blobs: Blobs,
): Promise<{ findings: Findings; exports: Export[] }> {
  if (!replayed) return { findings: ofStudy, exports: [] };
  const cells = fleets.map((fleet, at) => ({ fleet, arms: replayed[at] }));
  const withYours = yours && cells.map((cell, at) => ({ ...cell, yours: yours[at] }));
  const findings = withYours ? await addYours(ofStudy, withYours, blobs) : ofStudy;
  const totals: Total[] = [];
  for (const [at, cell] of (withYours ?? cells).entries())
    for (const total of await scoreCellTotals(cell, blobs))
      totals.push(cells.length > 1 ? { cell: at + 1, ...total } : total);
  const exports = listForecastFiles(fleets, replayed, blobs);
  if (totals.length === 0) return { findings, exports };
  exports.push({ name: "totals.csv", content: () => toCsv({ name: "totals", rows: totals }) });
  return { findings: { ...findings, totals }, exports };
}
