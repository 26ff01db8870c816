// Trains each device's model from scratch on its own history, and keeps its best checkpoint.
import { type Random, randomStream } from "../datasets/random.ts";
import { footprintOf } from "../meter-agent/budget.ts";
import { planFor, updateOperations } from "../meter-agent/engines/simd/plan.ts";
import type { Engine, Training } from "../meter-agent/engines/trainer.ts";
import { meanError } from "../meter-agent/loss.ts";
import { initialWeights, type Weights } from "../meter-agent/models/graph.ts";
import type { Checkpoint } from "../meter-agent/snapshot.ts";
import type { Prepared } from "./prepare.ts";
import {
  countRealWindows,
  newestReal,
  type Protocol,
  shapeOf,
  trainingOrigins,
  validationOrigins,
} from "./protocol.ts";

const MILESTONES = [200, 500, 1000, 2000, 4000, 8000, 20000];
const BATCH = 32;
const RATE = 1e-3;
const PATIENCE = { default: 2, paper: Number.POSITIVE_INFINITY };
const FEWEST_VALIDATION_WINDOWS = 10;
const UNTUNED_STEPS = 2000;
/** A run of steps is bounded by this, so that progress is heard and sockets stay alive. */
const OPERATIONS_IN_A_RUN = 2e9;

export type WarmupSpec = { protocol: Protocol; model: string; seed: number; lastMilestone: number };

export type WarmupResult = {
  /** Of the checkpoint kept. */
  steps: number;
  /** The validation error at each milestone reached; null where it has none. */
  curve: { steps: number; error: number | null }[];
  /** Whether it has the validation windows to choose a warmup length and a rate. */
  canTune: boolean;
  /** The step of the newest reading that warmup could train on. */
  newestTrained: number;
  operations: number;
  peakBytes: number;
};

type Candidate = Prepared & {
  origins: Int32Array;
  validation: Int32Array;
  random: Random;
  best: Weights;
  lowest: number;
  misses: number;
  result: WarmupResult;
};

export function warmupTraining({ protocol, model }: WarmupSpec, channels: number): Training {
  return { model, shape: shapeOf(protocol, channels), adaptation: { subset: "full", optimizer: "adam" }, batch: BATCH };
}

function drawOrigins({ origins, random }: Candidate, steps: number): Int32Array {
  const drawn = new Int32Array(steps * BATCH);
  for (let pick = 0; pick < drawn.length; pick++) drawn[pick] = origins[Math.floor(random() * origins.length)];
  return drawn;
}

/** Records a milestone, and says whether the device goes on. */
function judge(device: Candidate, steps: number, error: number, weights: Weights, protocol: Protocol): boolean {
  const { result } = device;
  result.curve.push({ steps, error: Number.isFinite(error) ? error : null });
  if (result.canTune && !(error < device.lowest)) return ++device.misses < PATIENCE[protocol.rules];
  device.best = weights;
  device.lowest = error;
  device.misses = 0;
  result.steps = steps;
  return result.canTune || steps < UNTUNED_STEPS;
}

/** All `devices` have one number of channels. `onProgress` is told the share of the longest warmup that is done. */
export async function warmUp(
  engine: Engine,
  devices: (Prepared & { id: string })[],
  spec: WarmupSpec,
  onProgress: (share: number) => Promise<void>,
): Promise<{ result: WarmupResult; checkpoint: Checkpoint }[]> {
  const { protocol, model, seed, lastMilestone } = spec;
  const training = warmupTraining(spec, devices[0].scales.length);
  const { shape } = training;
  const own = planFor({ ...training, rows: 1 });
  const stepOperations = updateOperations(own, BATCH * shape.channels);

  const candidates = devices.map((device): Candidate => {
    const { series } = device;
    const origins = trainingOrigins(series, protocol);
    const validation = validationOrigins(series.length, protocol);
    const best = initialWeights(own.graph, randomStream(seed, device.id, "weights"));
    const result: WarmupResult = {
      steps: 0,
      curve: [],
      canTune: countRealWindows(series.real, series.length, validation, shape.horizon) >= FEWEST_VALIDATION_WINDOWS,
      newestTrained: newestReal(
        series,
        origins[origins.length - 1],
        shape.horizon,
        (position) => series.trained[position] > 0,
      ),
      operations: 0,
      peakBytes: footprintOf(own.needs).ramBytes + best.byteLength + series.values.byteLength + series.real.byteLength,
    };
    const random = randomStream(seed, device.id, "batches");
    return { ...device, origins, validation, random, best, lowest: Number.POSITIVE_INFINITY, misses: 0, result };
  });

  const trainer = engine.open(
    training,
    candidates.map(({ series, best }) => ({ series, weights: best, rate: RATE })),
  );
  try {
    let stack = candidates;
    let done = 0;
    for (const milestone of [...MILESTONES.filter((steps) => steps < lastMilestone), lastMilestone]) {
      while (done < milestone) {
        const longestRun = Math.ceil(OPERATIONS_IN_A_RUN / (stack.length * Math.max(stepOperations, 1e6)));
        const steps = Math.min(longestRun, milestone - done);
        await trainer.train(stack.map((device) => drawOrigins(device, steps)));
        done += steps;
        await onProgress(done / lastMilestone);
      }
      const sums = await trainer.score(stack.map(({ validation }) => validation));
      const weights = await trainer.weights();
      const goesOn = stack.map((device, lane) =>
        judge(device, milestone, meanError(sums[lane]), weights[lane], protocol),
      );
      trainer.keep(goesOn);
      stack = stack.filter((_, lane) => goesOn[lane]);
      if (stack.length === 0) break;
    }
  } finally {
    trainer.close();
  }

  return candidates.map(({ result, validation, scales, best }) => {
    const validations = result.canTune ? result.curve.length * validation.length * shape.channels : 0;
    const operations =
      result.curve[result.curve.length - 1].steps * stepOperations + validations * own.operations.forward;
    return { result: { ...result, operations }, checkpoint: { model, shape, scales, weights: best } };
  });
}
