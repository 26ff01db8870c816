// The one path of every run: data in, a study's work out to the workers, results into the run's folder.
import { setMaxListeners } from "node:events";
import { availableParallelism } from "node:os";
import { version } from "#built";
import { toCsv } from "../../reports/csv.ts";
import type { LiveEvent } from "../../reports/live.ts";
import type { Findings, Summary } from "../../reports/summary.ts";
import type { Blobs } from "../jobs/task.ts";
import type { Scenario } from "../scenario/scenario.ts";
import { Cache } from "../store/cache.ts";
import { checkUnused, RunFolder } from "../store/folder.ts";
import { listen } from "../transport/server.ts";
import { dispatcher } from "./dispatch.ts";
import { type ChosenEngine, chooseEngine } from "./engine.ts";
import { enrol, type Fleet } from "./fleet.ts";
import { Ledger } from "./ledger.ts";
import { poolExecutor } from "./pool.ts";
import { stackedExecutor } from "./stacked.ts";
import type { Study } from "./study.ts";
import { summarize } from "./summarize.ts";

export type RunSettings = {
  /** The run's folder; by default a new one in runs/. */
  out?: string;
  /** Whether to share warmups with other runs. */
  cache: boolean;
  onEvent?: (event: LiveEvent) => void;
  signal?: AbortSignal;
};

async function conduct(
  study: Study,
  fleet: Fleet,
  folder: RunFolder,
  { fingerprint, stacked }: ChosenEngine,
  settings: RunSettings,
): Promise<{ findings: Findings; cachedWarmups: number; stageSeconds: Record<string, number> }> {
  const { onEvent: emit = () => {} } = settings;
  const signal = AbortSignal.any(settings.signal ? [settings.signal] : []);
  setMaxListeners(0, signal);
  const cache = settings.cache ? new Cache() : undefined;
  const ledger = new Ledger(folder, cache, emit);
  const blobs: Blobs = { get: async (hash) => fleet.readings.get(hash)?.() ?? folder.readSnapshot(hash) };
  const server = await listen(ledger);
  const pool = poolExecutor(fleet.scenario.workers ?? availableParallelism(), blobs, server.address);
  const executor = stacked ? stackedExecutor(stacked, blobs, server.address, pool) : pool;
  const stageSeconds = { warmup: 0, rehearse: 0, stream: 0 };
  try {
    const findings = await study.conduct(
      fleet,
      dispatcher({ fingerprint, ledger, executor, emit, signal, stageSeconds }),
    );
    return { findings, cachedWarmups: ledger.cached, stageSeconds };
  } finally {
    await executor.close();
    await server.close();
    await cache?.trim();
  }
}

export async function execute(study: Study, scenario: Scenario, settings: RunSettings): Promise<Summary> {
  const began = performance.now();
  if (settings.out !== undefined) await checkUnused(settings.out);
  const engine = await chooseEngine(scenario);
  if (engine.notice) settings.onEvent?.({ type: "notice", text: engine.notice });
  settings.onEvent?.({ type: "stage", name: scenario.files.length ? "Reading" : "Making a synthetic fleet", tasks: 0 });
  const fleet = await enrol(scenario);
  study.check(fleet);
  settings.signal?.throwIfAborted();

  const { fingerprint } = engine;
  const folder = await RunFolder.create(settings.out, {
    study: study.name,
    version,
    fingerprint,
    scenario: scenario.written,
  });
  try {
    const { findings, ...work } = await conduct(study, fleet, folder, engine, settings);
    for (const table of findings.tables) await folder.writeText(`${table.name}.csv`, toCsv(table));
    const summary = summarize(fleet, findings, {
      version,
      fingerprint,
      engine: engine.facts,
      folder: folder.path,
      timing: {
        seconds: (performance.now() - began) / 1000,
        peakRssBytes: 1024 * process.resourceUsage().maxRSS,
        ...work,
      },
    });
    await folder.writeSummary(summary);
    await folder.setStatus("done");
    return summary;
  } catch (error) {
    // The first error is the one to tell, and may well be that the disk is full.
    await folder.setStatus(settings.signal?.aborted ? "interrupted" : "failed").catch(() => {});
    throw error;
  }
}
