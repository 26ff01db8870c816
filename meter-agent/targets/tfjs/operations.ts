// This file has each operation's forward pass on a stack. TensorFlow.js derives the backward passes. A value is [lanes,
// rows · tokens, width], and a learned tensor [lanes, size]. Rows go origin by origin.
import "#gradients";
import * as tf from "@tensorflow/tfjs-core";
import type { Value } from "../../models/graph.ts";

export type Forward = (inputs: tf.Tensor[], tensors: tf.Tensor[]) => tf.Tensor;

/** Makes a matrix that stays on the device for as long as the stack. */
type Constant = (rows: number, columns: number, values: Float32Array) => tf.Tensor;

type Op = Exclude<Value["op"], "input">;
export type Operation<O extends Op = Op> = (node: Value & { op: O }, constant: Constant) => Forward;

function shaped(x: tf.Tensor, ...rest: number[]): tf.Tensor {
  return tf.reshape(x, [x.shape[0], ...rest]);
}

/**
 * Applies one matrix to every token. Means, averages and patches all take this form, because the library's gradients of
 * sums and gathers build whole tensors on the host at every step, and that of a product does not.
 */
function mapped(x: tf.Tensor, matrix: tf.Tensor): tf.Tensor {
  const [inputs, outputs] = matrix.shape;
  return tf.reshape(tf.matMul(tf.reshape(x, [-1, inputs]), matrix), [x.shape[0], -1, outputs]);
}

/** The stock gradient goes through the host on the tensorflow back end. */
const relu = tf.customGrad((x, save) => {
  const y = tf.relu(x as tf.Tensor);
  (save as tf.GradSaveFunc)([y]);
  return { value: y, gradFunc: (dy: tf.Tensor, [saved]: tf.Tensor[]) => tf.mul(dy, tf.sign(saved)) };
});

const movingAverage: Operation<"movingAverage"> = ({ width, window }, constant) => {
  const shares = new Float32Array(width * width);
  for (let to = 0; to < width; to++) {
    for (let tap = 0; tap < window; tap++) {
      shares[Math.min(width - 1, Math.max(0, to + tap - (window - 1) / 2)) * width + to]++;
    }
  }
  const matrix = constant(
    width,
    width,
    shares.map((count) => count / window),
  );
  return ([x]) => mapped(x, matrix);
};

const patches: Operation<"patches"> = ({ tokens, size, stride, inputs: [{ width }] }, constant) => {
  const picks = new Float32Array(width * tokens * size);
  for (let to = 0; to < tokens * size; to++) {
    const from = width - size - (tokens - 1 - Math.floor(to / size)) * stride + (to % size);
    picks[from * tokens * size + to] = 1;
  }
  const matrix = constant(width, tokens * size, picks);
  return ([x]) => shaped(mapped(x, matrix), -1, size);
};

const layerNorm: Operation<"layerNorm"> = ({ width, epsilon }, constant) => {
  const mean = constant(width, 1, new Float32Array(width).fill(1 / width));
  return ([x], [weight, bias]) => {
    const centred = tf.sub(x, mapped(x, mean));
    const standard = tf.mul(centred, tf.rsqrt(tf.add(mapped(tf.square(centred), mean), epsilon)));
    return tf.add(tf.mul(standard, shaped(weight, 1, width)), shaped(bias, 1, width));
  };
};

const attention: Operation<"attention"> = ({ tokens, width, heads }) => {
  const size = width / heads;
  const swapped = (x: tf.Tensor, outer: number, inner: number): tf.Tensor =>
    tf.transpose(tf.reshape(x, [-1, outer, inner, size]), [0, 2, 1, 3]);
  return ([qkv]) => {
    // Each of the three is [lanes · rows · heads, tokens, size].
    const [q, k, v] = tf.split(qkv, 3, 2).map((part) => tf.reshape(swapped(part, tokens, heads), [-1, tokens, size]));
    const weights = tf.softmax(tf.mul(tf.matMul(q, k, false, true), 1 / Math.sqrt(size)));
    return tf.reshape(swapped(tf.matMul(weights, v), heads, tokens), [qkv.shape[0], -1, width]);
  };
};

const calibrate: Operation<"calibrate"> = ({ tokens, width, tensors: [{ size: channels }] }) => {
  return ([x], [gain, shift]) => {
    const scaled = tf.mul(shaped(x, -1, channels, tokens * width), shaped(gain, 1, channels, 1));
    return shaped(tf.add(scaled, shaped(shift, 1, channels, 1)), -1, width);
  };
};

const linear: Operation<"linear"> = ({ width }) => {
  return ([x], [weight, bias]) => tf.add(tf.matMul(x, shaped(weight, -1, width)), shaped(bias, 1, width));
};

const lstm: Operation<"lstm"> = ({ width, inputs: [{ width: steps }] }) => {
  return ([x], [inputWeight, stateWeight, inputBias, stateBias]) => {
    const weight = tf.concat([shaped(inputWeight, 1, -1), shaped(stateWeight, width, -1)], 1);
    const bias = shaped(tf.add(inputBias, stateBias), 1, -1);
    let state = tf.fill([x.shape[0], x.shape[1]!, width], 0);
    let cell = state;
    for (const value of tf.split(x, steps, 2)) {
      const [input, forget, candidate, output] = tf.split(
        tf.add(tf.matMul(tf.concat([value, state], 2), weight), bias),
        4,
        2,
      );
      cell = tf.add(tf.mul(tf.sigmoid(forget), cell), tf.mul(tf.sigmoid(input), tf.tanh(candidate)));
      state = tf.mul(tf.sigmoid(output), tf.tanh(cell));
    }
    return state;
  };
};

const position: Operation<"position"> = ({ tokens, width }) => {
  return ([x], [offsets]) => shaped(tf.add(shaped(x, -1, tokens * width), shaped(offsets, 1, -1)), -1, width);
};

function simply(forward: (node: Value, ...inputs: tf.Tensor[]) => tf.Tensor): Operation {
  return (node) => (inputs) => forward(node, ...inputs);
}

export const OPERATIONS: { [O in Op]: Operation<O> } = {
  add: simply((_, a, b) => tf.add(a, b)),
  attention,
  calibrate,
  flatten: simply(({ width }, x) => shaped(x, -1, width)),
  layerNorm,
  linear,
  lstm,
  movingAverage,
  patches,
  position,
  relu: simply((_, x) => relu(x)),
  sub: simply((_, a, b) => tf.sub(a, b)),
};
