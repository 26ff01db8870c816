// `forecast` takes the settings of `recommend`, but for those of a test and of a run's folder.
import { unusedBy } from "../../scenario/options/options.ts";
import { STUDIES } from "../../studies/catalogue.ts";
import type { StudyListing } from "../../studies/study.ts";

const OF_A_TEST = ["Field", "driftStart", "seeds", "splits", "preset", "filled", "against", "againstColumn"] as const;

export const FORECAST = {
  fallbacks: { coverage: "80%" },
  ignores: [...(STUDIES.recommend.ignores ?? []), ...OF_A_TEST, "totals", "saveAs", "out"],
} satisfies Partial<StudyListing>;

export function listUnused(): string[] {
  return [...unusedBy("recommend", FORECAST), "saveForecasts", "live", "noReport", "markdown", "grid"];
}
