// `forecast --from-run`: each device keeps the firmware that a finished run gave it, and is commissioned again as `export --final` does.
import { InputError, NobodyLeft } from "../../../common/errors.ts";
import { flagOf } from "../../../common/format.ts";
import { formatDuration, MINUTE } from "../../../common/time.ts";
import type { Summary } from "../../../reports/summary.ts";
import type { RunTasks } from "../../execution/run-tasks.ts";
import type { Fleet } from "../../pipeline/fleet/fleet.ts";
import type { Option } from "../../scenario/options/option.ts";
import { optionTable } from "../../scenario/options/options.ts";
import type { Written } from "../../scenario/scenario.ts";
import { readFinished } from "../../store/documents.ts";
import { chooseArm, type Deployed, findStreams, type StoredStreams } from "../export/deployed.ts";
import { remakeCheckpoints } from "../export/final.ts";
import { refuseDamaged } from "../find-damage.ts";
import { restoreSettings } from "../run-and-resume.ts";
import { listUnused } from "./listing.ts";

/** `written` are the run's settings, with the caller's on top. */
export type Plan = StoredStreams & { path: string; summary: Summary; written: Written };

export async function openPlan(path: string, arm: string | undefined, given: Written): Promise<Plan> {
  const { run: stored, summary } = await readFinished(path);
  const options: Record<string, Option<unknown> | undefined> = optionTable();
  const fixed = Object.keys(given).find(
    (name) => !["Data", "Running", undefined].includes(options[name]?.group) && name !== "coverage",
  );
  if (fixed) throw new InputError(`${flagOf(fixed)} cannot be used with --from-run, whose plan has settled it.`);
  if (stored.scenario.grid || !["run", "recommend"].includes(stored.study))
    throw new InputError(`--from-run needs the folder of one run or recommend with no grid, and ${path} is not one.`);
  if (stored.scenario.privacy !== undefined)
    throw new InputError(
      "--from-run would hold the run's rounds again, and so spend more privacy than the run states.",
    );
  const name = chooseArm(summary, arm);
  await refuseDamaged(path, stored);
  // The run's dates were those of its own files, and its machine may have been another.
  const dropped = [...listUnused(), "history", "workers", "kernels", "json", ...(given.files ? ["from", "to"] : [])];
  const kept = Object.entries(restoreSettings(stored)).filter(([setting]) => !dropped.includes(setting));
  const written = { ...Object.fromEntries(kept), ...given };
  return { path, summary, written, ...(await findStreams(path, name)) };
}

/** Gives the devices that the plan has firmware for. One whose history is too short for its own lookback has none. */
export function followPlan(plan: Plan, fleet: Fleet, run: RunTasks): Promise<Deployed[]> {
  const interval = plan.summary.setup.intervalMinutes * MINUTE;
  if (fleet.protocol.interval !== interval)
    throw new InputError(
      `The plan in ${plan.path} is for steps of ${formatDuration(interval)}, and these readings' are ${formatDuration(fleet.protocol.interval)}.`,
    );
  const byLookback = Map.groupBy(plan.streams, ({ stream }) => stream.spec.protocol.lookback);
  const deployed = [...byLookback].flatMap(([lookback, planned]) => {
    const admitted = lookback === fleet.protocol.lookback ? fleet : tryVarying(fleet, lookback);
    const devices = new Map(admitted?.devices.map((device) => [device.ref.id, device]));
    return planned.flatMap(({ row, stream }) => {
      const device = devices.get(stream.device.id);
      if (!admitted || device?.ref.channels !== stream.device.channels) return [];
      const spec = { ...stream.spec, protocol: admitted.protocol };
      return { row, fleet: admitted, device, stream: { ...stream, device: device.ref, spec } };
    });
  });
  return remakeCheckpoints(deployed, plan.origins, run);
}

function tryVarying(fleet: Fleet, lookback: number): Fleet | undefined {
  try {
    return fleet.vary({ lookback: { steps: lookback } });
  } catch (error) {
    if (error instanceof NobodyLeft) return undefined;
    throw error;
  }
}
