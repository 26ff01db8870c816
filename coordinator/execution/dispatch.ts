import { setImmediate as nextTurn } from "node:timers/promises";
import { groupBy } from "../../common/statistics.ts";
import type { LiveEvent } from "../../reports/live-events.ts";
import type { AggregationServer } from "./aggregation-server.ts";
import type { OutcomeStore } from "./outcome-store.ts";
import { runTasks } from "./retry.ts";
import type { Asking, InRound, RunTasks } from "./run-tasks.ts";
import {
  deviceOf,
  type Executor,
  type Hash,
  type Keyed,
  type Outcome,
  type Outcomes,
  sha256,
  type Task,
  type TaskKind,
  type TaskOf,
} from "./tasks/task.ts";
import { dropUnusedInputs } from "./tasks/unused-inputs.ts";

/** In the order that they are run when several wait. */
const STAGES: Record<TaskKind, string> = {
  warmup: "Warming up",
  fit: "Fitting",
  contribute: "Federating",
  validate: "Federating",
  sum: "Gathering sums",
  install: "Sending out the model",
  rehearse: "Rehearsing",
  trial: "Trying choices",
  calibrate: "Sizing ranges",
  stream: "Replaying",
  rounds: "Replaying in rounds",
  course: "Learning period by period",
  probe: "Probing",
};

/** Sizing a range begins the fit on a device's history, so the fits that wait with it follow it to the same worker. */
function chooseStage(waiting: Request[]): Request[] {
  const take = (kind: TaskKind): Request[] => waiting.filter((request) => request.kind === kind);
  const first = (Object.keys(STAGES) as TaskKind[]).find((kind) => take(kind).length > 0)!;
  return first === "fit" ? [...take("calibrate"), ...take(first)] : take(first);
}

const ON_THE_TEST: TaskKind[] = ["stream", "rounds", "course", "probe"];

function listDevices(task: Task): string[] {
  return (task.kind === "rounds" ? task.members : [task]).map(({ device }) => device.id);
}

export type Dispatching = {
  /** Whatever a task's outcome depends on besides the task. */
  contextOf(task?: Task): string;
  outcomeStore: OutcomeStore;
  aggregation: AggregationServer;
  executor: Executor;
  emit(event: LiveEvent): void;
  notice(text: string): void;
  signal: AbortSignal;
  /** The time spent on each kind of task is added to this. */
  stageSeconds: Partial<Record<TaskKind, number>>;
};

type Request = {
  kind: TaskKind;
  tasks: Keyed[];
  round?: InRound;
  resolve(outcomes: Outcome[]): void;
  reject(error: unknown): void;
};

/** Gathers the requests of one kind into a stage, and sends each of its tasks that has no outcome yet, once. */
export function dispatcher({
  contextOf,
  outcomeStore,
  aggregation,
  executor,
  emit,
  notice,
  signal,
  stageSeconds,
}: Dispatching): RunTasks {
  let waiting: Request[] = [];
  let working = false;

  const onRetry = ({ message }: Error): void => notice(`A job failed, and is being tried again: ${message}`);

  function outcomeOf(task: Keyed): Outcome {
    const outcome = outcomeStore.outcomeOf(task.key);
    if (!outcome) throw new Error(`The ${task.kind} of ${deviceOf(task).id} ended without a report.`);
    return outcome;
  }

  async function runStage(kind: TaskKind, requests: Request[]): Promise<void> {
    const tasks = requests.flatMap((request) => request.tasks);
    const rounds = requests.flatMap(({ round }) => round ?? []);
    const unknown = new Map<Hash, Keyed>(
      tasks.filter(({ key }) => !outcomeStore.outcomeOf(key)).map((task) => [task.key, task]),
    );
    if (unknown.size === 0) return;
    if (STAGES[kind] === STAGES.contribute)
      emit({ type: "stage", name: `${STAGES[kind]}: ${rounds[0].label}`, tasks: 0, brief: true });
    else emit({ type: "stage", name: STAGES[kind], tasks: unknown.size });
    emit({
      type: "assigned",
      tests: ON_THE_TEST.includes(kind),
      tasks: [...unknown.values()].map((task) => ({ key: task.key, devices: listDevices(task) })),
      kept: [...new Set(tasks.filter(({ key }) => !unknown.has(key)).flatMap(listDevices))],
    });
    const began = performance.now();
    // A device's tasks stand together, so that its readings travel to a worker once.
    const grouped = groupBy([...unknown.values()], (task) => deviceOf(task).history).flat();
    aggregation.serve(
      rounds.map(({ model }) => model),
      grouped.filter((task) => task.kind === "rounds"),
    );
    await runTasks(await outcomeStore.expect(grouped), {
      executor,
      signal,
      isDone: ({ key }) => outcomeStore.outcomeOf(key) !== undefined,
      onRetry,
    });
    stageSeconds[kind] = (stageSeconds[kind] ?? 0) + (performance.now() - began) / 1000;
  }

  async function work(): Promise<void> {
    working = true;
    try {
      // Each turn lets everything that can ask for work do so.
      for (await nextTurn(); waiting.length > 0; await nextTurn()) {
        const requests = new Set(chooseStage(waiting));
        const [{ kind }] = requests;
        await runStage(kind, [...requests]);
        for (const { tasks, resolve } of requests) resolve(tasks.map(outcomeOf));
        if (kind === "contribute")
          outcomeStore.forget([...requests].flatMap(({ tasks }) => tasks.map(({ key }) => key)));
        waiting = waiting.filter((request) => !requests.has(request));
      }
    } catch (error) {
      for (const { reject } of waiting.splice(0)) reject(error);
    }
    working = false;
  }

  const run = <K extends TaskKind>(
    kind: K,
    tasks: TaskOf<K>[],
    { round, onOutcome }: Asking<Outcomes[K]> = {},
  ): Promise<Outcomes[K][]> => {
    const keyed = tasks
      .map(dropUnusedInputs)
      .map((task: Task): Keyed => ({ key: sha256(JSON.stringify([contextOf(task), task])), ...task }));
    for (const [index, { key }] of onOutcome ? keyed.entries() : [])
      outcomeStore.whenKnown(key, (outcome) => onOutcome!(index, outcome as Outcomes[K], key));
    return new Promise<Outcome[]>((resolve, reject) => {
      waiting.push({ kind, tasks: keyed, round, resolve, reject });
      if (!working) work();
    }) as Promise<Outcomes[K][]>;
  };
  const progressStore: RunTasks["progressStore"] = (inputs, warmups) =>
    outcomeStore.progressStore(sha256(JSON.stringify([contextOf(), dropUnusedInputs(inputs)])), warmups);
  return Object.assign(run, { progressStore, tell: emit });
}
