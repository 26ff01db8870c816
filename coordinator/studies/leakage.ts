// `study leakage` asks how much the benefit grows when a device trains on targets that later forecasts are scored on.

import { tenths } from "../../common/format.ts";
import { benefitByArm } from "../../reports/charts/figure.ts";
import { gained, versus } from "../../reports/phrases.ts";
import { accuracyOf } from "../../reports/tables/breakdowns.ts";
import type { RunTasks } from "../execution/run-tasks.ts";
import { warmUpFleet } from "../pipeline/commission/commission.ts";
import { deployFleet, refuseMisfits, refuseSolved } from "../pipeline/deploy/deploy.ts";
import type { Fleet } from "../pipeline/fleet/fleet.ts";
import { armMaker, replayArms } from "../pipeline/replay/replay-arms.ts";
import { type Measured, StudyResults } from "../pipeline/results/study-results.ts";
import { SettingError } from "../scenario/setting-error.ts";
import type { Study } from "./study.ts";

async function measure(fleet: Fleet, run: RunTasks): Promise<Measured> {
  const devices = await warmUpFleet(fleet, deployFleet(fleet), run);
  const arm = armMaker(fleet, devices);
  const [apart, overlapping] = [arm("static", "static"), arm("static-overlapping", "static", { order: "leaky" })];
  const arms = await Promise.all([
    replayArms(apart, [apart, arm("clean", "shared")], run, "clean"),
    replayArms(
      overlapping,
      [overlapping, arm("leaky", "shared", { order: "leaky" }), arm("delayed", "shared", { order: "delayed" })],
      run,
    ),
  ]);
  return { devices, arms: arms.flat() };
}

export const leakageStudy: Study = {
  check(fleet) {
    refuseSolved(fleet, "step to take on windows that overlap");
    refuseMisfits(fleet);
    if (fleet.protocol.horizon === 1)
      throw new SettingError(["horizon"], "must be over 1 step for the leakage study, or no windows overlap.");
  },
  async run(fleets, run) {
    const studyResults = await StudyResults.gather(fleets, (fleet) => measure(fleet, run));
    const inflation = studyResults.compare("leaky", "delayed");
    const answer = [
      `Learning from readings that are later scored (leaky) shows a median benefit of ${tenths(studyResults.arm("leaky").benefit.median)}%, against ${tenths(studyResults.arm("delayed").benefit.median)}% when each update waits until its readings are past (delayed).`,
      `The gap is what the leak adds: leaky ${versus(inflation)}.`,
      `With no leak and no overlap between windows (clean), adapting ${gained(studyResults.arm("clean"))}.`,
    ].join(" ");
    const rows = studyResults.arms.map((arm) => ({ arm: arm.name, ...accuracyOf(arm), updates: arm.updates }));
    const adapting = ["leaky", "delayed", "clean"].map((name) => studyResults.arm(name));
    const title = "At the shared rate, each against static on its own windows. No real device could run the leaky arm.";
    return studyResults.conclude({
      answer,
      figures: [benefitByArm("leakage", "Benefit with and without the leak", adapting)],
      comparisons: [inflation],
      tables: [{ name: "leakage", title, rows }],
    });
  },
};
