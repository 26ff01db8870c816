// This file settles a run's engine and fleets, before it does any work or writes any file.
import { LRUCache } from "lru-cache";
import { version } from "#built";
import { countOf } from "../../common/format.ts";
import { groupBy } from "../../common/statistics.ts";
import type { Source } from "../../datasets/load.ts";
import type { Table } from "../../datasets/table.ts";
import type { Summary } from "../../reports/summary.ts";
import { type ChosenEngine, chooseEngine } from "../execution/choose-engine.ts";
import type { Pool } from "../execution/executors/thread-pool.ts";
import type { RunObserver } from "../execution/runtime.ts";
import type { Readings } from "../execution/tasks/readings.ts";
import { type Blobs, type Hash, sha256 } from "../execution/tasks/task.ts";
import { type Fleet, loadFleets } from "../pipeline/fleet/fleet.ts";
import { listLateFleets } from "../pipeline/fleet/late-joiners.ts";
import { writeSurroundingsNotices } from "../pipeline/fleet/surroundings/notices.ts";
import { loadYourForecasts, type YourForecasts } from "../pipeline/fleet/your-forecasts.ts";
import type { Scope } from "../pipeline/results/summarize.ts";
import { expandCells } from "../scenario/cells.ts";
import { checkConditions } from "../scenario/conditions.ts";
import type { UnusedSettings } from "../scenario/options/options.ts";
import type { Plugin } from "../scenario/plugins.ts";
import type { Scenario } from "../scenario/scenario.ts";
import { readBlob } from "../store/blobs.ts";
import type { Study } from "../studies/study.ts";

type Asked = {
  name: string;
  listing: UnusedSettings;
  study: Omit<Study, "run">;
  scenario: Scenario;
  plugins: Plugin[];
  held?: Table;
  pool?: Pool;
};

export type PreparedRun = Asked & {
  engine: ChosenEngine;
  scope: Scope;
  readings: Readings;
  yours?: YourForecasts[];
  facts: Pick<Summary, "study" | "version" | "fingerprint" | "plugins">;
  /** This changes with any reading, site, holiday or temperature that the run uses, and not with how a file spells them. */
  input: Hash;
};

/** Surroundings count only where the user gave some, so that a run of 0.2.0 keeps its hash. */
function hashInput({ table, devices, excluded, places }: Fleet): Hash {
  const readings = devices.map(({ ref: { surroundings, ...ref }, future, futureSurroundings, site }) => [
    ref,
    future,
    site,
    ...(places.given.length > 0 ? [surroundings, futureSurroundings] : []),
  ]);
  return sha256(JSON.stringify([table.axis, readings, excluded.map(({ id }) => id)]));
}

/** Writes one notice for all the files that were understood alike. */
function writeNotices(sources: Source[]): string[] {
  const inferred = sources.filter(({ plain }) => !plain);
  return groupBy(inferred, ({ notes }) => notes.join()).map(
    ([{ path, notes }, ...rest]) =>
      `Read ${path}${rest.length > 0 ? ` and ${countOf(rest.length, "more file")}` : ""} as: ${notes.join("; ")}.`,
  );
}

export async function prepareRun(
  asked: Asked,
  { onEvent: emit = () => {}, signal }: RunObserver,
): Promise<PreparedRun> {
  const { name, listing, study, scenario, plugins } = asked;
  checkConditions(scenario);
  // A queue that cannot be reached is told before any folder is made.
  if (scenario.queue) await (await import("../execution/executors/queue/redis.ts")).checkQueue(scenario);
  const cells = expandCells(scenario);
  const engine = await chooseEngine(scenario, (text) => emit({ type: "notice", text }));
  emit({ type: "stage", name: cells[0].files.length ? "Reading" : "Making synthetic readings", tasks: 0 });
  const { fleets, readings, sources } = await loadFleets(cells, study.admission, asked.held);
  for (const text of writeNotices(sources)) emit({ type: "notice", text });
  for (const fleet of fleets) study.check(fleet);
  const variants = fleets.flatMap((fleet) => study.variants?.(fleet) ?? []);
  for (const text of writeSurroundingsNotices([...fleets, ...variants])) emit({ type: "notice", text });
  if (scenario.against) emit({ type: "stage", name: "Reading your forecasts", tasks: 0 });
  const yours = scenario.against ? await loadYourForecasts(scenario.against, fleets) : undefined;
  signal?.throwIfAborted();
  return {
    ...asked,
    engine,
    scope: { fleets, variants, varied: listing.varies ?? [] },
    readings,
    yours,
    facts: {
      study: name,
      version,
      fingerprint: engine.fingerprint,
      plugins: plugins.map(({ path, code }) => ({ path, hash: sha256(code) })),
    },
    input: sha256(
      [...fleets, ...variants]
        .flatMap((fleet) => [fleet, ...listLateFleets(fleet)])
        .map(hashInput)
        .join(),
    ),
  };
}

/** Each stage asks for the same blobs again, so this many bytes of them are kept. */
const MOST_KEPT_BYTES = 64_000_000;

/** A run's blobs are its readings, and what its folder holds. They must not be changed. */
export function blobsOf({ readings }: PreparedRun, folder: string): Blobs {
  const kept = new LRUCache<Hash, Uint8Array>({
    maxSize: MOST_KEPT_BYTES,
    sizeCalculation: ({ length }) => 1 + length,
  });
  return {
    async get(hash) {
      const bytes = kept.get(hash) ?? readings.get(hash)?.() ?? (await readBlob(folder, hash));
      kept.set(hash, bytes);
      return bytes;
    },
  };
}
