// What a device's budget lets it run.

import type { Schedule } from "../../meter-agent/device/schedules.ts";
import {
  type AdaptationRequest,
  buildAdaptive,
  type Extras,
  type Firmware,
  listAdaptations,
  tunerOf,
  withGuard,
} from "../../meter-agent/firmware.ts";
import type { Memory } from "../../meter-agent/learners/memory.ts";
import { type Budget, shortfall } from "../../meter-agent/program/budget.ts";
import type { Adaptation } from "../../meter-agent/targets/trainer.ts";
import { designUnder, type Protocol } from "../protocol.ts";

export type Deployment =
  ({ level: "adaptive"; adaptation: Adaptation } & Extras) | { level: "static" | "undeployable"; reason: string };

export type Candidates = { model: string; request: AdaptationRequest; schedule: Schedule } & Extras;

/** This is all of a device that decides what fits on it. */
export type Target = { protocol: Protocol; channels: number; budget: Budget };

export function firmwareShortfall(firmware: Firmware, { protocol, channels, budget }: Target): string | undefined {
  return shortfall(designUnder(protocol, firmware, channels).needs, budget);
}

/** Under the paper's rules, these run only when they are named. */
const NOT_IN_THE_PAPER = ["obsign", "adafactor"];

/** A way of adapting must leave room for this many samples, unless fewer are asked for. */
const FEWEST_SAMPLES = 16;

/** No setting changes what a firmware needs, so any will do for asking whether it fits. */
function buildCandidate(candidates: Candidates, adaptation: Adaptation, memorySize: number): Firmware {
  const { model, memory, fallback } = candidates;
  const sized = memory && { ...memory, size: Math.min(memorySize, memory.size) };
  return withGuard(buildAdaptive({ ...candidates, adaptation, memory: sized }, tunerOf(model).usual(0)), fallback);
}

function listAllowed({ model, request }: Candidates, { rules }: Protocol): Adaptation[] {
  const isAllowed = ({ optimizer }: Adaptation): boolean =>
    request.optimizer !== "auto" || rules !== "paper" || !NOT_IN_THE_PAPER.includes(optimizer);
  return listAdaptations(model, request).filter(isAllowed);
}

/** Lists the firmwares in the order that they are tried, each with its smallest memory. */
export function listFirmwares(candidates: Candidates, protocol: Protocol): Firmware[] {
  const adaptive = listAllowed(candidates, protocol).map((adaptation) =>
    buildCandidate(candidates, adaptation, FEWEST_SAMPLES),
  );
  return [...adaptive, { learner: "frozen", model: candidates.model }];
}

/** Returns the largest memory that fits, given that the smallest does. */
function findLargestMemory(candidates: Candidates, adaptation: Adaptation, target: Target): Memory | undefined {
  const { memory } = candidates;
  if (!memory) return undefined;
  let [fitting, tooLarge] = [Math.min(FEWEST_SAMPLES, memory.size), memory.size + 1];
  while (tooLarge - fitting > 1) {
    const size = (fitting + tooLarge) >> 1;
    if (firmwareShortfall(buildCandidate(candidates, adaptation, size), target)) tooLarge = size;
    else fitting = size;
  }
  return { ...memory, size: fitting };
}

/** A device takes the first way of adapting that fits, else the frozen model, else nothing. */
export function deploy(candidates: Candidates, target: Target): Deployment {
  const { model, fallback, sharing, memory } = candidates;
  const besides = [memory && `${memory.method.name}'s replay buffer`, fallback && "a guard", sharing && "rounds"]
    .filter(Boolean)
    .join(" and ");
  let reason = "";
  for (const adaptation of listAllowed(candidates, target.protocol)) {
    const lack = firmwareShortfall(buildCandidate(candidates, adaptation, FEWEST_SAMPLES), target);
    if (!lack)
      return {
        level: "adaptive",
        adaptation,
        fallback,
        sharing,
        memory: findLargestMemory(candidates, adaptation, target),
      };
    reason = `${model} with ${adaptation.subset} and ${adaptation.optimizer}${besides && `, beside ${besides},`} ${lack}`;
  }
  const lack = firmwareShortfall({ learner: "frozen", model }, target);
  return lack ? { level: "undeployable", reason: `${model} frozen ${lack}` } : { level: "static", reason };
}
