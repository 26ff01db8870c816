// This file makes the reports of stored runs.
import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { refuseExisting, writeOutput, writeWhole } from "../../common/atomic-write.ts";
import { InputError, quote } from "../../common/errors.ts";
import { randomStream } from "../../common/random.ts";
import { type Compared, compare, comparisonReport, type RunComparison } from "../../reports/comparison.ts";
import { reportHtml } from "../../reports/html.ts";
import { buildReport, type Report } from "../../reports/report.ts";
import { buildRecipe } from "../scenario/command-line.ts";
import { readDetails } from "../store/details.ts";
import { readFinished } from "../store/documents.ts";
import { migrateHeadline } from "../store/migrations.ts";
import { readBundle } from "../store/page-bundles.ts";
import { readScored } from "./scored-errors.ts";

export const REPORT = "report.html";

async function open(folder: string): Promise<Omit<Compared, "scored">> {
  const { run, summary } = await readFinished(folder);
  const details = await readDetails(folder);
  if (details.format === 1 && details.portrayed && details.portrayed !== summary.headline.arm)
    summary.headline = migrateHeadline(summary, details.portrayed);
  return { summary, details, recipe: buildRecipe(run) };
}

/** A file of the `usual` name is a report, and may be replaced. One that the user names may be anything. */
async function write(report: Report, out: string | undefined, usual: string): Promise<string> {
  await refuseExisting(out);
  const html = reportHtml(report, await readBundle("report"));
  await (out === undefined ? writeWhole(usual, html) : writeOutput(out, [html]));
  return out ?? usual;
}

/** An earlier comparison may be of other arms, or of other folders with these names, so a later one gets a number. */
function nameComparison(folders: string[]): string {
  const stem = folders.map((folder) => basename(resolve(folder))).join("-vs-");
  let name = `${stem}.html`;
  for (let number = 2; existsSync(name); number++) name = `${stem}-${number}.html`;
  return name;
}

/** Returns the file that it wrote. */
export async function rebuildReport(folder: string, out?: string): Promise<string> {
  const { summary, details, recipe } = await open(folder);
  return write(buildReport(summary, details, recipe), out, join(folder, REPORT));
}

/** `arms` are one name for both runs, or one for each. */
export async function compareRuns(
  folders: [string, string],
  { arms = [], out }: { arms?: string[]; out?: string } = {},
): Promise<RunComparison & { file: string }> {
  const [a, b] = await Promise.all(
    folders.map(async (folder) => ({ ...(await open(folder)), scored: await readScored(folder) })),
  );
  const lead = [a, b].map(({ summary }, at) => {
    const name = arms[at] ?? arms[0] ?? summary.headline.arm;
    if (summary.arms.some((arm) => arm.name === name)) return name;
    throw new InputError(
      `--arm ${quote(name)} is not an arm of ${folders[at]}, which has ${summary.arms.map((arm) => arm.name).join(", ")}.`,
    );
  });
  const comparison = compare(a, b, lead, () => randomStream(a.summary.setup.seed, "fleet", "bootstrap"));
  if (!comparison)
    throw new InputError(
      `${folders.join(" and ")} have no meter in common, or none whose errors can be put in one unit.`,
    );
  return { ...comparison, file: await write(comparisonReport(a, b, comparison), out, nameComparison(folders)) };
}
