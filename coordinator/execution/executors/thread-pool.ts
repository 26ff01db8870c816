// This executor runs jobs on the machine's own cores.
import pLimit from "p-limit";
import { type Blobs, blobsOf, type Executor, type Hash, type Job } from "../tasks/task.ts";
import type { Address } from "../transport/messages.ts";
import { countCores } from "./cores.ts";
import { acquireThreads, type WorkerSetup } from "./threads.ts";

/** A job comes with the blobs that it names, so that a worker never opens a path, and with where to report. */
export type JobWithBlobs = { job: Job; blobs: Map<Hash, Uint8Array>; address: Address; library?: string };

export type Pool = {
  threads: number;
  run(job: Job, blobs: Blobs, address: Address, signal?: AbortSignal): Promise<void>;
  /** Later jobs run on the native kernels at this path, if there is one. */
  useLibrary(path: string | undefined): void;
  close(): Promise<void>;
};

const BLOBS_AT_ONCE = 16;

/** Aborting a job's signal closes the pool. */
export function startPool(setup: WorkerSetup, threads = countCores()): Pool {
  const { pool, end, release } = acquireThreads(setup, threads);
  /** A job that failed is counted for good, since it may have left its thread in any state. */
  let unfinished = 0;
  let closing: Promise<void> | undefined;
  function close(): Promise<void> {
    closing ??= unfinished > 0 ? end() : release();
    return closing;
  }
  const inTurn = pLimit(BLOBS_AT_ONCE);
  let library: string | undefined;
  return {
    threads,
    useLibrary(path) {
      library = path;
    },
    async run(job, blobs, address, signal) {
      const fetched = await Promise.all(
        [...new Set(job.tasks.flatMap(blobsOf))].map((hash) =>
          inTurn(async () => [hash, await blobs.get(hash)] as const),
        ),
      );
      signal?.throwIfAborted();
      if (closing) throw new Error("The workers have been stopped.");
      signal?.addEventListener("abort", close);
      unfinished++;
      await pool.run({ job, blobs: new Map(fetched), address, library } satisfies JobWithBlobs);
      unfinished--;
    },
    close,
  };
}

export function poolExecutor(pool: Pool, blobs: Blobs, address: Address): Executor {
  // Only one job waits with its blobs loaded, so that the others hold no memory.
  return {
    slots: pool.threads,
    mostJobs: pool.threads + 1,
    run: (job, signal) => pool.run(job, blobs, address, signal),
    close: pool.close,
  };
}
