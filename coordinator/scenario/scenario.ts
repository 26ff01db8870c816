// A scenario is validated once, here. Past this point its values cannot be wrong.
import { InputError } from "../../common/errors.ts";
import { ruleIn } from "../../datasets/published.ts";
import type { Option } from "./options/option.ts";
import { type OptionName, type OptionTable, optionTable, PRESETS, type SWITCHES } from "./options/options.ts";
import { validate } from "./schema.ts";
import { SettingError } from "./setting-error.ts";

type Text = string | number | (string | number)[];
type Texts<Name extends string> = { [Key in Name]?: Text };
type Switches = { [Name in keyof typeof SWITCHES]?: boolean };

/** These are settings as a user writes them. */
export type Written = Texts<OptionName> &
  Switches & {
    files?: string[];
    plugin?: string[];
    classes?: Texts<"name" | "share" | "ids" | "budget" | "flash" | "profile">[];
    grid?: { data?: (Written & { name?: string })[]; model?: Text[]; lookback?: Text[]; horizon?: Text[] };
  };

type Parsed<Name extends OptionName> = Exclude<ReturnType<OptionTable[Name]["parse"]>, undefined>;
type Values = {
  [Name in OptionName]: OptionTable[Name] extends { fallback: string } ? Parsed<Name> : Parsed<Name> | undefined;
};

/** A class is hardware that some of the fleet has. What it leaves out is taken from the scenario. */
export type DeviceClass = { name: string; share?: number; ids?: string[] } & Partial<
  Pick<Values, "budget" | "flash" | "profile">
>;

export type Scenario = Values &
  Switches & {
    files: string[];
    classes?: DeviceClass[];
    /** This spells out every fallback, so that it gives the same scenario in a version with other defaults. */
    written: Written;
  };

function checkClasses(classes: DeviceClass[]): void {
  let shares = 0;
  for (const [index, { name, share, ids }] of classes.entries()) {
    const refuse = (predicate: string): SettingError => new SettingError(["classes", index], predicate);
    if (name === undefined || classes.findIndex((other) => other.name === name) < index)
      throw refuse("needs a name of its own.");
    if ((share === undefined) === (ids === undefined)) throw refuse("needs either a share or a list of ids.");
    shares += share ?? 0;
    if (shares > 1 + 1e-9) throw refuse("brings the shares to more than 1.");
  }
}

function checkTogether(scenario: Scenario): void {
  const { from, to } = scenario;
  if (scenario.engine !== "tfjs" && (scenario.backend !== "auto" || scenario.engineMemory !== undefined)) {
    throw new SettingError([scenario.backend === "auto" ? "engineMemory" : "backend"], "needs --engine tfjs.");
  }
  if (from !== undefined && to !== undefined && from >= to) throw new SettingError(["from"], "is later than --to.");
  if (scenario.splits > 1 && scenario.driftStart)
    throw new SettingError(["splits"], "chooses its own drift starts, so leave out --drift-start.");
  if (scenario.againstColumn && !scenario.against) throw new SettingError(["againstColumn"], "needs --against.");
  if (scenario.listen && !scenario.queue) throw new SettingError(["listen"], "needs --queue.");
  if (scenario.queue && scenario.engine !== "simd")
    throw new SettingError(["queue"], "needs --engine simd, which is what workers run.");
  checkClasses(scenario.classes ?? []);
}

/** `fallbacks` are a study's own, which stand above those of the options and the preset. */
export function parseScenario(given: Written, fallbacks: Written = {}): Scenario {
  const usual = Object.entries<Option<unknown>>(optionTable()).flatMap(([name, { fallback }]) =>
    fallback ? [[name, fallback]] : [],
  );
  const written = {
    files: [],
    ...Object.fromEntries(usual),
    ...(given.preset === "paper" ? PRESETS.paper : {}),
    ...fallbacks,
    ...given,
  };
  const scenario = { ...validate(written), written } as Scenario;
  checkTogether(scenario);
  const [rule, ...others] = scenario.files.map(ruleIn);
  if (others.some(Boolean) || (rule && (others.length > 0 || scenario.select)))
    throw new InputError(
      "A name such as bdg2:fleet chooses the meters by itself, so give it with no other file and no --select.",
    );
  return rule ? { ...scenario, select: rule } : scenario;
}
