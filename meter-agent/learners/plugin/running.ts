// This file runs a plug-in's learner on a device. The plug-in is given copies of its windows, and so can reach no other reading.
import { SPARE } from "../../device/rules/records.ts";
import { trainedTargets } from "../../device/series.ts";
import type { Shape } from "../../models/model.ts";
import type { Arena } from "../../targets/wasm/arena.ts";
import type { Program, RunningDevice, RunningLearner, Stored } from "../learner.ts";
import { type Arrays, type Asked, listGrid, type PluginLearner } from "./contract.ts";
import { type Layout, placeState, unpackParts } from "./state.ts";

/** `wrapped` are the programs of the learners that it wraps, whose allocations are named from their `prefix`. */
export type Laid = { shape: Shape; layout: Layout; wrapped: { name: string; prefix: string; program: Program }[] };

export type RunningPlugin = RunningLearner & Required<Pick<RunningLearner, "observe" | "learn">> & { state: Arrays };

/** The stored state has the place of its settings in the grid, each wrapped learner's weights and state, and then its own arrays. */
export function startPlugin(plugin: PluginLearner, laid: Laid, device: RunningDevice, stored: Stored): RunningPlugin {
  const [{ arena, recent, tally }, { shape, layout }] = [device, laid];
  const { channels, lookback, horizon, lead = 0 } = shape;
  const [place = [0], ...parts] = unpackParts(stored.state);
  const chosen = arena.floats("settings");
  chosen.set(place);
  const wrapped = laid.wrapped.map(({ name, prefix, program }, at) => {
    const room = arena.within(prefix);
    const [weights = stored.weights, state] = parts.slice(2 * at);
    const [kept, spare] = [room.floats("forecasts"), room.floats("spare")];
    return {
      name,
      // The learners that may be wrapped ask no more of an arena than a room gives.
      learner: program.start({ ...device, arena: room as Arena }, { id: stored.id, weights, state }),
      forecastIn: (slot: number) => (slot === SPARE ? spare : kept.subarray(slot * channels * horizon)),
    };
  });
  const { state, restore } = placeState(layout, arena, parts.slice(2 * wrapped.length));
  const [grid, operations] = [listGrid(plugin), plugin.operations(shape).learn];

  function ask(origin: number, slot: number, channel: number): Asked {
    const position = channel * recent.length + origin;
    const forecasts = wrapped.map(({ name, forecastIn }) => [
      name,
      forecastIn(slot).slice(channel * horizon, (channel + 1) * horizon),
    ]);
    const input = recent.values.slice(position - lookback, position);
    return { channel, horizon, input, settings: { ...grid[chosen[0]] }, wrapped: Object.fromEntries(forecasts) };
  }

  /** Returns whether the forecast is finite. A channel whose forecast is not gets its mean. */
  function tryForecast(origin: number, out: Float32Array, slot: number): boolean {
    for (const { learner, forecastIn } of wrapped) learner.forecast(origin, forecastIn(slot), slot);
    let isSound = true;
    for (let channel = 0; channel < channels; channel++) {
      const row = out.subarray(channel * horizon, (channel + 1) * horizon);
      row.set(plugin.forecast(state, ask(origin, slot, channel)));
      if (row.every(Number.isFinite)) continue;
      row.fill(0);
      isSound = false;
    }
    return isSound;
  }

  function reset(): void {
    restore();
    for (const { learner } of wrapped) learner.reset?.();
  }

  let completeSlot = 0;
  return {
    state,
    reset,
    reboot: reset,
    forecast(origin, out, slot) {
      if (tryForecast(origin, out as Float32Array, slot)) return;
      reset();
      tally.resets++;
      tryForecast(origin, out as Float32Array, slot);
    },
    observe(origin, slot) {
      completeSlot = slot;
      for (const { learner } of wrapped) learner.observe?.(origin, slot);
    },
    learn(origin) {
      let learned = false;
      for (let channel = 0; channel < channels; channel++) {
        const position = channel * recent.length + origin;
        if (trainedTargets(recent.real, position, shape) === 0) continue;
        const target = recent.values
          .subarray(position + lead, position + lead + horizon)
          .map((value, step) => (recent.real[position + lead + step] ? value : Number.NaN));
        plugin.learn(state, { ...ask(origin, completeSlot, channel), target });
        tally.operations += operations;
        learned = true;
      }
      for (const { learner } of wrapped) learner.learn?.(origin);
      return learned;
    },
  };
}
