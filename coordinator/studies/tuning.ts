// `study tuning` asks whether each device's own rate and warmup length beat shared ones.

import { compact, fewDigits, rounded, tenths } from "../../common/format.ts";
import { groupBy } from "../../common/statistics.ts";
import { isSolved, tunerOf } from "../../meter-agent/firmware.ts";
import type { Setting } from "../../meter-agent/learners/learner.ts";
import { BENEFIT, estimated, type Figure, WITH_INTERVALS } from "../../reports/charts/figure.ts";
import { gained, harmedOf, versus } from "../../reports/phrases.ts";
import { accuracyOf, intervalOf } from "../../reports/tables/breakdowns.ts";
import { UNTUNED_STEPS } from "../../simulator/commissioning/warmup.ts";
import type { RunTasks } from "../execution/run-tasks.ts";
import { commission, poolRates, tuneFleet, warmUpFleet } from "../pipeline/commission/commission.ts";
import { nameSetting } from "../pipeline/deploy/arm-name.ts";
import { deployFleet, refuseMisfits } from "../pipeline/deploy/deploy.ts";
import type { Fleet } from "../pipeline/fleet/fleet.ts";
import { armMaker, oracleRate, replayArms } from "../pipeline/replay/replay-arms.ts";
import { type Measured, StudyResults } from "../pipeline/results/study-results.ts";
import { SettingError } from "../scenario/setting-error.ts";
import type { Study } from "./study.ts";

const SHARED_WARMUP = "shared-warmup";

/** Lists every setting that any device rehearses. */
function listSettings(fleets: Fleet[]): Setting[] {
  const grids = fleets.flatMap((fleet) =>
    deployFleet(fleet).flatMap(({ deployment }) =>
      deployment.level === "adaptive"
        ? tunerOf(fleet.scenario.model).grid(deployment.adaptation.optimizer, fleet.scenario.rates)
        : [],
    ),
  );
  const { model, sharedRate } = fleets[0].scenario;
  const distinct = groupBy(grids.length > 0 ? grids : [tunerOf(model).usual(sharedRate)], nameSetting).map(
    ([first]) => first,
  );
  return distinct.sort((a, b) => ("rate" in a && "rate" in b ? a.rate - b.rate : 0));
}

/** Returns undefined where devices choose no length of their own. */
function chooseSharedSteps({ scenario: { model, commission, warmupMax } }: Fleet): number | undefined {
  return isSolved(model) || commission === "fleet" ? undefined : Math.min(UNTUNED_STEPS, warmupMax);
}

async function measure(fleet: Fleet, grid: Setting[], steps: number | undefined, run: RunTasks): Promise<Measured> {
  const [devices, alike] = await Promise.all([
    commission(fleet, run),
    steps &&
      warmUpFleet(fleet, deployFleet(fleet), run, { milestones: [steps], keep: "best" }).then((warmed) =>
        tuneFleet(fleet, warmed, run),
      ),
  ]);
  const arm = armMaker(fleet, devices);
  const chosen = [
    arm("static", "static"),
    arm("tuned", "tuned"),
    arm("shared", "shared"),
    arm("pooled", "tuned", { devices: poolRates(devices) }),
    arm("site-pooled", "tuned", { devices: poolRates(devices, ({ site }) => site) }),
    ...(alike ? [arm(SHARED_WARMUP, "tuned", { devices: alike })] : []),
  ];
  const swept = grid.map((setting) => arm({ kind: "shared", at: nameSetting(setting) }, setting));
  const arms = await replayArms(chosen[0], [...chosen, ...swept], run);
  const shared = arms.filter(({ varies }) => varies.kind === "shared");
  return { devices, arms: [...arms, oracleRate("oracle", shared)] };
}

function writeAnswer(studyResults: StudyResults, usual: Setting, steps: number | undefined): string {
  const noun = "rate" in usual ? "rate" : "settings" in usual ? "setting" : "discount/penalty";
  const [tuned, shared, pooled] = ["tuned", "shared", "pooled"].map((name) => studyResults.arm(name));
  if (tuned.updates === 0) return "No device adapted, so there is nothing to tune.";
  if (!studyResults.results("tuned").some(({ rateFrom }) => rateFrom === "rehearsal")) {
    return `No device could rehearse a rate, so tuning cannot be judged here. The shared rate ${gained(shared)}.`;
  }
  const picks = [
    ...new Set(
      studyResults.results("pooled").flatMap((result) => (result.rateFrom === "pool" ? nameSetting(result) : [])),
    ),
  ];
  const cost = tuned.commissioningEnergyJoules - shared.commissioningEnergyJoules;
  return compact([
    `Tuning each device ${gained(tuned)} and harmed ${harmedOf(tuned)}.`,
    `It ${versus(studyResults.compare("tuned", "shared"), `the shared ${noun} ${nameSetting(usual)}`)}; that ${noun} harmed ${fewDigits(shared.harmed)}.`,
    `It ${versus(studyResults.compare("tuned", "pooled"), `one ${noun} pooled from the fleet's rehearsals`)}; that ${noun}, ${picks.join(" or ")}, harmed ${fewDigits(pooled.harmed)}.`,
    steps &&
      `Each device's own warmup length ${versus(studyResults.compare("tuned", SHARED_WARMUP), `a shared ${steps} steps`)}.`,
    `Rehearsal costs a modelled ${rounded(cost)} J for each device, which is ${tenths((100 * cost) / tuned.commissioningEnergyJoules)}% of its commissioning.`,
  ]).join(" ");
}

function buildFigures(studyResults: StudyResults, grid: Setting[]): Figure[] {
  const byRate = grid.every((setting) => "rate" in setting);
  const x = { label: byRate ? "Learning rate" : "Discount/penalty", log: byRate };
  const picking = (arm: string, setting: Setting): number =>
    studyResults
      .results(arm)
      .filter((result) => result.rateFrom !== "fixed" && nameSetting(result) === nameSetting(setting)).length;
  return [
    {
      name: "tuning",
      title: "Benefit by the one rate that all share",
      caption: WITH_INTERVALS,
      kind: byRate ? "lines" : "ranges",
      x,
      y: BENEFIT,
      points: grid.map((setting) => ({
        x: "rate" in setting ? setting.rate : nameSetting(setting),
        ...estimated(studyResults.arm({ kind: "shared", at: nameSetting(setting) }).benefit),
        note: picking("pooled", setting) > 0 ? "pooled pick" : undefined,
      })),
      rules: [{ y: studyResults.arm("tuned").benefit.median, label: "each device tuned" }],
    },
    {
      name: "picks",
      title: "What devices picked for themselves",
      kind: "bars",
      x: { label: x.label },
      y: { label: "Devices" },
      points: grid.map((setting) => ({
        x: nameSetting(setting),
        y: picking("tuned", setting) / studyResults.cells.length,
      })),
    },
  ];
}

export const tuningStudy: Study = {
  check(fleet) {
    const models = [...new Set(fleet.scenario.written.grid?.model?.map(String))];
    const solved = models.find(isSolved);
    if (solved && models.length > 1)
      throw new SettingError(
        ["grid", "model"],
        `has ${solved} beside other models, and they tune different things. Study it alone.`,
      );
    refuseMisfits(fleet);
  },
  async run(fleets, run) {
    const { model, sharedRate } = fleets[0].scenario;
    const grid = listSettings(fleets);
    const steps = chooseSharedSteps(fleets[0]);
    const studyResults = await StudyResults.gather(fleets, (fleet) => measure(fleet, grid, steps, run));
    const comparisons = studyResults.arms.map(({ name }) => studyResults.compare("tuned", name));
    const rows = studyResults.arms.map((arm, index) => ({
      arm: arm.name,
      ...accuracyOf(arm),
      differing: comparisons[index].differing,
      ...intervalOf("tunedAheadPoints", comparisons[index].whereDifferent),
      commissioningJoules: arm.commissioningEnergyJoules,
    }));
    return studyResults.conclude({
      answer: writeAnswer(studyResults, tunerOf(model).usual(sharedRate), steps),
      figures: buildFigures(studyResults, grid),
      comparisons: comparisons.filter(({ against }) => against !== "tuned"),
      tables: [
        {
          name: "tuning",
          title:
            "Ways to choose a rate, and how far tuned is ahead of each on the devices where they differ. The oracle reads the test half; energy is modelled.",
          rows,
        },
      ],
    });
  },
};
