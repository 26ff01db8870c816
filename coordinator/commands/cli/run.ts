import type { Summary } from "../../../reports/summary.ts";
import { renderSummary } from "../../../reports/terminal/summary-text.ts";
import type { Written } from "../../scenario/scenario.ts";
import { STUDIES } from "../../studies/catalogue.ts";
import { execute, resume } from "../run-and-resume.ts";
import { print } from "./output.ts";
import { withScenarioFile } from "./scenario-file.ts";
import { watched } from "./watching.ts";

function printSummary(summary: Summary, { json, markdown, details }: Written): Promise<void> {
  return print(json, summary, () => renderSummary(summary, markdown ? "markdown" : details ? "details" : "usual"));
}

export async function runCommand(name: string, flags: Written & { scenario?: string }): Promise<void> {
  await withScenarioFile(flags, async (written) =>
    printSummary(await watched((watching) => execute(name, STUDIES[name], written, watching)), written),
  );
}

export async function resumeCommand(path: string, changes: Written): Promise<void> {
  const summary = await watched((watching) => resume(path, STUDIES, changes, watching));
  await printSummary(summary, changes);
}
