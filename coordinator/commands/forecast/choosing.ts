// Without a plan, `forecast` commissions the model that it is told as `run` tunes it, or else searches as `recommend` does.
import { isPlugged } from "../../../meter-agent/firmware.ts";
import { models } from "../../../meter-agent/registry.ts";
import type { RunTasks } from "../../execution/run-tasks.ts";
import { commission } from "../../pipeline/commission/commission.ts";
import { type Assignment, assignFirmware } from "../../pipeline/deploy/assignments.ts";
import { refuseMisfits } from "../../pipeline/deploy/deploy.ts";
import type { Fleet } from "../../pipeline/fleet/fleet.ts";
import { armMaker } from "../../pipeline/replay/replay-arms.ts";
import { takesInterval } from "../../scenario/resolve-protocol.ts";
import type { Written } from "../../scenario/scenario.ts";
import { planFleet, recommendStudy } from "../../studies/recommend/recommend.ts";

/** `fallbacks` are its defaults, and `check` refuses a fleet before any work. */
export type Choosing = {
  fallbacks: Written;
  check(fleet: Fleet): void;
  assign(fleet: Fleet, run: RunTasks): Promise<Assignment[]>;
};

/** Trials take most of a search's time, so unless the models are named only so many devices run them. */
const MOST_TRIED = 24;

const TOLD: Choosing = {
  fallbacks: {},
  check: refuseMisfits,
  assign: async (fleet, run) => assignFirmware(armMaker(fleet, await commission(fleet, run))("tuned", "tuned")),
};

/** Unless the models are named, the search is of those that need no warmup and no rounds, which take minutes. */
export function startChoosing(written: Written): Choosing {
  if ("model" in written) return TOLD;
  const usual = {
    models: ["seasonal", ...Object.keys(models).filter(isPlugged)],
    schedules: written.schedule ?? "every:1",
  };
  const suit = (fleet: Fleet): Fleet =>
    "models" in written || takesInterval("seasonal", fleet.protocol)
      ? fleet
      : fleet.vary({ models: ["ridge", ...usual.models.slice(1)], commission: "local" });
  return {
    fallbacks: { ...recommendStudy.fallbacks!({ ...usual, ...written }), ...usual },
    check: (fleet) => recommendStudy.check(suit(fleet)),
    assign: (fleet, run) => planFleet(suit(fleet), run, "models" in written ? undefined : MOST_TRIED),
  };
}
