// Work, as JSON and hashes only, so that it can cross to any worker and be remembered by its inputs.
import { createHash } from "node:crypto";
import type { ProbeResult } from "../../simulator/probes.ts";
import type { Protocol } from "../../simulator/protocol.ts";
import type { RehearsalResult, RehearsalSpec } from "../../simulator/rehearsal.ts";
import type { StreamResult, StreamSpec } from "../../simulator/replay.ts";
import type { WarmupResult, WarmupSpec } from "../../simulator/warmup.ts";

/** SHA-256, in hex. */
export type Hash = string;

export function hashOf(content: Uint8Array | string): Hash {
  return createHash("sha256").update(content).digest("hex");
}

export interface Blobs {
  get(hash: Hash): Promise<Uint8Array>;
}

/** `history` is the device's readings before the drift start, as float64 [channels, steps]. */
export type DeviceRef = { id: string; channels: number; history: Hash };

/** One piece of one device's work. Only a stream or a probe is given the readings from the drift start on. */
export type Task =
  | { kind: "warmup"; device: DeviceRef; spec: WarmupSpec }
  | { kind: "rehearse"; device: DeviceRef; spec: RehearsalSpec; snapshot: Hash; rate: number }
  | { kind: "stream"; device: DeviceRef; spec: StreamSpec; snapshot: Hash | null; future: Hash; keepForecasts: boolean }
  | { kind: "probe"; device: DeviceRef; spec: { protocol: Protocol }; snapshot: Hash; future: Hash };

export type Kind = Task["kind"];
export type TaskOf<K extends Kind> = Extract<Task, { kind: K }>;

export type Outcomes = {
  /** `snapshots` are the checkpoints kept, by their steps. */
  warmup: WarmupResult & { snapshots: Record<number, Hash> };
  rehearse: RehearsalResult;
  /** `updateSeconds` is measured, and never enters a result. `forecasts` are float64 [windows, channels, horizon]. */
  stream: StreamResult & { updateSeconds: number; forecasts?: Hash };
  probe: ProbeResult;
};
export type Outcome = Outcomes[Kind];

/** `key` is the hash of all that the task's outcome depends on. */
export type Keyed<T extends Task = Task> = T & { key: Hash };

/** Tasks of one kind that go to a worker together. A job never waits for another. */
export type Job = { tasks: Keyed[] };

export interface Executor {
  /** Packs tasks of one kind into jobs, and ends once all their outcomes have been reported and stored. */
  run(tasks: Keyed[], signal: AbortSignal): Promise<void>;
  close(): Promise<void>;
}

export function blobsOf(task: Task): Hash[] {
  const snapshot = task.kind !== "warmup" && task.snapshot ? [task.snapshot] : [];
  return [task.device.history, ...snapshot, ...("future" in task ? [task.future] : [])];
}
