// This file adds to a study's findings all that is made from the forecasts that its replays kept.
import type { Findings } from "../../../reports/summary.ts";
import type { Blobs } from "../../execution/tasks/task.ts";
import type { Fleet } from "../fleet/fleet.ts";
import type { Replayed } from "../replay/replay-arms.ts";
import { type Export, listForecastFiles } from "./forecast-files.ts";

/** `replayed` has each cell's arms, in a study that replays. */
export type StudyFindings = Findings & { replayed?: Replayed[][] };

export async function addFromForecasts(
  { replayed, ...findings }: StudyFindings,
  fleets: Fleet[],
  blobs: Blobs,
): Promise<{ findings: Findings; exports: Export[] }> {
  if (!replayed) return { findings, exports: [] };
  return { findings, exports: listForecastFiles(fleets, replayed, blobs) };
}
