// `forecast` takes the settings of `recommend`, but for those of a test and of a run's folder.
import { unusedBy } from "../../scenario/options/options.ts";
import type { StudyListing } from "../../studies/study.ts";

const OF_ROUNDS_IN_A_TEST = ["roundEvery", "federate", "personal"] as const;
const OF_A_TEST = ["Field", "driftStart", "seeds", "splits", "preset", "filled", "against", "againstColumn"] as const;

export const FORECAST = {
  fallbacks: { coverage: "80%" },
  ignores: ["Replay buffer", ...OF_ROUNDS_IN_A_TEST, ...OF_A_TEST, "joinAfter", "energy", "totals", "saveAs", "out"],
} satisfies Partial<StudyListing>;

export function listUnused(): string[] {
  return [...unusedBy("recommend", FORECAST), "saveForecasts", "live", "noReport", "details", "markdown", "grid"];
}
