// Which meters take part, and the readings that a device is given.
import { realReadings, type Scale } from "../../meter-agent/device/conditioner.ts";
import { trainedTargetsTable } from "../../meter-agent/device/series.ts";
import { issueStride } from "../../meter-agent/device/windows.ts";
import {
  countRealWindows,
  type History,
  learningOrigins,
  moveStart,
  type Protocol,
  shapeOf,
  stuckAfter,
  trainingOrigins,
} from "../protocol.ts";
import { screenReadings } from "../wild-readings.ts";

const FEWEST = {
  default: { trainingOrigins: 100, testWindows: 10 },
  paper: { trainingOrigins: 1, testWindows: 1 },
};
const PAPER_LEAST_DEVIATION = 0.01;
/** Variation below this share of the mean is rounding, in any unit. */
const ROUNDING = 1e-12;

export function hasVariation({ mean, deviation }: Scale): boolean {
  return !(deviation <= ROUNDING * Math.abs(mean));
}

function firstPresent(readings: Float64Array): number {
  return readings.findIndex((reading) => !Number.isNaN(reading));
}

/** The paper fills gaps beforehand, and then takes every value as real. Changes `readings`. */
function underRules(readings: Float64Array, { filled }: Protocol): Float64Array {
  if (filled !== "real") return readings;
  let last = readings[firstPresent(readings)] ?? Number.NaN;
  for (let step = 0; step < readings.length; step++) {
    if (Number.isNaN(readings[step])) readings[step] = last;
    last = readings[step];
  }
  return readings;
}

/** Why a meter is left out; undefined if it takes part. Uses up `readings`. */
export function findExclusion(readings: Float64Array, driftStart: number, protocol: Protocol): string | undefined {
  const { history = driftStart } = protocol;
  const whole = objectionTo(readings, driftStart, protocol);
  if (whole || history >= driftStart) return whole;
  const given = objectionTo(readings.subarray(driftStart - history), history, protocol);
  return given && `${given}, within --history`;
}

/** A meter that is refused is tried again once it has this much more of real readings. */
const GROWTH_BETWEEN_TRIES = 1.05;

/**
 * Returns the first issue time after the drift start at which the meter is `wait` steps old and may take part, if there
 * is one. No reading from then on decides that, except by leaving too short a test.
 */
export function findJoinStep(
  readings: Float64Array,
  driftStart: number,
  wait: number,
  protocol: Protocol,
): number | undefined {
  const [first, stride] = [firstPresent(readings), issueStride(protocol)];
  if (first < 0) return undefined;
  const real = realReadings(readings, stuckAfter(protocol));
  const earliest = driftStart + stride * Math.max(1, Math.ceil((first + wait - driftStart) / stride));
  let [count, tried] = [0, 0];
  for (let step = first; step + 1 < readings.length; step++) {
    count += real[step];
    const start = step + 1;
    if (start < earliest || (start - driftStart) % stride !== 0 || count <= GROWTH_BETWEEN_TRIES * tried) continue;
    if (!findExclusion(readings.slice(), start, moveStart(protocol, start - driftStart))) return start;
    tried = count;
  }
  return undefined;
}

function objectionTo(readings: Float64Array, driftStart: number, protocol: Protocol): string | undefined {
  const first = firstPresent(underRules(readings, protocol));
  if (first < 0) return "no readings";
  if (first >= driftStart) return "no readings before the drift start";

  const installed = readings.subarray(first);
  const length = driftStart - first;
  const { real, scale } = screenReadings(installed.subarray(0, length), protocol);
  const fewest = FEWEST[protocol.rules];
  const trained = trainedTargetsTable({ real, length }, shapeOf(protocol, 1));
  const origins = trainingOrigins({ trained, length }, protocol).length;
  const windows = countRealWindows(
    realReadings(installed, stuckAfter(protocol)),
    installed.length,
    learningOrigins(length, installed.length, length, protocol),
    protocol,
  );

  if (protocol.rules === "paper" && scale.deviation < PAPER_LEAST_DEVIATION) {
    return `a standard deviation under ${PAPER_LEAST_DEVIATION} before the drift start`;
  }
  if (length > 1 && !hasVariation(scale)) return "no variation before the drift start";
  if (origins < fewest.trainingOrigins) {
    return `too short a history of real readings: ${origins} training origins, and it needs ${fewest.trainingOrigins}`;
  }
  // Commissioning for a real device has no test.
  if (windows < fewest.testWindows && driftStart < readings.length) {
    return `too short a test: ${windows} windows with real readings after the drift start, and it needs ${fewest.testWindows}`;
  }
  return undefined;
}

/**
 * A device's time begins at its first real reading, so that its results do not depend on when
 * the rest of the fleet began. Uses up `channels`.
 */
export function cutAtDrift(
  channels: Float64Array[],
  driftStart: number,
  protocol: Protocol,
): { history: History; future: Float64Array[] } {
  const first = channels.reduce(
    (earliest, readings) => Math.min(earliest, firstPresent(underRules(readings, protocol))),
    driftStart,
  );
  return {
    history: channels.map((readings) => readings.subarray(first, driftStart)),
    future: channels.map((readings) => readings.subarray(driftStart)),
  };
}
