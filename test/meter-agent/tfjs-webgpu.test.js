import * as tf from "@tensorflow/tfjs-core";
import { expect, test } from "vitest";
import { tfjsSuite } from "./tfjs.js";

await tfjsSuite("webgpu", (backendOf) => {
  // Last, since the failure is for good.
  test("a failure on the GPU is an error, and not a result of zeros", async () => {
    await backendOf().check();
    tf.backend().device.createBuffer({ size: 2 ** 50, usage: GPUBufferUsage.STORAGE });
    await expect(backendOf().check()).rejects.toThrow("The GPU failed");
  });
});
