// This is the entry point of a pool's thread.
import { workerData } from "piscina";
import { useLibrary } from "../../../meter-agent/targets/native/library.ts";
import { useKernels } from "../../../meter-agent/targets/wasm/kernels.ts";
import { simdEngine } from "../../../meter-agent/targets/wasm/trainer.ts";
import { installPlugins } from "../../scenario/plugins.ts";
import { perform } from "../tasks/perform.ts";
import { historyCache, rememberLast } from "../tasks/task-context.ts";
import type { JobWithBlobs } from "./thread-pool.ts";
import type { WorkerSetup } from "./threads.ts";

// socket.io's client never uses Node's own WebSocket, but looks it up as it loads, which would load all of Node's fetch.
Reflect.deleteProperty(globalThis, "WebSocket");
const { Connections } = await import("../transport/connections.ts");

const { plugins, identity }: WorkerSetup = workerData;
const links = new Connections(identity);
const histories = historyCache();
let installing: Promise<void> | undefined;
const switchKernels = rememberLast(async (library?: string) => (library ? useLibrary(library) : useKernels({})));

/** Drops what a run has left. The pool also calls this to learn that the module has loaded. */
export function reset(): void {
  links.close();
  histories?.clear();
}

export default async function work({ job, blobs, address, library }: JobWithBlobs): Promise<void> {
  installing ??= installPlugins(plugins);
  await Promise.all([installing, switchKernels(library)]);
  const uplink = await links.to(address);
  await perform(job, {
    engine: simdEngine,
    blobs: { get: async (hash) => blobs.get(hash)! },
    reporter: uplink,
    histories,
  });
  await uplink.flush();
}
