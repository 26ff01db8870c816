// Does a job's tasks by calling the simulator.
import { COMMISSIONING } from "./commissioning.ts";
import { EVALUATION } from "./evaluation.ts";
import type { Job, Keyed, TaskKind } from "./task.ts";
import type { TaskContext, TaskHandlers } from "./task-context.ts";

const HANDLERS: TaskHandlers<TaskKind> = { ...COMMISSIONING, ...EVALUATION };

/** Tasks of one kind that stand in a row are done together. */
export async function perform({ tasks }: Job, context: TaskContext): Promise<void> {
  for (let from = 0, to = 1; from < tasks.length; from = to++) {
    const { kind } = tasks[from];
    while (tasks[to]?.kind === kind) to++;
    await (HANDLERS[kind] as (tasks: Keyed[], context: TaskContext) => Promise<void>)(tasks.slice(from, to), context);
  }
}
