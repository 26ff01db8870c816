// The host can call these kernels, and a step can name them. They keep no state and allocate nothing.
// Strides, like counts, are in elements.

export { kernelSums } from "../memory/density-sums.ts";
export { conditionRow } from "../rules/conditioner.ts";
export { passStep, pushReadings } from "../rules/readings.ts";
export { seasonalAbsorb, seasonalAbsorbSteps } from "../seasonal/profiles.ts";
export { seasonalForecast, seasonalObserve, seasonalRestore, seasonalSolve } from "../seasonal/regression.ts";
export { attention, attentionBackward } from "./attention.ts";
export { movingAverage, movingAverageBackward } from "./average.ts";
export { addToRows, calibrate, calibrateBackward } from "./calibrate.ts";
export {
  absolute,
  add,
  allFinite,
  copy,
  divide,
  fill,
  fusesMultiplyAdd,
  maskedDifference,
  maximum,
  minimum,
  multiply,
  negate,
  relu,
  reluBackward,
  sign,
  squareRoot,
  subtract,
} from "./elementwise.ts";
export { fold, foldBackward } from "./fold.ts";
export { lstm, lstmBackward, lstmInputBackward, lstmStateBackward } from "./lstm.ts";
export { linear, linearBackward, linearWeightBackward } from "./matrices/product.ts";
export { layerNorm, layerNormBackward, layerNormWeightBackward } from "./norm.ts";
export { adafactorCoefficients, adamCoefficients, moments } from "./optimizing.ts";
export { ridgeForecast, ridgeObserve, ridgeRestore, ridgeUpdate } from "./ridge.ts";
export { columnMeans, rowMeans, spread, sumRows } from "./sums.ts";
export { gather, patches, patchesBackward } from "./windows.ts";
