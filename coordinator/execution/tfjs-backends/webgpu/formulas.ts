// Within a trace, these formulas stand in for the library's kernels. Its own make a pass over memory for each
// operation, and give a whole work group to each short sum or small product.
import * as tf from "@tensorflow/tfjs-core";
import { currentTrace, type Trace } from "./trace.ts";

type Info = tf.TensorInfo;
// biome-ignore lint/suspicious/noExplicitAny: each kernel has attributes of its own
type Attributes = Record<string, any>;

/** It returns undefined to leave the work to the library's kernel. */
type Replacement = (trace: Trace, operands: Info[], attributes: Attributes) => Info | Info[] | undefined;

const { sizeFromShape } = tf.util;

function stridesOf(shape: number[]): number[] {
  return shape.map((_, axis) => sizeFromShape(shape.slice(axis + 1)));
}

/**
 * Spells the place of element `i` of `shape`, where each axis moves by its stride. The outermost size is left out, so
 * that one shader serves any number of lanes.
 */
function spellIndex(shape: number[], strides: number[]): string {
  const axes: { size: number; stride: number; inner: number }[] = [];
  for (const [axis, inner] of stridesOf(shape).entries()) {
    const [size, stride, outer] = [shape[axis], strides[axis], axes.at(-1)];
    if (size === 1) continue;
    if (outer?.stride === size * stride) Object.assign(outer, { size: outer.size * size, stride, inner });
    else axes.push({ size, stride, inner });
  }
  const terms = axes.flatMap(({ size, stride, inner }, at) =>
    stride === 0 ? [] : `i / ${inner}u${at > 0 ? ` % ${size}u` : ""} * ${stride}u`,
  );
  return terms.join(" + ") || "0u";
}

function spellBroadcast(from: number[], to: number[]): string {
  const padded = [...Array(to.length - from.length).fill(1), ...from];
  return spellIndex(
    to,
    stridesOf(padded).map((stride, axis) => (padded[axis] === 1 ? 0 : stride)),
  );
}

/** `expression` calls its operands a, b and c. */
function byElement(expression: string): Replacement {
  return (trace, operands) => {
    const shape = operands.map((operand) => operand.shape).reduce(tf.backend_util.assertAndGetBroadcastShape);
    return trace.define(shape, operands, {
      kind: "element",
      write(names) {
        const reads = names.map(
          (name, at) => `let ${"abc"[at]} = ${name}(${spellBroadcast(operands[at].shape, shape)});`,
        );
        return `${reads.join(" ")} return ${expression};`;
      },
    });
  };
}

function view(trace: Trace, x: Info, shape: number[], index: string, offset = 0): Info {
  return trace.define(shape, [x], {
    kind: "view",
    write: ([read], uniform) => `return ${read}(${index} + ${uniform(offset)});`,
  });
}

const transpose: Replacement = (trace, [x], { perm }) => {
  const permute = (values: number[]): number[] => perm.map((axis: number) => values[axis]);
  return view(trace, x, permute(x.shape), spellIndex(permute(x.shape), permute(stridesOf(x.shape))));
};

const tile: Replacement = (trace, [x], { reps }) => {
  if (x.shape.some((size, axis) => size > 1 && reps[axis] > 1)) return undefined;
  const shape = x.shape.map((size, axis) => size * reps[axis]);
  return view(trace, x, shape, spellBroadcast(x.shape, shape));
};

const split: Replacement = (trace, [x], attributes) => {
  const [axis] = tf.util.parseAxisParam(attributes.axis, x.shape);
  const strides = stridesOf(x.shape);
  let end = 0;
  return tf.backend_util.prepareSplitSize(x, attributes.numOrSizeSplits, axis).map((size) => {
    const shape = x.shape.with(axis, size);
    end += size;
    return view(trace, x, shape, spellIndex(shape, strides), (end - size) * strides[axis]);
  });
};

/** WebGPU promises a shader 8 buffers, and one is for its output. */
export const MOST_BUFFERS_READ = 7;

const concat: Replacement = (trace, operands, attributes) => {
  if (operands.length > MOST_BUFFERS_READ) return undefined;
  const [axis] = tf.util.parseAxisParam(attributes.axis, operands[0].shape);
  const shapes = operands.map(({ shape }) => shape);
  const shape = tf.backend_util.computeOutShape(shapes, axis);
  const whole = sizeFromShape(shape.slice(axis));
  return trace.define(shape, operands, {
    kind: "element",
    write(names) {
      const cases = names.map((read, at) => {
        const width = sizeFromShape(shapes[at].slice(axis));
        return `if (at < ${width}u) { return ${read}(row * ${width}u + at); } at -= ${width}u;`;
      });
      return `let row = i / ${whole}u; var at = i % ${whole}u; ${cases.join(" ")} return 0.0;`;
    },
  });
};

/** One thread takes a loop of up to this many terms. */
const LONGEST_LOOP = 64;
/** A longer reduction is first made in parts of this many terms. */
const TERMS_IN_A_PART = 16;

/** `combine` joins the result so far, a, with the next term, b. The order of terms does not depend on the lanes. */
function reduction(combine: string): Replacement {
  /** Reduces [outer, count, inner] to [outer, parts, inner]. A part takes the terms that lie `parts` apart. */
  function reduce(trace: Trace, x: Info, count: number, inner: number, shape: number[]): Info {
    const parts = count > LONGEST_LOOP ? Math.ceil(count / TERMS_IN_A_PART) : 1;
    const stride = parts * inner;
    const reduced = trace.define(parts > 1 ? [sizeFromShape(shape) * parts] : shape, [x], {
      kind: "loop",
      write: ([read]) => `
        let start = i / ${stride}u * ${count * inner}u;
        var a = ${read}(start + i % ${stride}u);
        for (var term = 1u; term < ${Math.ceil(count / parts)}u; term++) {
          let at = i % ${stride}u + term * ${stride}u;
          if (${count % parts === 0} || at < ${count * inner}u) { let b = ${read}(start + at); a = ${combine}; }
        }
        return a;`,
    });
    if (parts === 1) return reduced;
    const result = reduce(trace, reduced, parts, inner, shape);
    tf.backend().disposeData(reduced.dataId);
    return result;
  }
  return (trace, [x], { axis, reductionIndices, keepDims }) => {
    const axes = tf.util.parseAxisParam(axis ?? reductionIndices, x.shape).toSorted((a, b) => a - b);
    const [first, end] = [axes[0], axes.at(-1)! + 1];
    if (end - first !== axes.length) return undefined;
    const shape = x.shape.toSpliced(first, axes.length, ...(keepDims ? axes.map(() => 1) : []));
    return reduce(trace, x, sizeFromShape(x.shape.slice(first, end)), sizeFromShape(x.shape.slice(end)), shape);
  };
}

/** Matrices with no side longer than this would leave most of the library's tile of 32 by 32 idle. */
const LONGEST_SMALL_SIDE = 16;

/** A small or thin product takes a thread for each result. */
const product: Replacement = (trace, [a, b], { transposeA, transposeB }) => {
  const outer = a.shape.slice(0, -2);
  const [rows, inner] = transposeA ? a.shape.slice(-2).reverse() : a.shape.slice(-2);
  const columns = b.shape.at(transposeB ? -2 : -1)!;
  const isSmall = outer.length > 0 && Math.max(rows, inner, columns) <= LONGEST_SMALL_SIDE;
  const isThin = inner === 1 || (columns === 1 && inner <= LONGEST_LOOP);
  if (!(isSmall || isThin) || !tf.util.arraysEqual(outer, b.shape.slice(0, -2))) return undefined;
  const sizes = [sizeFromShape(outer), rows, columns];
  const startA = spellIndex(sizes, [rows * inner, transposeA ? 1 : inner, 0]);
  const startB = spellIndex(sizes, [inner * columns, 0, transposeB ? inner : 1]);
  return trace.define([...outer, rows, columns], [a, b], {
    kind: inner === 1 ? "element" : isThin ? "loop" : "product",
    write: ([readA, readB]) => `
      let a = ${startA}; let b = ${startB}; var sum = 0.0;
      for (var k = 0u; k < ${inner}u; k++) {
        sum += ${readA}(a + k * ${transposeA ? rows : 1}u) * ${readB}(b + k * ${transposeB ? 1 : columns}u);
      }
      return sum;`,
  });
};

/** WGSL leaves open what a minimum or maximum makes of NaN, and a lane that diverges must show it. */
const keepingNaN = (expression: string): string => `select(${expression}, a + b, isnan(a) || isnan(b))`;

const REPLACEMENTS: Record<string, Replacement> = {
  [tf.Abs]: byElement("abs(a)"),
  [tf.Add]: byElement("a + b"),
  [tf.BatchMatMul]: product,
  [tf.Concat]: concat,
  [tf.Exp]: byElement("exp(a)"),
  [tf.Max]: reduction(keepingNaN("max(a, b)")),
  [tf.Maximum]: byElement(keepingNaN("max(a, b)")),
  [tf.Minimum]: byElement(keepingNaN("min(a, b)")),
  [tf.Multiply]: byElement("a * b"),
  [tf.Neg]: byElement("-a"),
  [tf.RealDiv]: byElement("a / b"),
  [tf.Relu]: byElement("select(a, 0.0, a < 0.0)"),
  [tf.Rsqrt]: byElement("inverseSqrt(a)"),
  [tf.Select]: byElement("select(c, b, a != 0.0)"),
  [tf.Sigmoid]: byElement("1.0 / (1.0 + exp(-a))"),
  [tf.Sign]: byElement("sign(a)"),
  [tf.SplitV]: split,
  [tf.Sqrt]: byElement("sqrt(a)"),
  [tf.Square]: byElement("a * a"),
  [tf.Sub]: byElement("a - b"),
  [tf.Sum]: reduction("a + b"),
  // Some drivers' tanh overflows. Beyond 10 it is 1 in float32.
  [tf.Tanh]: byElement("select(tanh(a), sign(a), abs(a) > 10.0)"),
  [tf.Tile]: tile,
  [tf.Transpose]: transpose,
};

/** `replace` is given the library's own kernel. */
function replaceKernel(name: string, replace: (stock: tf.KernelFunc) => tf.KernelFunc): void {
  const stock = tf.getKernel(name, "webgpu");
  tf.unregisterKernel(name, "webgpu");
  tf.registerKernel({ ...stock, kernelFunc: replace(stock.kernelFunc) });
}

export function registerFormulas(): void {
  for (const [name, replacement] of Object.entries(REPLACEMENTS)) {
    replaceKernel(name, (stock) => (call) => {
      const trace = currentTrace();
      return (trace && replacement(trace, Object.values(call.inputs) as Info[], call.attrs ?? {})) ?? stock(call);
    });
  }
  // The library's softmax takes a work group for each row. Past the limit it starts spare ones that write beyond its
  // output, and WebGPU lets such a write land anywhere in the buffer.
  replaceKernel(tf.Softmax, () => ({ inputs }) => {
    const logits = inputs.logits as tf.Tensor;
    return tf.tidy(() => {
      const powers = tf.exp(tf.sub(logits, tf.max(logits, -1, true)));
      return tf.div(powers, tf.sum(powers, -1, true));
    });
  });
}
