import { condition, type Scale } from "../../meter-agent/device/conditioner.ts";
import { trainedTargetsTable } from "../../meter-agent/device/series.ts";
import { windowSpan } from "../../meter-agent/device/windows.ts";
import type { TrainingSeries } from "../../meter-agent/targets/trainer.ts";
import {
  countRealWindows,
  firstGiven,
  type History,
  newestReal,
  type Protocol,
  shapeOf,
  stuckAfter,
  validationOrigins,
} from "../protocol.ts";
import { makeBareSurroundings, type Surroundings, sliceSurroundings } from "../surroundings.ts";
import { screenReadings } from "../wild-readings.ts";

/** All that commissioning may know of a device. `readings`, `surroundings` and `series` begin at step `first` of its history. */
export type Prepared = {
  scales: Scale[];
  readings: History;
  surroundings: Surroundings;
  series: TrainingSeries;
  first: number;
};

/** The surroundings end with the history. Without them, a device knows only the protocol's time. */
export function prepare(
  history: History,
  protocol: Protocol,
  surroundings = makeBareSurroundings(protocol, history[0].length, history[0].length),
): Prepared {
  const first = firstGiven(history, protocol);
  const readings = history.map((channel) => channel.subarray(first));
  const screened = readings.map((channel) => screenReadings(channel, protocol));
  const scales = screened.map(({ scale }) => scale);
  const series = condition(
    screened.map((channel) => channel.readings),
    scales,
    stuckAfter(protocol),
  );
  return {
    scales,
    readings,
    surroundings: sliceSurroundings(surroundings, surroundings.minutes.length - readings[0].length),
    first,
    series: { ...series, trained: trainedTargetsTable(series, shapeOf(protocol, history.length)) },
  };
}

export const FEWEST_VALIDATION_WINDOWS = 10;

export function realValidationWindows({ real, length }: TrainingSeries, protocol: Protocol): number {
  return countRealWindows(real, length, validationOrigins(length, protocol), protocol);
}

/** What holds of a device however its model is made. */
export type Readiness = {
  /** Whether it has the validation windows to choose a warmup length and a rate. */
  canTune: boolean;
  /** The step of its history of the newest reading that commissioning could train on. */
  newestTrained: number;
  peakBytes: number;
};

/** `origins` are those trained on, and `workingBytes` all that training holds besides the series. */
export function assessReadiness(
  { series, first }: Prepared,
  origins: Int32Array,
  workingBytes: number,
  protocol: Protocol,
): Readiness {
  const newestAt = (origin: number): number =>
    newestReal(series, origin, windowSpan(protocol), (position) => series.trained[position] > 0);
  const last = origins.findLast((origin) => newestAt(origin) >= 0);
  return {
    canTune: realValidationWindows(series, protocol) >= FEWEST_VALIDATION_WINDOWS,
    newestTrained: first + (last === undefined ? 0 : newestAt(last)),
    peakBytes: workingBytes + series.values.byteLength + series.real.byteLength,
  };
}
