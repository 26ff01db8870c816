// What runs on a device, as plain JSON, and what that needs.
import type { Allocation } from "./budget.ts";
import { Conditioner } from "./conditioner.ts";
import type { Adaptation } from "./engines/trainer.ts";
import { gradient } from "./learners/gradient.ts";
import type { LearnerDesign } from "./learners/learner.ts";
import { naive } from "./learners/naive.ts";
import type { Shape } from "./models/model.ts";
import { models, optimizers, schedules } from "./registry.ts";
import type { Schedule } from "./schedules.ts";

export type Firmware =
  | { kind: "naive"; period: number }
  | { kind: "static"; model: string }
  | { kind: "adaptive"; model: string; adaptation: Adaptation; rate: number; schedule: Schedule };

/** `needs` are the whole device's. `kept` is the steps of each channel that it holds. */
export type Design = LearnerDesign & { kept: number };

/** Every built-in schedule gets the same room, so that what fits under one fits under another. */
const FEWEST_SCHEDULE_NUMBERS = 2;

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
  if (firmware.kind === "adaptive") {
    const numbers = Math.max(FEWEST_SCHEDULE_NUMBERS, schedules[firmware.schedule.name].state.length);
    own.push({ name: "schedule", kind: "buffers", bytes: 8 * numbers });
  }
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
