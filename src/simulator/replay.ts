// The one loop that owns time: it alone decides when an agent sees a reading.
import { Agent } from "../meter-agent/agent.ts";
import { type Budget, type Footprint, footprintOf } from "../meter-agent/budget.ts";
import { designOf, type Firmware } from "../meter-agent/firmware.ts";
import { trainedTargets } from "../meter-agent/series.ts";
import type { Checkpoint } from "../meter-agent/snapshot.ts";
import { newestReal, originsBetween, type Protocol, shapeOf, stuckAfter } from "./protocol.ts";
import { type Accuracy, Scorer, type Truth } from "./scorer.ts";
import { type Staleness, StalenessMeter } from "./staleness.ts";

/** `newestTrained` is the step of the newest reading that the checkpoint was trained on. */
export type StreamSpec = { protocol: Protocol; firmware: Firmware; budget: Budget; newestTrained: number };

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
  { protocol, firmware, budget, newestTrained: commissioned }: StreamSpec,
  onForecast?: (origin: number, forecast: Float64Array) => void,
): { result: StreamResult; updateSeconds: number } {
  const { channels, driftStart } = truth;
  const shape = shapeOf(protocol, channels.length);
  const { horizon } = shape;
  const start = checkpoint ?? { shape, scales: truth.scales, weights: new Float32Array(0) };
  const agent = new Agent(start, { firmware, budget, stuckAfter: stuckAfter(protocol) });

  const readings = new Float64Array(channels.length);
  function deliver(from: number, to: number): void {
    for (let step = from; step < to; step++) {
      for (let channel = 0; channel < channels.length; channel++) readings[channel] = channels[channel][step];
      agent.push(readings);
    }
  }

  const origins = originsBetween(driftStart, truth.length, horizon);
  const forecast = new Float64Array(channels.length * horizon);
  const scorer = new Scorer(truth);
  const staleness = new StalenessMeter(truth);
  const isTrained = (position: number): boolean => trainedTargets(truth.real, position, shape) > 0;
  let newest = commissioned;
  let resets = 0;
  let updates = 0;
  let updateOperations = 0;
  let updateSeconds = 0;
  try {
    deliver(0, driftStart);
    for (const origin of origins) {
      agent.forecast(forecast);
      if (agent.resets > resets) newest = commissioned;
      resets = agent.resets;
      // The naive forecast is as fresh as the readings that it repeats.
      if (firmware.kind === "naive") newest = newestReal(truth, origin, 0, () => true);
      onForecast?.(origin, forecast);
      scorer.add(origin, forecast);
      staleness.add(origin, horizon, newest);

      deliver(origin, origin + horizon);
      const began = performance.now();
      const operations = agent.learn();
      if (operations === 0) continue;
      updateSeconds += (performance.now() - began) / 1000;
      updates++;
      updateOperations += operations;
      newest = newestReal(truth, origin, horizon, isTrained);
    }
  } finally {
    agent.release();
  }

  const design = designOf(firmware, shape);
  const result = {
    ...scorer.accuracy(),
    footprint: footprintOf(design.needs),
    staleness: staleness.result(protocol.interval),
    windows: origins.length,
    updates,
    resets: agent.resets,
    operationsEach: { forecast: design.forecastOperations, update: design.updateOperations },
    updateOperations,
  };
  return { result, updateSeconds };
}
