// A pool thread's entry point.
import { simdEngine } from "../../meter-agent/engines/simd/trainer.ts";
import { perform } from "../jobs/perform.ts";
import { Uplink } from "../transport/uplink.ts";
import type { Parcel } from "./pool.ts";

let connection: Promise<Uplink> | undefined;

export default async function work({ job, blobs, address }: Parcel): Promise<void> {
  connection ??= Uplink.connect(address);
  const uplink = await connection;
  await perform(job, { engine: simdEngine, blobs: { get: async (hash) => blobs.get(hash)! }, reporter: uplink });
  await uplink.flush();
}
