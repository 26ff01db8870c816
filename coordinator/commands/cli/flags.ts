// This file makes a command's flags from the table of options.
import { type Command, Option as Flag } from "commander";
import { flagOf } from "../../../common/format.ts";
import type { Option } from "../../scenario/options/option.ts";
import { type OptionName, optionTable, SWITCHES } from "../../scenario/options/options.ts";
import type { Written } from "../../scenario/scenario.ts";

/** Help lists these first, in this order, after the command's own flags. */
const COMMON = [
  ...["meters", "columns", "interval", "timezone", "model", "horizon", "issueAt", "budget", "profile", "arms"],
  ...["against", "out", "live", "details", "json"],
];
const COMMON_HEADING = "Common options:";

/** Adds the flags that the command `takes`, by name or by group. */
export function addFlags(
  command: Command,
  takes: (name: string, group?: string) => boolean,
  fallbacks: Written = {},
): Command {
  const flags = new Map<string, Flag>();
  for (const [name, { group, placeholder, about, ...option }] of Object.entries<Option<unknown>>(optionTable())) {
    if (!takes(name, group)) continue;
    const fallback = fallbacks[name as OptionName] ?? option.fallback;
    const choices = placeholder.includes("|") ? `: ${placeholder.replaceAll("|", ", ")}` : "";
    const help = `${about}${choices}${fallback ? ` (default: ${fallback})` : ""}`;
    flags.set(name, new Flag(`${flagOf(name)} <${choices ? "name" : placeholder}>`, help).helpGroup(`${group}:`));
  }
  for (const [name, { about }] of Object.entries(SWITCHES).filter(([switchName]) => takes(switchName))) {
    // To commander, a flag that starts with "no" turns off another.
    flags.set(name, Object.assign(new Flag(flagOf(name), about).helpGroup("Running:"), { negate: false }));
  }

  const common = COMMON.flatMap((name) => flags.get(name) ?? []);
  for (const flag of [...command.options, ...common]) flag.helpGroup(COMMON_HEADING);
  for (const flag of new Set([...common, ...flags.values()])) command.addOption(flag);
  // The flags that the command adds later, and --help, are common too.
  return command.optionsGroup(COMMON_HEADING).helpOption(true);
}
