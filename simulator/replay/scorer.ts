// Scores forecasts against the true readings, on a scale of its own that no agent can move.
import { mean, sum } from "../../common/statistics.ts";
import type { Scale } from "../../meter-agent/device/conditioner.ts";
import { meanError, type Sums } from "../../meter-agent/device/loss.ts";
import { type History, type Protocol, stepsInDay } from "../protocol.ts";
import { makeBareSurroundings, type Surroundings } from "../surroundings.ts";
import { screenReadings } from "../wild-readings.ts";
import { measurePeaks, type PeakErrors } from "./peaks.ts";

/** These count wild readings: `before` the drift start, and those after it that are therefore `unscored`. */
export type WildCounts = { before: number; unscored: number };

/** A device's whole life. `real` is [channels, length]; the scales are those of its history. */
export type Truth = {
  channels: Float64Array[];
  surroundings: Surroundings;
  real: Float32Array;
  length: number;
  driftStart: number;
  scales: Scale[];
  /** A late device's `scales` are of all its readings, which it may not know. These are of its history. */
  ownScales?: Scale[];
  wild: WildCounts;
};

/** The test's readings are screened by the whole series, and so alike for every arm. The unit is from the history alone. */
export function buildTruth(
  history: History,
  future: Float64Array[],
  protocol: Protocol,
  surroundings?: Surroundings,
): Truth {
  const driftStart = history[0].length;
  const length = driftStart + future[0].length;
  const truth: Truth = {
    channels: [],
    surroundings: surroundings ?? makeBareSurroundings(protocol, driftStart, length),
    real: new Float32Array(history.length * length),
    length,
    driftStart,
    scales: [],
    ownScales: protocol.late && [],
    wild: { before: 0, unscored: 0 },
  };
  for (const [channel, early] of history.entries()) {
    const readings = new Float64Array(length);
    readings.set(early);
    readings.set(future[channel], driftStart);
    const before = screenReadings(early, protocol);
    // A future that is all gaps, as that of a forecast for tomorrow, adds nothing to screen.
    const whole = future[channel].every(Number.isNaN) ? before : screenReadings(readings, protocol);
    truth.real.set(whole.real, channel * length);
    truth.real.set(before.real, channel * length);
    truth.channels.push(readings);
    truth.scales.push((protocol.late ? whole : before).scale);
    truth.ownScales?.push(before.scale);
    truth.wild.before += before.wildSteps.length;
    truth.wild.unscored += whole.wildSteps.filter((step) => step >= driftStart).length;
  }
  return truth;
}

/**
 * `mse` is in normalized units, and `mae` and `rmse` in the meters' own. `cvRmse` and `nmbe` are percent of the mean size
 * of a reading, and null if every reading is zero. `mase` is null if the history never changed from one day to the next.
 */
export type Accuracy = Record<"mse" | "mae" | "rmse", number> &
  Record<"cvRmse" | "nmbe" | "mase", number | null> &
  PeakErrors;

/** This is the normalized error of each `stepsEach` steps of the horizon, or null where none was real. */
export type ErrorsAhead = { stepsEach: number; errors: (number | null)[] };

const MOST_POINTS_AHEAD = 168;
const DIGITS_AHEAD = 6;

/** This is as much of a truth as scoring needs. */
type Scorable = Pick<Truth, "channels" | "real" | "length" | "driftStart" | "scales">;

/** Returns the mean size of the change from `period` steps before, over a channel's real history. It is NaN if that has none. */
function measureChange({ channels, real, length, driftStart }: Scorable, channel: number, period: number): number {
  const [readings, first] = [channels[channel], channel * length];
  let [changes, count] = [0, 0];
  for (let step = period; step < driftStart; step++) {
    if (!real[first + step] || !real[first + step - period]) continue;
    changes += Math.abs(readings[step] - readings[step - period]);
    count++;
  }
  return changes / count;
}

export class Scorer {
  readonly #truth: Scorable;
  readonly #protocol: Protocol;
  /** For each channel, over real targets, in its own unit. An error is reading − forecast. */
  readonly #sums: { squared: number; absolute: number; errors: number; sizes: number; count: number }[];
  /** For each channel, this is the newest forecast of each step of the test that was scored, and else NaN. */
  readonly #newest: Float64Array[];
  /** For each step of the horizon, these sum the normalized squared errors of all channels, and count them. */
  readonly #squaredAhead: Float64Array;
  readonly #countAhead: Float64Array;

  constructor(truth: Scorable, protocol: Protocol) {
    this.#squaredAhead = new Float64Array(protocol.horizon);
    this.#countAhead = new Float64Array(protocol.horizon);
    this.#truth = truth;
    this.#protocol = protocol;
    this.#sums = truth.channels.map(() => ({ squared: 0, absolute: 0, errors: 0, sizes: 0, count: 0 }));
    this.#newest = truth.channels.map(() => new Float64Array(truth.length - truth.driftStart).fill(Number.NaN));
  }

  /** `forecast` is [channels, horizon]. If `beside` is given, the steps at which that is NaN are left out. */
  add(firstTarget: number, forecast: Float64Array, beside?: Float64Array): void {
    const { channels, real, length, scales, driftStart } = this.#truth;
    const [squaredAhead, countAhead] = [this.#squaredAhead, this.#countAhead];
    const horizon = squaredAhead.length;
    for (let channel = 0; channel < channels.length; channel++) {
      const sums = this.#sums[channel];
      const newest = this.#newest[channel];
      const weight = 1 / scales[channel].deviation ** 2;
      for (let step = 0; step < horizon; step++) {
        if (!real[channel * length + firstTarget + step]) continue;
        if (beside && Number.isNaN(beside[channel * horizon + step])) continue;
        newest[firstTarget - driftStart + step] = forecast[channel * horizon + step];
        const reading = channels[channel][firstTarget + step];
        const error = reading - forecast[channel * horizon + step];
        sums.squared += error * error;
        sums.absolute += Math.abs(error);
        sums.errors += error;
        sums.sizes += Math.abs(reading);
        sums.count++;
        squaredAhead[step] += weight * error * error;
        countAhead[step]++;
      }
    }
  }

  /** So far, in normalized units. */
  sums(): Sums {
    let squared = 0;
    let count = 0;
    for (const [channel, sums] of this.#sums.entries()) {
      const { deviation } = this.#truth.scales[channel];
      squared += sums.squared / (deviation * deviation);
      count += sums.count;
    }
    return { squared, count };
  }

  errorsAhead(): ErrorsAhead {
    const stepsEach = Math.ceil(this.#countAhead.length / MOST_POINTS_AHEAD);
    const errors = [];
    for (let from = 0; from < this.#countAhead.length; from += stepsEach) {
      const [squared, count] = [this.#squaredAhead, this.#countAhead].map((sums) =>
        sum([...sums.subarray(from, from + stepsEach)]),
      );
      errors.push(count > 0 ? Number((squared / count).toPrecision(DIGITS_AHEAD)) : null);
    }
    return { stepsEach, errors };
  }

  accuracy(): Accuracy {
    const loaded = this.#sums.filter(({ sizes }) => sizes > 0);
    const percent = (share: (sums: (typeof loaded)[number]) => number): number | null =>
      loaded.length > 0 ? (100 * sum(loaded.map(share))) / loaded.length : null;
    const normalized = this.sums();
    const { channels, driftStart } = this.#truth;
    const scaled = this.#sums
      .map(({ absolute, count }, at) => absolute / count / measureChange(this.#truth, at, stepsInDay(this.#protocol)))
      .filter(Number.isFinite);
    const scored = this.#newest.map((forecasts, at) => ({ readings: channels[at].subarray(driftStart), forecasts }));
    return {
      mse: meanError(normalized),
      mae: sum(this.#sums.map(({ absolute }) => absolute)) / normalized.count,
      rmse: Math.sqrt(sum(this.#sums.map(({ squared }) => squared)) / normalized.count),
      cvRmse: percent((sums) => Math.sqrt(sums.squared * sums.count) / sums.sizes),
      nmbe: percent((sums) => sums.errors / sums.sizes),
      mase: scaled.length > 0 ? mean(scaled) : null,
      ...measurePeaks(scored, this.#protocol),
    };
  }
}

/** Returns the readings with a gap for each that is not real, for instruments that are no device and do not screen. */
export function realOnly({ channels, real, length }: Truth): Float64Array[] {
  return channels.map((readings, channel) =>
    readings.map((reading, step) => (real[channel * length + step] ? reading : Number.NaN)),
  );
}
