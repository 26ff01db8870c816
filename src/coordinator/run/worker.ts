// A pool thread's entry point.
import { workerData } from "piscina";
import { simdEngine } from "../../meter-agent/engines/simd/trainer.ts";
import { perform } from "../jobs/perform.ts";
import { installPlugins } from "../scenario/plugins.ts";
import { Uplink } from "../transport/uplink.ts";
import type { Briefing, Parcel } from "./pool.ts";

let connection: Promise<Uplink> | undefined;

export default async function work({ job, blobs }: Parcel): Promise<void> {
  const { address, plugins }: Briefing = workerData;
  connection ??= installPlugins(plugins).then(() => Uplink.connect(address));
  const uplink = await connection;
  await perform(job, { engine: simdEngine, blobs: { get: async (hash) => blobs.get(hash)! }, reporter: uplink });
  await uplink.flush();
}
