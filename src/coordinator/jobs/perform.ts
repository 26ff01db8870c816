// Does a job's tasks by calling the simulator.
import type { Engine, Training } from "../../meter-agent/engines/trainer.ts";
import { decodeSnapshot, encodeSnapshot } from "../../meter-agent/snapshot.ts";
import { type Prepared, prepare } from "../../simulator/prepare.ts";
import { probe } from "../../simulator/probes.ts";
import { rehearsalTraining, rehearse } from "../../simulator/rehearsal.ts";
import { replay } from "../../simulator/replay.ts";
import type { Truth } from "../../simulator/scorer.ts";
import { warmUp, warmupTraining } from "../../simulator/warmup.ts";
import { decodeReadings, encodeReadings, readTruth } from "./readings.ts";
import { type Blobs, type Hash, hashOf, type Job, type Keyed, type Kind, type Outcome, type TaskOf } from "./task.ts";

export interface Reporter {
  outcome(key: Hash, outcome: Outcome, blobs?: Uint8Array[]): void;
  /** The share done of the tasks in hand. It lets the thread's event loop turn now and then. */
  progress(keys: Hash[], share: number): Promise<void>;
}

export type Workplace = { engine: Engine; blobs: Blobs; reporter: Reporter };

/** Remembers its last result, which is enough because a device's tasks stand together. */
function rememberLast<Input, Result>(
  keyOf: (input: Input) => unknown,
  make: (input: Input) => Promise<Result>,
): (input: Input) => Promise<Result> {
  let last: { key: string; result: Promise<Result> } | undefined;
  return (input) => {
    const key = JSON.stringify(keyOf(input));
    if (last?.key !== key) last = { key, result: make(input) };
    return last.result;
  };
}

type Commissioning = Keyed<TaskOf<"warmup" | "rehearse">>;

/** Splits tasks into stacks that share a spec and a number of channels, each with its prepared history. */
async function* stacksOf<T extends Commissioning>(
  tasks: T[],
  trainingOf: (spec: T["spec"], channels: number) => Training,
  { engine, blobs }: Workplace,
): AsyncGenerator<(T & Prepared)[]> {
  const prepared = rememberLast(
    ({ device, spec }: T) => [device, spec.protocol],
    async ({ device, spec }) =>
      prepare(decodeReadings(await blobs.get(device.history), device.channels), spec.protocol),
  );
  const alike = new Map<string, T[]>();
  for (const task of tasks) {
    const key = JSON.stringify([task.spec, task.device.channels]);
    if (!alike.get(key)?.push(task)) alike.set(key, [task]);
  }
  for (const group of alike.values()) {
    const training = trainingOf(group[0].spec, group[0].device.channels);
    let stack: (T & Prepared)[] = [];
    let longest = 0;
    for (const task of group) {
      stack.push({ ...task, ...(await prepared(task)) });
      longest = Math.max(longest, stack[stack.length - 1].series.length);
      if (stack.length < engine.stackSize(training, longest) && task !== group[group.length - 1]) continue;
      yield stack;
      stack = [];
    }
  }
}

function progressOf(stack: Keyed[], reporter: Reporter): (share: number) => Promise<void> {
  const keys = stack.map(({ key }) => key);
  return (share) => reporter.progress(keys, share);
}

function truthReader(blobs: Blobs): (task: TaskOf<"stream" | "probe">) => Promise<Truth> {
  return rememberLast(
    ({ device, future, spec }) => [device, future, spec.protocol],
    ({ device, future, spec }) => readTruth(device, future, spec.protocol, blobs),
  );
}

const PERFORMERS: { [K in Kind]: (tasks: Keyed<TaskOf<K>>[], workplace: Workplace) => Promise<void> } = {
  async warmup(tasks, workplace) {
    const { engine, reporter } = workplace;
    for await (const stack of stacksOf(tasks, warmupTraining, workplace)) {
      const devices = stack.map(({ device, scales, series }) => ({ id: device.id, scales, series }));
      const warmed = await warmUp(engine, devices, stack[0].spec, progressOf(stack, reporter));
      for (const [lane, { result, checkpoints }] of warmed.entries()) {
        const encoded = [...checkpoints.values()].map(encodeSnapshot);
        const snapshots = Object.fromEntries([...checkpoints.keys()].map((steps, at) => [steps, hashOf(encoded[at])]));
        reporter.outcome(stack[lane].key, { ...result, snapshots }, encoded);
      }
    }
  },

  async rehearse(tasks, workplace) {
    const { engine, blobs, reporter } = workplace;
    const checkpointOf = rememberLast(
      (hash: Hash) => hash,
      async (hash) => decodeSnapshot(await blobs.get(hash)),
    );
    for await (const stack of stacksOf(tasks, rehearsalTraining, workplace)) {
      const lanes = [];
      for (const { series, snapshot, rate } of stack)
        lanes.push({ series, weights: (await checkpointOf(snapshot)).weights, rate });
      const results = await rehearse(engine, lanes, stack[0].spec, progressOf(stack, reporter));
      for (const [lane, result] of results.entries()) reporter.outcome(stack[lane].key, result);
    }
  },

  async stream(tasks, { blobs, reporter }) {
    const truthFor = truthReader(blobs);
    for (const task of tasks) {
      const checkpoint = task.snapshot ? decodeSnapshot(await blobs.get(task.snapshot)) : null;
      const kept: Float64Array[] = [];
      const keep = task.keepForecasts ? (_: number, forecast: Float64Array) => kept.push(forecast.slice()) : undefined;
      const { result, updateSeconds } = replay(await truthFor(task), checkpoint, task.spec, keep);
      const forecasts = keep && encodeReadings(kept);
      reporter.outcome(
        task.key,
        { ...result, updateSeconds, forecasts: forecasts && hashOf(forecasts) },
        forecasts && [forecasts],
      );
      await reporter.progress([], 0);
    }
  },

  async probe(tasks, { blobs, reporter }) {
    const truthFor = truthReader(blobs);
    for (const task of tasks) {
      reporter.outcome(
        task.key,
        probe(await truthFor(task), decodeSnapshot(await blobs.get(task.snapshot)), task.spec.protocol),
      );
      await reporter.progress([], 0);
    }
  },
};

export function perform({ tasks }: Job, workplace: Workplace): Promise<void> {
  return (PERFORMERS[tasks[0].kind] as (tasks: Keyed[], workplace: Workplace) => Promise<void>)(tasks, workplace);
}
