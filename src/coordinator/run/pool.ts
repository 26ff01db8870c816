// The Executor that runs jobs on this machine's cores.
import { createRequire } from "node:module";
import pLimit from "p-limit";
import { Piscina } from "piscina";
import { InputError } from "../../datasets/input-error.ts";
import { pack } from "../jobs/pack.ts";
import { type Blobs, blobsOf, type Executor, type Hash, type Job } from "../jobs/task.ts";
import { PLUGIN_FAULT, type Plugin } from "../scenario/plugins.ts";
import type { Address } from "../transport/messages.ts";

/** A job with the blobs that it names, so that a worker never opens a path. */
export type Parcel = { job: Job; blobs: Map<Hash, Uint8Array> };

/** What every worker is told as it starts. */
export type Briefing = { address: Address; plugins: Plugin[] };

export function poolExecutor(workers: number, blobs: Blobs, briefing: Briefing): Executor {
  const pool = new Piscina<Parcel, void>({
    filename: createRequire(import.meta.url).resolve("#worker"),
    workerData: briefing,
    minThreads: workers,
    maxThreads: workers,
    // By default a worker blocks between jobs, which would freeze its socket.
    atomics: "disabled",
  });
  // One parcel waits ready, and no more hold memory.
  const inTurn = pLimit(workers + 1);

  async function send(job: Job, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const parcel: Parcel = { job, blobs: new Map() };
    for (const hash of new Set(job.tasks.flatMap(blobsOf))) parcel.blobs.set(hash, await blobs.get(hash));
    await pool.run(parcel, { signal }).catch((error) => {
      throw error.cause === PLUGIN_FAULT ? new InputError(error.message) : error;
    });
  }

  return {
    async run(tasks, signal) {
      await Promise.all(pack(tasks, workers).map((job) => inTurn(send, job, signal)));
    },
    close() {
      inTurn.clearQueue();
      return pool.destroy();
    },
  };
}
