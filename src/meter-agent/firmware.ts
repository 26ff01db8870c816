// What runs on a device, as plain JSON, and what that needs.
import { type Allocation, type Budget, shortfall } from "./budget.ts";
import { Conditioner } from "./conditioner.ts";
import type { Adaptation } from "./engines/trainer.ts";
import { gradient } from "./learners/gradient.ts";
import type { LearnerDesign } from "./learners/learner.ts";
import { naive } from "./learners/naive.ts";
import type { Shape } from "./models/model.ts";
import { models, optimizers } from "./registry.ts";
import type { Schedule } from "./schedules.ts";

export type Firmware =
  | { kind: "naive"; period: number }
  | { kind: "static"; model: string }
  | { kind: "adaptive"; model: string; adaptation: Adaptation; rate: number; schedule: Schedule };

/** `needs` are the whole device's. `kept` is the steps of each channel that it holds. */
export type Design = LearnerDesign & { kept: number };

function learnerOf(firmware: Firmware, shape: Shape): LearnerDesign {
  if (firmware.kind === "naive") return naive(shape, firmware.period);
  if (firmware.kind === "static") return gradient(firmware.model, shape, null, 0);
  return gradient(firmware.model, shape, firmware.adaptation, firmware.rate);
}

export function designOf(firmware: Firmware, shape: Shape): Design {
  const learner = learnerOf(firmware, shape);
  const kept = learner.history + shape.horizon;
  const buffer = (name: string, bytesEach: number): Allocation => ({
    name,
    kind: "buffers",
    bytes: shape.channels * bytesEach,
  });
  const own = [
    buffer("conditioner", Conditioner.BYTES_PER_CHANNEL),
    buffer("values", 4 * kept),
    buffer("real", 4 * kept),
    buffer("forecast", 4 * shape.horizon),
  ];
  return { ...learner, needs: [...learner.needs, ...own], kept };
}

/** "auto" leaves the choice to the budget. */
export type Wish = { subset: string; optimizer: string };

/** The adaptations that a wish allows, in the order they are tried: each subset, widest first, with each optimizer. */
export function adaptationsFor(model: string, wish: Wish): Adaptation[] {
  const allowed = (wanted: string, table: object): string[] => (wanted === "auto" ? Object.keys(table) : [wanted]);
  return allowed(wish.subset, models[model].subsets).flatMap((subset) =>
    allowed(wish.optimizer, optimizers).map((optimizer) => ({ subset, optimizer })),
  );
}

/** Why this way of adapting does not fit; undefined if it does. No rate or schedule changes the answer. */
export function adaptationShortfall(
  model: string,
  shape: Shape,
  adaptation: Adaptation,
  budget: Budget,
): string | undefined {
  return shortfall(
    designOf({ kind: "adaptive", model, adaptation, rate: 0, schedule: { every: 1 } }, shape).needs,
    budget,
  );
}
