import { ProgressDisplay } from "../../../reports/terminal/progress.ts";
import type { RunObserver } from "../../execution/runtime.ts";

/**
 * Shows the work's progress, and lets Ctrl-C stop it in good order. A second Ctrl-C stops it at once. The loss of the
 * terminal, or of whatever reads standard error, counts as the first Ctrl-C, however often it is signalled.
 */
export async function watched<Result>(work: (watching: Required<RunObserver>) => Promise<Result>): Promise<Result> {
  const interruption = new AbortController();
  const interrupt = (): void => interruption.abort();
  for (const signal of ["SIGINT", "SIGTERM"])
    process.on(signal, () => (interruption.signal.aborted ? process.exit(1) : interrupt()));
  process.on("SIGHUP", interrupt);
  process.stderr.on("error", interrupt);
  const display = new ProgressDisplay(process.stderr);
  return work({ signal: interruption.signal, onEvent: (event) => display.show(event) }).finally(() => display.stop());
}
