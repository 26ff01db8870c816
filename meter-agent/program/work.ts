// This file counts what firmware does, by kind of step. Each kind takes its own number of instructions on each core.
import { type Graph, inOrder, type Tensor } from "../models/graph.ts";
import { MEANS, sizeIn } from "./arithmetic.ts";
import type { Instruction, Term } from "./instructions.ts";
import type { Argument, FormulaUse, KernelName, Step } from "./steps.ts";

/** Each kind is listed with what one of it is. */
export const KINDS = {
  call: "a call of a kernel",
  multiplyAdd: "a multiply-add in a product",
  outerProduct: "a multiplication in a product of depth 1",
  outerSum: "a multiply-add in a product of depth 1",
  outerRow: "a strip of a product of depth 1",
  strip: "a strip of any other product",
  stripStep: "a step of that strip along the depth",
  copy: "a value that is copied or filled",
  arithmetic: "an addition, subtraction or multiplication of one element",
  choice: "a comparison of one element, as in ReLU or a mask",
  sum: "a term of a sum",
  check: "a weight that is checked for being finite",
  average: "a value of a moving average",
  norm: "a value that is layer-normalized, either way",
  softmax: "a score of a softmax",
  cell: "a step of one unit of an LSTM",
  cellBackward: "the same step, backward",
  adam: "a weight that Adam moves",
  zero: "an operation on a zero that ReLU has left. It is counted below zero, since it saves",
  pass: "an element of a loop in an optimizer's formula",
  term: "an addition, subtraction or multiplication in it",
  division: "a division or square root in it",
  comparison: "a sign, minimum or maximum in it",
  statistic: "a running sum that takes in a product",
  elimination: "a multiply-add in a triangular solve",
  eliminated: "a result of that solve",
  pivot: "a row of that solve",
  overlap: "a forecast that overlaps another, and so may not be learned from",
  reading: "a reading that is normalized and kept",
  screening: "a reading that is screened",
  issue: "a value of a forecast that is given in the meter's unit",
  shift: "a step of the history that is moved",
  score: "a target that is set against its forecast",
} as const;

/** Only the seasonal learner has these kinds, so their costs are fitted after the others'. */
export const SEASONAL_KINDS = {
  timed: "a time that the wall clock is set to",
  absorbed: "a reading that is taken into its bin",
  thermometer: "a temperature that is taken in with it",
  closed: "a bin that is closed",
  followed: "a running mean that moves as it closes",
  summarized: "a bin of the last day that is summed up",
  described: "a step whose features are worked out",
  expected: "an expected temperature among them",
  inputs: "a step's inputs to the fleet's network",
  dotted: "a multiply-add in a dot product of features",
  weighed: "a row that is weighed and learned from",
} as const;

export type Kind = keyof typeof KINDS | keyof typeof SEASONAL_KINDS;

export type Work = Partial<Record<Kind, number>>;

export function addWork(...parts: Work[]): Work {
  const total: Work = {};
  for (const part of parts)
    for (const [kind, count] of Object.entries(part) as [Kind, number][]) total[kind] = (total[kind] ?? 0) + count;
  return total;
}

/** Firmware does this much for a forecast, for every window that it takes in, and besides that for an update. */
export type DeviceWork = Record<"forecast" | "window" | "update", Work>;

export const NO_WORK: DeviceWork = { forecast: {}, window: {}, update: {} };

export function extendWork({ forecast, window, update }: DeviceWork, more: Partial<DeviceWork>): DeviceWork {
  return {
    forecast: addWork(forecast, more.forecast ?? {}),
    window: addWork(window, more.window ?? {}),
    update: addWork(update, more.update ?? {}),
  };
}

export function repeatWork(times: number, work: Work): Work {
  return Object.fromEntries(Object.entries(work).map(([kind, count]) => [kind, times * count]));
}

/** kernels/matrices/one-lane.ts takes as many of the longest strip as fit, and then of each half of it. */
function countStrips(columns: number, longest: number): number {
  return columns === 0 ? 0 : Math.floor(columns / longest) + countStrips(columns % longest, longest / 2);
}

/** Counts c[rows, columns] = a[rows, depth] · b[depth, columns], which `adds` to a bias or to c. */
export function countProduct(rows: number, columns: number, depth: number, adds: boolean, longestStrip = 16): Work {
  const results = rows * columns;
  const strips = rows * countStrips(columns, longestStrip);
  if (depth === 1) return { outerRow: strips, [adds ? "outerSum" : "outerProduct"]: results };
  return { strip: strips, stripStep: strips * depth, multiplyAdd: results * depth };
}

function countTransposed(rows: number, columns: number, depth: number): Work {
  return countProduct(rows, columns, depth, depth === 1, 8);
}

/** It is given the step's last arguments, in which a place is 1 and a null pointer 0. */
type Counter = (...last: number[]) => Work;

const each =
  (kind: Kind): Counter =>
  (count) => ({ [kind]: count });
const overRows =
  (kind: Kind): Counter =>
  (rows, columns) => ({ [kind]: rows * columns });

function countPatches(rows: number, width: number, size: number, stride: number): number {
  return rows * size * (1 + Math.floor((width - size) / stride));
}

function countAverage(rows: number, width: number, reach: number): Work {
  const window = 2 * reach + 1;
  return { average: (rows * (width + window * Math.ceil(width / window))) / 2 };
}

const COUNTERS: Partial<Record<KernelName, Counter>> = {
  linear: (rows, inputs, outputs) => countProduct(rows, outputs, inputs, true),
  linearBackward: (rows, inputs, outputs) => countTransposed(rows, inputs, outputs),
  linearWeightBackward: (rows, inputs, outputs, adds) => countProduct(inputs, outputs, rows, adds > 0),

  attention: (rows, tokens, width, heads) =>
    repeatWork(
      rows * heads,
      addWork(countTransposed(tokens, tokens, width / heads), countProduct(tokens, width / heads, tokens, false), {
        call: 2,
        softmax: tokens * tokens,
      }),
    ),
  attentionBackward: (rows, tokens, width, heads) =>
    repeatWork(
      rows * heads,
      addWork(
        countTransposed(tokens, tokens, width / heads),
        repeatWork(3, countProduct(tokens, width / heads, tokens, false)),
        { call: 4, multiplyAdd: tokens * tokens, arithmetic: 2 * tokens * tokens },
      ),
    ),

  lstm: (rows, steps, width, _keep) =>
    repeatWork(steps, addWork(countProduct(rows, 4 * width, width, true), { call: 1, cell: rows * width })),
  lstmBackward: (rows, steps, width) =>
    addWork(repeatWork(steps - 1, countProduct(rows, width, 4 * width, false)), {
      call: steps,
      copy: 4 * width * width,
      cellBackward: steps * rows * width,
    }),
  lstmStateBackward: (rows, width, adds) => countProduct(width, 4 * width, rows, adds > 0),
  lstmInputBackward: (dWeight, _dGates, dx, _x, _weight, rows, steps, width, _adds) =>
    addWork(
      repeatWork(dx * rows, countProduct(steps, 1, 4 * width, false)),
      repeatWork(dWeight * steps, { ...countProduct(1, 4 * width, rows, true), call: 1 }),
    ),

  layerNorm: (rows, width, _epsilon) => ({ norm: rows * width, call: rows }),
  layerNormBackward: (rows, width) => ({ norm: rows * width, call: rows }),
  layerNormWeightBackward: (rows, width, _adds) => ({ sum: rows * width, outerProduct: rows * width, copy: width }),
  calibrate: (rows, width) => ({ arithmetic: 2 * rows * width }),
  calibrateBackward: (rows, width, _channels, _adds) => ({ multiplyAdd: rows * width, sum: rows * width }),
  addToRows: overRows("arithmetic"),
  movingAverage: countAverage,
  movingAverageBackward: (rows, width, reach) => ({
    ...countAverage(rows, width, reach),
    arithmetic: 4 * rows * reach,
  }),

  gather: overRows("copy"),
  patches: (rows, width, size, stride) => ({ copy: countPatches(rows, width, size, stride) }),
  patchesBackward: (rows, width, size, stride) => ({ arithmetic: countPatches(rows, width, size, stride) }),
  sumRows: (rows, columns, _adds) => ({ sum: rows * columns, copy: columns }),

  add: each("arithmetic"),
  subtract: each("arithmetic"),
  relu: each("choice"),
  reluBackward: each("choice"),
  negate: each("copy"),
  allFinite: each("check"),
  maskedDifference: (count, _gain, _share) => ({ arithmetic: 2 * count }),
  moments: (count, _keep, _take, _keepSquare, _takeSquare, _epsilon, _size) => ({ adam: count }),
};

/** What is not listed takes no instruction of its own. */
const KIND_IN_A_FORMULA: Partial<Record<Instruction["op"], Kind>> = {
  add: "term",
  sub: "term",
  mul: "term",
  div: "division",
  sqrt: "division",
  sign: "comparison",
  min: "comparison",
  max: "comparison",
};

/** Firmware has a loop for each mean and for each extent of the outputs, and each works out again what it needs. */
function countFormula({ source: { program }, matrix }: FormulaUse): Work {
  const { instructions, outputs, extents } = program;
  const isMean = ({ op }: Instruction): boolean => MEANS.some((mean) => mean === op);
  const isStored = (index: number, loop: number): boolean =>
    outputs.some((term, at) => term?.kind === "r" && term.index === index && extents[at] !== loop);

  function countLoop(extent: number, results: Term[], more: Work = {}): Work {
    const needed = new Set<Instruction>();
    for (const waiting = [...results]; waiting.length > 0;) {
      const { kind, index } = waiting.pop()!;
      const instruction = instructions[index];
      if (kind !== "r" || instruction.extent === 0 || isMean(instruction) || isStored(index, extent)) continue;
      if (!needed.has(instruction)) waiting.push(instruction.a, instruction.b);
      needed.add(instruction);
    }
    const kinds = [...needed].flatMap(({ op }) => KIND_IN_A_FORMULA[op] ?? []);
    return repeatWork(sizeIn(matrix, extent), addWork({ pass: 1 }, more, ...kinds.map((kind) => ({ [kind]: 1 }))));
  }

  const stores = [...new Set(extents)].map(
    (extent) => outputs.filter((term, at) => term && extents[at] === extent) as Term[],
  );
  return addWork(
    { call: 1 },
    ...instructions.filter(isMean).map(({ a }) => countLoop(a.extent, [a], { term: 1 })),
    ...stores.filter((results) => results.length > 0).map((results) => countLoop(results[0].extent, results)),
  );
}

/** Counts the trained weights whose gradient is zero on one window: half of those just before or after a ReLU. */
export function countZeroGradients({ output }: Graph, trained: Set<Tensor>): number {
  const nodes = inOrder(output);
  const rectified = nodes.filter(({ op }) => op === "relu");
  const beside = nodes.filter(
    (node) =>
      node.op === "linear" &&
      node.tokens === 1 &&
      rectified.some((relu) => relu.inputs[0] === node || node.inputs[0] === relu),
  );
  return beside
    .flatMap(({ tensors }) => tensors)
    .reduce((sum, tensor) => sum + (trained.has(tensor) ? tensor.size / 2 : 0), 0);
}

/** Counts one run of a device's steps, on one row. It adds to the gradient if it `accumulates`. */
export function countSteps(steps: Step[], accumulates = false): Work {
  function toNumber(argument: Argument): number {
    if (typeof argument !== "object") return Number(argument ?? 0);
    if ("region" in argument) return 1;
    return argument.variable === "accumulate" ? Number(accumulates) : argument.times;
  }
  const calls = steps.filter(({ partOf }) => !partOf);
  const formulas = new Set(steps.flatMap(({ partOf }) => partOf ?? []));
  const parts = calls.map(({ kernel, args }) => {
    const count = COUNTERS[kernel];
    return count?.(...args.slice(-count.length).map(toNumber)) ?? {};
  });
  return addWork({ call: calls.length }, ...parts, ...[...formulas].map(countFormula));
}
