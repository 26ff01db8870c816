// Work, as JSON and hashes only, so that it can cross to any worker and be remembered by its inputs.
import { createHash } from "node:crypto";
import { compact } from "../../../common/format.ts";
import type { Firmware } from "../../../meter-agent/firmware.ts";
import type { Sums } from "../../../meter-agent/learners/seasonal/pooling.ts";
import type { Calibration } from "../../../simulator/commissioning/calibration.ts";
import type { FitSpec } from "../../../simulator/commissioning/fitting.ts";
import type { RehearsalResult, RehearsalSpec } from "../../../simulator/commissioning/rehearsal.ts";
import type { TrialResult, TrialSpec } from "../../../simulator/commissioning/trial.ts";
import type { WarmupResult, WarmupSpec } from "../../../simulator/commissioning/warmup.ts";
import type { ContinualRunResult, ContinualRunSpec } from "../../../simulator/continual/continual-run.ts";
import type { Profile } from "../../../simulator/costs/profiles.ts";
import type { HeadEndSpec } from "../../../simulator/federation/head-end.ts";
import type { Tally } from "../../../simulator/federation/mailbox.ts";
import type {
  ContributionSpec,
  Installed,
  InstallSpec,
  MemberSpec,
  Validation,
} from "../../../simulator/federation/member.ts";
import type { RoundsSpec } from "../../../simulator/federation/test-rounds.ts";
import type { Protocol } from "../../../simulator/protocol.ts";
import type { ProbeResult } from "../../../simulator/replay/probes.ts";
import type { StreamResult, StreamSpec } from "../../../simulator/replay/replay.ts";
import type { Excerpt, Timeline } from "../../../simulator/replay/timeline.ts";
import type { Unscored } from "../../../simulator/replay/unscored.ts";

/** SHA-256, in hex. */
export type Hash = string;

export function sha256(content: Uint8Array | string): Hash {
  return createHash("sha256").update(content).digest("hex");
}

export interface Blobs {
  get(hash: Hash): Promise<Uint8Array>;
}

/**
 * `history` is the device's readings before the drift start, as float64 [channels, steps]. Its `surroundings` end there
 * too. They begin with the fleet's first step, so that the devices of a site share one blob.
 */
export type DeviceRef = { id: string; channels: number; history: Hash; surroundings?: Hash };

/** One device's test half. `guard` is the checkpoint of a guard that is another model. */
export type Stream = {
  device: DeviceRef;
  spec: StreamSpec;
  snapshot: Hash | null;
  guard?: Hash;
  future: Hash;
  futureSurroundings?: Hash;
  keepForecasts: boolean;
  keepRanges?: true;
  /** For a stream that the report portrays: the one that it is shown against. */
  beside?: Pick<Stream, "spec" | "snapshot">;
};

/** The fleet's model, which a device downloads. */
type Sent = { shared: Hash };

/**
 * One piece of one device's work; or, for `rounds`, the test half of devices that share a model during it. Only a task
 * that names a `future` is given readings from the drift start on.
 */
export type Task =
  | { kind: "warmup"; device: DeviceRef; spec: WarmupSpec }
  | { kind: "fit"; device: DeviceRef; spec: FitSpec; snapshot?: Hash }
  | { kind: "contribute"; device: DeviceRef; spec: ContributionSpec & Sent }
  | { kind: "validate"; device: DeviceRef; spec: MemberSpec & Sent }
  | { kind: "sum"; device: DeviceRef; spec: MemberSpec & Partial<Sent> }
  | { kind: "install"; device: DeviceRef; spec: InstallSpec & Sent }
  | { kind: "rehearse"; device: DeviceRef; spec: RehearsalSpec; snapshot: Hash; rate: number }
  | { kind: "trial"; device: DeviceRef; spec: TrialSpec; snapshot: Hash | null; guard?: Hash }
  | { kind: "calibrate"; device: DeviceRef; spec: TrialSpec<Firmware>; snapshot: Hash | null; guard?: Hash }
  | ({ kind: "stream"; headEnd?: HeadEndSpec } & Stream)
  | { kind: "rounds"; spec: RoundsSpec; members: (Stream & { profile: Profile })[] }
  /** Its `history` is all the readings, which it cuts into periods itself. */
  | { kind: "course"; device: DeviceRef; spec: ContinualRunSpec }
  | { kind: "probe"; device: DeviceRef; spec: { protocol: Protocol }; snapshot: Hash; future: Hash };

export type TaskKind = Task["kind"];
export type TaskOf<K extends TaskKind> = Extract<Task, { kind: K }>;

export type Outcomes = {
  /** `snapshots` are the checkpoints kept, by their steps. */
  warmup: WarmupResult & { snapshots: Record<number, Hash> };
  fit: Outcomes["warmup"];
  /** The update, as the device sent it. It is never stored. */
  contribute: Uint8Array;
  validate: Validation;
  sum: Sums;
  install: Installed & { snapshot: Hash };
  rehearse: RehearsalResult;
  trial: TrialResult;
  calibrate: Calibration;
  /** `updateSeconds` is measured, and never enters a result. `forecasts` are float64 [windows, channels, horizon]. */
  stream: StreamResult & {
    updateSeconds: number;
    timeline: Timeline;
    forecasts?: Hash;
    /** This comes with `forecasts`. */
    unscored?: Unscored[];
    /** These are the low and the high ends of any ranges, as two halves that are each laid out like `forecasts`. */
    ranges?: Hash;
    portrait?: Record<"best" | "worst", Excerpt> & { updated: string };
  };
  rounds: { streams: Outcomes["stream"][]; tally: Tally };
  course: ContinualRunResult;
  probe: ProbeResult;
};
export type Outcome = Outcomes[TaskKind];

/** `key` is the hash of all that the task's outcome depends on. */
export type Keyed<T extends Task = Task> = T & { key: Hash };

/** Tasks of one kind that go to a worker together. A job never waits for another. */
export type Job = { tasks: Keyed[] };

export interface Executor {
  /** How many jobs it can work on at once, and how many it may be handed. */
  readonly slots: number;
  readonly mostJobs: number;
  /** Ends once all the job's outcomes have been reported and stored. */
  run(job: Job, signal: AbortSignal): Promise<void>;
  /** For one that has its own way of dividing tasks. */
  pack?(tasks: Keyed[]): Job[] | undefined;
  close(): Promise<void>;
}

/** The device whose task it is, or the first of a group. */
export function deviceOf(task: Task): DeviceRef {
  return task.kind === "rounds" ? task.members[0].device : task.device;
}

/** What travels with a task. The fleet's model does not. */
export function blobsOf(task: Task): Hash[] {
  const parts: (Pick<Stream, "device"> & Partial<Omit<Stream, "spec">>)[] =
    task.kind === "rounds" ? task.members : [task];
  return parts.flatMap(({ device, snapshot, guard, future, futureSurroundings, beside }) =>
    compact([device.history, device.surroundings, snapshot, guard, future, futureSurroundings, beside?.snapshot]),
  );
}

/** The blobs that an outcome is no use without. */
export function blobsIn(outcome: object): Hash[] {
  const {
    snapshots = {},
    snapshot,
    forecasts,
    ranges,
    streams = [],
  } = outcome as Partial<Outcomes["warmup"] & Outcomes["install"] & Outcomes["stream"] & Outcomes["rounds"]>;
  return [
    Object.values<Hash>(snapshots),
    snapshot ?? [],
    forecasts ?? [],
    ranges ?? [],
    streams.flatMap(blobsIn),
  ].flat();
}
