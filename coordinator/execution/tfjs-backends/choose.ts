// This file chooses and starts the TensorFlow.js back end of this process.
import { InputError } from "../../../common/errors.ts";
import type { BackendName } from "../../scenario/options/running-options.ts";
import type { Loaded } from "./loaded.ts";

/** `auto` tries them in this order. Mesa's Vulkan drivers crash if they are loaded after libtensorflow. */
const BACKENDS: Record<BackendName, { packages: string; load(): Promise<Loaded> }> = {
  webgpu: {
    packages: "@tensorflow/tfjs-core @tensorflow/tfjs-backend-webgpu webgpu",
    load: async () => (await import("./webgpu/load.ts")).loadWebGpu(),
  },
  tensorflow: {
    packages: "@tensorflow/tfjs-node-gpu",
    load: async () => (await import("./tensorflow.ts")).loadTensorflow(),
  },
  wasm: {
    packages: "@tensorflow/tfjs-core @tensorflow/tfjs-backend-wasm",
    load: async () => (await import("./wasm.ts")).loadWasm(),
  },
};

/** A native back end can be loaded only once in a process. */
const attempts = new Map<BackendName, Promise<Loaded>>();

async function attempt(name: BackendName): Promise<Loaded | string> {
  const { packages, load } = BACKENDS[name];
  if (!attempts.has(name)) attempts.set(name, load());
  return attempts.get(name)!.catch(({ code, message }) => {
    // In a clone, a plain install passes over the project's own optional peers.
    const install = `"npm install --no-save -D ${packages}"`;
    if (code === "ERR_MODULE_NOT_FOUND") return `${name} is not installed, and needs ${install}`;
    return `${name} cannot load (${message.split("\n")[0].trim()}), and needs a working ${install}`;
  });
}

/** `passedOver` says why `auto` did not take each back end that it tried first. */
type Chosen = Loaded & { name: BackendName; version: string; passedOver: string[] };

/** `auto` takes the first back end that has a GPU, and else the portable one. */
export async function chooseBackend(wanted: BackendName | "auto"): Promise<Chosen> {
  const passedOver: string[] = [];
  for (const name of wanted === "auto" ? (Object.keys(BACKENDS) as BackendName[]) : [wanted]) {
    const loaded = await attempt(name);
    if (typeof loaded === "string" || (wanted === "auto" && !loaded.gpu && name !== "wasm")) {
      passedOver.push(typeof loaded === "string" ? loaded : `${name} found no GPU`);
      continue;
    }
    const tf = await import("@tensorflow/tfjs-core");
    if (await tf.setBackend(name)) return { ...loaded, name, version: tf.version_core, passedOver };
    passedOver.push(`${name} did not start`);
  }
  throw new InputError(
    `The back end ${passedOver.join("; ")}. docs/engines.md has the details; --engine simd needs nothing.`,
  );
}
