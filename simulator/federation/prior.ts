// A device's part in making the fleet's prior: it sends sums once, and is then fitted from their solution.
import { gatherSums, type Sums } from "../../meter-agent/learners/seasonal/pooling.ts";
import { models } from "../../meter-agent/registry.ts";
import { listFitHistory } from "../commissioning/fitting.ts";
import type { Prepared } from "../commissioning/prepare.ts";
import { moveStart, rehearsalOrigins, shapeFor, trainEnd } from "../protocol.ts";
import type { MemberSpec } from "./member.ts";

/** The sums end where rehearsal begins, so that no trial is of readings that the prior has seen. `network` is the model's, if it has one. */
export function sumHistory(
  device: Prepared & { id: string },
  spec: MemberSpec,
  network: Float32Array = new Float32Array(0),
): Sums {
  const { length } = device.series;
  const [end = trainEnd(length)] = rehearsalOrigins(length, spec.protocol);
  const history = listFitHistory(end, device, spec.model, moveStart(spec.protocol, end - length));
  const [groups, features] = models[spec.model].measurePrior!(shapeFor(spec.model, spec.protocol, 1));
  const weights = new Float32Array(network.length + groups * features);
  weights.set(network);
  return gatherSums(spec.model, { ...history, weights });
}
