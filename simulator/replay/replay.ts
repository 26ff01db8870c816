// The one loop that owns time: it alone decides when a device sees a reading.

import type { Agent, Start } from "../../meter-agent/device/agent.ts";
import type { Sums } from "../../meter-agent/device/loss.ts";
import { trainedTargets } from "../../meter-agent/device/series.ts";
import { learningStride, windowSpan } from "../../meter-agent/device/windows.ts";
import { type Design, partsOf, periodWindows } from "../../meter-agent/firmware.ts";
import type { Shape } from "../../meter-agent/models/model.ts";
import { type Footprint, sumFootprint } from "../../meter-agent/program/budget.ts";
import { models } from "../../meter-agent/registry.ts";
import type { Traffic } from "../costs/traffic.ts";
import { designUnder, firstGiven, newestReal, shapeOf } from "../protocol.ts";
import { countSentBytes, sliceSurroundings } from "../surroundings.ts";
import { createDriver, type Driver, type DriverSpec } from "./drivers.ts";
import { type Range, RangeScorer, type RangeScores } from "./range-scorer.ts";
import { type Accuracy, type ErrorsAhead, Scorer, type Truth, type WildCounts } from "./scorer.ts";
import { type Staleness, StalenessMeter } from "./staleness.ts";
import { buildTimeline, stretchOf, type Timeline } from "./timeline.ts";

/** `newestTrained` is the step of the newest reading that the checkpoint was trained on. */
export type StreamSpec = DriverSpec & { newestTrained: number };

export type StreamResult = Accuracy & {
  ahead: ErrorsAhead;
  rangeScores?: RangeScores;
  footprint: Footprint;
  staleness: Staleness;
  windows: number;
  updates: number;
  resets: number;
  /** `screened` are the readings of the test that the device took for wild. */
  wild: WildCounts & { screened: number; endsAtNewLevel: boolean };
  /** Of one forecast, and of one update on all the channels: the longest, where they differ. */
  operationsEach: { forecast: number; update: number };
  /** Of all the updates made. */
  updateOperations: number;
  /** For a device that talks during the test: its bytes, the mean age of the newest model that it had been sent, and
   * the part of `updateOperations` that messages took. */
  radio?: Traffic & { modelStalenessHours: number; commissioning?: Traffic; operations?: number };
  /** A device that uses its surroundings is sent these bytes of them, `before` the drift start and `after` it. */
  surroundingsBytes?: { before: number; after: number };
};

type Costs = Pick<StreamResult, "windows" | "updates" | "updateOperations" | "operationsEach" | "footprint">;

/** `updateSeconds` is measured on this machine. `updated` has a 1 or a 0 for each `learningStride` of the test. */
export type Replay = { result: StreamResult; updateSeconds: number; timeline: Timeline; updated: string };

/** Sees each forecast and any range, in the meter's unit, before any of its target is delivered. */
export type Watcher = (origin: number, forecast: Float64Array, range?: Range) => void;

/** One device's way through the test half, a window at a time. With no `start`, as for naive, it has no model. */
export class Playback {
  readonly scorer: Scorer;
  /** The step that is forecast from next, and the one before which every reading has reached the device. */
  origin: number;
  delivered: number;
  readonly #truth: Truth;
  readonly #spec: StreamSpec;
  readonly #shape: Shape;
  readonly #device: Driver;
  readonly #onForecast: Watcher | undefined;
  readonly #forecast: Float64Array;
  readonly #range?: Range & { scorer: RangeScorer };
  readonly #staleness: StalenessMeter;
  readonly #counts = { windows: 0, updates: 0, resets: 0, updateOperations: 0 };
  readonly #stretch: number;
  readonly #hasModel: boolean;
  readonly #design: Design;
  readonly #periodWindows: number;
  readonly #totals: Sums[] = [];
  readonly #updated: number[] = [];
  /** These are the origins of the windows that the device has taken in. */
  readonly #observed: number[] = [];
  #newest: number;
  #updateSeconds = 0;
  #longestUpdate = 0;

  constructor(truth: Truth, start: Start | null, spec: StreamSpec, onForecast?: Watcher) {
    const shape = shapeOf(spec.protocol, truth.channels.length);
    this.scorer = new Scorer(truth, spec.protocol);
    this.origin = truth.driftStart;
    this.delivered = truth.driftStart;
    this.#truth = truth;
    this.#spec = spec;
    this.#shape = shape;
    this.#onForecast = onForecast;
    this.#forecast = new Float64Array(shape.channels * shape.horizon);
    const { coverage } = spec.protocol;
    if (coverage)
      this.#range = {
        low: this.#forecast.slice(),
        high: this.#forecast.slice(),
        scorer: new RangeScorer(truth, coverage),
      };
    this.#staleness = new StalenessMeter(truth);
    this.#stretch = stretchOf(truth, spec.protocol);
    this.#newest = spec.newestTrained;
    this.#hasModel = partsOf(spec.firmware).model !== undefined;
    this.#design = designUnder(spec.protocol, spec.firmware, shape.channels);
    this.#periodWindows = periodWindows(spec.firmware);
    this.#device = createDriver(
      truth,
      start ?? { shape, scales: truth.ownScales ?? truth.scales, weights: new Float32Array(0) },
      spec,
    );
  }

  /** Only a stream in the order `clean` has an agent. */
  get agent(): Agent {
    return this.#device.agent!;
  }

  /** Milliseconds since the drift start. */
  get time(): number {
    return (this.origin - this.#truth.driftStart) * this.#spec.protocol.interval;
  }

  get ended(): boolean {
    return this.origin + windowSpan(this.#shape) > this.#truth.length;
  }

  /** Forecasts, scores, and lets time pass until the next forecast. The device learns from each window as it is complete. */
  step(): void {
    const { origin } = this;
    const [truth, device, counts] = [this.#truth, this.#device, this.#counts];
    device.forecast(origin, this.#forecast, this.#range);
    if (device.resets() > counts.resets) this.#newest = this.#spec.newestTrained;
    counts.resets = device.resets();
    counts.windows++;
    // A forecast with no model is as fresh as the readings that it repeats.
    if (!this.#hasModel) {
      const readUpTo = Math.max(1, Math.min(this.delivered, origin - (this.#design.unreadSteps ?? 0)));
      this.#newest = newestReal(truth, readUpTo, 0, () => true);
    }
    this.#onForecast?.(origin, this.#forecast, this.#range);
    const { horizon, lead = 0 } = this.#shape;
    this.scorer.add(origin + lead, this.#forecast);
    this.#range?.scorer.add(origin + lead, this.#range);
    this.#staleness.add(origin + lead, horizon, this.#newest, origin < device.firstUpdate);
    this.#updated[this.#strideAt(origin)] ??= 0;

    this.delivered = device.wait(origin, this.#learn);
    this.origin += device.stride;
    if (this.ended || (this.origin - truth.driftStart) % this.#stretch === 0) this.#totals.push(this.scorer.sums());
  }

  #strideAt(origin: number): number {
    return Math.max(0, Math.floor((origin - this.#truth.driftStart) / learningStride(this.#shape)));
  }

  readonly #learn = (origin: number, arrivedSteps: number): void => {
    const began = performance.now();
    const { operations, updated } = this.#device.learn(origin);
    if (operations > 0) this.#updateSeconds += (performance.now() - began) / 1000;
    this.#counts.updateOperations += operations;
    this.#longestUpdate = Math.max(this.#longestUpdate, operations);
    const observed = this.#observed.push(origin);
    if (!updated) return;
    this.#counts.updates++;
    this.#updated[this.#strideAt(origin)] = 1;
    this.trainedOn(origin, arrivedSteps);
    // The period's earlier windows are the newest that were learned from, where this one was a gap.
    for (let back = 1; back < Math.min(observed, this.#periodWindows); back++)
      this.trainedOn(this.#observed[observed - 1 - back], windowSpan(this.#shape));
  };

  /** Notes that its model has learned from the first `steps` of the window at `origin`. */
  trainedOn(origin: number, steps: number): void {
    const isTrained = (position: number): boolean => trainedTargets(this.#truth.real, position, this.#shape) > 0;
    this.#newest = Math.max(this.#newest, newestReal(this.#truth, origin, steps, isTrained));
  }

  #countSurroundingsBytes(): StreamResult["surroundingsBytes"] {
    const { protocol, firmware } = this.#spec;
    if (!models[partsOf(firmware).model ?? ""]?.usesSurroundings) return undefined;
    const { channels, surroundings, driftStart } = this.#truth;
    const first = firstGiven(
      channels.map((readings) => readings.subarray(0, driftStart)),
      protocol,
    );
    return {
      before: countSentBytes(sliceSurroundings(surroundings, first, driftStart), protocol),
      after: countSentBytes(sliceSurroundings(surroundings, driftStart), protocol),
    };
  }

  /** Returns what the device has done and needed so far. That is much quicker than all its scores. */
  costs(): Costs {
    const { needs, forecastOperations, updateOperations } = this.#design;
    return {
      ...this.#counts,
      footprint: sumFootprint(needs),
      operationsEach: { forecast: forecastOperations, update: updateOperations ?? this.#longestUpdate },
    };
  }

  finish(): Replay {
    const result = {
      ...this.scorer.accuracy(),
      ahead: this.scorer.errorsAhead(),
      rangeScores: this.#range?.scorer.scores(),
      ...this.costs(),
      resets: this.#device.resets(),
      wild: {
        ...this.#truth.wild,
        screened: this.#device.screened(),
        endsAtNewLevel: this.#truth.channels.some((_, channel) => this.#device.agent?.isAtNewLevel(channel)),
      },
      staleness: this.#staleness.result(this.#spec.protocol.interval),
      surroundingsBytes: this.#countSurroundingsBytes(),
    };
    return {
      result,
      updateSeconds: this.#updateSeconds,
      timeline: buildTimeline(this.#totals, this.#stretch),
      updated: this.#updated.join(""),
    };
  }

  release(): void {
    this.#device.release();
  }
}

/** A device on its own, from the drift start to the end. */
export function replay(truth: Truth, start: Start | null, spec: StreamSpec, onForecast?: Watcher): Replay {
  const playback = new Playback(truth, start, spec, onForecast);
  try {
    while (!playback.ended) playback.step();
    return playback.finish();
  } finally {
    playback.release();
  }
}
