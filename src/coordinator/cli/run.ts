import { ProgressDisplay } from "../../reports/progress.ts";
import { renderSummary } from "../../reports/terminal.ts";
import { execute } from "../run/execute.ts";
import type { Study } from "../run/study.ts";
import type { Written } from "../scenario/scenario.ts";
import { SettingError } from "../scenario/setting-error.ts";

export async function runCommand(
  name: string,
  study: Study,
  files: string[],
  { scenario, ...flags }: Written & { scenario?: string },
): Promise<void> {
  const given = files.length > 0 ? { files, ...flags } : flags;
  const file =
    scenario === undefined ? undefined : await (await import("../scenario/file.ts")).readScenarioFile(scenario);
  const written = file?.under(given) ?? given;

  const interruption = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => interruption.abort());
  const display = new ProgressDisplay(process.stderr);
  const summary = await execute(name, study, written, {
    signal: interruption.signal,
    onEvent: (event) => display.show(event),
  })
    .catch((error) => {
      throw (error instanceof SettingError && !(error.path[0] in given) && file?.locate(error)) || error;
    })
    .finally(() => display.stop());
  console.log(written.json ? JSON.stringify(summary, null, 2) : renderSummary(summary, name === "run"));
}
