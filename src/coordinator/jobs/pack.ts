import type { Job, Keyed } from "./task.ts";

const MOST_TASKS = 60;
const JOBS_FOR_EACH_WORKER = 4;

/** Jobs shrink as the work runs out: large ones save messages, and small ones let the workers finish together. */
export function pack(tasks: Keyed[], workers: number): Job[] {
  const jobs: Job[] = [];
  for (let from = 0; from < tasks.length; ) {
    const size = Math.min(MOST_TASKS, Math.ceil((tasks.length - from) / (JOBS_FOR_EACH_WORKER * workers)));
    jobs.push({ tasks: tasks.slice(from, from + size) });
    from += size;
  }
  return jobs;
}
