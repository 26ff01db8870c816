// Warmup and rehearsal for a fleet, as studies ask for them.
import type { Schedule } from "../../meter-agent/schedules.ts";
import { type Deployment, deploy } from "../../simulator/deployment.ts";
import { shapeOf } from "../../simulator/protocol.ts";
import { bestRate } from "../../simulator/rehearsal.ts";
import type { Outcomes, TaskOf } from "../jobs/task.ts";
import type { Device, Fleet } from "../run/fleet.ts";
import type { Run } from "../run/study.ts";
import { budgetOf } from "../scenario/resolve.ts";

/** `rate` is null if every rate diverged. */
export type Tuning = { rate: number | null; operations: number };

/** An undeployable device has no warmup. One that does not adapt, or cannot tune, has no tuning. */
export type Commissioned = Device & { deployment: Deployment; warmup?: Outcomes["warmup"]; tuning?: Tuning };

export function deployFleet({ scenario, protocol, devices }: Fleet): Commissioned[] {
  const wish = { subset: scenario.adapt, optimizer: scenario.optimizer };
  return devices.map((device) => ({
    ...device,
    deployment: deploy(scenario.model, shapeOf(protocol, device.ref.channels), wish, budgetOf(scenario)),
  }));
}

export async function warmUpFleet(
  { scenario, protocol }: Fleet,
  devices: Commissioned[],
  run: Run,
): Promise<Commissioned[]> {
  const spec = { protocol, model: scenario.model, seed: scenario.seed, lastMilestone: scenario.warmupMax };
  const deployable = devices.filter(({ deployment }) => deployment.level !== "undeployable");
  const outcomes = await run(
    "warmup",
    deployable.map(({ ref }) => ({ kind: "warmup", device: ref, spec })),
  );
  const warmups = new Map(deployable.map((device, index) => [device, outcomes[index]]));
  return devices.map((device) => ({ ...device, warmup: warmups.get(device) }));
}

export async function tuneFleet(
  { scenario, protocol }: Fleet,
  devices: Commissioned[],
  schedule: Schedule,
  run: Run,
): Promise<Commissioned[]> {
  const { model, rates } = scenario;
  const tasks = devices.map(({ ref, deployment, warmup }): TaskOf<"rehearse">[] => {
    if (deployment.level !== "adaptive" || !warmup?.canTune) return [];
    const spec = { protocol, model, adaptation: deployment.adaptation, schedule };
    return rates.map((rate) => ({ kind: "rehearse", device: ref, spec, snapshot: warmup.snapshot, rate }));
  });
  const outcomes = (await run("rehearse", tasks.flat())).values();
  return devices.map((device, index) => {
    const own = tasks[index].map(() => outcomes.next().value!);
    if (own.length === 0) return device;
    return {
      ...device,
      tuning: {
        rate: bestRate(rates, own) ?? null,
        operations: own.reduce((sum, { operations }) => sum + operations, 0),
      },
    };
  });
}
