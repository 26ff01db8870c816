// The one loop that owns time: it alone decides when a device sees a reading.
import { type Footprint, footprintOf } from "../meter-agent/budget.ts";
import { designOf } from "../meter-agent/firmware.ts";
import { trainedTargets } from "../meter-agent/series.ts";
import type { Checkpoint } from "../meter-agent/snapshot.ts";
import { type DriverSpec, driverOf } from "./drivers.ts";
import { newestReal, shapeOf } from "./protocol.ts";
import { type Accuracy, Scorer, type Truth } from "./scorer.ts";
import { type Staleness, StalenessMeter } from "./staleness.ts";

/** `newestTrained` is the step of the newest reading that the checkpoint was trained on. */
export type StreamSpec = DriverSpec & { newestTrained: number };

export type StreamResult = Accuracy & {
  footprint: Footprint;
  staleness: Staleness;
  windows: number;
  updates: number;
  resets: number;
  /** Of one forecast, and of one update on all the channels. */
  operationsEach: { forecast: number; update: number };
  /** Of all the updates made. */
  updateOperations: number;
};

/**
 * Replays the test half. With no checkpoint, as for the naive forecast, there is no model to load.
 * `onForecast` sees each forecast, in the meter's unit, before any of its target is delivered.
 */
export function replay(
  truth: Truth,
  checkpoint: Checkpoint | null,
  spec: StreamSpec,
  onForecast?: (origin: number, forecast: Float64Array) => void,
): { result: StreamResult; updateSeconds: number } {
  const { protocol, firmware, newestTrained: commissioned } = spec;
  const shape = shapeOf(protocol, truth.channels.length);
  const { horizon } = shape;
  const forecast = new Float64Array(shape.channels * horizon);
  const scorer = new Scorer(truth);
  const staleness = new StalenessMeter(truth);
  const isTrained = (position: number): boolean => trainedTargets(truth.real, position, shape) > 0;
  const counts = { windows: 0, updates: 0, resets: 0, updateOperations: 0 };
  let newest = commissioned;
  let updateSeconds = 0;

  const device = driverOf(truth, checkpoint ?? { shape, scales: truth.scales, weights: new Float32Array(0) }, spec);
  try {
    for (let origin = truth.driftStart; origin + horizon <= truth.length; origin += device.stride) {
      device.forecast(origin, forecast);
      if (device.resets() > counts.resets) newest = commissioned;
      counts.resets = device.resets();
      counts.windows++;
      // The naive forecast is as fresh as the readings that it repeats.
      if (firmware.kind === "naive") newest = newestReal(truth, origin, 0, () => true);
      onForecast?.(origin, forecast);
      scorer.add(origin, forecast);
      staleness.add(origin, horizon, newest);

      device.wait(origin);
      const began = performance.now();
      const operations = device.learn(origin);
      if (operations === 0) continue;
      updateSeconds += (performance.now() - began) / 1000;
      counts.updates++;
      counts.updateOperations += operations;
      newest = newestReal(truth, origin - device.lag, horizon, isTrained);
    }
    counts.resets = device.resets();
  } finally {
    device.release();
  }

  const design = designOf(firmware, shape);
  const result = {
    ...scorer.accuracy(),
    ...counts,
    footprint: footprintOf(design.needs),
    staleness: staleness.result(protocol.interval),
    operationsEach: { forecast: design.forecastOperations, update: design.updateOperations },
  };
  return { result, updateSeconds };
}
