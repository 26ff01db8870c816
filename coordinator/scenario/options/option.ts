import type { ValueType } from "./value-types.ts";

export type Group =
  "Data" | "Forecast" | "Device" | "Replay buffer" | "Federation" | "Links" | "Field" | "Experiment" | "Running";

export type Option<Value> = ValueType<Value> & {
  group: Group;
  about: string;
  /** The default is given as a user would write it. */
  fallback?: string;
  /** If this is given, only these studies take the option. */
  only?: string[];
};

/** Puts the options under one heading of the help, except for any that names another. */
export function inGroup<Table extends Record<string, Omit<Option<unknown>, "group"> & { group?: Group }>>(
  group: Group,
  options: Table,
): { [Name in keyof Table]: Table[Name] & { group: Group } } {
  return Object.fromEntries(Object.entries(options).map(([name, option]) => [name, { group, ...option }])) as never;
}
