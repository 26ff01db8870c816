// What a job has to work with, and how it reads its blobs.
import { LRUCache } from "lru-cache";
import type { Start } from "../../../meter-agent/device/agent.ts";
import { type Checkpoint, decodeSnapshot } from "../../../meter-agent/snapshot.ts";
import type { Engine } from "../../../meter-agent/targets/trainer.ts";
import type { Prepared } from "../../../simulator/commissioning/prepare.ts";
import type { Closing } from "../../../simulator/federation/aggregator.ts";
import type { Protocol } from "../../../simulator/protocol.ts";
import { readPrepared } from "./readings.ts";
import type { Blobs, DeviceRef, Hash, Keyed, Outcome, Stream, TaskKind, TaskOf } from "./task.ts";

/** All that agents say to the coordinator, and hear from it. */
export interface Reporter {
  outcome(key: Hash, outcome: Outcome, blobs?: Uint8Array[]): void;
  /** A device's answer in a commissioning round. */
  update(key: Hash, bytes: Uint8Array): void;
  download(model: Hash): Promise<Float32Array>;
  /** Closes a round during the test. */
  exchange(key: Hash, round: number, updates: Uint8Array[]): Promise<Closing>;
  /** The share done of the tasks in hand. It lets the thread's event loop turn now and then. */
  progress(keys: Hash[], share: number): Promise<void>;
}

/** `histories` outlast a job, since each stage of commissioning comes back to the same devices. */
export type TaskContext = { engine: Engine; blobs: Blobs; reporter: Reporter; histories?: LRUCache<string, Prepared> };

/** Surroundings are not counted, since the devices of a job share them. */
const MOST_HISTORY_BYTES = 64_000_000;

export function historyCache(): TaskContext["histories"] {
  return new LRUCache<string, Prepared>({
    maxSize: MOST_HISTORY_BYTES,
    sizeCalculation: ({ readings, series: { values, real, trained } }) =>
      1 + readings[0].buffer.byteLength + values.byteLength + real.byteLength + trained.byteLength,
  });
}

export type TaskHandlers<Kinds extends TaskKind> = {
  [K in Kinds]: (tasks: Keyed<TaskOf<K>>[], context: TaskContext) => Promise<void>;
};

/** Remembers its last result, which is enough because a device's tasks stand together. */
export function rememberLast<Inputs extends unknown[], Result>(
  make: (...inputs: Inputs) => Promise<Result>,
): (...inputs: Inputs) => Promise<Result> {
  let last: { key: string; result: Promise<Result> } | undefined;
  return (...inputs) => {
    const key = JSON.stringify(inputs);
    if (last?.key !== key) last = { key, result: make(...inputs) };
    return last.result;
  };
}

export function historyReader({
  blobs,
  histories,
}: TaskContext): (device: DeviceRef, protocol: Protocol) => Promise<Prepared> {
  return rememberLast(async (device, protocol) => {
    // A history is the same with a range and without.
    const key = JSON.stringify([
      device.history,
      device.surroundings,
      device.channels,
      { ...protocol, coverage: undefined },
    ]);
    const prepared = histories?.get(key) ?? (await readPrepared(device, protocol, blobs));
    histories?.set(key, prepared);
    return prepared;
  });
}

export function checkpointReader(blobs: Blobs): (snapshot: Hash) => Promise<Checkpoint> {
  return rememberLast(async (snapshot) => decodeSnapshot(await blobs.get(snapshot)));
}

/** Reads all that a device starts its test from. */
export function startReader(
  blobs: Blobs,
): (stream: Pick<Stream, "device" | "guard"> & { snapshot: Hash }) => Promise<Start> {
  const [models, guards] = [checkpointReader(blobs), checkpointReader(blobs)];
  return async ({ device: { id }, snapshot, guard }) => ({
    ...(await models(snapshot)),
    id,
    guard: guard ? (await guards(guard)).weights : undefined,
  });
}
