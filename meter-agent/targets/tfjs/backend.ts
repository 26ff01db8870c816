import type { Tensor } from "@tensorflow/tfjs-core";
import type { Named } from "../../program/arithmetic.ts";

export type Tensors = Named<Tensor>;

/** Its kernels may depend on the shapes that it is given, but not on the values. */
export type Work = (given: Tensors) => Tensors;

export interface Repeatable {
  /** The caller disposes of the results. */
  run(given: Tensors): Tensors;
  /** Drops what is kept between runs. Call it before any other tensor that the work reads is replaced. */
  forget(): void;
}

/** This is what the engine must know of the TensorFlow.js back end that is active. */
export interface Backend {
  /** A stack may take this much in all, and in one tensor. */
  memoryBytes: number;
  largestTensorBytes: number;
  /** One product may have this many work groups along a dimension. Only WebGPU has a limit. */
  mostWorkGroups: number;
  /** Prepares work that is done many times. */
  repeatable(work: Work): Repeatable;
  /** Waits, if need be, so that steps are not queued faster than the device takes them. */
  pace(): Promise<void>;
  /** Throws if the device has failed, since some fail without a word and return zeros. */
  check(): Promise<void>;
  /** Gives back memory that is held for tensors of sizes no longer in use. */
  trim(): void;
}
