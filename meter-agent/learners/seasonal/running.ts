// This file wires the seasonal learner's kernels to a device's memory, and moves its state in and out.
import { records } from "#built";
import { solveIfAdded } from "../../device/rules/agent.ts";
import type { Absorb, Action, Check, Forecast, Observe, Observed } from "../../device/rules/records.ts";
import { noteOutlook, solveOrReset } from "../../device/seasonal/outlook.ts";
import type { Outlook, SeasonalSizes, Track } from "../../device/seasonal/records.ts";
import { countGroups } from "../../models/seasonal.ts";
import { watch, wire, wireKernel } from "../../program/wiring.ts";
import { BadSnapshot } from "../../safetensors.ts";
import type { Arena } from "../../targets/wasm/arena.ts";
import type { RunningDevice, RunningLearner, Stored } from "../learner.ts";
import { type Layout, TABLES } from "./layout.ts";
import { countOperations } from "./work.ts";

/** The weekly profile moves at `rate`. `discount` applies once for each window. */
export type Learning = { rate: number; discount: number };

/** This many rows that the prior explains exactly would weigh as much as the penalty, if each feature were ±1. */
export const PENALTY = 10;

export type RunningSeasonal = RunningLearner &
  Required<Pick<RunningLearner, "absorb" | "absorbSteps" | "lookAhead">> & { solve?: Action };

const TRACK_FIELDS = Object.keys(records.Track.fields) as (keyof Track)[];

/** A state has each channel's track, and then the tables of a checkpoint. */
export function packState(tracks: Partial<Track>[], tables: Float32Array[]): Float32Array {
  const fields = tracks.flatMap((track) => TRACK_FIELDS.map((field) => track[field] ?? 0));
  const state = new Float32Array(tables.reduce((count, { length }) => count + length, fields.length));
  let filled = 0;
  for (const part of [fields, ...tables]) {
    state.set(part, filled);
    filled += part.length;
  }
  return state;
}

export function saveState(arena: Arena): Float32Array {
  return packState(
    arena.records<Track>("tracks", "Track"),
    TABLES.map((name) => arena.floats(name)),
  );
}

function loadState({ sizes, floats }: Layout, arena: Arena, state: Float32Array): void {
  const first = sizes.channels * TRACK_FIELDS.length;
  if (state.length !== TABLES.reduce((count, name) => count + floats[name], first))
    throw new BadSnapshot("The snapshot's state is of a seasonal learner of another size.");
  for (const [channel, track] of arena.records<Track>("tracks", "Track").entries())
    for (const [at, field] of TRACK_FIELDS.entries()) track[field] = state[channel * TRACK_FIELDS.length + at];
  const checkpoint = arena.floats("checkpoint");
  checkpoint.set(state.subarray(first, first + checkpoint.length));
}

/** The fleet's prior has the groups of the full size. A smaller group takes the mean over its steps. */
function loadPrior(
  { shape, sizes: { horizon, groups, features } }: Layout,
  into: Float32Array,
  prior: Float32Array,
): void {
  const findGroup = (step: number, count: number): number => Math.floor((step * count) / horizon);
  const steps = Array.from({ length: horizon }, (_, step) => step);
  for (const [group, members] of Map.groupBy(steps, (step) => findGroup(step, groups))) {
    const rows = members.map((step) => findGroup(step, countGroups(shape)) * features);
    for (let at = 0; at < features; at++)
      into[group * features + at] = rows.reduce((sum, row) => sum + prior[row + at], 0) / rows.length;
  }
}

/** With no `learning`, it is frozen. `examples` takes the rows of each forecast that a network is trained on. */
export function startSeasonal(
  layout: Layout,
  learning: Learning | null,
  { arena, recent: series, tally }: Omit<RunningDevice, "sizes">,
  stored: Stored,
  examples: Float32Array | null = null,
): RunningSeasonal {
  const { floats } = layout;
  const { values, real, length } = series;
  const sizes = Object.assign(arena.records<SeasonalSizes>("seasonalSizes", "SeasonalSizes")[0], layout.sizes, {
    length,
  });
  const tracks = arena.records<Track>("tracks", "Track");
  const [outlook] = arena.records<Outlook>("outlook", "Outlook");
  const [checkpoint, recent, room] = ["checkpoint", "recent", "room"].map((name) => arena.floats(name));
  const network = floats.network > 0 ? arena.floats("network") : null;
  const expected = sizes.hasExpected ? arena.floats("expected") : null;
  network?.set(stored.weights.subarray(0, floats.network));
  // An agent that is about to be restored is given no state.
  if (stored.state) loadState(layout, arena, stored.state);

  const profiles = learning ? arena.floats("profiles") : checkpoint.subarray(floats.recent);
  const coefficients = learning ? arena.floats("coefficients") : profiles.subarray(floats.profiles);
  const [kept, statistics] = ["kept", "statistics"].map((name) => learning && arena.floats(name));
  const restore = (...tables: (Float32Array | null)[]): Action =>
    wireKernel("seasonalRestore", sizes, ...tables, checkpoint);
  const reset = restore(recent, learning && profiles, learning && coefficients, statistics);
  reset();
  const [learned, rate] = learning ? [profiles, learning.rate] : [null, 0];
  const absorbing = [sizes, tracks, profiles, learned, recent, values, real, rate];
  const read = [sizes, tracks, profiles, recent, coefficients, network, outlook, expected];
  const forecasting: RunningSeasonal = {
    reset,
    absorb: wireKernel<Absorb>("seasonalAbsorb", ...absorbing),
    absorbSteps: wireKernel("seasonalAbsorbSteps", ...absorbing),
    lookAhead: wire(noteOutlook, outlook, expected, sizes.horizon),
    forecast: wireKernel<Forecast>("seasonalForecast", ...read, room, kept, examples),
  };
  if (!learning) return forecasting;

  const prior = arena.floats("prior");
  loadPrior(layout, prior, stored.weights.subarray(floats.network));
  const [observed] = arena.records<Observed>("observed", "Observed");
  const operations = countOperations(layout);
  const regression = [statistics, coefficients, prior, kept, values, real, room, learning.discount];
  const observe = wireKernel<Observe>("seasonalObserve", sizes, observed, tracks, ...regression);
  const returning = restore(null, null, coefficients, statistics);
  const update = wire(
    solveOrReset,
    wireKernel<Check>("seasonalSolve", sizes, coefficients, statistics, prior, room, PENALTY),
    watch(returning, () => {
      returning();
      tally.resets++;
    }),
  );
  const solve = watch(update, () => {
    update();
    tally.operations += operations.solve;
  });
  return {
    ...forecasting,
    observe: watch(observe, (origin, slot) => {
      observe(origin, slot);
      tally.operations += observed.added * operations.row;
    }),
    learn: wire(solveIfAdded, solve, observed),
    solve,
    reboot: restore(null, null, null, statistics),
  };
}
