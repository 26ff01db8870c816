// This file gives a plug-in's learner the contract that every learner has.
import { sum } from "../../../common/statistics.ts";
import { describeSpare, listSizes, measureWindowRoom, type WindowRoom } from "../../device/windows.ts";
import { buildAdaptive, LEARNERS, listAdaptations, programOf, tunerOf } from "../../firmware.ts";
import type { Allocation } from "../../program/budget.ts";
import { type DeviceWork, extendWork, NO_WORK, type Work } from "../../program/work.ts";
import { arenaWithSeries } from "../../targets/wasm/arena.ts";
import type { DeviceContext, FitHistory, Fitted, Learner, Plugged, Program } from "../learner.ts";
import { listGrid, nameSettings, type PluginLearner, type Window } from "./contract.ts";
import { type Laid, startPlugin } from "./running.ts";
import { describeLayout, type Layout, listStateNeeds, packParts, viewBits } from "./state.ts";

const NONE = new Float32Array(0);

/** Gives each wrapped learner's node of firmware. A solved model has its usual settings, unless the plug-in gives others. */
function listWrapped({ wraps = {} }: PluginLearner): [name: string, node: { learner: string }][] {
  return Object.entries(wraps).map(([name, { model, ...settings }]) => {
    if (model === "naive") return [name, { learner: "naive", ...settings }];
    const [adaptation] = listAdaptations(model, { subset: "auto", optimizer: "auto" });
    const schedule = { name: "every", parameter: 1 };
    return [name, buildAdaptive({ model, adaptation, schedule }, { ...tunerOf(model).usual(0), ...settings })];
  });
}

function listNeeds({ shape, layout, wrapped }: Laid, windows: WindowRoom): Allocation[] {
  const forecastBytes = 4 * shape.channels * shape.horizon;
  const ofWrapped = wrapped.flatMap(({ prefix, program }) =>
    [
      ...program.needs,
      { name: "forecasts", kind: "buffers" as const, bytes: windows.slots * forecastBytes },
      describeSpare("spare", windows, forecastBytes),
    ].map((need) => ({ ...need, name: prefix + need.name })),
  );
  return [...listStateNeeds(layout), { name: "settings", kind: "flash", bytes: 4 }, ...ofWrapped];
}

export function adaptPlugin(plugin: PluginLearner): Learner<Plugged> {
  const grid = listGrid(plugin);
  /** A design is asked for very often, and the plug-in makes all its arrays to say how large they are. */
  const layouts = new Map<string, Layout>();

  function layOut({ shape, programOf }: Pick<DeviceContext, "shape" | "programOf">): Laid {
    const key = JSON.stringify(shape);
    if (!layouts.has(key)) layouts.set(key, describeLayout(plugin.state(shape, grid[0])));
    const wrapped = listWrapped(plugin).map(([name, node]) => ({
      name,
      prefix: `wraps.${name}.`,
      program: programOf(node),
    }));
    return { shape, layout: layouts.get(key)!, wrapped };
  }

  function program(device: DeviceContext): Program {
    const [laid, { shape, windows }] = [layOut(device), device];
    const inners = laid.wrapped.map((inner) => inner.program);
    const { forecast, learn } = plugin.operations(shape);
    const countWork = (operations: number): Work => ({ call: shape.channels, arithmetic: shape.channels * operations });
    const work: DeviceWork = { forecast: countWork(forecast), window: {}, update: countWork(learn) };
    return {
      needs: listNeeds(laid, windows),
      history: Math.max(shape.lookback, ...inners.map(({ history }) => history)),
      forecastOperations: shape.channels * forecast + sum(inners.map((inner) => inner.forecastOperations)),
      updateOperations: shape.channels * learn + sum(inners.map((inner) => inner.updateOperations ?? 0)),
      windowOperations: sum(inners.map((inner) => inner.windowOperations ?? 0)),
      work: inners.reduce((total, inner) => extendWork(total, inner.work), work),
      start: (running, stored) => startPlugin(plugin, laid, running, stored),
    };
  }

  /** Forecasts may write to the state, so a frozen learner needs the room that it needs to learn. */
  function freeze(device: DeviceContext): Program {
    const whole = program(device);
    return {
      ...whole,
      updateOperations: 0,
      windowOperations: 0,
      work: { ...NO_WORK, forecast: whole.work.forecast },
      start: (running, stored) => ({ forecast: whole.start(running, stored).forecast }),
    };
  }

  /** Goes through the history as a device would, so that each wrapped forecast is made before its window is learned from. */
  function fit({ settings: name }: Plugged, history: FitHistory): Fitted {
    const { shape } = history;
    const place = grid.findIndex((settings) => nameSettings(settings) === name);
    const room = { ...measureWindowRoom(shape, true, false), slots: 1 };
    const device = {
      shape,
      safeguards: {},
      windows: room,
      programOf: (node: { learner: string }) => programOf(node, shape, {}),
    };
    const design = program(device);
    const pack = (origins: Int32Array, own: Float32Array[]): Float32Array => {
      const fits = listWrapped(plugin).map(([, node]) => LEARNERS[node.learner].fit?.(node, { ...history, origins }));
      return packParts([
        Float32Array.of(place),
        ...fits.flatMap((one) => [one?.weights ?? NONE, one?.state ?? NONE]),
        ...own,
      ]);
    };
    const windows: Window[] = [];
    const gathering: PluginLearner = {
      ...plugin,
      forecast: () => new Float32Array(shape.horizon),
      learn: (_, window) => void windows.push(window),
    };
    const [arena, recent] = arenaWithSeries(design.needs, history.series);
    try {
      const tally = { operations: 0, resets: 0 };
      const running = { arena, recent, tally, sizes: listSizes(shape, design.history, recent.length, 1) };
      const first = pack(new Int32Array(0), Object.values(plugin.state(shape, grid[place])).map(viewBits));
      const learner = startPlugin(plugin.fit ? gathering : plugin, layOut(device), running, {
        weights: NONE,
        state: first,
      });
      const out = new Float32Array(shape.channels * shape.horizon);
      for (const origin of history.origins.filter((step) => step >= design.history)) {
        learner.forecast(origin, out, 0);
        learner.observe(origin, 0);
        learner.learn(origin);
        tally.operations += design.forecastOperations;
      }
      plugin.fit?.(learner.state, windows, grid[place]);
      const state = pack(history.origins, Object.values(learner.state).map(viewBits));
      return { weights: NONE, state, operations: tally.operations };
    } finally {
      arena.release();
    }
  }

  const settings = grid.map((entry) => ({ settings: nameSettings(entry) }));
  return {
    program: (_, device) => program(device),
    freeze: (_, device) => freeze(device),
    fit,
    grid: () => settings,
    usual: () => settings[0],
  };
}
