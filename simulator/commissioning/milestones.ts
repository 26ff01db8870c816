// Trains a stack of devices on random batches, and lets each judge its model at some milestones.
import type { Random } from "../../common/random.ts";
import { meanError } from "../../meter-agent/device/loss.ts";
import { shapeGraph, type Weights } from "../../meter-agent/models/graph.ts";
import { sumFootprint } from "../../meter-agent/program/budget.ts";
import { compilePlan, updateOperations } from "../../meter-agent/program/plan.ts";
import { models } from "../../meter-agent/registry.ts";
import type { Engine, Training, TrainingSeries } from "../../meter-agent/targets/trainer.ts";
import { type Protocol, shapeOf } from "../protocol.ts";

export const BATCH = 32;
/** A row of features has one target, where a window has a horizon of them. */
const BATCH_OF_ROWS = 256;
export const WARMUP_RATE = 1e-3;
/** Training stops after this many milestones in a row bring no better validation error. */
export const PATIENCE = { default: 2, paper: Number.POSITIVE_INFINITY };
/** A run of steps is bounded by this, so that progress is heard and sockets stay alive. */
const OPERATIONS_IN_A_RUN = 2e9;

/** A device starts from `weights` with a fresh optimizer, draws its batches from `origins`, and is scored on `validation`. */
export type Trainee = {
  series: TrainingSeries;
  weights: Weights;
  origins: Int32Array;
  validation: Int32Array;
  random: Random;
  rate: number;
};

/** It is given the model at a milestone, and says whether the device goes on. */
export type Judge = (steps: number, error: number, weights: Weights) => boolean;

export function milestonesTo(last: number, usual: number[]): number[] {
  return [...usual.filter((steps) => steps < last), last];
}

export function warmupTraining({ protocol, model }: { protocol: Protocol; model: string }, channels: number): Training {
  const shape = shapeGraph(models[model], shapeOf(protocol, channels));
  const batch = models[model].rowWidth ? BATCH_OF_ROWS : BATCH;
  return { model, shape, adaptation: { subset: "full", optimizer: "adam" }, batch };
}

/** What warmup costs a device. It holds its best checkpoint so far beside the one in training. */
export function warmupCosts(training: Training): { stepOperations: number; forecastOperations: number; bytes: number } {
  const plan = compilePlan({ ...training, rows: 1 });
  return {
    stepOperations: updateOperations(plan, training.batch * training.shape.channels),
    forecastOperations: training.shape.channels * plan.operations.forward,
    bytes: sumFootprint(plan.needs).ramBytes + 4 * plan.graph.parameters,
  };
}

/** A device with no origins draws no batches. */
export function drawOrigins(
  { origins, random }: Pick<Trainee, "origins" | "random">,
  steps: number,
  batch = BATCH,
): Int32Array {
  const drawn = new Int32Array(origins.length > 0 ? steps * batch : 0);
  for (let pick = 0; pick < drawn.length; pick++) drawn[pick] = origins[Math.floor(random() * origins.length)];
  return drawn;
}

/** `onProgress` is told the share of the last milestone that is done. */
export async function trainToMilestones(
  engine: Engine,
  training: Training,
  trainees: (Trainee & { judge: Judge })[],
  milestones: number[],
  onProgress: (share: number) => Promise<void>,
): Promise<void> {
  if (trainees.length === 0) return;
  const { stepOperations } = warmupCosts(training);
  const trainer = engine.open(training, trainees);
  try {
    let stack = trainees;
    let done = 0;
    for (const milestone of milestones) {
      while (done < milestone) {
        const longestRun = Math.ceil(OPERATIONS_IN_A_RUN / (stack.length * Math.max(stepOperations, 1e6)));
        const steps = Math.min(longestRun, milestone - done);
        await trainer.train(stack.map((trainee) => drawOrigins(trainee, steps)));
        done += steps;
        await onProgress(done / milestones[milestones.length - 1]);
      }
      const sums = await trainer.score(stack.map(({ validation }) => validation));
      const weights = await trainer.weights();
      const goesOn = stack.map(({ judge }, lane) => judge(milestone, meanError(sums[lane]), weights[lane]));
      trainer.keep(goesOn);
      stack = stack.filter((_, lane) => goesOn[lane]);
      if (stack.length === 0) break;
    }
  } finally {
    trainer.close();
  }
}
