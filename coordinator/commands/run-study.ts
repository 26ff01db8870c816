// This file sends a study's work to the workers, and writes its results into the run's folder.
import { join } from "node:path";
import { InputError } from "../../common/errors.ts";
import { shellWord } from "../../common/format.ts";
import { buildDetails, type Details } from "../../reports/details.ts";
import { liveHtml, packed, reportHtml } from "../../reports/html.ts";
import type { Ending } from "../../reports/live-state.ts";
import { opening } from "../../reports/opening.ts";
import { buildReport, type Report, writeTitle } from "../../reports/report.ts";
import type { Findings, Summary } from "../../reports/summary.ts";
import { toCsv } from "../../reports/tables/csv.ts";
import { type RunObserver, withRuntime } from "../execution/runtime.ts";
import { LiveServer } from "../execution/transport/live-server.ts";
import { addFromForecasts } from "../pipeline/results/from-forecasts.ts";
import { outlineRun, summarize } from "../pipeline/results/summarize.ts";
import { buildRecipe } from "../scenario/command-line.ts";
import { writeDetails } from "../store/details.ts";
import { SUMMARY } from "../store/documents.ts";
import type { RunFolder } from "../store/folder.ts";
import { readBundle } from "../store/page-bundles.ts";
import type { Study } from "../studies/study.ts";
import { blobsOf, type PreparedRun } from "./prepare-run.ts";
import { REPORT } from "./report.ts";

const DISK_FULL = ["ENOSPC", "EDQUOT", "EFBIG"];

function writeResumeCommand({ path }: RunFolder): string {
  return `meterfleet resume ${shellWord(path)}`;
}

async function createLiveServer({ name, scope }: PreparedRun, folder: RunFolder): Promise<LiveServer> {
  const outline = { study: name, ...outlineRun(scope) };
  return new LiveServer(liveHtml(await readBundle("live")), {
    title: writeTitle(outline),
    synthetic: outline.synthetic,
    done: opening(outline),
    resume: writeResumeCommand(folder),
  });
}

function draftReport(
  summary: Summary,
  { records, deviceDetails }: Findings,
  folder: RunFolder,
): { details: Details; report: Report } {
  const details = buildDetails(records.find(({ name }) => name === "devices")!.rows, deviceDetails);
  return { details, report: buildReport(summary, details, buildRecipe(folder.document)) };
}

/** With `--no-report` none is `written`, and a live page is sent one that is drafted for it alone. */
function buildEnding(summary: Summary, findings: Findings, folder: RunFolder, written: Report | undefined): Ending {
  const where = written
    ? `This page is saved as ${join(folder.path, REPORT)}.`
    : `This page was not saved. To make a ${REPORT}: meterfleet report ${shellWord(folder.path)}`;
  return {
    text: `The run is done, and its results are in ${folder.path}. ${where}`,
    report: packed(written ?? draftReport(summary, findings, folder).report),
  };
}

async function writeReport(summary: Summary, findings: Findings, folder: RunFolder): Promise<Report> {
  const { details, report } = draftReport(summary, findings, folder);
  await writeDetails(folder, details);
  await folder.writeDerived(REPORT, reportHtml(report, await readBundle("report")));
  return report;
}

/** A run that is being mended has a digest already, and must not end with files of two different results. */
function checkSameResults({ path, document: { digest } }: RunFolder, summary: Summary): void {
  if (digest && digest !== summary.digest)
    throw new InputError(
      `The run in ${path} cannot be mended: its work now gives the digest ${summary.digest}, and it gave ${digest}. No result was replaced. Start a new run.`,
    );
}

export async function runStudy(
  study: Study,
  ready: PreparedRun,
  folder: RunFolder,
  began: number,
  watching: RunObserver,
): Promise<Summary> {
  const { scenario, scope, facts } = ready;
  const blobs = blobsOf(ready, folder.path);
  try {
    const liveServer = scenario.live ? await createLiveServer(ready, folder) : undefined;
    return await withRuntime({ ...ready, folder, blobs, liveServer }, watching, async (run, work) => {
      let ending = (): Ending => ({
        text: `The run has stopped before its end, and has no results yet. The terminal says why. To finish it: ${writeResumeCommand(folder)}`,
      });
      try {
        const devices = [...scope.fleets, ...scope.variants].flatMap((fleet) => fleet.devices.map(({ ref }) => ref.id));
        run.tell({ type: "fleet", devices: [...new Set(devices)] });
        const { findings, exports } = await addFromForecasts(
          await study.run(scope.fleets, run),
          { ...scope, yours: ready.yours },
          blobs,
        );
        const measure = (): { seconds: number; peakRssBytes: number } => ({
          seconds: (performance.now() - began) / 1000,
          peakRssBytes: 1024 * process.resourceUsage().maxRSS,
        });
        const summary = summarize(scope, findings, {
          ...facts,
          engine: ready.engine.facts,
          folder: folder.path,
          timing: { ...measure(), ...work() },
        });
        checkSameResults(folder, summary);
        for (const table of [...findings.tables, ...findings.records])
          await folder.writeResult(`${table.name}.csv`, toCsv(table));
        for (const file of exports) await folder.writeResult(file.name, file.content());
        const report = scenario.noReport ? undefined : await writeReport(summary, findings, folder);
        Object.assign(summary.timing, measure());
        await folder.writeResult(SUMMARY, JSON.stringify(summary, null, 2));
        await folder.finish(summary.digest);
        ending = () => buildEnding(summary, findings, folder, report);
        return summary;
      } finally {
        await liveServer?.close(ending);
      }
    });
  } catch (error) {
    // The first error is the one to tell, and may well be that the disk is full.
    await folder.abandon(watching.signal?.aborted ? "interrupted" : "failed").catch(() => {});
    const advice = DISK_FULL.includes((error as NodeJS.ErrnoException).code ?? "")
      ? "The disk is full. Make room, and continue"
      : "Continue";
    if (!(error instanceof InputError) && !folder.lost.aborted)
      watching.onEvent?.({
        type: "notice",
        text: `The work so far is kept. ${advice} with: ${writeResumeCommand(folder)}`,
      });
    throw error;
  }
}
