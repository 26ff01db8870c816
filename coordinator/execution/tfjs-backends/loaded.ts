// The loaders of TensorFlow.js back ends share these definitions.
import { execFile } from "node:child_process";
import { freemem } from "node:os";
import { promisify } from "node:util";
import { tidy } from "@tensorflow/tfjs-core";
import type { Backend, Repeatable, Work } from "../../../meter-agent/targets/tfjs/backend.ts";

/** This back end is registered with TensorFlow.js. `memoryBytes` is what is free, before any margin. */
export type Loaded = Backend & { device: string; gpu: boolean };

/** Kernels count a tensor's bytes in 31 bits. */
const LARGEST_TENSOR_BYTES = 0x7fff_ffff;

/** These defaults suit a back end that works as it is called, throws when it fails, and holds no freed memory. */
export const PLAIN = {
  largestTensorBytes: LARGEST_TENSOR_BYTES,
  mostWorkGroups: Infinity,
  repeatable: (work: Work): Repeatable => ({ run: (given) => tidy(() => work(given)), forget() {} }),
  pace: async () => {},
  check: async () => {},
  trim() {},
};

/** Imports an optional package. Its name is no literal, so the source builds and type-checks without it. */
// biome-ignore lint/suspicious/noExplicitAny: the package's types are absent when it is
export function importOptional(name: string): Promise<any> {
  return import(/* @vite-ignore */ name);
}

/** Larger stacks gain nothing on a processor. */
const MOST_HOST_BYTES = 1 << 30;

export function hostMemoryBytes(): number {
  return Math.min(MOST_HOST_BYTES, freemem());
}

/** Returns the first NVIDIA GPU's name and the fullest one's free memory, since the back end may take any. */
export async function nvidiaGpu(): Promise<{ name: string; freeBytes: number } | undefined> {
  const query = ["--query-gpu=name,memory.free", "--format=csv,noheader,nounits"];
  const answer = await promisify(execFile)("nvidia-smi", query, { timeout: 10_000 }).catch(() => undefined);
  const gpus = [...(answer?.stdout ?? "").matchAll(/^(.+), (\d+)\s*$/gm)];
  return gpus.length > 0
    ? { name: gpus[0][1], freeBytes: 1024 * 1024 * Math.min(...gpus.map((gpu) => Number(gpu[2]))) }
    : undefined;
}
