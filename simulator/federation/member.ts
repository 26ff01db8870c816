// In fleet commissioning, a device is sent the shared tensors, and answers with a change, a score or a count.
import { LRUCache } from "lru-cache";
import { randomStream } from "../../common/random.ts";
import { meanError } from "../../meter-agent/device/loss.ts";
import {
  type Bits,
  encodeUpdate,
  gatherTensors,
  makeLayout,
  scatterTensors,
  selectShared,
} from "../../meter-agent/device/update-messages.ts";
import { windowSpan } from "../../meter-agent/device/windows.ts";
import { isSolved } from "../../meter-agent/firmware.ts";
import { listExamples } from "../../meter-agent/learners/seasonal/examples.ts";
import { type Graph, initialWeights, traceModel, type Weights } from "../../meter-agent/models/graph.ts";
import { models } from "../../meter-agent/registry.ts";
import type { Checkpoint } from "../../meter-agent/snapshot.ts";
import type { Engine, Trainer, TrainingSeries } from "../../meter-agent/targets/trainer.ts";
import { assessForFit, fit, listFitHistory, usualFit } from "../commissioning/fitting.ts";
import { originsInPhase } from "../commissioning/in-phase.ts";
import { drawOrigins, WARMUP_RATE, warmupCosts, warmupTraining } from "../commissioning/milestones.ts";
import { assessReadiness, type Prepared, type Readiness, realValidationWindows } from "../commissioning/prepare.ts";
import { type Protocol, trainEnd, trainingOrigins, validationOrigins } from "../protocol.ts";

export type MemberSpec = { protocol: Protocol; model: string };
/** A round `inPhase` trains only on origins that are in phase with the test. */
export type ContributionSpec = MemberSpec & {
  seed: number;
  round: number;
  version: number;
  steps: number;
  bits: Bits;
  inPhase: boolean;
  /** This is left out where it is the warmup's. */
  rate?: number;
};

/** `windows` are the real ones that `error` is over. */
export type Validation = { error: number | null; windows: number; operations: number };

export function traceMemberModel({ protocol, model }: MemberSpec, channels: number): Graph {
  return traceModel(models[model], warmupTraining({ protocol, model }, channels).shape);
}

/** A channel's own gain and shift stay as they start. */
function weightsFrom(graph: Graph, shared: Float32Array): Weights {
  const initial = initialWeights(graph, () => 0.5);
  return scatterTensors(initial, selectShared(graph), shared);
}

type Part = "training" | "validation";

/** This is what a device trains on or is scored on. */
type Material = { series: TrainingSeries; origins: Int32Array; channels: number };

/** Rows take a pass over the history to make, and each round comes back for the same ones. */
const examples = new LRUCache<TrainingSeries, Partial<Record<Part, Material>>>({ max: 16 });

/** A model that reads rows of features takes them from the windows that are in phase with the test. */
function listMaterial(device: Prepared, { protocol, model }: MemberSpec, part: Part): Material {
  const { series, scales } = device;
  const channels = scales.length;
  if (!models[model].rowWidth) {
    const origins =
      part === "training" ? trainingOrigins(series, protocol) : validationOrigins(series.length, protocol);
    return { series, origins, channels };
  }
  const known = examples.get(series) ?? {};
  examples.set(series, known);
  known[part] ??= listRows(device, { protocol, model }, part);
  return known[part];
}

function listRows(device: Prepared, { protocol, model }: MemberSpec, part: Part): Material {
  const { series, scales } = device;
  const history = listFitHistory(series.length, { ...device, id: "" }, model, protocol);
  const split = trainEnd(series.length);
  const chosen =
    part === "training"
      ? { end: split, origins: history.origins.filter((origin) => origin + windowSpan(protocol) <= split) }
      : { origins: history.origins.filter((origin) => origin >= split) };
  const { rows, ...made } = listExamples({ ...history, ...chosen });
  return { ...made, origins: rows, channels: scales.length };
}

/** All `devices` have one number of channels. */
async function starting<Result>(
  engine: Engine,
  devices: Material[],
  shared: Float32Array,
  spec: MemberSpec & { rate?: number },
  use: (trainer: Trainer, graph: Graph) => Promise<Result>,
): Promise<Result> {
  const [{ channels }] = devices;
  const graph = traceMemberModel(spec, channels);
  const weights = weightsFrom(graph, shared);
  const trainer = engine.open(
    warmupTraining(spec, channels),
    devices.map(({ series }) => ({ series, weights, rate: spec.rate ?? WARMUP_RATE })),
  );
  try {
    return await use(trainer, graph);
  } finally {
    trainer.close();
  }
}

/** Returns each device's update after some warmup steps with a fresh optimizer, weighted by its trainable windows. */
export function contribute(
  engine: Engine,
  devices: (Prepared & { id: string })[],
  shared: Float32Array,
  spec: ContributionSpec,
): Promise<Uint8Array[]> {
  const { protocol, seed, round, version, steps, bits, inPhase } = spec;
  const materials = devices.map((device) => listMaterial(device, spec, "training"));
  const origins = materials.map(({ series, origins: all }) =>
    inPhase && !models[spec.model].rowWidth ? originsInPhase(all, series.length, protocol) : all,
  );
  const { batch } = warmupTraining(spec, 1);
  return starting(engine, materials, shared, spec, async (trainer, graph) => {
    await trainer.train(
      devices.map(({ id }, lane) =>
        drawOrigins({ origins: origins[lane], random: randomStream(seed, id, `round ${round}`) }, steps, batch),
      ),
    );
    const tensors = selectShared(graph);
    return (await trainer.weights()).map((weights, lane) => {
      const change = gatherTensors(weights, tensors);
      for (let at = 0; at < change.length; at++) change[at] -= shared[at];
      return encodeUpdate(
        { change, count: origins[lane].length * graph.shape.channels, version },
        makeLayout(tensors, bits),
      );
    });
  });
}

export function validate(
  engine: Engine,
  devices: Prepared[],
  shared: Float32Array,
  spec: MemberSpec,
): Promise<Validation[]> {
  const materials = devices.map((device) => listMaterial(device, spec, "validation"));
  const origins = materials.map((material) => material.origins);
  return starting(engine, materials, shared, spec, async (trainer, { shape }) => {
    const { forecastOperations } = warmupCosts(warmupTraining(spec, shape.channels));
    return (await trainer.score(origins)).map((sums, lane) => ({
      error: Number.isFinite(meanError(sums)) ? meanError(sums) : null,
      windows: realValidationWindows(devices[lane].series, spec.protocol),
      operations: origins[lane].length * forecastOperations,
    }));
  });
}

/** With `fitsLater`, a solved model's checkpoint holds only what the fleet sent, and no device can start from it. */
export type InstallSpec = MemberSpec & { fitsLater?: true };

export type Installed = Readiness & Pick<InstallSpec, "fitsLater"> & { operations?: number };

/** Installs the fleet's model as this device's checkpoint. A solved model is fitted from it, which takes the `operations`. */
export function install(
  device: Prepared & { id: string },
  shared: Float32Array,
  spec: InstallSpec,
): { result: Installed; checkpoint: Checkpoint } {
  const { protocol, model, fitsLater } = spec;
  if (isSolved(model) && fitsLater) {
    const { readiness, shape } = assessForFit(device, { protocol, settings: usualFit(model) });
    return {
      result: { ...readiness, fitsLater },
      checkpoint: { model, shape, scales: device.scales, weights: shared },
    };
  }
  if (isSolved(model)) {
    const { result, checkpoint } = fit(device, { protocol, settings: usualFit(model) }, shared);
    const { steps, curve, ...readiness } = result;
    return { result: { ...readiness, operations: curve[0].operations }, checkpoint };
  }
  const { scales, series } = device;
  const graph = traceMemberModel(spec, scales.length);
  const { bytes } = warmupCosts(warmupTraining(spec, scales.length));
  return {
    result: assessReadiness(device, trainingOrigins(series, protocol), bytes, protocol),
    checkpoint: { model, shape: graph.shape, scales, weights: weightsFrom(graph, shared) },
  };
}
