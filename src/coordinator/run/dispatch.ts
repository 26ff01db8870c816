import type { LiveEvent } from "../../reports/live.ts";
import {
  type Executor,
  type Hash,
  hashOf,
  type Keyed,
  type Kind,
  type Outcomes,
  type Task,
  type TaskOf,
} from "../jobs/task.ts";
import type { Ledger } from "./ledger.ts";
import type { Run } from "./study.ts";

const STAGES: Record<Kind, string> = { warmup: "Warming up", rehearse: "Rehearsing", stream: "Replaying" };

export type Dispatching = {
  fingerprint: string;
  ledger: Ledger;
  executor: Executor;
  emit(event: LiveEvent): void;
  signal: AbortSignal;
  /** The time spent on each kind of task is added to this. */
  stageSeconds: Record<Kind, number>;
};

/** Sends the tasks that have no outcome yet to the executor, each once. */
export function dispatcher({ fingerprint, ledger, executor, emit, signal, stageSeconds }: Dispatching): Run {
  return async <K extends Kind>(kind: K, tasks: TaskOf<K>[]): Promise<Outcomes[K][]> => {
    const keyed = tasks.map((task: Task): Keyed => ({ key: hashOf(JSON.stringify([fingerprint, task])), ...task }));
    const unknown = new Map<Hash, Keyed>(
      keyed.filter(({ key }) => !ledger.outcomeOf(key)).map((task) => [task.key, task]),
    );
    if (unknown.size > 0) emit({ type: "stage", name: STAGES[kind], tasks: unknown.size });
    const began = performance.now();
    await executor.run(await ledger.expect([...unknown.values()]), signal);
    stageSeconds[kind] += (performance.now() - began) / 1000;
    return keyed.map(({ key, device }) => {
      const outcome = ledger.outcomeOf(key);
      if (!outcome) throw new Error(`The ${kind} of ${device.id} ended without a report.`);
      return outcome as Outcomes[K];
    });
  };
}
