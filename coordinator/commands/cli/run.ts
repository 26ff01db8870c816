import type { Summary } from "../../../reports/summary.ts";
import { renderSummary } from "../../../reports/terminal/summary-text.ts";
import type { Written } from "../../scenario/scenario.ts";
import { SettingError } from "../../scenario/setting-error.ts";
import { STUDIES } from "../../studies/catalogue.ts";
import { execute, resume } from "../run-and-resume.ts";
import { print } from "./output.ts";
import { watched } from "./watching.ts";

function printSummary(summary: Summary, { json, markdown }: Written): Promise<void> {
  return print(json, summary, () => (markdown ? renderSummary(summary, true, true) : renderSummary(summary)));
}

export async function runCommand(name: string, { scenario, ...given }: Written & { scenario?: string }): Promise<void> {
  const file =
    scenario === undefined ? undefined : await (await import("../../scenario/file.ts")).readScenarioFile(scenario);
  const written = file?.under(given) ?? given;
  const summary = await watched((watching) => execute(name, STUDIES[name], written, watching)).catch((error) => {
    const mistake = SettingError.behind(error);
    throw (mistake && !(mistake.path[0] in given) && file?.locate(mistake)) || error;
  });
  await printSummary(summary, written);
}

export async function resumeCommand(path: string, changes: Written): Promise<void> {
  const summary = await watched((watching) => resume(path, STUDIES, changes, watching));
  await printSummary(summary, changes);
}
