// This file sends a fleet's model out to its devices, and keeps it for those that join late.
import { bytesOf } from "../../../meter-agent/device/update-messages.ts";
import type { InRound, RunTasks } from "../../execution/run-tasks.ts";
import { type Hash, type Outcomes, sha256 } from "../../execution/tasks/task.ts";
import type { Warmup } from "../deploy/deploy.ts";
import type { Device } from "../fleet/devices.ts";
import type { Fleet } from "../fleet/fleet.ts";

/** This has the model that each fleet of a run was last sent. */
const kept = new WeakMap<RunTasks, Map<string, Float32Array>>();

function identify({ scenario: { data, model, seed }, protocol }: Fleet): string {
  return JSON.stringify([data, model, seed, protocol]);
}

/** Returns the hash by which tasks name a model, and the options under which they can download it. */
export function sendModel(floats: Float32Array, label: string): [Hash, { round: InRound }] {
  return [sha256(bytesOf(floats)), { round: { model: bytesOf(floats), label } }];
}

export function installModel(
  fleet: Fleet,
  devices: Device[],
  floats: Float32Array,
  run: RunTasks,
): Promise<Outcomes["install"][]> {
  kept.getOrInsert(run, new Map()).set(identify(fleet), floats);
  const [shared, round] = sendModel(floats, "the fleet's model");
  const spec = { protocol: fleet.protocol, model: fleet.scenario.model, fitsLater: fleet.scenario.fitsLater, shared };
  return run(
    "install",
    devices.map(({ ref }) => ({ kind: "install", device: ref, spec })),
    round,
  );
}

/** Returns what a late fleet's elders were commissioned with, if they were commissioned together before this call. */
export function findInheritance({ elders }: Fleet, run: RunTasks): Float32Array | undefined {
  return elders && kept.get(run)?.get(identify(elders));
}

/** A late device is sent the model once, and sends nothing. */
export async function inheritModel(
  fleet: Fleet,
  devices: Device[],
  model: Float32Array,
  run: RunTasks,
): Promise<Warmup[]> {
  return (await installModel(fleet, devices, model, run)).map(({ snapshot, operations = 0, ...readiness }) => ({
    ...readiness,
    steps: 0,
    curve: [{ steps: 0, error: null, operations }],
    snapshots: { 0: snapshot },
    traffic: { bytesUp: 0, bytesDown: model.byteLength },
  }));
}
