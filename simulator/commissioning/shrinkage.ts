// Each device's choice is shrunk toward the fleet's. A few weeks of one meter's errors are mostly luck, so a device's
// own evidence counts only as far as such evidence, across the fleet, holds from the earlier windows to the later.
import { correlation, mean, sum } from "../../common/statistics.ts";
import { pickBest, pooledScores, ratiosOf } from "./choose-setting.ts";
import type { TrialResult } from "./trial.ts";

type TrialErrors = Pick<TrialResult, "error" | "halves">;

const FEWEST_DEVICES = 10;
/** A correlation is lowered by this many of its standard errors, so that chance alone seldom earns any trust. */
const STANDARD_ERRORS = 2;

/**
 * A trial's gaps last through its own season far better than through the next year. So a device departs from the fleet's
 * choice only if it gains this share of its error: after shrinking, and in each half of its trial.
 */
const HURDLE = 0.1;

/** Equal values share their mean rank. */
function rankValues(values: number[]): number[] {
  const sorted = values.toSorted((a, b) => a - b);
  const first = new Map(sorted.map((value, rank) => [value, rank] as const).reverse());
  const last = new Map(sorted.map((value, rank) => [value, rank]));
  return values.map((value) => (first.get(value)! + last.get(value)!) / 2);
}

/** Returns the rank correlation between the two halves' values, lowered for chance and never below 0. */
function persistence(halves: number[][]): number {
  const { length } = halves[0];
  if (length < FEWEST_DEVICES) return 0;
  const [early, late] = halves.map(rankValues);
  return Math.max(0, (correlation(early, late) || 0) - STANDARD_ERRORS / Math.sqrt(length - 1));
}

/** `chosen` is the fleet's choice. `common` and `each` index the choices for each device, and are −1 for one that can take none. */
type Shrunk = { scores: number[]; trust: number[]; chosen: number; common: number[]; each: number[] };

/** `costs` are compared in order, and only between choices of one `kind`. */
export type Traits = { kind: string; costs: number[] };

/** Says whether a mean gap is within one standard error of zero. Fewer than two gaps show nothing. */
function isWithinNoise(gaps: number[]): boolean {
  if (gaps.length < 2) return false;
  const centre = mean(gaps);
  return centre <= Math.sqrt(sum(gaps.map((gap) => (gap - centre) ** 2)) / (gaps.length - 1) / gaps.length);
}

/** `halves` have each choice's error ratio in one half of one device's trial. */
function pickCheapest(best: number, halves: number[][], traits: Traits[]): number {
  const isTied = (choice: number): boolean =>
    traits[choice].kind === traits[best].kind && isWithinNoise(halves.map((ratios) => ratios[choice] - ratios[best]));
  const compare = (a: number, b: number): number =>
    traits[a].costs.map((cost, at) => cost - traits[b].costs[at]).find(Boolean) ?? 0;
  return [best, ...traits.keys().filter(isTied)].sort(compare)[0];
}

/**
 * `devices` have one trial for each choice, or none for one that they cannot take. The fleet's choice is the cheapest
 * that is within noise of its best, and a device's `common` choice is that, or else the best that it can take. Its own
 * has the lowest expected gap to the fleet's choice: the fleet's mean gap, moved toward the device's own by that
 * choice's `trust`.
 */
export function chooseWithShrinkage(devices: (TrialErrors | undefined)[][], traits: Traits[]): Shrunk {
  const choices = [...devices[0].keys()];
  const errors = devices.map((trials) => trials.map((trial) => trial?.error ?? null));
  const ratiosByHalf = (trials: (TrialErrors | undefined)[]): (number[] | undefined)[] =>
    [0, 1].map((half) => ratiosOf(trials.map((trial) => trial?.halves[half] ?? null)));
  // A device that cannot take every choice would count against some for no fault of theirs.
  const whole = devices.filter((trials) => trials.every(Boolean)) as TrialErrors[][];
  const scores = pooledScores(whole.length > 0 ? whole.map((trials) => trials.map(({ error }) => error)) : errors);
  const split = whole.map(ratiosByHalf).filter((halves) => halves.every(Boolean)) as number[][][];
  const chosen = scores.length > 0 ? pickCheapest(pickBest(choices, scores)!, split.flat(), traits) : 0;
  const trust = choices.map((choice) =>
    persistence([0, 1].map((half) => split.map((halves) => halves[half][choice] - halves[half][chosen]))),
  );
  const usual = choices.map((choice) => scores[choice] - scores[chosen] || 0);
  const common = devices.map((trials) =>
    trials[chosen]
      ? chosen
      : (pickBest(
          choices,
          usual.map((gap, at) => (trials[at] ? gap : null)),
        ) ?? -1),
  );
  function pickOwn(trials: (TrialErrors | undefined)[], device: number): number {
    const [ratios, halves] = [ratiosOf(errors[device]), ratiosByHalf(trials)];
    if (!trials[chosen] || !ratios) return common[device];
    const gaps = choices.map((choice) => {
      const holds = halves.every((half) => half && half[choice] - half[chosen] < -HURDLE);
      const expected = usual[choice] + trust[choice] * (ratios[choice] - ratios[chosen] - usual[choice]);
      return holds && expected < -HURDLE ? expected : null;
    });
    return pickBest(choices, gaps) ?? chosen;
  }
  return { scores, trust, chosen, common, each: devices.map(pickOwn) };
}
