// This file builds the schema of a scenario from the table of options.
import { closest } from "fastest-levenshtein";
import { z } from "zod";
import { quote } from "../../common/errors.ts";
import { flagOf } from "../../common/format.ts";
import type { Option } from "./options/option.ts";
import { optionTable, SWITCHES } from "./options/options.ts";
import type { Secrecy } from "./options/running-options.ts";
import { patterns, share, text, type ValueType } from "./options/value-types.ts";
import { SettingError } from "./setting-error.ts";

const scalar = z.union([z.string(), z.number()]);

/** A list in a file stands for its items with commas between. */
function field({ parse, expects, nearest, secret }: ValueType<unknown> & Secrecy): z.ZodType {
  return z.union([scalar, z.array(scalar)], `should be ${expects}.`).transform((given, context) => {
    const written = String(given);
    const value = parse(written);
    if (value !== undefined) return value;
    const guess = nearest?.(written);
    const hint = guess && parse(guess) !== undefined ? ` The nearest valid choice is ${guess}.` : "";
    context.addIssue(`should be ${expects}${secret ? "" : `, not ${quote(written)}`}.${hint}`);
    return z.NEVER;
  });
}

function settings(shape: Record<string, z.ZodType>): z.ZodType<Record<string, unknown>> {
  const names = Object.keys(shape);
  return z
    .strictObject(shape, {
      error: (issue) =>
        issue.code === "unrecognized_keys"
          ? `is not a setting. The nearest valid choice is ${flagOf(closest(issue.keys[0], names)).slice(2)}.`
          : `should hold settings, such as "${names[0]}: …".`,
    })
    .partial();
}

function list(item: z.ZodType): z.ZodType {
  return z.array(item, "should be a list, such as [a, b].").min(1, "should not be empty.");
}

const someShare: ValueType<number> = {
  ...share,
  expects: "a fraction above 0 and up to 1",
  parse: (written) => share.parse(written) || undefined,
};

export type Setting = ValueType<unknown> & Partial<Pick<Option<unknown>, "about" | "fallback">>;

/** `makeField` gives the schema of one setting's value. */
export function buildSchema(
  makeField: (setting: Setting, name?: string) => z.ZodType = field,
): z.ZodType<Record<string, unknown>> {
  const table = Object.entries<Option<unknown>>(optionTable());
  const fields = Object.fromEntries(table.map(([name, option]) => [name, makeField(option, name)]));
  const pick = (...names: string[]): Record<string, z.ZodType> =>
    Object.fromEntries(names.map((name) => [name, fields[name]]));
  const paths = z.array(z.string("should be a path."), "should be a path, or a list of paths.");
  const dataSettings = table.filter(([, { group }]) => group === "Data").map(([name]) => name);
  return settings({
    files: paths,
    ...fields,
    ...Object.fromEntries(Object.keys(SWITCHES).map((name) => [name, z.boolean("should be true or false.")])),
    plugin: paths,
    classes: list(
      settings({
        name: makeField(text),
        share: makeField(someShare),
        ids: makeField(patterns),
        ...pick("budget", "flash", "profile"),
      }),
    ),
    grid: settings({
      data: list(settings({ files: paths, name: makeField(text), ...pick(...dataSettings) })),
      model: list(fields.model),
      lookback: list(fields.lookback),
      horizon: list(fields.horizon),
    }),
  });
}

let last: { wording: string; schema: ReturnType<typeof buildSchema> } | undefined;

/** Returns the settings with their values parsed, or throws the first mistake. */
export function validate(written: object): Record<string, unknown> {
  // The schema is slow to build, so it is kept until a plug-in changes the choices, all of which the table names.
  const wording = JSON.stringify(optionTable());
  if (last?.wording !== wording) last = { wording, schema: buildSchema() };
  const { data, error } = last.schema.safeParse(written, { jitless: true });
  if (data) return data;
  const [issue] = error.issues;
  throw new SettingError(
    issue.code === "unrecognized_keys" ? [...issue.path, issue.keys[0]] : issue.path,
    issue.message,
  );
}
