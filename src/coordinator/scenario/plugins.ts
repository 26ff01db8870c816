// A user's own models, optimizers and schedules. A plug-in travels to workers as its compiled text.
import { resolve } from "node:path";
import { InputError } from "../../datasets/input-error.ts";
import { type Parts, register } from "../../meter-agent/registry.ts";

export type Plugin = { path: string; code: string };

/** With all that it imports, so that the text alone decides what it does. */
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

async function partsOf({ path, code }: Plugin): Promise<Partial<Parts>> {
  const module = await import(
    /* @vite-ignore */ `data:text/javascript;base64,${Buffer.from(code).toString("base64")}`
  ).catch((error) => {
    throw new InputError(`Cannot load the plug-in ${path}: ${error.message}`);
  });
  return module.default;
}

/** For a worker, which is given plug-ins that have been checked. */
export async function installPlugins(plugins: Plugin[]): Promise<void> {
  register(await Promise.all(plugins.map(partsOf)));
}

/** Compiles, checks and registers them, in place of any from before. */
export async function loadPlugins(paths: string[]): Promise<Plugin[]> {
  const plugins = await Promise.all(paths.map(compile));
  const loaded: Partial<Parts>[] = [];
  register(loaded);
  for (const plugin of plugins) {
    const { checkPlugin } = await import("./plugin-check.ts");
    const parts = await partsOf(plugin);
    checkPlugin(plugin.path, parts);
    register([...loaded, parts]);
    loaded.push(parts);
  }
  return plugins;
}
