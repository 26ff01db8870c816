// These tables hold models, optimizers and schedules by name, since functions cannot be sent to workers.

import { adafactor, adam, momentum, type Optimizer, obsign, sgd } from "./device/optimizers.ts";
import { batch, drift, every, type Schedule, type ScheduleRule } from "./device/schedules.ts";
import { dlinear } from "./models/dlinear.ts";
import { lstm } from "./models/lstm.ts";
import { mlp } from "./models/mlp.ts";
import type { Model } from "./models/model.ts";
import { patchtst } from "./models/patchtst.ts";
import { ridge } from "./models/ridge.ts";
import { seasonal, seasonalNetwork } from "./models/seasonal.ts";

export type Parts = {
  models: Record<string, Model>;
  /** A device tries them against its budget in this order. docs/costs.md has the reasons. */
  optimizers: Record<string, Optimizer>;
  schedules: Record<string, ScheduleRule>;
};

export const BUILT_IN: Parts = {
  models: { dlinear, patchtst, lstm, mlp, ridge, seasonal, "seasonal-network": seasonalNetwork },
  optimizers: { adam, adafactor, obsign, momentum, sgd },
  schedules: { every, batch, drift },
};

export const models = { ...BUILT_IN.models };
export const optimizers = { ...BUILT_IN.optimizers };
export const schedules = { ...BUILT_IN.schedules };

/** This is called once for each window, in order. */
export type Due = (error: number) => boolean;

export function followSchedule(
  { name, parameter }: Schedule,
  state: Float64Array = new Float64Array(schedules[name].state.length),
): Due {
  const rule = schedules[name];
  return (error) => rule.due(state, error, parameter);
}
