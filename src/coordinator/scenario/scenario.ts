// A scenario is validated once, here. Past this point its values cannot be wrong.
import { z } from "zod";
import { InputError, quote } from "../../datasets/input-error.ts";
import { models } from "../../meter-agent/registry.ts";
import { flagOf, OPTIONS, type Option, type OptionName, PRESETS } from "./options.ts";

/** Settings as a user writes them. */
export type Written = { files?: string[] } & { [Name in OptionName]?: string | number };

type Parsed<Name extends OptionName> = Exclude<ReturnType<(typeof OPTIONS)[Name]["parse"]>, undefined>;

export type Scenario = {
  [Name in OptionName]: (typeof OPTIONS)[Name] extends { fallback: string } ? Parsed<Name> : Parsed<Name> | undefined;
} & {
  files: string[];
  /** With every fallback spelled out, so that it gives this scenario again in a version with other defaults. */
  written: Written;
};

const options = Object.entries(OPTIONS) as [OptionName, Option<unknown>][];

function fieldOf({ parse, expects, about }: Option<unknown>): z.ZodType {
  return z
    .union([z.string(), z.number()], `should be ${expects}`)
    .transform((written, context) => {
      const value = parse(String(written));
      if (value === undefined) context.addIssue(`should be ${expects}, not ${quote(String(written))}`);
      return value;
    })
    .optional()
    .describe(about);
}

const schema = z.strictObject({
  files: z.array(z.string()),
  ...Object.fromEntries(options.map(([name, option]) => [name, fieldOf(option)])),
});

export function parseScenario(given: Written): Scenario {
  const fallbacks = Object.fromEntries(options.flatMap(([name, { fallback }]) => (fallback ? [[name, fallback]] : [])));
  const written = { files: [], ...fallbacks, ...(given.preset === "paper" ? PRESETS.paper : {}), ...given };
  const parsed = schema.safeParse(written);
  if (!parsed.success) {
    const explain = ({ path, message }: z.core.$ZodIssue): string =>
      path.length ? `${flagOf(String(path[0]))} ${message}.` : `${message}.`;
    throw new InputError(parsed.error.issues.map(explain).join(" "));
  }
  const scenario = { ...parsed.data, written } as Scenario;

  const subsets = Object.keys(models[scenario.model].subsets);
  if (scenario.adapt !== "auto" && !subsets.includes(scenario.adapt)) {
    throw new InputError(
      `--adapt ${scenario.adapt} is not a part of ${scenario.model}, which has ${subsets.join(" and ")}.`,
    );
  }
  if (scenario.engine !== "tfjs" && (scenario.backend !== "auto" || scenario.engineMemory !== undefined)) {
    throw new InputError("--backend and --engine-memory need --engine tfjs.");
  }
  if (scenario.from !== undefined && scenario.to !== undefined && scenario.from >= scenario.to) {
    throw new InputError("--from is later than --to.");
  }
  return scenario;
}
