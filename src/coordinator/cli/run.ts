import { ProgressDisplay } from "../../reports/progress.ts";
import { renderSummary } from "../../reports/terminal.ts";
import { execute } from "../run/execute.ts";
import type { Listing } from "../run/study.ts";
import type { Written } from "../scenario/scenario.ts";
import { SettingError } from "../scenario/setting-error.ts";

export async function runCommand(
  name: string,
  study: Listing,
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
      const mistake = SettingError.behind(error);
      throw (mistake && !(mistake.path[0] in given) && file?.locate(mistake)) || error;
    })
    .finally(() => display.stop());
  console.log(written.json ? JSON.stringify(summary, null, 2) : renderSummary(summary, name === "run"));
}
