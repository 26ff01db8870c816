// Deployment, warmup and rehearsal for a fleet, as studies ask for them.
import type { Budget } from "../../meter-agent/budget.ts";
import type { Wish } from "../../meter-agent/firmware.ts";
import { models } from "../../meter-agent/registry.ts";
import { type Deployment, deploy } from "../../simulator/deployment.ts";
import { shapeOf } from "../../simulator/protocol.ts";
import { bestRate, pooledRate, ratesFor } from "../../simulator/rates.ts";
import { milestonesTo, type WarmupSpec } from "../../simulator/warmup.ts";
import type { Outcomes, TaskOf } from "../jobs/task.ts";
import type { Fleet } from "../run/fleet.ts";
import type { Device } from "../run/roster.ts";
import type { Run } from "../run/study.ts";
import { SettingError } from "../scenario/setting-error.ts";

/** `errors` follow `rates`, and are empty for a device that could not rehearse. `rate` is null if none could be chosen. */
export type Tuning = {
  from: "rehearsal" | "pool";
  rates: number[];
  errors: (number | null)[];
  rate: number | null;
  operations: number;
};

/** A device uses the checkpoint of `warmup.steps`. One that does not adapt has no tuning. */
export type Commissioned = Device & { deployment: Deployment; warmup?: Outcomes["warmup"]; tuning?: Tuning };

export function wishOf({ scenario }: Fleet): Wish {
  return { subset: scenario.adapt, optimizer: scenario.optimizer };
}

/** Fits each device's firmware to its budget. Devices keep any warmup that they have. */
export function deployFleet(
  fleet: Fleet,
  devices: (Device | Commissioned)[] = fleet.devices,
  wish = wishOf(fleet),
): Commissioned[] {
  const { model, schedule } = fleet.scenario;
  return devices.map((device) => ({
    ...device,
    deployment: deploy({ model, wish, schedule }, shapeOf(fleet.protocol, device.ref.channels), device.hardware.budget),
    tuning: undefined,
  }));
}

/** The same devices under another budget. */
export function rebudget(
  fleet: Fleet,
  devices: (Device | Commissioned)[],
  changes: Partial<Budget>,
  wish?: Wish,
): Commissioned[] {
  const changed = devices.map((device) => ({
    ...device,
    hardware: { ...device.hardware, budget: { ...device.hardware.budget, ...changes } },
  }));
  return deployFleet(fleet, changed, wish);
}

export const NO_LIMIT = { bytes: null, flashBytes: null };

export function hasSubset({ scenario: { model, adapt } }: Fleet): boolean {
  return adapt === "auto" || adapt in models[model].subsets;
}

export function refuseUnknownSubset(fleet: Fleet): void {
  const { model, adapt } = fleet.scenario;
  if (hasSubset(fleet)) return;
  throw new SettingError(
    ["adapt"],
    `${adapt} is not a part of ${model}, which has ${Object.keys(models[model].subsets).join(" and ")}.`,
  );
}

/** A choice that the user fixed must exist, and fit. */
export function refuseMisfits(fleet: Fleet): void {
  refuseUnknownSubset(fleet);
  const fixed = (["adapt", "optimizer"] as const).find((name) => fleet.scenario[name] !== "auto");
  for (const { deployment } of fixed ? deployFleet(fleet) : []) {
    if (deployment.level === "adaptive") continue;
    throw new SettingError(
      [fixed!],
      `${fleet.scenario[fixed!]} does not fit: ${deployment.reason}. Raise --budget or --flash, or leave the choice on auto.`,
    );
  }
}

export async function warmUpFleet(
  { scenario, protocol }: Fleet,
  devices: Commissioned[],
  run: Run,
  { milestones, keep }: Pick<WarmupSpec, "milestones" | "keep"> = {
    milestones: milestonesTo(scenario.warmupMax),
    keep: "best",
  },
): Promise<Commissioned[]> {
  const spec = { protocol, model: scenario.model, seed: scenario.seed, milestones, keep };
  const deployable = devices.filter(({ deployment }) => deployment.level !== "undeployable");
  const outcomes = await run(
    "warmup",
    deployable.map(({ ref }) => ({ kind: "warmup", device: ref, spec })),
  );
  const warmups = new Map(deployable.map((device, index) => [device, outcomes[index]]));
  return devices.map((device) => ({ ...device, warmup: warmups.get(device) }));
}

/** As if warmup had simply stopped at `steps`, which must be a checkpoint that it kept. */
export function stoppedAt(steps: number, devices: Commissioned[]): Commissioned[] {
  return devices.map(({ warmup, ...device }) => ({
    ...device,
    warmup: warmup && { ...warmup, steps, curve: warmup.curve.filter((point) => point.steps <= steps) },
  }));
}

export async function tuneFleet(
  { scenario, protocol }: Fleet,
  devices: Commissioned[],
  run: Run,
): Promise<Commissioned[]> {
  const { model, schedule } = scenario;
  const plans = devices.map(({ ref, deployment, warmup }) => {
    if (deployment.level !== "adaptive" || !warmup) return undefined;
    const rates = ratesFor(deployment.adaptation.optimizer, scenario.rates);
    const spec = { protocol, model, adaptation: deployment.adaptation, schedule };
    const snapshot = warmup.snapshots[warmup.steps];
    const tasks = rates.map((rate): TaskOf<"rehearse"> => ({ kind: "rehearse", device: ref, spec, snapshot, rate }));
    return { rates, tasks: warmup.canTune ? tasks : [] };
  });
  const outcomes = (
    await run(
      "rehearse",
      plans.flatMap((plan) => plan?.tasks ?? []),
    )
  ).values();
  return devices.map((device, index) => {
    const plan = plans[index];
    if (!plan) return device;
    const own = plan.tasks.map(() => outcomes.next().value!);
    const errors = own.map(({ error }) => error);
    const operations = own.reduce((sum, outcome) => sum + outcome.operations, 0);
    return {
      ...device,
      tuning: { from: "rehearsal", rates: plan.rates, errors, rate: bestRate(plan.rates, errors), operations },
    };
  });
}

/** Warmup, and then rehearsal. */
export async function commission(fleet: Fleet, run: Run): Promise<Commissioned[]> {
  return tuneFleet(fleet, await warmUpFleet(fleet, deployFleet(fleet), run), run);
}

/** One rate for each group, from the rehearsal errors that its devices reported. Only devices that adapt alike pool. */
export function poolRates(
  devices: Commissioned[],
  groupOf: (device: Commissioned) => string | null = () => null,
): Commissioned[] {
  const keyOf = (device: Commissioned): string => JSON.stringify([groupOf(device), device.deployment]);
  const pools = new Map<string, Tuning[]>();
  for (const device of devices) {
    if (device.tuning && !pools.get(keyOf(device))?.push(device.tuning)) pools.set(keyOf(device), [device.tuning]);
  }
  const rates = new Map(
    [...pools].map(([key, pool]) => [
      key,
      pooledRate(
        pool[0].rates,
        pool.map(({ errors }) => errors),
      ),
    ]),
  );
  return devices.map((device) => ({
    ...device,
    tuning: device.tuning && { ...device.tuning, from: "pool", rate: rates.get(keyOf(device))! },
  }));
}
