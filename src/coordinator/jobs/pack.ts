import type { Job, Keyed } from "./task.ts";

/** Warmups are long, and in a grid far from equal. */
const MOST_TASKS = { warmup: 4, rehearse: 60, stream: 60, probe: 60 };
const JOBS_FOR_EACH_WORKER = 4;

/** Jobs shrink as the work runs out: large ones save messages, and small ones let the workers finish together. */
export function pack(tasks: Keyed[], workers: number): Job[] {
  const jobs: Job[] = [];
  for (let from = 0; from < tasks.length; ) {
    const size = Math.min(
      MOST_TASKS[tasks[0].kind],
      Math.ceil((tasks.length - from) / (JOBS_FOR_EACH_WORKER * workers)),
    );
    jobs.push({ tasks: tasks.slice(from, from + size) });
    from += size;
  }
  return jobs;
}
