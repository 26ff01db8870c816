import type { Job, Keyed, TaskKind } from "./task.ts";

/** Warmups are long, and in a grid far from equal. A group's rounds are a whole fleet's work. */
const MOST_TASKS: Partial<Record<TaskKind, number>> = { warmup: 4, course: 7, rounds: 1 };
const USUAL_MOST_TASKS = 60;
const JOBS_FOR_EACH_WORKER = 4;

/**
 * Jobs shrink as the work runs out: large ones save messages, and small ones let the workers finish together. A
 * round's tasks are few, brief and equal, so they are simply divided.
 */
export function pack(tasks: Keyed[], workers: number): Job[] {
  const jobs: Job[] = [];
  for (let from = 0; from < tasks.length;) {
    const { kind } = tasks[0];
    const share =
      kind === "contribute" ? tasks.length / workers : (tasks.length - from) / (JOBS_FOR_EACH_WORKER * workers);
    const size = Math.min(MOST_TASKS[kind] ?? USUAL_MOST_TASKS, Math.ceil(share));
    jobs.push({ tasks: tasks.slice(from, from + size) });
    from += size;
  }
  return jobs;
}
