import { setImmediate as nextTurn } from "node:timers/promises";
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

/** In the order that they are run when several wait. */
const STAGES: Record<Kind, string> = {
  warmup: "Warming up",
  rehearse: "Rehearsing",
  stream: "Replaying",
  probe: "Probing",
};

export type Dispatching = {
  /** Whatever a task's outcome depends on besides the task. */
  contextOf(task: Task): string;
  ledger: Ledger;
  executor: Executor;
  emit(event: LiveEvent): void;
  signal: AbortSignal;
  /** The time spent on each kind of task is added to this. */
  stageSeconds: Partial<Record<Kind, number>>;
};

type Request = { kind: Kind; tasks: Keyed[]; resolve(): void; reject(error: unknown): void };

/** Gathers the requests of one kind into a stage, and sends each of its tasks that has no outcome yet, once. */
export function dispatcher({ contextOf, ledger, executor, emit, signal, stageSeconds }: Dispatching): Run {
  let waiting: Request[] = [];
  let working = false;

  async function runStage(kind: Kind, tasks: Keyed[]): Promise<void> {
    const unknown = new Map<Hash, Keyed>(
      tasks.filter(({ key }) => !ledger.outcomeOf(key)).map((task) => [task.key, task]),
    );
    if (unknown.size === 0) return;
    emit({ type: "stage", name: STAGES[kind], tasks: unknown.size });
    const began = performance.now();
    // A device's tasks stand together, so that its readings travel to a worker once.
    const grouped = [...unknown.values()].sort(
      (a, b) => Number(a.device.history > b.device.history) - Number(a.device.history < b.device.history),
    );
    await executor.run(await ledger.expect(grouped), signal);
    stageSeconds[kind] = (stageSeconds[kind] ?? 0) + (performance.now() - began) / 1000;
  }

  async function work(): Promise<void> {
    working = true;
    try {
      // Each turn lets everything that can ask for work do so.
      for (await nextTurn(); waiting.length > 0; await nextTurn()) {
        const kind = (Object.keys(STAGES) as Kind[]).find((stage) =>
          waiting.some((request) => request.kind === stage),
        )!;
        const requests = new Set(waiting.filter((request) => request.kind === kind));
        await runStage(
          kind,
          [...requests].flatMap(({ tasks }) => tasks),
        );
        waiting = waiting.filter((request) => !requests.has(request));
        for (const { resolve } of requests) resolve();
      }
    } catch (error) {
      for (const { reject } of waiting.splice(0)) reject(error);
    }
    working = false;
  }

  return async <K extends Kind>(kind: K, tasks: TaskOf<K>[]): Promise<Outcomes[K][]> => {
    const keyed = tasks.map((task: Task): Keyed => ({ key: hashOf(JSON.stringify([contextOf(task), task])), ...task }));
    await new Promise<void>((resolve, reject) => {
      waiting.push({ kind, tasks: keyed, resolve, reject });
      if (!working) work();
    });
    return keyed.map(({ key, device }) => {
      const outcome = ledger.outcomeOf(key);
      if (!outcome) throw new Error(`The ${kind} of ${device.id} ended without a report.`);
      return outcome as Outcomes[K];
    });
  };
}
