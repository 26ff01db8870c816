// What each device's budget lets it run, and the settings that no fleet could.

import type { Schedule } from "../../../meter-agent/device/schedules.ts";
import type { AdaptationRequest, Extras } from "../../../meter-agent/firmware.ts";
import { hasPrior, isSolved, needsFleet } from "../../../meter-agent/firmware.ts";
import type { Setting } from "../../../meter-agent/learners/learner.ts";
import type { Memory } from "../../../meter-agent/learners/memory.ts";
import type { Budget } from "../../../meter-agent/program/budget.ts";
import { models } from "../../../meter-agent/registry.ts";
import { type Deployment, deploy } from "../../../simulator/commissioning/deployment.ts";
import type { Traffic } from "../../../simulator/costs/traffic.ts";
import type { Tally } from "../../../simulator/federation/mailbox.ts";
import type { Outcomes } from "../../execution/tasks/task.ts";
import { changedIn, memoryOf } from "../../scenario/conditions.ts";
import { SettingError } from "../../scenario/setting-error.ts";
import type { Device } from "../fleet/devices.ts";
import type { Fleet } from "../fleet/fleet.ts";

/** A device uses the checkpoint of `steps`. One commissioned with others has `traffic`, and shares `together` with them. */
export type Warmup = Outcomes["warmup"] &
  Pick<Outcomes["install"], "fitsLater"> & { traffic?: Traffic; together?: Tally & { kept: number } };

/** `errors` follow `grid`, and are empty for a device that could not rehearse. `chosen` is null if none could be. */
export type Tuning = {
  from: "rehearsal" | "pool";
  grid: Setting[];
  errors: (number | null)[];
  chosen: Setting | null;
  operations: number;
  /** Where choosing needed more than the warmup. */
  peakBytes?: number;
};

/** One that does not adapt has no tuning. `guard` is the warmup of a guard that is another model. */
export type Commissioned = Device & { deployment: Deployment; warmup?: Warmup; tuning?: Tuning; guard?: Warmup };

export function requestedAdaptation({ scenario }: Fleet): AdaptationRequest {
  return { subset: scenario.adapt, optimizer: scenario.optimizer };
}

/** The scenario's schedule; or its memory, with the schedule that ends each period. */
export function learningOf({ scenario, protocol }: Fleet): { schedule: Schedule; memory?: Memory } {
  return memoryOf(scenario, protocol) ?? { schedule: scenario.schedule };
}

/** Fits each device's firmware to its budget. Devices keep any warmup that they have. */
export function deployFleet(
  fleet: Fleet,
  devices: (Device | Commissioned)[] = fleet.devices,
  request = requestedAdaptation(fleet),
  extras: Extras = {},
): Commissioned[] {
  const candidates = { model: fleet.scenario.model, request, ...learningOf(fleet), ...extras };
  return devices.map((device) => ({
    ...device,
    deployment: deploy(candidates, {
      protocol: fleet.protocol,
      channels: device.ref.channels,
      budget: device.hardware.budget,
    }),
    tuning: undefined,
  }));
}

/** The same devices under another budget. */
export function rebudget(
  fleet: Fleet,
  devices: (Device | Commissioned)[],
  changes: Partial<Budget>,
  request?: AdaptationRequest,
): Commissioned[] {
  const changed = devices.map((device) => ({
    ...device,
    hardware: { ...device.hardware, budget: { ...device.hardware.budget, ...changes } },
  }));
  return deployFleet(fleet, changed, request);
}

export const NO_LIMIT = { bytes: null, flashBytes: null };

export function hasSubset({ scenario: { model, adapt } }: Fleet): boolean {
  return adapt === "auto" || adapt in models[model].subsets;
}

/** Refuses what the model does not have. */
export function refuseUnknownParts(fleet: Fleet): void {
  const { model, optimizer, rates, commission } = fleet.scenario;
  if (optimizer !== "auto") refuseSolved(fleet, "use for --optimizer");
  if ("sharedRate" in changedIn(fleet.scenario, ["Experiment"])) refuseSolved(fleet, "use for --shared-rate");
  if (fleet.scenario.memory) refuseSolved(fleet, "use for --memory");
  if (rates) refuseSolved(fleet, "use for --rates");
  if (commission === "fleet" && !hasPrior(model)) refuseSolved(fleet, "updates for --commission fleet to average");
  refuseLoneNetwork(fleet);
  if (fleet.scenario.roundEvery !== undefined) refuseSolved(fleet, "updates for --round-every to average");
  refuseUnknownSubset(fleet, "adapt");
  refuseUnknownSubset(fleet, "personal");
}

export function refuseLoneNetwork({ scenario: { model, commission } }: Fleet): void {
  if (commission !== "fleet" && needsFleet(model))
    throw new SettingError(["model"], `${model} has a network that the fleet trains, and so needs --commission fleet.`);
}

export function refuseUnknownSubset(fleet: Fleet, setting: "adapt" | "personal"): void {
  const { model, [setting]: subset } = fleet.scenario;
  if (["auto", "none"].includes(subset) || subset in models[model].subsets) return;
  throw new SettingError(
    [setting],
    `${subset} is not a part of ${model}, which has ${Object.keys(models[model].subsets).join(" and ")}.`,
  );
}

/** A choice that the user fixed must exist, and fit. */
export function refuseMisfits(fleet: Fleet): void {
  refuseUnknownParts(fleet);
  const fixed = (["adapt", "optimizer"] as const).find((name) => fleet.scenario[name] !== "auto");
  for (const { deployment } of fixed ? deployFleet(fleet) : []) {
    if (deployment.level === "adaptive") continue;
    throw new SettingError(
      [fixed!],
      `${fleet.scenario[fixed!]} does not fit: ${deployment.reason}. Raise --budget or --flash, or leave the choice on auto.`,
    );
  }
}

/** A study of what only a model trained by steps has calls this. */
export function refuseSolved({ scenario }: Fleet, lacks: string): void {
  if (isSolved(scenario.model))
    throw new SettingError(["model"], `${scenario.model} is solved, and so has no ${lacks}.`);
}
