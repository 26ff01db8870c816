import { flagOf, shellWord } from "../../common/format.ts";
import type { Recipe } from "../../reports/report.ts";
import type { Written } from "./scenario.ts";

/** These settings say where and how a run was done, and have no bearing on its results. */
const INCIDENTAL = ["out", "workers", "json", "details", "markdown", "noCache", "noReport"];

function essentials(written: Written): Written {
  return Object.fromEntries(Object.entries(written).filter(([name]) => !INCIDENTAL.includes(name)));
}

/** A grid or classes have no flags, and nor has a run that did not store what was given. */
export function buildRecipe({ study, scenario, given }: { study: string; scenario: Written; given?: Written }): Recipe {
  const { files = [], plugin = [], ...settings } = essentials(given ?? {});
  const flags = Object.entries(settings).flatMap(([name, value]) =>
    typeof value === "boolean" ? (value ? flagOf(name) : []) : [flagOf(name), String(value)],
  );
  const words =
    !given || given.grid || given.classes
      ? ["--scenario", "scenario.json"]
      : [...files, ...plugin.flatMap((path) => ["--plugin", path]), ...flags];
  const command = ["meterfleet", ...(["run", "recommend"].includes(study) ? [] : ["study"]), study, ...words];
  return { command: command.map(shellWord).join(" "), scenario: essentials(scenario) };
}
