// This file starts the server and the workers for one run, and stops them after it.
import { setMaxListeners } from "node:events";
import { compact } from "../../common/format.ts";
import { BUILT_IN } from "../../meter-agent/registry.ts";
import type { LiveEvent } from "../../reports/live-events.ts";
import type { Summary } from "../../reports/summary.ts";
import type { Plugin } from "../scenario/plugins.ts";
import type { Scenario } from "../scenario/scenario.ts";
import { Cache } from "../store/cache.ts";
import type { RunFolder } from "../store/folder.ts";
import { AggregationServer } from "./aggregation-server.ts";
import { type ChosenEngine, identityOf } from "./choose-engine.ts";
import { dispatcher } from "./dispatch.ts";
import { type Pool, poolExecutor, startPool } from "./executors/thread-pool.ts";
import { OutcomeStore } from "./outcome-store.ts";
import type { RunTasks } from "./run-tasks.ts";
import type { Blobs, Executor, Task } from "./tasks/task.ts";
import type { LiveServer } from "./transport/live-server.ts";
import { type Inbox, ownToken } from "./transport/messages.ts";
import { listen } from "./transport/server.ts";

export type RunObserver = { onEvent?: (event: LiveEvent) => void; signal?: AbortSignal };

type Means = {
  scenario: Scenario;
  engine: ChosenEngine;
  plugins: Plugin[];
  folder: RunFolder;
  blobs: Blobs;
  liveServer?: LiveServer;
  /** A caller may pass a pool that it has started already. */
  pool?: Pool;
};

type Work = Pick<Summary["timing"], "cachedWarmups" | "resumedTasks" | "stageSeconds">;

/** `use` must close any live server before it ends. */
export async function withRuntime<Result>(
  { scenario, engine, plugins, folder, blobs, liveServer, pool }: Means,
  { onEvent, signal: interruption }: RunObserver,
  use: (run: RunTasks, work: () => Work) => Promise<Result>,
): Promise<Result> {
  function emit(event: LiveEvent): void {
    liveServer?.take(event);
    onEvent?.(event);
  }
  const stop = new AbortController();
  const signal = AbortSignal.any(compact([stop.signal, folder.lost, interruption]));
  /** A message that cannot be stored stops the run, since a worker could not mend that by sending it again. */
  function fail(error: unknown): never {
    stop.abort(error);
    throw error;
  }
  setMaxListeners(0, signal);
  const cache = scenario.noCache ? undefined : new Cache();
  const outcomeStore = new OutcomeStore(folder, cache, emit);
  await outcomeStore.restore();
  const aggregation = new AggregationServer(blobs, emit);
  const told = new Set<string>();
  /** Each notice is shown only once. */
  function notice(text: string): void {
    if (!told.has(text)) emit({ type: "notice", text });
    told.add(text);
  }
  const identity = identityOf(engine, plugins);
  const forWorkers = scenario.queue && {
    ...scenario.listen,
    identity,
    token: ownToken(),
    onRefusal: (reason: string) => notice(`A worker was refused. ${reason}`),
  };
  const inbox: Inbox = {
    blob: (bytes) => outcomeStore.blob(bytes).catch(fail),
    reports: (reports) => outcomeStore.reports(reports).catch(fail),
    update: (update) => outcomeStore.update(update),
    telemetry: (telemetry) => outcomeStore.telemetry(telemetry),
    download: (model) => aggregation.download(model),
    fetch: (hash) => blobs.get(hash),
    round: (round) => aggregation.round(round),
  };
  const server = await listen(inbox, { liveServer, ...forWorkers });
  if (liveServer) onEvent?.({ type: "notice", text: `Watch at ${server.address.url}/#${liveServer.key}` });

  async function startExecutor(): Promise<Executor> {
    if (scenario.queue) {
      const { queueExecutor } = await import("./executors/queue/executor.ts");
      return queueExecutor(scenario.queue, server.address, outcomeStore, notice);
    }
    const started = pool ?? startPool({ plugins }, scenario.workers);
    started.useLibrary(engine.library);
    const threads = poolExecutor(started, blobs, server.address);
    if (!engine.stacked) return threads;
    const { stackedExecutor } = await import("./executors/tfjs-executor.ts");
    return stackedExecutor(engine.stacked, blobs, server.address, threads);
  }

  // A built-in model's warmup uses no plug-in, so it stays cached while an optimizer is worked on.
  const withPlugins = engine.fingerprint + identity.plugins;
  const contextOf = (task?: Task): string =>
    task?.kind === "warmup" && task.spec.model in BUILT_IN.models ? engine.fingerprint : withPlugins;
  const stageSeconds = {};
  let executor: Executor | undefined;
  try {
    executor = await startExecutor();
    interruption?.throwIfAborted();
    const run = dispatcher({ contextOf, outcomeStore, aggregation, executor, emit, notice, signal, stageSeconds });
    return await use(run, () => ({
      cachedWarmups: outcomeStore.cached,
      resumedTasks: outcomeStore.resumed,
      stageSeconds,
    }));
  } finally {
    stop.abort();
    await executor?.close();
    await server.close();
    await cache?.trim();
  }
}
