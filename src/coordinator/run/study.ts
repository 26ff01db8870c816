import type { Findings } from "../../reports/summary.ts";
import type { Kind, Outcomes, TaskOf } from "../jobs/task.ts";
import type { Fleet } from "./fleet.ts";

/** Gives the outcomes of tasks of one kind, in their order. Work that was done before is not done again. */
export type Run = <K extends Kind>(kind: K, tasks: TaskOf<K>[]) => Promise<Outcomes[K][]>;

export interface Study {
  name: string;
  /** Throws an InputError for a fleet that it cannot take, before any work starts or any file is written. */
  check(fleet: Fleet): void;
  /** Asks for work, and may choose later work from earlier results. */
  conduct(fleet: Fleet, run: Run): Promise<Findings>;
}
