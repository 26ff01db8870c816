// What a device's budget lets it run.
import { InputError } from "../datasets/input-error.ts";
import { type Budget, shortfall } from "../meter-agent/budget.ts";
import type { Adaptation } from "../meter-agent/engines/trainer.ts";
import { adaptationShortfall, adaptationsFor, designOf, type Firmware, type Wish } from "../meter-agent/firmware.ts";
import type { Shape } from "../meter-agent/models/model.ts";

export type Deployment =
  { level: "adaptive"; adaptation: Adaptation } | { level: "static" | "undeployable"; reason: string };

export function firmwareShortfall(firmware: Firmware, shape: Shape, budget: Budget): string | undefined {
  return shortfall(designOf(firmware, shape).needs, budget);
}

/** The first way of adapting that fits, else the frozen model, else nothing. A fixed choice that does not fit is an error. */
export function deploy(model: string, shape: Shape, wish: Wish, budget: Budget): Deployment {
  let problem = "";
  for (const adaptation of adaptationsFor(model, wish)) {
    const lack = adaptationShortfall(model, shape, adaptation, budget);
    if (!lack) return { level: "adaptive", adaptation };
    problem = `${model} with ${adaptation.subset} and ${adaptation.optimizer} ${lack}`;
  }
  if (wish.subset !== "auto" || wish.optimizer !== "auto") {
    throw new InputError(
      `The choice of --adapt and --optimizer does not fit: ${problem}. Raise --budget or --flash, or leave both on auto.`,
    );
  }
  const lack = firmwareShortfall({ kind: "static", model }, shape, budget);
  return lack
    ? { level: "undeployable", reason: `even frozen, ${model} ${lack}` }
    : { level: "static", reason: problem };
}
