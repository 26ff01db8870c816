// How a study asks for work.
import type { LiveEvent } from "../../reports/live-events.ts";
import type { ProgressStore } from "../../simulator/federation/warmup-rounds.ts";
import type { Hash, Outcomes, TaskKind, TaskOf } from "./tasks/task.ts";

/**
 * Gives the outcomes of tasks of one kind, in their order. Work that was done before is not done again, and calls
 * made together are run together, so seeds, rates and arms keep the cores busy when devices are few.
 */
export type RunTasks = {
  <K extends TaskKind>(kind: K, tasks: TaskOf<K>[], asking?: Asking<Outcomes[K]>): Promise<Outcomes[K][]>;
  tell(event: LiveEvent): void;
  /** For long work whose tasks' outcomes are not stored. `inputs` are all that it depends on, and it stands for so many `warmups`. */
  progressStore<State extends object>(inputs: object, warmups: number): ProgressStore<State>;
};

/** `onOutcome` hears of each as it comes, in no fixed order, with its task's key. */
export type Asking<Outcome> = { round?: InRound; onOutcome?(index: number, outcome: Outcome, key: Hash): void };

/** For tasks of fleet commissioning: the model that they download, and what to show while they run. */
export type InRound = { model: Uint8Array; label: string };
