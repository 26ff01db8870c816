// A meter with too little history for the fleet's firmware runs the seasonal model, from a prior that the whole fleet's sums give.

import { stepsInDay } from "../../../simulator/protocol.ts";
import type { RunTasks } from "../../execution/run-tasks.ts";
import { warmUpFleet } from "../../pipeline/commission/commission.ts";
import { type Assignment, assignFirmware } from "../../pipeline/deploy/assignments.ts";
import { deployFleet } from "../../pipeline/deploy/deploy.ts";
import type { Fleet } from "../../pipeline/fleet/fleet.ts";
import { armMaker } from "../../pipeline/replay/replay-arms.ts";
import type { ForecastCell } from "./admission.ts";

/** Gives the fleet that takes every meter with a little history. A window needs only a day before it to be learned from. */
export function admitNewcomers(fleet: Fleet): Fleet {
  const changes: Partial<ForecastCell> = {
    takesNewcomers: true,
    model: "seasonal",
    commission: "fleet",
    lookback: { steps: stepsInDay(fleet.protocol) },
    adapt: "auto",
    optimizer: "auto",
    schedule: { name: "every", parameter: 1 },
  };
  return fleet.vary(changes);
}

/** Assigns the usual setting to each device that has none of the meters `served`. */
export async function assignNewcomers(fleet: Fleet, served: Set<string>, run: RunTasks): Promise<Assignment[]> {
  const isNew = ({ meters }: Fleet["devices"][number]): boolean => !meters.some((id) => served.has(id));
  const devices = deployFleet(fleet);
  if (!devices.some((device) => isNew(device) && device.deployment.level !== "undeployable")) return [];
  const warmed = await warmUpFleet(fleet, devices, run);
  return assignFirmware(armMaker(fleet, warmed.filter(isNew))("shared", "shared"));
}
