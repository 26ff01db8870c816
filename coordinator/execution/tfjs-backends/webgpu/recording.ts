// The library spends far longer on preparing a dispatch than a GPU spends on most of them. So work is traced once for
// each set of shapes, its dispatches are recorded with buffers of their own, and each run only issues them again.
import * as tf from "@tensorflow/tfjs-core";
import type { Repeatable, Tensors, Work } from "../../../../meter-agent/targets/tfjs/backend.ts";
import { fuse } from "./fuse.ts";
import { submit, type WebGpuBackend } from "./internals.ts";
import { type Call, Trace } from "./trace.ts";

type Dispatch = { pipeline: GPUComputePipeline; bindings: GPUBindGroup; groups: [number, number, number] };

/** The library holds every type in 32 bits. */
function bytesOf({ shape }: tf.TensorInfo): number {
  return 4 * tf.util.sizeFromShape(shape);
}

class Recording {
  readonly #backend: WebGpuBackend;
  readonly #trace: Trace;
  readonly #owned: GPUBuffer[] = [];
  readonly #dispatches: Dispatch[] = [];
  readonly #inputs = new Map<string, GPUBuffer>();
  readonly #results = new Map<string, tf.TensorInfo & { buffer: GPUBuffer }>();

  constructor(backend: WebGpuBackend, work: Work, example: Tensors) {
    this.#backend = backend;
    this.#trace = new Trace(backend);
    tf.tidy(() => {
      const given: Tensors = {};
      for (const [name, like] of Object.entries(example)) {
        given[name] = this.#makeTensor(like);
        this.#trace.hold(given[name]);
        this.#inputs.set(name, this.#bufferOf(given[name]));
      }
      this.#compile(this.#trace.follow(() => work(given)));
    });
  }

  run(given: Tensors): Tensors {
    const backend = this.#backend;
    backend.ensureCommandEncoderReady();
    backend.endComputePassEncoder();
    const encoder = backend.commandEncoder!;
    for (const [name, input] of this.#inputs) {
      const { resource, values } = backend.tensorMap.get(given[name].dataId);
      if (resource) encoder.copyBufferToBuffer(resource, 0, input, 0, input.size);
      else
        backend.device.queue.writeBuffer(input, 0, given[name].dtype === "bool" ? Int32Array.from(values!) : values!);
    }
    const pass = encoder.beginComputePass();
    for (const { pipeline, bindings, groups } of this.#dispatches) {
      pass.setPipeline(pipeline);
      pass.setBindGroup(0, bindings);
      pass.dispatchWorkgroups(...groups);
    }
    pass.end();
    const results: Tensors = {};
    for (const [name, result] of this.#results) {
      results[name] = this.#makeTensor(result);
      encoder.copyBufferToBuffer(result.buffer, 0, this.#bufferOf(results[name]), 0, bytesOf(result));
    }
    submit(backend);
    return results;
  }

  dispose(): void {
    this.#trace.release();
    for (const buffer of this.#owned) this.#backend.bufferManager.releaseBuffer(buffer);
  }

  #makeTensor({ shape, dtype }: tf.TensorInfo): tf.Tensor {
    return tf.engine().makeTensorFromTensorInfo(this.#backend.makeTensorInfo(shape, dtype));
  }

  /** A tensor that has no buffer is given one, with its values if it has any. */
  #bufferOf({ dataId }: tf.TensorInfo): GPUBuffer {
    this.#backend.uploadToGPU(dataId);
    return this.#backend.tensorMap.get(dataId).resource!;
  }

  /** Records each call. A buffer is used again once the last call that reads it is past. */
  #compile(results: Tensors): void {
    const { tensorMap, bufferManager } = this.#backend;
    const calls = fuse(this.#trace.steps, Object.values(results), ({ dataId }) => {
      const { values } = tensorMap.get(dataId);
      return values?.length === 1 ? values[0] : undefined;
    });
    const lastReader = new Map(calls.flatMap((call) => call.operands.map(({ dataId }) => [dataId, call] as const)));
    const passing = new Set(calls.map(({ output }) => output.dataId));
    for (const { dataId } of Object.values(results)) passing.delete(dataId);
    const free: GPUBuffer[] = [];
    const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
    for (const call of calls) {
      const bytes = bytesOf(call.output);
      const at = free.findLastIndex(({ size }) => size === bytes);
      if (at < 0) this.#owned.push(bufferManager.acquireBuffer(bytes, usage));
      tensorMap.get(call.output.dataId).resource = at < 0 ? this.#owned.at(-1) : free.splice(at, 1)[0];
      const buffers = call.operands.map((operand) => this.#bufferOf(operand));
      this.#record(call);
      for (const [index, { dataId }] of call.operands.entries())
        if (lastReader.get(dataId) === call && passing.delete(dataId)) free.push(buffers[index]);
    }
    for (const [name, result] of Object.entries(results)) {
      const { dataId, shape, dtype } = result;
      this.#trace.hold(result);
      this.#results.set(name, { dataId, shape, dtype, buffer: this.#bufferOf(result) });
    }
    // The library must not release these buffers with the tensors, which share them.
    for (const { output } of calls) tensorMap.get(output.dataId).resource = null;
  }

  /** The library compiles and binds the program, for a compute pass that only takes note of it. */
  #record({ program, operands, uniforms, output }: Call & { output: tf.TensorInfo }): void {
    const dispatch = {} as Dispatch;
    const recorder: WebGpuBackend = Object.assign(Object.create(this.#backend), {
      computePassEncoder: {
        setPipeline: (pipeline: GPUComputePipeline) => Object.assign(dispatch, { pipeline }),
        setBindGroup: (_: number, bindings: GPUBindGroup) => Object.assign(dispatch, { bindings }),
        dispatchWorkgroups: (...groups: number[]) => Object.assign(dispatch, { groups }),
      },
      uniformPendingDisposal: this.#owned,
      commandQueueOwnedIds: new WeakSet(),
      activeTimers: null,
      ensureCommandEncoderReady() {},
      endComputePassEncoder() {},
      submitQueue() {},
    });
    recorder.runWebGPUProgram(program, operands, output.dtype, uniforms, output);
    this.#dispatches.push(dispatch);
  }
}

export function recordOnce(backend: WebGpuBackend, work: Work): Repeatable {
  const recordings = new Map<string, Recording>();
  return {
    run(given) {
      const key = Object.entries(given)
        .map(([name, { shape }]) => `${name} ${shape}`)
        .join();
      if (!recordings.has(key)) recordings.set(key, new Recording(backend, work, given));
      return recordings.get(key)!.run(given);
    },
    forget() {
      for (const recording of recordings.values()) recording.dispose();
      recordings.clear();
    },
  };
}
