// Plug-ins add a user's own models, learners, optimizers, schedules and strategies. They travel to workers as compiled text.
import { resolve } from "node:path";
import { InputError } from "../../common/errors.ts";
import { LEARNERS } from "../../meter-agent/firmware.ts";
import type { Learner } from "../../meter-agent/learners/learner.ts";
import { adaptPlugin } from "../../meter-agent/learners/plugin/adapter.ts";
import { type PluginLearner, withChecks } from "../../meter-agent/learners/plugin/contract.ts";
import type { Model } from "../../meter-agent/models/model.ts";
import { models, optimizers, type Parts, schedules } from "../../meter-agent/registry.ts";
import { type Strategy, strategies } from "../../simulator/federation/strategies.ts";

export type Plugin = { path: string; code: string };

type Additions = Partial<Parts & { strategies: Record<string, Strategy>; learners: Record<string, Learner<object>> }>;

/** This is a plug-in's default export. */
type Exported = Omit<Additions, "learners"> & { learners?: Record<string, PluginLearner> };

const TABLES = Object.entries({ models, optimizers, schedules, strategies, learners: LEARNERS }).map(
  ([kind, table]) => ({
    kind: kind as keyof Additions,
    table,
    builtIn: { ...table },
  }),
);

/** Resets this thread's tables to the built-in parts, and then adds those of `plugins`. */
function registerAll(plugins: Additions[]): void {
  for (const { kind, table, builtIn } of TABLES) {
    for (const name of Object.keys(table)) delete table[name];
    Object.assign(table, builtIn, ...plugins.map((plugin) => plugin[kind]));
  }
}

/** Bundles the plug-in with all that it imports, so that the text alone decides what it does. */
async function compile(path: string): Promise<Plugin> {
  const { build } = await import("esbuild");
  const options = {
    bundle: true,
    write: false,
    format: "esm",
    platform: "node",
    logLevel: "silent",
    minifyWhitespace: true,
  } as const;
  const { outputFiles } = await build({ entryPoints: [resolve(path)], ...options }).catch(
    ({ errors: [{ location, text }] }) => {
      throw new InputError(
        `Cannot load the plug-in ${path}${location ? ` (${location.file}, line ${location.line})` : ""}: ${text}.`,
      );
    },
  );
  return { path, code: outputFiles[0].text };
}

async function importParts({ path, code }: Plugin): Promise<Exported> {
  const module = await import(
    /* @vite-ignore */ `data:text/javascript;base64,${Buffer.from(code).toString("base64")}`
  ).catch((error) => {
    throw new InputError(`Cannot load the plug-in ${path}: ${error.message}`);
  });
  return module.default;
}

/** This is the `cause` of an error that a plug-in threw. A cause crosses from a worker, and a class does not. */
export const PLUGIN_FAULT = "plug-in";

/** To the rest of the program, a plug-in's learner is a solved model that has no graph. */
function describeModel(name: string): Model {
  return {
    subsets: { full: [""] },
    shortestLookback: 1,
    solved: { learner: `plugin:${name}`, longestLookback: Number.POSITIVE_INFINITY, guardModel: "dlinear" },
  };
}

/** Whatever a plug-in throws while a run goes on is told as its own mistake, under its file's name. */
function guard(
  path: string,
  { models, learners = {}, optimizers = {}, schedules = {}, strategies = {} }: Exported,
): Additions {
  function guarded<Part extends object>(parts: Record<string, Part>, ...methods: (keyof Part)[]): Record<string, Part> {
    function guardMethod(name: string, part: Part, method: keyof Part): (...values: unknown[]) => unknown {
      return (...values) => {
        try {
          return (part[method] as (...values: unknown[]) => unknown)(...values);
        } catch (error) {
          throw new InputError(`${name} in the plug-in ${path} failed: ${(error as Error).message}`, {
            cause: PLUGIN_FAULT,
          });
        }
      };
    }
    return Object.fromEntries(
      Object.entries(parts).map(([name, part]) => {
        const calls = methods
          .filter((method) => part[method])
          .map((method) => [method, guardMethod(name, part, method)]);
        return [name, { ...part, ...Object.fromEntries(calls) }];
      }),
    );
  }
  const checked = Object.fromEntries(Object.entries(learners).map(([name, learner]) => [name, withChecks(learner)]));
  const plugged = Object.entries(guarded(checked, "state", "operations", "forecast", "learn", "fit"));
  return {
    models: { ...models, ...Object.fromEntries(plugged.map(([name]) => [name, describeModel(name)])) },
    learners: Object.fromEntries(plugged.map(([name, learner]) => [`plugin:${name}`, adaptPlugin(learner)])),
    optimizers: guarded(optimizers, "coefficients"),
    schedules: guarded(schedules, "due"),
    strategies: guarded(strategies, "step"),
  };
}

/** A worker calls this with plug-ins that the coordinator has checked. */
export async function installPlugins(plugins: Plugin[]): Promise<void> {
  registerAll(await Promise.all(plugins.map(async (plugin) => guard(plugin.path, await importParts(plugin)))));
}

/**
 * Compiles, checks and registers the plug-ins, in place of any from before. They come first, since they add to what is
 * valid. A path of the wrong type is left for the schema to refuse.
 */
export async function loadGivenPlugins({ plugin: given = [] }: { plugin?: string[] }): Promise<Plugin[]> {
  const paths = [given].flat().filter((path) => typeof path === "string");
  const plugins = await Promise.all(paths.map(compile));
  const loaded: Additions[] = [];
  registerAll(loaded);
  for (const plugin of plugins) {
    const { checkPlugin } = await import("./plugin-check.ts");
    const parts = await importParts(plugin);
    checkPlugin(plugin.path, parts);
    loaded.push(guard(plugin.path, parts));
    registerAll(loaded);
  }
  return plugins;
}
