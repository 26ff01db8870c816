// A stream's errors through time, and the stretches of it that are worth a look.

import { sum } from "../../common/statistics.ts";
import { DAY } from "../../common/time.ts";
import type { Sums } from "../../meter-agent/device/loss.ts";
import { issueStride, type Timing } from "../../meter-agent/device/windows.ts";
import type { Protocol } from "../protocol.ts";
import type { Truth } from "./scorer.ts";

/** For each stretch of `steps` from the drift start: the mean squared error, and the real targets that it is over. */
export type Timeline = { steps: number; errors: (number | null)[]; counts: number[] };

const FEWEST_WEEKS = 8;
const DIGITS = 4;
const MOST_POINTS = 340;

function short(value: number): number | null {
  return Number.isFinite(value) ? Number(value.toPrecision(DIGITS)) : null;
}

/** A week, or a day in a short test, in whole windows. */
export function stretchOf({ length, driftStart }: Truth, protocol: Protocol): number {
  const [{ interval }, stride] = [protocol, issueStride(protocol)];
  const days = (length - driftStart) * interval >= FEWEST_WEEKS * 7 * DAY ? 7 : 1;
  return stride * Math.ceil((days * DAY) / (stride * interval));
}

/** `totals` are the scorer's sums at the end of each stretch. */
export function buildTimeline(totals: Sums[], steps: number): Timeline {
  const counts = totals.map(({ count }, at) => count - (totals[at - 1]?.count ?? 0));
  return {
    steps,
    counts,
    errors: totals.map(({ squared }, at) => short((squared - (totals[at - 1]?.squared ?? 0)) / counts[at])),
  };
}

/** Returns the mean error over the stretches that begin from step `from` of the test and before `to`, or NaN if none has a real target. */
export function averageBetween({ steps, errors, counts }: Timeline, from: number, to: number): number {
  const within = [...errors.keys()].filter((at) => at * steps >= from && at * steps < to && counts[at] > 0);
  return sum(within.map((at) => (errors[at] ?? Number.NaN) * counts[at])) / sum(within.map((at) => counts[at]));
}

/** Of the first channel, in its own unit, from step `first` of the test. A point is the mean of `stepsEach` steps, and a gap is null. */
export type Excerpt = { first: number; stepsEach: number } & Record<
  "readings" | "baseline" | "adapted",
  (number | null)[]
> &
  Partial<Record<"low" | "high", (number | null)[]>>;

/** `forecasts` are each window's, as [channels, horizon], and so are the ends of any ranges. */
export type Traced = { timeline: Timeline; forecasts: Float64Array[]; lows?: Float64Array[]; highs?: Float64Array[] };

/** The stretches in which adapting gained the most, and the least. */
export function cutExcerpts(
  truth: Truth,
  adapted: Traced,
  baseline: Traced,
  timing: Timing,
): Record<"best" | "worst", Excerpt> {
  const { steps, errors, counts } = adapted.timeline;
  const gainOf = (at: number): number => ((baseline.timeline.errors[at] ?? 0) - (errors[at] ?? 0)) * counts[at];
  // A stretch that is mostly a gap, or is cut short by the end, would gain least for that alone.
  const fullest = counts.reduce((most, count) => Math.max(most, count), 0);
  const ranked = [...errors.keys()].filter((at) => 2 * counts[at] > fullest).sort((a, b) => gainOf(b) - gainOf(a));
  const [{ horizon, lead = 0 }, stride, windows] = [timing, issueStride(timing), adapted.forecasts.length];
  const stepsEach = Math.ceil(steps / MOST_POINTS);
  const { mean: centre, deviation } = truth.scales[0];
  // A reading far from zero needs more digits to show its variation.
  const digits = Math.min(15, DIGITS + Math.floor(Math.log10(1 + Math.abs(centre) / deviation)));

  function excerptAt(stretch: number): Excerpt {
    const first = lead + stretch * steps;
    const end = Math.min(first + steps, lead + (windows - 1) * stride + horizon);
    function pointsOf(valueAt: (step: number) => number): (number | null)[] {
      const points: (number | null)[] = [];
      for (let from = first; from < end; from += stepsEach) {
        let [sum, count] = [0, 0];
        for (let step = from; step < Math.min(end, from + stepsEach); step++) {
          const value = valueAt(step);
          if (Number.isFinite(value)) [sum, count] = [sum + value, count + 1];
        }
        points.push(count > 0 ? Number((sum / count).toPrecision(digits)) : null);
      }
      return points;
    }
    // A step shows the newest forecast that covers it.
    const forecastsOf = (forecasts: Float64Array[]): (number | null)[] =>
      pointsOf((step) => {
        const window = Math.min(windows - 1, Math.floor((step - lead) / stride));
        const ahead = step - lead - window * stride;
        return ahead < horizon ? forecasts[window][ahead] : Number.NaN;
      });
    const readings = pointsOf((step) =>
      truth.real[truth.driftStart + step] ? truth.channels[0][truth.driftStart + step] : Number.NaN,
    );
    const { lows = [], highs = [] } = adapted;
    return {
      first,
      stepsEach,
      readings,
      baseline: forecastsOf(baseline.forecasts),
      adapted: forecastsOf(adapted.forecasts),
      ...(lows.length > 0 && { low: forecastsOf(lows), high: forecastsOf(highs) }),
    };
  }
  return { best: excerptAt(ranked[0] ?? 0), worst: excerptAt(ranked.at(-1) ?? 0) };
}
