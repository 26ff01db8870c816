// The tasks that are given a device's history, and nothing after it.

import { groupBy } from "../../../common/statistics.ts";
import type { Stored } from "../../../meter-agent/learners/learner.ts";
import { type Checkpoint, encodeSnapshot } from "../../../meter-agent/snapshot.ts";
import type { Training } from "../../../meter-agent/targets/trainer.ts";
import { calibrateRange } from "../../../simulator/commissioning/calibration.ts";
import { fit } from "../../../simulator/commissioning/fitting.ts";
import { warmupTraining } from "../../../simulator/commissioning/milestones.ts";
import type { Prepared } from "../../../simulator/commissioning/prepare.ts";
import { rehearsalTraining, rehearse } from "../../../simulator/commissioning/rehearsal.ts";
import { runTrial } from "../../../simulator/commissioning/trial.ts";
import { type WarmupResult, warmUp } from "../../../simulator/commissioning/warmup.ts";
import { contribute, install, validate } from "../../../simulator/federation/member.ts";
import { sumHistory } from "../../../simulator/federation/prior.ts";
import { type Hash, type Keyed, type Outcome, sha256, type TaskOf } from "./task.ts";
import {
  checkpointReader,
  historyReader,
  type Reporter,
  rememberLast,
  type TaskContext,
  type TaskHandlers,
} from "./task-context.ts";

/** The kinds that run on the scenario's engine. The rest are a device's own firmware, or no training at all. */
export const ON_THE_ENGINE = ["warmup", "contribute", "validate", "rehearse"] as const;

type Stackable = Keyed<TaskOf<(typeof ON_THE_ENGINE)[number]>>;

type Stacked = Prepared & { id: string };

/** Splits tasks into stacks that share a spec and a number of channels, each with its prepared history. */
async function* stacksOf<T extends Stackable>(
  tasks: T[],
  trainingOf: (spec: T["spec"], channels: number) => Training,
  context: TaskContext,
): AsyncGenerator<(T & Stacked)[]> {
  // A warmup or a rehearsal takes far longer than preparing its history, so keeping that would only cost RAM.
  const isRound = ["contribute", "validate"].includes(tasks[0].kind);
  const prepared = historyReader(isRound ? context : { ...context, histories: undefined });
  for (const group of groupBy(tasks, ({ spec, device }) => JSON.stringify([spec, device.channels]))) {
    const training = trainingOf(group[0].spec, group[0].device.channels);
    let stack: (T & Stacked)[] = [];
    let longest = 0;
    for (const task of group) {
      const device: Stacked = { id: task.device.id, ...(await prepared(task.device, task.spec.protocol)) };
      stack.push(Object.assign(device, task));
      longest = Math.max(longest, stack[stack.length - 1].series.length);
      if (stack.length < context.engine.stackSize(training, longest) && task !== group[group.length - 1]) continue;
      yield stack;
      stack = [];
    }
  }
}

function progressOf(stack: Keyed[], reporter: Reporter): (share: number) => Promise<void> {
  const keys = stack.map(({ key }) => key);
  return (share) => reporter.progress(keys, share);
}

function reportWarmup(key: Hash, result: WarmupResult, checkpoints: Map<number, Checkpoint>, reporter: Reporter): void {
  const encoded = [...checkpoints.values()].map(encodeSnapshot);
  const snapshots = Object.fromEntries([...checkpoints.keys()].map((steps, at) => [steps, sha256(encoded[at])]));
  reporter.outcome(key, { ...result, snapshots }, encoded);
}

function downloader(reporter: Reporter): Reporter["download"] {
  return rememberLast((model) => reporter.download(model));
}

/** Runs each task's whole firmware over its history. */
async function runWholeDevices<T extends Keyed<TaskOf<"trial" | "calibrate">>>(
  tasks: T[],
  context: TaskContext,
  play: (device: Stacked, stored: Partial<Stored>, spec: T["spec"]) => Outcome,
): Promise<void> {
  const { blobs, reporter } = context;
  const [prepared, checkpoints, guards] = [historyReader(context), checkpointReader(blobs), checkpointReader(blobs)];
  for (const { key, device, spec, snapshot, guard } of tasks) {
    const stored = {
      weights: snapshot ? (await checkpoints(snapshot)).weights : undefined,
      guard: guard ? (await guards(guard)).weights : undefined,
    };
    reporter.outcome(key, play({ id: device.id, ...(await prepared(device, spec.protocol)) }, stored, spec));
    await reporter.progress([], 0);
  }
}

export const COMMISSIONING: TaskHandlers<Stackable["kind"] | "fit" | "sum" | "install" | "trial" | "calibrate"> = {
  async warmup(tasks, context) {
    const { engine, reporter } = context;
    for await (const stack of stacksOf(tasks, warmupTraining, context)) {
      const warmed = await warmUp(engine, stack, stack[0].spec, progressOf(stack, reporter));
      for (const [lane, { result, checkpoints }] of warmed.entries())
        reportWarmup(stack[lane].key, result, checkpoints, reporter);
    }
  },

  async fit(tasks, context) {
    const { blobs, reporter } = context;
    const [prepared, checkpointOf] = [historyReader(context), checkpointReader(blobs)];
    for (const { key, device, spec, snapshot } of tasks) {
      const warmed = snapshot ? await checkpointOf(snapshot) : undefined;
      const history = { id: device.id, ...(await prepared(device, spec.protocol)) };
      const { result, checkpoint } = fit(history, spec, warmed?.weights);
      reportWarmup(key, result, new Map([[result.steps, checkpoint]]), reporter);
      await reporter.progress([], 0);
    }
  },

  async contribute(tasks, context) {
    const { engine, reporter } = context;
    const download = downloader(reporter);
    for await (const stack of stacksOf(tasks, warmupTraining, context)) {
      const updates = await contribute(engine, stack, await download(stack[0].spec.shared), stack[0].spec);
      for (const [lane, bytes] of updates.entries()) reporter.update(stack[lane].key, bytes);
      await reporter.progress([], 0);
    }
  },

  async validate(tasks, context) {
    const { engine, reporter } = context;
    const download = downloader(reporter);
    for await (const stack of stacksOf(tasks, warmupTraining, context)) {
      const scores = await validate(engine, stack, await download(stack[0].spec.shared), stack[0].spec);
      for (const [lane, score] of scores.entries()) reporter.outcome(stack[lane].key, score);
      await reporter.progress([], 0);
    }
  },

  async sum(tasks, context) {
    const { reporter } = context;
    const [prepared, download] = [historyReader(context), downloader(reporter)];
    for (const { key, device, spec } of tasks) {
      const history = { id: device.id, ...(await prepared(device, spec.protocol)) };
      reporter.outcome(key, sumHistory(history, spec, spec.shared ? await download(spec.shared) : undefined));
      await reporter.progress([], 0);
    }
  },

  async install(tasks, context) {
    const { reporter } = context;
    const [prepared, download] = [historyReader(context), downloader(reporter)];
    for (const { key, device, spec } of groupBy(tasks, (task) => task.spec.shared).flat()) {
      const history = { id: device.id, ...(await prepared(device, spec.protocol)) };
      const { result, checkpoint } = install(history, await download(spec.shared), spec);
      const encoded = encodeSnapshot(checkpoint);
      reporter.outcome(key, { ...result, snapshot: sha256(encoded) }, [encoded]);
      await reporter.progress([], 0);
    }
  },

  async rehearse(tasks, context) {
    const { engine, blobs, reporter } = context;
    const checkpointOf = checkpointReader(blobs);
    for await (const stack of stacksOf(tasks, rehearsalTraining, context)) {
      const lanes = [];
      for (const { series, snapshot, rate } of stack)
        lanes.push({ series, weights: (await checkpointOf(snapshot)).weights, rate });
      const results = await rehearse(engine, lanes, stack[0].spec, progressOf(stack, reporter));
      for (const [lane, result] of results.entries()) reporter.outcome(stack[lane].key, result);
    }
  },

  trial: (tasks, context) => runWholeDevices(tasks, context, runTrial),

  calibrate: (tasks, context) => runWholeDevices(tasks, context, calibrateRange),
};
