// This file expands a scenario's grid, splits and seeds into one scenario for each cell.
import { basename } from "node:path";
import { InputError } from "../../common/errors.ts";
import { parseScenario, type Scenario, type Written } from "./scenario.ts";
import { SettingError } from "./setting-error.ts";

const MOST_CELLS = 10_000;

/**
 * `data` names its data set, and `split` counts from 0. Only each data set's first cell keeps device details. With
 * `fitsLater`, a solved model from the fleet is fitted only once each device's firmware is known.
 */
export type ScenarioCell = Scenario & { data: string; split: number; portrayed: boolean; fitsLater?: true };

function listDataSets({ written }: Scenario): { data: string; written: Written }[] {
  const sets = (written.grid?.data ?? [{}]).map(({ name, ...dataSettings }) => {
    const files = dataSettings.files ?? written.files ?? [];
    const data = String(name ?? (files.map((file) => basename(file)).join("+") || "synthetic"));
    return { data, written: dataSettings };
  });
  const repeat = sets.findIndex(({ data }, index) => sets.findIndex((other) => other.data === data) < index);
  if (repeat >= 0)
    throw new SettingError(
      ["grid", "data", repeat],
      `is a second data set called ${sets[repeat].data}. Give it a name of its own.`,
    );
  return sets;
}

export function expandCells(scenario: Scenario): ScenarioCell[] {
  const { grid = {}, ...common } = scenario.written;
  const counting = (length: number): number[] => Array.from({ length }, (_, index) => index);
  let settings = listDataSets(scenario);
  for (const name of ["model", "lookback", "horizon"] as const) {
    const values = [...new Set((grid[name] ?? [common[name]]).map(String))];
    settings = settings.flatMap(({ data, written }) =>
      values.map((value) => ({ data, written: { ...written, [name]: value } })),
    );
  }
  const count = settings.length * scenario.splits * scenario.seeds;
  if (count > MOST_CELLS)
    throw new InputError(`The grid, --splits and --seeds make ${count} cells, and the limit is ${MOST_CELLS}.`);
  return settings.flatMap(({ data, written }, at) => {
    const isFirst = !scenario.noReport && settings[at - 1]?.data !== data;
    const setting = parseScenario({ ...common, ...written });
    return counting(scenario.splits).flatMap((split) =>
      counting(scenario.seeds).map((offset) => ({
        ...setting,
        data,
        split,
        seed: setting.seed + offset,
        portrayed: isFirst && split + offset === 0,
      })),
    );
  });
}
