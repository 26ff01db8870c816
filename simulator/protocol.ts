// Which windows are trained on, validated, rehearsed and tested. docs/method.md gives the reasons.
import { DAY, MINUTE } from "../common/time.ts";
import { isLearnedFrom } from "../meter-agent/device/rules/windows.ts";
import { issueStride, type Timing, windowSpan } from "../meter-agent/device/windows.ts";
import { type Design, designDevice, type Firmware, partsOf } from "../meter-agent/firmware.ts";
import type { Safeguards } from "../meter-agent/learners/learner.ts";
import type { Shape } from "../meter-agent/models/model.ts";
import { models } from "../meter-agent/registry.ts";
import type { TrainingSeries } from "../meter-agent/targets/trainer.ts";

/** What every device of a run shares. `interval` is in milliseconds; `lookback` and `horizon` are steps. */
export type Protocol = {
  rules: "default" | "paper";
  filled: "missing" | "real";
  interval: number;
  lookback: number;
  horizon: number;
  /** These are as in a device's `Shape`, and are left out where they have their defaults. */
  lead?: number;
  issueEvery?: number;
  /** This is the drift start in local standard time, as a count of steps since 1970. A run of 0.2.0 has none. */
  localStart?: number;
  /** The steps before the drift start that a device is given, if not all. */
  history?: number;
  /** The most steps that a warmed model goes on to train in phase with the test, if any. */
  phaseSteps?: number;
  /** Whether wild readings are gaps. */
  screens?: true;
  /** Whether a device that has plainly diverged returns to its checkpoint. */
  rollsBack?: true;
  /** A device that gives a range means it to hold this share of the readings. */
  coverage?: number;
  /** A device that joins late has too short a history to give its errors a unit, so all its readings do. */
  late?: true;
  /** This says that the fleet's prior has the noise of differential privacy. */
  noisyPrior?: true;
  /** These say what a device's surroundings hold besides the time. `expected` is a forecast of the temperature. */
  holidays?: true;
  temperature?: true;
  expected?: true;
};

/** A device's readings from its first real one on, one array for each channel, cut at the drift start. */
export type History = Float64Array[];

const FEWEST_READINGS_STUCK = 24;
const FEWEST_READINGS_OF_A_LEVEL = 7;

export function shapeOf({ lookback, horizon, lead, issueEvery }: Protocol, channels: number): Shape {
  return { lookback, horizon, channels, ...(lead && { lead }), ...(issueEvery && { issueEvery }) };
}

/** Adds what a device with this model is told besides its readings. */
export function shapeFor(model: string | undefined, protocol: Protocol, channels: number): Shape {
  const shape = shapeOf(protocol, channels);
  if (!model || !models[model].usesSurroundings) return shape;
  shape.stepMinutes = protocol.interval / MINUTE;
  for (const input of ["holidays", "temperature", "expected"] as const) if (protocol[input]) shape[input] = 1;
  return shape;
}

/** Returns the protocol of a drift start that lies `steps` later. */
export function moveStart(protocol: Protocol, steps: number): Protocol {
  return { ...protocol, localStart: (protocol.localStart ?? 0) + steps };
}

/** The steps in a day, and at least one. */
export function stepsInDay({ interval }: Pick<Protocol, "interval">): number {
  return Math.max(1, Math.round(DAY / interval));
}

export function stuckAfter(protocol: Pick<Protocol, "filled" | "interval">): number | null {
  return protocol.filled === "real" ? null : Math.max(FEWEST_READINGS_STUCK, stepsInDay(protocol));
}

export function safeguardsOf(protocol: Protocol): Safeguards {
  return {
    levelAfter: protocol.screens && Math.max(FEWEST_READINGS_OF_A_LEVEL, stepsInDay(protocol)),
    rollsBack: protocol.rollsBack,
    coverage: protocol.coverage,
  };
}

/** Returns what a device of so many channels needs and costs under the protocol. */
export function designUnder(protocol: Protocol, firmware: Firmware, channels: number): Design {
  return designDevice(firmware, shapeFor(partsOf(firmware).model, protocol, channels), safeguardsOf(protocol));
}

/** The step of a device's history at which its own time begins. What lies before only sets the scorer's unit. */
export function firstGiven(history: History, protocol: Protocol): number {
  const { length } = history[0];
  let step = Math.max(0, length - (protocol.history ?? length));
  while (step < length && history.every((readings) => Number.isNaN(readings[step]))) step++;
  return step;
}

export function trainEnd(driftStart: number): number {
  return Math.floor((4 * driftStart) / 5);
}

/**
 * Lists the windows that a device would learn from if it forecast on its schedule from `first`, while they are complete
 * by `end`. `driftStart` is the step at which the local time is the protocol's `localStart`.
 */
export function learningOrigins(
  first: number,
  end: number,
  driftStart: number,
  timing: Timing & Pick<Protocol, "localStart">,
): Int32Array {
  const [stride, clockOffset] = [issueStride(timing), (timing.localStart ?? 0) - driftStart];
  const origins = [];
  for (let origin = first; origin + windowSpan(timing) <= end; origin += stride)
    if (isLearnedFrom(timing.horizon, stride, origin + clockOffset, stride)) origins.push(origin);
  return Int32Array.from(origins);
}

type Trained = Pick<TrainingSeries, "trained" | "length">;

/** The origins from `first` and before `end` at which some channel has a window to train on. */
export function originsTrained({ trained, length }: Trained, first: number, end: number): Int32Array {
  const origins = new Int32Array(length);
  let count = 0;
  for (let origin = first; origin < end; origin++) {
    let position = origin;
    while (position < trained.length && trained[position] === 0) position += length;
    if (position < trained.length) origins[count++] = origin;
  }
  return origins.subarray(0, count);
}

export function trainingOrigins(series: Trained, protocol: Protocol): Int32Array {
  return originsTrained(series, protocol.lookback, trainEnd(series.length) - windowSpan(protocol));
}

/** Lists the windows that are learned from before a drift start, in phase with it, from the first that has a whole input. */
export function originsUpTo(driftStart: number, protocol: Protocol): Int32Array {
  const { lookback } = protocol;
  const first = lookback + (Math.max(0, driftStart - lookback) % issueStride(protocol));
  return learningOrigins(first, driftStart, driftStart, protocol);
}

/** The paper counts these origins from the train end, so they fall at another hour than the test's. */
function isValidatedInPhase({ rules, phaseSteps }: Protocol): boolean {
  return rules === "default" || phaseSteps !== undefined;
}

export function rehearsalOrigins(driftStart: number, protocol: Protocol): Int32Array {
  const first = trainEnd(driftStart);
  const toPhase = isValidatedInPhase(protocol) ? (driftStart - first) % issueStride(protocol) : 0;
  return learningOrigins(first + toPhase, driftStart, driftStart, protocol);
}

export function validationOrigins(driftStart: number, protocol: Protocol): Int32Array {
  if (isValidatedInPhase(protocol)) return rehearsalOrigins(driftStart, protocol);
  return learningOrigins(trainEnd(driftStart) + protocol.lookback, driftStart, driftStart, protocol);
}

/** Counts the windows that have a real target. `real` is [channels, length]. */
export function countRealWindows(real: Float32Array, length: number, origins: Int32Array, timing: Timing): number {
  return origins.filter((origin) => {
    for (let end = origin + windowSpan(timing); end - timing.horizon < real.length; end += length) {
      if (real.subarray(end - timing.horizon, end).includes(1)) return true;
    }
    return false;
  }).length;
}

/** The step of the newest real reading before `origin + span`, over the channels whose window at `origin` is used. */
export function newestReal(
  { real, length }: { real: Float32Array; length: number },
  origin: number,
  span: number,
  isUsed: (position: number) => boolean,
): number {
  let newest = -1;
  for (let start = 0; start < real.length; start += length) {
    if (isUsed(start + origin)) newest = Math.max(newest, real.lastIndexOf(1, start + origin + span - 1) - start);
  }
  return newest;
}
