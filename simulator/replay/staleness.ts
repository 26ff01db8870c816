import { HOUR } from "../../common/time.ts";
import type { Truth } from "./scorer.ts";

/** Hours from the newest reading trained on to each scored step. Forecasts before the first update could come stand apart. */
export type Staleness = { meanHours: number; p95Hours: number; firstGapHours: number };

export class StalenessMeter {
  readonly #truth: Truth;
  /** How many scored steps were each number of steps stale. One that was itself trained on is 0. */
  readonly #counts: Int32Array;
  #firstGap: number | undefined;
  #stalest = 0;

  constructor(truth: Truth) {
    this.#truth = truth;
    this.#counts = new Int32Array(truth.length + 1);
  }

  add(firstTarget: number, horizon: number, newestTrained: number, standsApart: boolean): void {
    this.#firstGap ??= firstTarget - newestTrained;
    if (standsApart) return;
    const { real, length } = this.#truth;
    this.#stalest = Math.max(this.#stalest, firstTarget + horizon - newestTrained);
    for (let start = 0; start < real.length; start += length) {
      for (let step = firstTarget; step < firstTarget + horizon; step++)
        this.#counts[Math.max(0, step - newestTrained)] += real[start + step];
    }
  }

  /** With only one window, its gap is all there is to report. */
  result(interval: number): Staleness {
    const counts = this.#counts.subarray(0, this.#stalest + 1);
    const firstGap = this.#firstGap ?? 0;
    let total = 0;
    let sum = 0;
    for (let steps = 0; steps < counts.length; steps++) {
      total += counts[steps];
      sum += steps * counts[steps];
    }
    let p95 = 0;
    for (let seen = counts[0]; seen < 0.95 * total;) seen += counts[++p95];
    const hours = (steps: number): number => (steps * interval) / HOUR;
    return {
      meanHours: hours(total ? sum / total : firstGap),
      p95Hours: hours(total ? p95 : firstGap),
      firstGapHours: hours(firstGap),
    };
  }
}
