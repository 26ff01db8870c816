// Commissioning runs the seasonal learner's own kernels over a device's history, off the budget.
import { NETWORK_INPUTS } from "../../device/seasonal/features.ts";
import { DAY_MINUTES, MISSES, shiftMinute, type Track, USUAL_WEATHER } from "../../device/seasonal/records.ts";
import { readProspect, writeMoments } from "../../device/surroundings.ts";
import { measureWindowRoom, windowSpan } from "../../device/windows.ts";
import type { Weights } from "../../models/graph.ts";
import { countGroups } from "../../models/seasonal.ts";
import type { Allocation } from "../../program/budget.ts";
import { type Arena, arenaWithSeries } from "../../targets/wasm/arena.ts";
import type { FitHistory, Fitted } from "../learner.ts";
import { type Layout, listNeeds } from "./layout.ts";
import { startResuming } from "./resuming.ts";
import { type Learning, packState, saveState, startSeasonal } from "./running.ts";
import { countOperations } from "./work.ts";

/** A learner that has seen nothing expects a miss of this many deviations. */
const FIRST_MISS = 0.3;
/** While fitting, the forecasts that weigh each row come from a solve at most this many windows old. */
const OLDEST_SOLVE = 14;

/** A device with no history adds this much to the penalty that draws it toward the fleet's prior, and one with so many days none. */
const [YOUNG_PENALTY, YOUNG_DAYS] = [100, 120];

/** The added penalty lies on the diagonal of the statistics, so it fades as they are discounted. */
function seedStatistics({ sizes, floats }: Layout, { weights, end, noisyPrior }: FitHistory): Float32Array {
  const statistics = new Float32Array(floats.statistics);
  if (noisyPrior || !weights?.subarray(floats.network).some(Boolean)) return statistics;
  const penalty = YOUNG_PENALTY * Math.max(0, 1 - (end * sizes.stepMinutes) / DAY_MINUTES / YOUNG_DAYS);
  for (let at = 0, row = 0; at < statistics.length; row++) {
    statistics[at] = penalty;
    at += sizes.features + 1 - (row % sizes.features);
  }
  return statistics;
}

/** Until a bin has a value it is NaN, but for its misses. */
function makeBlankState(layout: Layout, history: FitHistory): Float32Array {
  const { sizes, floats } = layout;
  const { channels, bins, recentTables } = sizes;
  const recent = new Float32Array(floats.recent).fill(Number.NaN);
  for (let table = 0; table < channels * recentTables; table += recentTables)
    recent.fill(0, (table + MISSES) * bins, (table + USUAL_WEATHER) * bins);
  return packState(new Array(channels).fill({ profileMiss: FIRST_MISS, forecastMiss: FIRST_MISS }), [
    recent,
    new Float32Array(floats.profiles).fill(Number.NaN),
    new Float32Array(floats.coefficients),
    seedStatistics(layout, history),
  ]);
}

/** A device that has not heard from the fleet has a prior of 0. */
function readWeights({ shape, sizes }: Layout, { weights }: FitHistory): Weights {
  return weights ?? new Float32Array(countGroups(shape) * sizes.features);
}

/** `onForecast` is told each origin, and `finish` reads what it needs of the arena. */
type Pass<Result> = Learning & {
  keepsExamples?: true;
  onForecast?(origin: number, arena: Arena): void;
  finish(arena: Arena, operations: number): Result;
};

/** Takes in every step before the history's end, and forecasts and learns at its origins. */
export function passOver<Result>(layout: Layout, history: FitHistory, pass: Pass<Result>): Result {
  const { shape, surroundings, origins, end } = history;
  const { channels, horizon, rows } = layout.sizes;
  const { slots } = measureWindowRoom(shape, true, false);
  const lent: Allocation[] = [
    { name: "moments", kind: "lent", bytes: 8 * 3 * end },
    { name: "out", kind: "lent", bytes: 4 * channels * horizon },
    { name: "examples", kind: "lent", bytes: 4 * channels * rows * (NETWORK_INPUTS + 1) },
  ];
  const needs = listNeeds(layout, slots);
  const [arena, recent] = arenaWithSeries([...needs, ...lent], history.series);
  const tally = { operations: 0, resets: 0 };
  const stored = { weights: readWeights(layout, history), state: makeBlankState(layout, history) };
  const examples = pass.keepsExamples ? arena.floats("examples") : null;
  const learner = startSeasonal(layout, pass, { arena, recent, tally }, stored, examples);
  const [out, moments, span] = [arena.floats("out"), arena.view("moments", Float64Array), windowSpan(shape)];
  // A pass that is watched must show every forecast.
  const settings = [layout, pass.rate, pass.discount];
  const resuming = pass.onForecast ? undefined : startResuming(history, settings, stored, arena, needs);
  const resumed = resuming?.resume();
  let { issued = 0, observed = examples ? origins.length : 0 } = resumed ?? {};
  tally.operations = resumed?.operations ?? 0;
  writeMoments(moments, surroundings, 0, end);
  for (let step = resumed ? origins[issued] : 0; step < end;) {
    if (step === origins[issued]) {
      if (issued === origins.length - 1) resuming?.pause({ issued, observed, operations: tally.operations });
      learner.lookAhead(...readProspect(surroundings, step, shape));
      learner.forecast(step, out, issued++ % slots);
      pass.onForecast?.(step, arena);
    }
    const completes = observed < origins.length ? origins[observed] + span : Number.POSITIVE_INFINITY;
    const stop = Math.min(origins[issued] ?? end, completes, end);
    learner.absorbSteps(step, moments.subarray(3 * step), stop - step);
    step = stop;
    if (step !== completes) continue;
    learner.observe!(origins[observed], observed++ % slots);
    if (observed % OLDEST_SOLVE === 0) learner.solve!();
  }
  learner.solve!();
  const next = end > 0 ? shiftMinute(surroundings.minutes[end - 1]) + 1 : 0;
  for (const track of arena.records<Track>("tracks", "Track"))
    Object.assign(track, { firstDay: Math.floor(next / DAY_MINUTES), firstMinute: next % DAY_MINUTES });
  const result = pass.finish(arena, tally.operations + origins.length * countOperations(layout).forecast);
  arena.release();
  return result;
}

/**
 * A rate of 0 gives the fit to freeze. Its profiles are means over the whole history and nothing is discounted, so that
 * the last weeks are not taken for the rule.
 */
export function fitSeasonal(layout: Layout, { rate, discount }: Learning, history: FitHistory): Fitted {
  return passOver(layout, history, {
    rate,
    discount: rate === 0 ? 1 : discount,
    finish: (arena, operations) => ({ weights: readWeights(layout, history), state: saveState(arena), operations }),
  });
}
