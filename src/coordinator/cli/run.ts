import { ProgressDisplay } from "../../reports/progress.ts";
import { renderSummary } from "../../reports/terminal.ts";
import { execute } from "../run/execute.ts";
import { parseScenario, type Written } from "../scenario/scenario.ts";
import { standardStudy } from "../studies/standard.ts";

type Options = Written & { out?: string; cache: boolean; json?: boolean };

export async function runCommand(files: string[], { out, cache, json, ...given }: Options): Promise<void> {
  const scenario = parseScenario({ files, ...given });
  const interruption = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => interruption.abort());
  const display = new ProgressDisplay(process.stderr);
  const summary = await execute(standardStudy, scenario, {
    out,
    cache,
    signal: interruption.signal,
    onEvent: (event) => display.show(event),
  }).finally(() => display.stop());
  console.log(json ? JSON.stringify(summary, null, 2) : renderSummary(summary));
}
