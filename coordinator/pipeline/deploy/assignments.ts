// What each device runs under an arm.

import { DAY } from "../../../common/time.ts";
import type { Schedule } from "../../../meter-agent/device/schedules.ts";
import { buildAdaptive, type Firmware, tunerOf, withGuard } from "../../../meter-agent/firmware.ts";
import type { Setting } from "../../../meter-agent/learners/learner.ts";
import type { Calibration } from "../../../simulator/commissioning/calibration.ts";
import { firmwareShortfall } from "../../../simulator/commissioning/deployment.ts";
import { type Protocol, stepsInDay } from "../../../simulator/protocol.ts";
import type { Order } from "../../../simulator/replay/drivers.ts";
import type { Hash } from "../../execution/tasks/task.ts";
import type { Fleet } from "../fleet/fleet.ts";
import type { Varies } from "./arm-name.ts";
import { type Commissioned, learningOf } from "./deploy.ts";

/**
 * A device that cannot hold its firmware is not deployed: it is scored as naive, and holds nothing. One whose learner is
 * fitted starts from the snapshot `fitted`, and any other from its warmup.
 */
export type Assignment = {
  device: Commissioned;
  protocol: Protocol;
  firmware: Firmware;
  deployed: boolean;
  fitted?: Hash;
  calibration?: Calibration;
};

/**
 * One way to operate a fleet's devices. `runs` is `tuned` for each device's own setting (the shared one where it has
 * none), one setting for all, or every device's whole assignment. The schedule is the scenario's unless one is given.
 * `head-end` is static, but for the models that a head end sends.
 */
export type Arm = {
  name: string;
  varies: Varies;
  fleet: Fleet;
  devices: Commissioned[];
  runs: "naive" | "last-week" | "static" | "head-end" | "shared" | "tuned" | Setting | Assignment[];
  schedule?: Schedule;
  order?: Order;
};

function fits(firmware: Firmware, { ref, hardware }: Commissioned, protocol: Protocol): boolean {
  return !firmwareShortfall(firmware, { protocol, channels: ref.channels, budget: hardware.budget });
}

export function assignNaive(device: Commissioned, protocol: Protocol, wanted: boolean): Assignment {
  const firmware: Firmware = { learner: "naive", period: stepsInDay(protocol) };
  return { device, protocol, firmware, deployed: wanted && fits(firmware, device, protocol) };
}

function assignLastWeek(device: Commissioned, protocol: Protocol): Assignment {
  const firmware: Firmware = { learner: "last-week", period: Math.max(1, Math.round((7 * DAY) / protocol.interval)) };
  return fits(firmware, device, protocol)
    ? { device, protocol, firmware, deployed: true }
    : assignNaive(device, protocol, false);
}

export function assignFirmware({ fleet, devices, runs, schedule = learningOf(fleet).schedule }: Arm): Assignment[] {
  const { scenario, protocol } = fleet;
  if (Array.isArray(runs)) return runs;
  const { model } = scenario;
  return devices.map((device) => {
    const { deployment, tuning } = device;
    if (runs === "last-week") return assignLastWeek(device, protocol);
    if (runs === "naive" || deployment.level === "undeployable") return assignNaive(device, protocol, runs === "naive");
    if (runs === "static" || runs === "head-end" || deployment.level !== "adaptive")
      return { device, protocol, firmware: { learner: "frozen", model }, deployed: true };
    const setting =
      typeof runs === "object"
        ? runs
        : (runs === "tuned" && tuning?.chosen) || tunerOf(model).usual(scenario.sharedRate);
    const firmware = withGuard(buildAdaptive({ ...deployment, model, schedule }, setting), deployment.fallback);
    return { device, protocol, firmware, deployed: true };
  });
}
