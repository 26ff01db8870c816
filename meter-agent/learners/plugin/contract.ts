// A plug-in's learner is plain functions over arrays. docs/plugins.md describes them.
import type { Shape } from "../../models/model.ts";

export type Arrays = Record<string, Float32Array | Float64Array | Int32Array>;

export type Settings = Record<string, number>;

/** This is one channel's window, in normalized units. `wrapped` has the forecast that each wrapped learner made for it. */
export type Asked = {
  channel: number;
  horizon: number;
  input: Float32Array;
  settings: Settings;
  wrapped: Record<string, Float32Array>;
};

/** A target that is not real is NaN. */
export type Window = Asked & { target: Float32Array };

export type PluginLearner = {
  grid?: Settings[];
  wraps?: Record<string, { model: string }>;
  state(shape: Shape, settings: Settings): Arrays;
  operations(shape: Shape): Record<"forecast" | "learn", number>;
  forecast(state: Arrays, asked: Asked): ArrayLike<number>;
  learn(state: Arrays, window: Window): void;
  fit?(state: Arrays, windows: Window[], settings: Settings): void;
};

/** A learner with no grid has one entry, with nothing to set. */
export function listGrid({ grid = [{}] }: PluginLearner): Settings[] {
  return grid;
}

export function nameSettings(settings: Settings): string {
  const pairs = Object.entries(settings).map(([name, value]) => `${name}=${value}`);
  return pairs.join(" ") || "default";
}

const ARRAY_TYPES: unknown[] = [Float32Array, Float64Array, Int32Array];

function listSizes(arrays: Arrays): string {
  return Object.entries(arrays)
    .map(([name, array]) => `${name} ${array.constructor.name} ${array.length}`)
    .join();
}

/** Returns the same learner, which throws as soon as one of its functions returns what the contract does not allow. */
export function withChecks(plugin: PluginLearner): PluginLearner {
  const [usual] = listGrid(plugin);
  return {
    ...plugin,
    state(shape, settings) {
      const arrays = plugin.state(shape, settings);
      if (!arrays || !Object.values(arrays).every((array) => ARRAY_TYPES.includes(array?.constructor)))
        throw new Error("state should return an object of Float32Array, Float64Array or Int32Array values");
      if (settings !== usual && listSizes(arrays) !== listSizes(plugin.state(shape, usual)))
        throw new Error("state should return arrays of the same sizes for every entry of the grid");
      return arrays;
    },
    operations(shape) {
      const counts = plugin.operations(shape);
      if ([counts?.forecast, counts?.learn].every((count) => Number.isFinite(count) && count >= 0)) return counts;
      throw new Error("operations should return a count for forecast and one for learn");
    },
    forecast(state, asked) {
      const forecast = plugin.forecast(state, asked);
      if (forecast?.length === asked.horizon) return forecast;
      throw new Error(`forecast should return an array of ${asked.horizon} numbers, one for each step of the horizon`);
    },
    learn(state, window) {
      const returned: unknown = plugin.learn(state, window);
      if (returned instanceof Object)
        throw new Error("learn should change the arrays of its state, and return nothing");
    },
    fit: plugin.fit?.bind(plugin),
  };
}
