// This file starts and ends a pool's threads. Those of a finished run wait a while for the process's next one, which
// then has no modules to load and no code to warm up.
import { createRequire } from "node:module";
import { Piscina } from "piscina";
import type { Plugin } from "../../scenario/plugins.ts";
import type { Identity } from "../transport/messages.ts";

/** Every thread is given this as it starts. */
export type WorkerSetup = { plugins: Plugin[]; identity?: Identity };

export type Threads = {
  pool: Piscina;
  end(): Promise<void>;
  /** Keeps the threads for the next run if it could use them, and else ends them. No job may be in hand. */
  release(): Promise<void>;
};

export const SPARE_MILLISECONDS = 10_000;

/** Neither idle threads nor their timer keep the process from ending. */
let spare: { threads: Threads; timer: NodeJS.Timeout } | undefined;

function takeSpare(): Threads | undefined {
  const { threads, timer } = spare ?? {};
  clearTimeout(timer);
  spare = undefined;
  return threads;
}

function keepSpare(threads: Threads): void {
  takeSpare()?.end();
  spare = { threads, timer: setTimeout(() => takeSpare()?.end(), SPARE_MILLISECONDS).unref() };
}

/** A plug-in may keep state of its own, so threads that have one serve only one run. */
function isPlain({ plugins, identity }: WorkerSetup): boolean {
  return plugins.length === 0 && !identity;
}

/** Makes a function that waits for threads that are loading their modules. Ending one then can abort the process. */
function watchLoading(pool: Piscina): () => Promise<void> {
  // Piscina takes its first thread for ready at once, and announces each later one when it has loaded.
  const first = pool.run(undefined, { name: "reset" }).catch(() => {});
  const loaded = new Set<number>();
  let change = Promise.withResolvers<void>();
  pool.on("workerCreate", ({ id }) => {
    loaded.add(id);
    change.resolve();
  });
  pool.on("workerDestroy", () => setImmediate(() => change.resolve()));
  return async () => {
    await first;
    while (pool.threads.some(({ threadId }) => !loaded.has(threadId))) {
      change = Promise.withResolvers();
      await change.promise;
    }
  };
}

/** Starts two threads, and up to `most` in all as jobs find none free. */
function startThreads(setup: WorkerSetup, most: number): Threads {
  const pool = new Piscina({
    filename: createRequire(import.meta.url).resolve("#worker"),
    workerData: setup,
    minThreads: 1,
    maxThreads: most,
    idleTimeout: Infinity,
    // By default a worker blocks between jobs, which would freeze its socket.
    atomics: "disabled",
    // A thread would inherit this flag from a program that uses the library, and refuse its file.
    execArgv: process.execArgv.some((flag) => flag.startsWith("--input-type")) ? [] : undefined,
  });
  // A worker that dies between jobs is replaced, and no job is the worse for it.
  pool.on("error", () => {});
  const untilLoaded = watchLoading(pool);
  // This finds the first thread busy, so a second one loads too while the data is read.
  if (most > 1) pool.run(undefined, { name: "reset" }).catch(() => {});
  const threads: Threads = {
    pool,
    async end() {
      await untilLoaded();
      await pool.destroy();
    },
    async release() {
      if (!isPlain(setup)) return threads.end();
      await untilLoaded();
      // A thread takes one call at a time, so each gets one of these.
      await Promise.all(pool.threads.map(() => pool.run(undefined, { name: "reset" }))).then(
        () => keepSpare(threads),
        threads.end,
      );
    },
  };
  return threads;
}

/** Gives the last run's threads if they suit, and else new ones. */
export function acquireThreads(setup: WorkerSetup, most: number): Threads {
  const last = takeSpare();
  if (last?.pool.maxThreads === most && isPlain(setup)) return last;
  last?.end();
  return startThreads(setup, most);
}
