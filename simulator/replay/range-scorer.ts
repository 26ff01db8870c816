// This file scores the ranges around forecasts, on the same steps and in the same unit as the forecasts themselves.
import type { Truth } from "./scorer.ts";

/** Both ends are [channels, horizon], in the meters' units. */
export type Range = { low: Float64Array; high: Float64Array };

/**
 * `coverage` is the percent of real readings that lay inside. `intervalScore` is the mean width, plus 2/α times any
 * distance outside, in deviations; α is the share that was meant to lie outside.
 */
export type RangeScores = { coverage: number; intervalScore: number };

export class RangeScorer {
  readonly #truth: Truth;
  readonly #penalty: number;
  #count = 0;
  #inside = 0;
  #score = 0;

  constructor(truth: Truth, coverage: number) {
    this.#truth = truth;
    this.#penalty = 2 / (1 - coverage);
  }

  add(firstTarget: number, { low, high }: Range): void {
    const { channels, real, length, scales } = this.#truth;
    const horizon = low.length / channels.length;
    for (let channel = 0; channel < channels.length; channel++) {
      for (let step = 0; step < horizon; step++) {
        if (!real[channel * length + firstTarget + step]) continue;
        const reading = channels[channel][firstTarget + step];
        const at = channel * horizon + step;
        const outside = Math.max(low[at] - reading, reading - high[at], 0);
        this.#count++;
        if (outside === 0) this.#inside++;
        this.#score += (high[at] - low[at] + this.#penalty * outside) / scales[channel].deviation;
      }
    }
  }

  scores(): RangeScores {
    return { coverage: (100 * this.#inside) / this.#count, intervalScore: this.#score / this.#count };
  }
}
