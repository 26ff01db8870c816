// There are two ways into the one path of every run: from settings, and from a folder.
import { existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { version } from "#built";
import { InputError, quote } from "../../common/errors.ts";
import { flagOf } from "../../common/format.ts";
import { isPublished } from "../../datasets/published.ts";
import { IN_MEMORY } from "../../datasets/series.ts";
import type { Table } from "../../datasets/table.ts";
import type { Summary } from "../../reports/summary.ts";
import { startPool } from "../execution/executors/thread-pool.ts";
import type { RunObserver } from "../execution/runtime.ts";
import { parseWithinChips } from "../scenario/chip-limits.ts";
import { unusedBy } from "../scenario/options/options.ts";
import { normalize } from "../scenario/paths.ts";
import { loadGivenPlugins } from "../scenario/plugins.ts";
import { parseScenario, type Written } from "../scenario/scenario.ts";
import { type RunDocument, readRunDocument, readSummary } from "../store/documents.ts";
import { checkUnused, RunFolder } from "../store/folder.ts";
import type { Waiting } from "../store/lock.ts";
import { migrateScenario } from "../store/migrations.ts";
import { ChangedMeanwhile, continueRun, mendRun, restartRun } from "../store/reopen.ts";
import type { StudyListing } from "../studies/study.ts";
import { describeDamage, findDamage } from "./find-damage.ts";
import { type PreparedRun, prepareRun } from "./prepare-run.ts";
import { runStudy } from "./run-study.ts";

/** `held` are readings from memory. */
export type CallContext = RunObserver & { held?: Table };

/** A queue's address may hold a password. It, and where a run listens, are said anew when the run is resumed. */
function storable({ queue, listen, live, ...rest }: Written): Written {
  return rest;
}

function waitingFrom({ onEvent, signal }: RunObserver): Waiting & Required<Pick<Waiting, "notice">> {
  return { signal, notice: (text) => onEvent?.({ type: "notice", text }) };
}

export async function execute(
  name: string,
  listing: StudyListing,
  written: Written,
  { held, ...watching }: CallContext = {},
): Promise<Summary> {
  const began = performance.now();
  const study = await listing.load();
  const plugins = await loadGivenPlugins(written);
  // A scenario file may serve several studies, so a setting that this one does not take is checked, and then set aside.
  parseScenario(written);
  const unused = unusedBy(name, listing).filter((setting) => setting in written);
  const given = Object.fromEntries(Object.entries(written).filter(([setting]) => !unused.includes(setting)));
  if (unused.length > 0)
    watching.onEvent?.({ type: "notice", text: `${name} does not use ${unused.map(flagOf).join(", ")}.` });
  const scenario = parseWithinChips(given, { ...listing.fallbacks, ...study.fallbacks?.(given) });
  if (scenario.out !== undefined) await checkUnused(scenario.out);
  // The first workers start up while the data is read.
  const pool = scenario.queue ? undefined : startPool({ plugins }, scenario.workers);
  try {
    const ready = await prepareRun({ name, listing, study, scenario, plugins, held, pool }, watching);
    const facts = {
      ...ready.facts,
      scenario: storable(scenario.written),
      given: storable(given),
      directory: process.cwd(),
      input: ready.input,
    };
    const folder = await RunFolder.create(scenario.out, facts, waitingFrom(watching));
    return await runStudy(study, ready, folder, began, watching);
  } finally {
    await pool?.close();
  }
}

/** Gives a stored run's settings, with their paths as they are from here. */
export function restoreSettings(stored: RunDocument): Written {
  const { directory = "." } = stored;
  // If the files have moved with the run, they are looked for from here.
  const isThere = (file: string): boolean =>
    isPublished(file) || file === IN_MEMORY || existsSync(resolve(directory, file));
  const from = existsSync(directory) && (stored.scenario.files ?? []).every(isThere) ? relative(".", directory) : "";
  const scenario = migrateScenario(stored.scenario);
  return from ? (normalize(scenario, from) as Written) : scenario;
}

/** Prepares the fleets of a stored run, if its input is what it was. `changes` may only be of how it is run. */
export async function prepareStoredRun(
  path: string,
  stored: RunDocument,
  studies: Record<string, StudyListing>,
  changes: Written,
  { held, ...watching }: CallContext,
): Promise<PreparedRun> {
  const { study: name } = stored;
  if (!Object.hasOwn(studies, name))
    throw new InputError(`${path} is of the study ${quote(name)}, which meterfleet ${version} does not have.`);
  const written = { ...restoreSettings(stored), ...changes };
  const plugins = await loadGivenPlugins(written);
  const listing = studies[name];
  const ready = await prepareRun(
    { name, listing, study: await listing.load(), scenario: parseScenario(written), plugins, held },
    watching,
  );
  const changed = (what: string): InputError =>
    new InputError(
      `${what} changed since the run in ${path} began, so its results would not be of one experiment. Undo the change, or start a new run.`,
    );
  const plugin = ready.facts.plugins.find(({ hash }, at) => hash !== stored.plugins[at]?.hash);
  if (plugin) throw changed(`The plug-in ${plugin.path} has`);
  if (ready.input !== (stored.input ?? ready.input))
    throw changed(
      `The readings${ready.scope.fleets.some(({ places }) => places.given.length > 0) ? ", holidays, temperatures" : ""} or sites of ${[...new Set(ready.scope.fleets.map(({ scenario }) => scenario.data))].join(", ")} have`,
    );
  return ready;
}

/** Says what will become of the stored run, and takes its folder. */
function takeUp(
  path: string,
  stored: RunDocument,
  damaged: string[],
  ready: PreparedRun,
  watching: RunObserver,
): Promise<RunFolder> {
  const waiting = waitingFrom(watching);
  const { fingerprint } = ready.facts;
  const reopening = { ...waiting, path, stored, facts: { version, fingerprint, input: ready.input } };
  if (stored.status !== "done") {
    if (fingerprint !== stored.fingerprint)
      waiting.notice(
        `The run began with other arithmetic (${stored.fingerprint}, and now ${fingerprint}), so its work is done again.`,
      );
    return continueRun(reopening);
  }
  if (stored.hashes && stored.version === version && stored.fingerprint === fingerprint)
    return mendRun(reopening, damaged);
  const aside = join(path, `results-until-${Date.now()}`);
  waiting.notice(
    `Another build made this run (${stored.version}, ${stored.fingerprint}), so all its work is done again, and its figures may change. Its files are kept in ${aside}.`,
  );
  return restartRun(reopening, aside);
}

/**
 * To resume is to run the study again, with the outcomes that are stored. A run that is done gives its summary, once
 * any damage to it has been mended in that way.
 */
export async function resume(
  path: string,
  studies: Record<string, StudyListing>,
  changes: Written = {},
  calling: CallContext = {},
): Promise<Summary> {
  const began = performance.now();
  const stored = await readRunDocument(path);
  const isDone = stored.status === "done";
  const damaged = isDone ? await findDamage(path, stored) : [];
  if (isDone && damaged.length === 0) return readSummary(path);
  if (isDone) calling.onEvent?.({ type: "notice", text: `Mending the run, since ${describeDamage(damaged)}.` });
  const ready = await prepareStoredRun(path, stored, studies, changes, calling);
  const study = await studies[stored.study].load();
  const folder = await takeUp(path, stored, damaged, ready, calling).catch((error) =>
    error instanceof ChangedMeanwhile ? undefined : Promise.reject(error),
  );
  if (!folder) return resume(path, studies, changes, calling);
  const summary = await runStudy(study, ready, folder, began, calling);
  return isDone ? readSummary(path) : summary;
}
