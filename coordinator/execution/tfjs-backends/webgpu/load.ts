import * as tf from "@tensorflow/tfjs-core";
import { hostMemoryBytes, importOptional, type Loaded, nvidiaGpu, PLAIN } from "../loaded.ts";
import { registerFormulas } from "./formulas.ts";
import { submit, type WebGpuBackend } from "./internals.ts";
import { recordOnce } from "./recording.ts";

/** This selects the tiled product. Left to choose, the library sums in an order that depends on the stack's size. */
const PACKED_PRODUCT = 3;

export async function loadWebGpu(): Promise<Loaded> {
  const { create, globals } = await importOptional("webgpu");
  // The back end looks for these as it is imported.
  Object.assign(globalThis, globals, "navigator" in globalThis ? {} : { navigator: {} });
  Object.assign(navigator, { gpu: create([]) });
  const adapter = await navigator.gpu.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) throw new Error("WebGPU found no adapter. It needs a Vulkan, Metal or Direct3D 12 driver");
  await importOptional("@tensorflow/tfjs-backend-webgpu");
  tf.env().setFlags({
    ...tf.env().getFlags(),
    WEBGPU_CPU_FORWARD: false,
    // The profiler would otherwise read each kernel's output, which a trace does not have.
    CHECK_COMPUTATION_FOR_ERRORS: false,
    WEBGPU_MATMUL_PROGRAM_TYPE: PACKED_PRODUCT,
  });
  if (!(await tf.setBackend("webgpu"))) throw new Error("WebGPU gave no device");
  const backend = tf.backend() as unknown as WebGpuBackend;
  const { device } = backend;

  let failure: string | undefined;
  device.onuncapturederror = ({ error }) => {
    failure ??= error.message;
  };
  device.lost.then(({ message }) => {
    failure ??= message;
  });
  function finish(): Promise<unknown> {
    submit(backend);
    return device.queue.onSubmittedWorkDone();
  }
  let previous: Promise<unknown> = Promise.resolve();

  const info = adapter.info as GPUAdapterInfo & { isFallbackAdapter: boolean };
  const gpu = !info.isFallbackAdapter;
  const nvidia = info.vendor === "nvidia" ? await nvidiaGpu() : undefined;
  const { maxBufferSize, maxStorageBufferBindingSize, maxComputeWorkgroupsPerDimension } = device.limits;
  registerFormulas();
  return {
    gpu,
    device: info.device || info.description,
    // WebGPU does not say how much memory there is, and the largest buffer is the nearest sign of it.
    memoryBytes: gpu ? (nvidia?.freeBytes ?? Math.min(maxBufferSize, 4 * hostMemoryBytes())) : hostMemoryBytes(),
    largestTensorBytes: Math.min(maxBufferSize, maxStorageBufferBindingSize, PLAIN.largestTensorBytes),
    mostWorkGroups: maxComputeWorkgroupsPerDimension,
    repeatable: (work) => recordOnce(backend, work),
    // The host prepares one step while the GPU takes the one before.
    async pace() {
      const awaited = previous;
      previous = finish();
      await awaited;
    },
    async check() {
      await finish();
      if (failure !== undefined)
        throw new Error(`The GPU failed: ${failure}\nIf it ran out of RAM, lower --engine-memory.`);
    },
    trim() {
      submit(backend);
      for (const buffers of backend.bufferManager.freeBuffers.values())
        for (const buffer of buffers.splice(0)) buffer.destroy();
    },
  };
}
