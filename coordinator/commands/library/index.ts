// The library. docs/library.md describes all that it exports.
import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import { z } from "zod";
import { InputError, quote } from "../../../common/errors.ts";
import { IN_MEMORY, type Series, seriesToTable } from "../../../datasets/series.ts";
import { explained } from "../../../datasets/text.ts";
import { BadSnapshot } from "../../../meter-agent/safetensors.ts";
import { type Forecast, listRows } from "../../../reports/forecast.ts";
import type { LiveEvent } from "../../../reports/live-events.ts";
import type { Summary } from "../../../reports/summary.ts";
import { hashOfPlugins } from "../../execution/choose-engine.ts";
import { loadGivenPlugins } from "../../scenario/plugins.ts";
import type { Written } from "../../scenario/scenario.ts";
import { STUDIES } from "../../studies/catalogue.ts";
import { type Exported, type ExportSettings, exportRun as exportFrom } from "../export/export.ts";
import { restoreAgent } from "../export/live-agent.ts";
import type { ComingSurroundings, LiveAgent, StepSurroundings } from "../export/live-agent-type.ts";
import { forecastFleet } from "../forecast/forecast.ts";
import { type Measurement, type MeasureSettings, measureExport as measureAt } from "../measure/measure.ts";
import { type CallContext, execute, resume as resumeFrom } from "../run-and-resume.ts";
import { commissionOne } from "./commission.ts";

export type {
  ComingSurroundings,
  Exported,
  Forecast,
  LiveAgent,
  LiveEvent,
  Measurement,
  Series,
  StepSurroundings,
  Summary,
};
export { InputError };

/** The command line's options, in camel case and with the same values. `series` stands in for `files`. */
export type Settings = Omit<Written, "json" | "details" | "markdown"> & { series?: Series };

export type Watching = { onEvent?: (event: LiveEvent) => void; signal?: AbortSignal };

/** A process has one set of plug-ins at a time, and a run takes all its cores in any case. */
const inTurn = pLimit(1);

const EXPORT_SETTINGS = z
  .strictObject({ arm: z.string(), final: z.boolean(), out: z.string(), workers: z.union([z.number(), z.string()]) })
  .partial();

const MEASURE_SETTINGS = EXPORT_SETTINGS.pick({ workers: true }).extend({ profile: z.string().optional() });

function pathOf(folder: unknown): string {
  if (typeof folder !== "string") throw new InputError("Give the run's folder, which is its summary's folder.");
  return folder;
}

function calling(series: Series | undefined, watching: Watching): CallContext {
  return { ...watching, held: series && seriesToTable(series) };
}

function writtenOf({ series, ...given }: Settings): Written {
  if (series && given.files) throw new InputError("Give series or files, and not both.");
  const written = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined));
  return series ? { ...written, files: [IN_MEMORY] } : written;
}

/** Runs `study`, which is `run`, `recommend` or a study's name, and keeps it in a folder as the command does. */
export async function run(
  { study = "run", ...settings }: Settings & { study?: string } = {},
  watching: Watching = {},
): Promise<Summary> {
  if (!Object.hasOwn(STUDIES, study))
    throw new InputError(`study should be one of ${Object.keys(STUDIES).join(", ")}, not ${quote(study)}.`);
  return inTurn(execute, study, STUDIES[study], writtenOf(settings), calling(settings.series, watching));
}

/** Finishes a run that stopped, or gives the summary of one that is done. */
export async function resume(
  folder: string,
  { series, workers, queue, listen, live }: Pick<Settings, "series" | "workers" | "queue" | "listen" | "live"> = {},
  watching: Watching = {},
): Promise<Summary> {
  return inTurn(
    resumeFrom,
    pathOf(folder),
    STUDIES,
    writtenOf({ workers, queue, listen, live }),
    calling(series, watching),
  );
}

/** Commissions each meter on all its readings, or as the run in `fromRun` planned, and gives its next forecast. */
export async function forecast(
  { fromRun, arm, ...settings }: Settings & { fromRun?: string; arm?: string } = {},
  watching: Watching = {},
): Promise<Forecast> {
  const asked = { ...writtenOf(settings), fromRun: fromRun === undefined ? undefined : pathOf(fromRun), arm };
  return listRows(await inTurn(forecastFleet, asked, calling(settings.series, watching)));
}

/** Writes each device's firmware under one arm of a finished run. */
export async function exportRun(
  folder: string,
  { series, ...settings }: ExportSettings & Pick<Settings, "series"> = {},
  watching: Watching = {},
): Promise<Exported> {
  const { error } = EXPORT_SETTINGS.safeParse(settings);
  if (error) throw new InputError(`exportRun cannot take these settings.\n${z.prettifyError(error)}`);
  return inTurn(exportFrom, pathOf(folder), settings, calling(series, watching));
}

/** Builds each device of an export for a chip, and runs its self-test under QEMU. One that fails it has not `passed`. */
export async function measureExport(
  folder: string,
  settings: MeasureSettings = {},
  watching: Watching = {},
): Promise<Measurement> {
  if (typeof folder !== "string") throw new InputError("Give the export's folder, which exportRun returns.");
  const { error } = MEASURE_SETTINGS.safeParse(settings);
  if (error) throw new InputError(`measureExport cannot take these settings.\n${z.prettifyError(error)}`);
  return inTurn(measureAt, folder, settings, watching);
}

/** Warms up and tunes one device on all its readings, and leaves it ready to forecast what follows them. */
export async function commission(
  { guarded = false, ...settings }: Settings & { guarded?: boolean } = {},
  watching: Watching = {},
): Promise<LiveAgent> {
  if (typeof guarded !== "boolean") throw new InputError("guarded should be true or false.");
  if (!settings.series && !settings.files) throw new InputError("commission needs series or files.");
  return inTurn(commissionOne, writtenOf(settings), guarded, calling(settings.series, watching));
}

async function bytesAt(path: string): Promise<Uint8Array> {
  try {
    return await readFile((await stat(path)).isDirectory() ? join(path, "agent.safetensors") : path);
  } catch (error) {
    throw explained(error, path);
  }
}

/** From what `save` gave, a file of that, or a device's folder in an export. */
export async function loadAgent(
  source: Uint8Array | string,
  { plugin }: Pick<Settings, "plugin"> = {},
): Promise<LiveAgent> {
  const bytes = typeof source === "string" ? await bytesAt(source) : source;
  try {
    if (!plugin) return restoreAgent(bytes, "");
    return await inTurn(async () => restoreAgent(bytes, hashOfPlugins(await loadGivenPlugins({ plugin }))));
  } catch (error) {
    throw error instanceof BadSnapshot ? new InputError(error.message) : error;
  }
}
