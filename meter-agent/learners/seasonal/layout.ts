// This file works out the sizes of a seasonal learner, and the memory that it asks for.
import { records } from "#built";
import {
  countStatistics,
  FIRST_WIDTH,
  NETWORK_INPUTS,
  SECOND_WIDTH,
  SUMMARY_FLOATS,
} from "../../device/seasonal/features.ts";
import {
  DAY_MINUTES,
  NEWEST_WEATHER,
  PROFILES,
  type SeasonalSizes,
  USUAL_WEATHER,
} from "../../device/seasonal/records.ts";
import { shapeGraph, traceModel } from "../../models/graph.ts";
import type { Shape } from "../../models/model.ts";
import { countGroups, SEASONAL_SIZES } from "../../models/seasonal.ts";
import type { Allocation } from "../../program/budget.ts";
import { models } from "../../registry.ts";

/** These are the parts of a checkpoint, in order. A frozen learner needs no statistics. */
export const TABLES = ["recent", "profiles", "coefficients", "statistics"] as const;

export type Layout = {
  shape: Shape;
  sizes: Omit<SeasonalSizes, "length">;
  /** These count floats. A model with no network has 0 for it. */
  floats: Record<(typeof TABLES)[number] | "network", number>;
};

export function layOut(name: string, size: string, shape: Shape): Layout {
  const model = models[name];
  const { channels, horizon, lead = 0, stepMinutes } = shape;
  if (!stepMinutes) throw new Error(`${name} must be told the time of its readings.`);
  const [, features] = model.measurePrior!(shape);
  const groups = countGroups(shape, size);
  const bins = Math.min(SEASONAL_SIZES[size].bins, Math.floor(DAY_MINUTES / stepMinutes));
  const hasTemperature = shape.temperature ?? shape.expected ?? 0;
  const recentTables = shape.expected ? NEWEST_WEATHER + 2 : USUAL_WEATHER + 2 * hasTemperature;
  const rows = Math.min(SEASONAL_SIZES[size].rows, horizon);
  const inputs = { hasHolidays: shape.holidays ?? 0, hasTemperature, hasExpected: shape.expected ?? 0 };
  return {
    shape,
    sizes: { channels, horizon, lead, stepMinutes, bins, groups, rows, features, ...inputs, recentTables },
    floats: {
      recent: channels * recentTables * bins,
      profiles: channels * PROFILES * bins,
      coefficients: groups * features,
      statistics: groups * countStatistics(features),
      network: model.build ? traceModel(model, shapeGraph(model, shape)).parameters : 0,
    },
  };
}

/** A learner keeps the rows of `slots` windows. A frozen one has none, and reads what was learned from flash. */
export function listNeeds({ sizes, floats }: Layout, slots: number): Allocation[] {
  const { channels, horizon, rows, features, hasExpected } = sizes;
  const need = (name: string, kind: Allocation["kind"], count: number): Allocation => ({
    name,
    kind,
    bytes: 4 * count,
  });
  const layers = floats.network > 0 ? NETWORK_INPUTS + FIRST_WIDTH + SECOND_WIDTH : 0;
  const frozen: Allocation[] = [
    { name: "seasonalSizes", kind: "uncounted", bytes: records.SeasonalSizes.bytes },
    { name: "outlook", kind: "uncounted", bytes: records.Outlook.bytes },
    { name: "tracks", kind: "buffers", bytes: channels * records.Track.bytes },
    need(
      "checkpoint",
      "flash",
      floats.recent + floats.profiles + floats.coefficients + (slots > 0 ? floats.statistics : 0),
    ),
    need("network", "flash", floats.network),
    need("recent", "buffers", floats.recent),
    need("expected", "activations", hasExpected * horizon),
  ];
  const forecasting = SUMMARY_FLOATS + features + 1 + layers;
  if (slots === 0) return [...frozen, need("room", "activations", forecasting)];
  return [
    ...frozen,
    // A forecast, a sample and a solve's factor take turns in this room.
    need("room", "activations", Math.max(forecasting, (features * (features + 1)) / 2)),
    need("prior", "flash", floats.coefficients),
    need("profiles", "weights", floats.profiles),
    need("coefficients", "weights", floats.coefficients),
    need("statistics", "state", floats.statistics),
    need("kept", "buffers", slots * channels * rows * (features + 1)),
    { name: "observed", kind: "uncounted", bytes: records.Observed.bytes },
  ];
}
