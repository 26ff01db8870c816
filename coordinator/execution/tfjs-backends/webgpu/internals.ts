// These are the parts of tfjs-backend-webgpu that are used here. Its own types are absent when it is not installed.
import type { DataId, DataType, TensorInfo } from "@tensorflow/tfjs-core";

/** The library wraps a program's code in a shader, where `variableNames` name the operands. */
export type Program = {
  variableNames: string[];
  outputShape: number[];
  workgroupSize: number[];
  dispatch: number[];
  dispatchLayout: { x: number[] };
  size: boolean;
  uniforms: string;
  shaderKey: string;
  getUserCode(): string;
};

export type Uniform = { type: "float32" | "uint32"; data: number[] };

/** A tensor has `values` on the host, or a `resource` on the device, or both. */
type Stored = { values?: Float32Array<ArrayBuffer> | Int32Array<ArrayBuffer> | null; resource?: GPUBuffer | null };

export type WebGpuBackend = {
  device: GPUDevice;
  commandEncoder: GPUCommandEncoder | null;
  tensorMap: { get(id: DataId): Stored };
  bufferManager: {
    freeBuffers: Map<string, GPUBuffer[]>;
    acquireBuffer(size: number, usage: number): GPUBuffer;
    releaseBuffer(buffer: GPUBuffer): void;
  };
  makeTensorInfo(shape: number[], dtype: DataType): TensorInfo;
  incRef(id: DataId): void;
  disposeData(id: DataId): void;
  uploadToGPU(id: DataId): void;
  runWebGPUProgram(
    program: Program,
    operands: TensorInfo[],
    dtype: DataType,
    uniforms?: Uniform[],
    output?: TensorInfo,
  ): TensorInfo;
  endComputePassEncoder(): void;
  ensureCommandEncoderReady(): void;
  submitQueue(): void;
};

/** Sends the device any commands that the library has gathered. */
export function submit(backend: WebGpuBackend): void {
  backend.endComputePassEncoder();
  if (backend.commandEncoder) backend.submitQueue();
}
