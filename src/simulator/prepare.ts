import { condition, realReadings, type Scale, scaleOf } from "../meter-agent/conditioner.ts";
import type { TrainingSeries } from "../meter-agent/engines/trainer.ts";
import { trainedTargetsTable } from "../meter-agent/series.ts";
import { type History, type Protocol, shapeOf, stuckAfter } from "./protocol.ts";

/** All that commissioning may know of a device. */
export type Prepared = { scales: Scale[]; series: TrainingSeries };

export function prepare(history: History, protocol: Protocol): Prepared {
  const stuck = stuckAfter(protocol);
  const scales = history.map((readings) => scaleOf(readings, realReadings(readings, stuck)));
  const series = condition(history, scales, stuck);
  return { scales, series: { ...series, trained: trainedTargetsTable(series, shapeOf(protocol, history.length)) } };
}
