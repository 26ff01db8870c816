// Fits a learner that starts from more than a warmed-up checkpoint. It takes all the windows that are in phase with the
// forecasts, and holds none out.
import {
  type Adaptive,
  buildAdaptive,
  type Firmware,
  LEARNERS,
  listAdaptations,
  partsOf,
  programOf,
  tunerOf,
} from "../../meter-agent/firmware.ts";
import type { FitHistory, Fitted } from "../../meter-agent/learners/learner.ts";
import type { Weights } from "../../meter-agent/models/graph.ts";
import type { Shape } from "../../meter-agent/models/model.ts";
import { sumFootprint } from "../../meter-agent/program/budget.ts";
import type { Checkpoint } from "../../meter-agent/snapshot.ts";
import { originsUpTo, type Protocol, shapeFor } from "../protocol.ts";
import { assessReadiness, type Prepared, type Readiness } from "./prepare.ts";
import type { WarmupResult } from "./warmup.ts";

export type FitSpec = { protocol: Protocol; settings: Adaptive };

/** Returns the settings whose fit is a solved model's first checkpoint, in place of a warmup. */
export function usualFit(model: string): Adaptive {
  const [adaptation] = listAdaptations(model, { subset: "auto", optimizer: "auto" });
  const { frozenSetting, usual } = tunerOf(model);
  return buildAdaptive({ model, adaptation, schedule: { name: "every", parameter: 1 } }, frozenSetting ?? usual(0));
}

/** Returns the part of the firmware that adapts, if its learner is fitted. */
export function findFitted(firmware: Firmware): Adaptive | undefined {
  const { adaptive } = partsOf(firmware);
  return adaptive && LEARNERS[adaptive.learner].fit && adaptive;
}

/** Gives the windows that end by step `end`, which stands for the protocol's drift start. */
export function listFitHistory(
  end: number,
  { id, series, scales, surroundings }: Prepared & { id: string },
  model: string,
  protocol: Protocol,
): FitHistory {
  const [shape, origins] = [shapeFor(model, protocol, scales.length), originsUpTo(end, protocol)];
  return { id, shape, series, origins, surroundings, end, noisyPrior: protocol.noisyPrior };
}

/** `weights` are those of the model's first checkpoint, if it has one. */
export function fitUpTo(
  end: number,
  device: Prepared & { id: string },
  { protocol, settings }: FitSpec,
  weights?: Weights,
): Fitted {
  return LEARNERS[settings.learner].fit!(settings, {
    ...listFitHistory(end, device, settings.model, protocol),
    weights,
  });
}

/** Returns what is known of a device before its learner is fitted. */
export function assessForFit(
  device: Prepared,
  { protocol, settings }: FitSpec,
): { readiness: Readiness; shape: Shape } {
  const shape = shapeFor(settings.model, protocol, device.scales.length);
  const { ramBytes } = sumFootprint(programOf(settings, shape, {}).needs);
  return { readiness: assessReadiness(device, originsUpTo(device.series.length, protocol), ramBytes, protocol), shape };
}

/** Fits on the whole history, and reports that as a warmup of no steps. */
export function fit(
  device: Prepared & { id: string },
  spec: FitSpec,
  weights?: Weights,
): { result: WarmupResult; checkpoint: Checkpoint } {
  const { readiness, shape } = assessForFit(device, spec);
  const { operations, ...fitted } = fitUpTo(device.series.length, device, spec, weights);
  return {
    result: { steps: 0, curve: [{ steps: 0, error: null, operations }], ...readiness },
    checkpoint: { model: spec.settings.model, shape, scales: device.scales, ...fitted },
  };
}
