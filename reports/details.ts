// A report needs these details besides the summary. A run keeps them, so that its report can be made again.

import { compact } from "../common/format.ts";
import { mean } from "../common/statistics.ts";
import type { DeviceDetails } from "./charts/device-detail.ts";
import type { DeviceResult } from "./results.ts";
import type { Row } from "./summary.ts";

/** This is one device under one arm, as a mean over its cells. */
export type MeterRow = Row & { meter: string; arm: string; data: string };

/** In format 1, only the portrayed arm has portraits. */
export type Details = DeviceDetails & { format: 1 | 2; meters: MeterRow[] };

const MEANS = {
  error: "mse",
  staticError: "staticMse",
  forgettingError: "forgettingError",
  ramBytes: "ramBytes",
  memoryBytes: "memoryBytes",
  updates: "updates",
  stalenessHours: "stalenessHours",
  coveragePercent: "coverage",
  modelledJoules: "energyJoules",
};

/** A meter departs where the first of these arms gives it other firmware than the second. */
const [PLAN, FLEET_CHOICE] = ["recommended", "fleet-choice"];
export const DEPARTS = "departs";

function describeFirmware(result: DeviceResult): Row {
  const { runs, model, lookback, subset, optimizer, discount, penalty, settings, memory, guarded } = result;
  const hasModel = runs === "adaptive" || runs === "static";
  const parts = compact([
    runs === "static" && "frozen",
    subset && optimizer !== "solve" && `${subset} ${optimizer}`,
    // A solved model that has a rate is the seasonal one, whose subset is its size.
    optimizer === "solve" && result.rate && `${subset} size`,
    discount && `discount ${discount}`,
    penalty && `penalty ${penalty}`,
    settings,
    memory,
    guarded && "guarded",
  ]);
  return {
    model: hasModel ? model : runs === "undeployable" ? "nothing fits" : runs,
    lookback: hasModel ? lookback : null,
    settings: parts.join(", ") || null,
    rate: result.rate ?? null,
    schedule: result.schedule ?? null,
  };
}

/** A value that the cells differ in is left empty. */
function keepCommon(rows: Row[]): Row {
  return Object.fromEntries(
    Object.entries(rows[0]).map(([name, value]) => [name, rows.every((row) => row[name] === value) ? value : null]),
  );
}

/** Averages the rows of devices.csv over cells. */
function averageByMeter(results: Row[]): MeterRow[] {
  const keyOf = ({ data, device }: Row, arm: Row[string]): string => `${data}\n${device}\n${arm}`;
  const groups = Map.groupBy(results, (result) => keyOf(result, result.arm));
  const listFirmware = (rows: Row[]): Row[] => rows.map((row) => describeFirmware(row as DeviceResult));
  const hasLookbacks = results.some(({ lookback }) => lookback !== results[0].lookback);
  return [...groups.values()].map((ofMeter) => {
    const [first] = ofMeter;
    const row: Row = { meter: first.device, arm: first.arm, data: first.data, site: first.site ?? null };
    const average = (field: string): number => mean(ofMeter.map((one) => one[field] as number));
    if ("benefit" in first) row.benefit = average("benefit");
    if ("runs" in first) {
      const firmware = listFirmware(ofMeter);
      const common = first.arm === PLAN && groups.get(keyOf(first, FLEET_CHOICE));
      if (common)
        row.choice = JSON.stringify(listFirmware(common)) === JSON.stringify(firmware) ? "the fleet's" : DEPARTS;
      Object.assign(row, keepCommon(firmware), !hasLookbacks && { lookback: null });
    }
    for (const [name, field] of Object.entries(MEANS))
      if (field in first) row[name] = first[field] === null ? null : average(field);
    return row as MeterRow;
  });
}

export function buildDetails(results: Row[], deviceDetails?: DeviceDetails): Details {
  const meters = averageByMeter(results);
  return { format: 2, portrayed: null, portraits: [], timelines: [], ...deviceDetails, meters };
}
