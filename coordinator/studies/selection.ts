// `study selection` asks how the rule that chooses meters, and taking filled readings as real, move the benefit.

import { NobodyLeft } from "../../common/errors.ts";
import { tenths } from "../../common/format.ts";
import { mean } from "../../common/statistics.ts";
import type { SelectionRule } from "../../datasets/rules.ts";
import { benefitByArm } from "../../reports/charts/figure.ts";
import { certainty } from "../../reports/phrases.ts";
import { accuracyOf } from "../../reports/tables/breakdowns.ts";
import type { RunTasks } from "../execution/run-tasks.ts";
import { commission } from "../pipeline/commission/commission.ts";
import { nameArm, type Varies } from "../pipeline/deploy/arm-name.ts";
import { refuseMisfits } from "../pipeline/deploy/deploy.ts";
import type { Fleet } from "../pipeline/fleet/fleet.ts";
import { armMaker, replayArms } from "../pipeline/replay/replay-arms.ts";
import { type Measured, StudyResults } from "../pipeline/results/study-results.ts";
import type { Study } from "./study.ts";

const FEW = 15;
const FILLED = ["real", "missing"] as const;

/** Returns the site that `--select` names, else the largest; `*` if no meter has one. */
function chooseSite({ scenario, table }: Fleet): string {
  const sites = [...Map.groupBy(table.meters, ({ site }) => site)]
    .filter(([site]) => site !== null)
    .sort(([, a], [, b]) => b.length - a.length);
  return scenario.select?.site ?? sites[0]?.[0] ?? "*";
}

/** Returns a fleet for each arm. One whose meters are all excluded is left out. */
function listVariants(fleet: Fleet): [Varies, Fleet][] {
  const site = chooseSite(fleet);
  const most = fleet.scenario.select?.most ?? FEW;
  const rules: Record<string, SelectionRule> = {
    "least-missing": { site, most, worst: false },
    "most-missing": { site, most, worst: true },
    site: { site, worst: false },
    fleet: { most, worst: false },
  };
  let refusal: NobodyLeft | undefined;
  const variants = Object.entries(rules).flatMap(([selection, select]) =>
    FILLED.flatMap((filled): [Varies, Fleet][] => {
      try {
        return [[{ selection, filled }, fleet.vary({ select, filled })]];
      } catch (error) {
        if (!(error instanceof NobodyLeft)) throw error;
        refusal = error;
        return [];
      }
    }),
  );
  if (variants.length === 0) throw refusal;
  return variants;
}

async function measure(fleet: Fleet, run: RunTasks): Promise<Measured> {
  const variants = await Promise.all(
    listVariants(fleet).map(async ([varies, varied]) => {
      const devices = await commission(varied, run);
      const arm = armMaker(varied, devices);
      const portrayed = varies.filled === "missing" ? nameArm(varies) : undefined;
      return { devices, arms: await replayArms(arm("static", "static"), [arm(varies, "tuned")], run, portrayed) };
    }),
  );
  // Each device is listed once, as the last variant that has it saw it.
  const devices = new Map(
    variants.flatMap((variant) => variant.devices.map((device) => [device.ref.id, device] as const)),
  );
  return { devices: [...devices.values()], arms: variants.flatMap(({ arms }) => arms) };
}

function spread(filled: string, studyResults: StudyResults): string {
  const ranked = studyResults
    .armsWhere((varies) => varies.filled === filled)
    .sort((a, b) => a.benefit.median - b.benefit.median);
  const [low, high] = [ranked[0], ranked.at(-1)].map(
    (arm) => arm && `${tenths(arm.benefit.median)}% (${studyResults.varies(arm).selection}; ${certainty(arm.benefit)})`,
  );
  return ranked.length > 0
    ? `the choice of meters moves the median benefit from ${low} to ${high}`
    : "every meter is excluded";
}

export const selectionStudy: Study = {
  variants: (fleet) => listVariants(fleet).map(([, varied]) => varied),
  check(fleet) {
    for (const [, varied] of listVariants(fleet)) refuseMisfits(varied);
  },
  async run(fleets, run) {
    const studyResults = await StudyResults.gather(fleets, (fleet) => measure(fleet, run));
    const rows = studyResults.arms.map((arm) => {
      const results = studyResults.results(arm.name);
      const { selection = null, filled = null } = studyResults.varies(arm);
      return {
        selection,
        filled,
        meters: Math.round(arm.devices * mean(results.map(({ meters }) => meters))),
        staticError: mean(results.map(({ staticMse }) => staticMse)),
        ...accuracyOf(arm),
        pooledPercent: arm.benefit.pooled,
      };
    });
    const site = chooseSite(fleets[0]);
    return studyResults.conclude({
      answer: `With filled gaps taken for real readings, as in the paper, ${spread("real", studyResults)}. With them left unscored, ${spread("missing", studyResults)}.`,
      figures: [benefitByArm("selection", "Benefit by choice of meters", studyResults.arms)],
      notes:
        fleets[0].scenario.meters && fleets[0].scenario.files.length > 0
          ? [`--meters cuts every selection to its first ${fleets[0].scenario.meters}.`]
          : [],
      tables: [
        {
          name: "selection",
          title: `Tuned against static. All but the fleet rule choose within ${site === "*" ? "all the meters" : `site ${site}`}.`,
          rows,
        },
      ],
    });
  },
};
