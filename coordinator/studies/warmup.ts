// `study warmup` asks how the length of warmup moves the static error, and with it the benefit.

import { rounded, tenths } from "../../common/format.ts";
import { mean, median } from "../../common/statistics.ts";
import { ERROR, type Figure } from "../../reports/charts/figure.ts";
import { gained, versus } from "../../reports/phrases.ts";
import type { DeviceResult } from "../../reports/results.ts";
import { accuracyOf } from "../../reports/tables/breakdowns.ts";
import { milestonesTo } from "../../simulator/commissioning/milestones.ts";
import type { RunTasks } from "../execution/run-tasks.ts";
import { stoppedAt, tuneFleet, warmUpFleet } from "../pipeline/commission/commission.ts";
import { deployFleet, refuseMisfits, refuseSolved } from "../pipeline/deploy/deploy.ts";
import type { Fleet } from "../pipeline/fleet/fleet.ts";
import { armMaker, pickEach, replayArms } from "../pipeline/replay/replay-arms.ts";
import { type Measured, StudyResults } from "../pipeline/results/study-results.ts";
import type { Study } from "./study.ts";

const MILESTONES = [50, 100, 200, 500, 1000, 2000, 4000, 8000, 20000, 50000];

async function measure(fleet: Fleet, milestones: number[], run: RunTasks): Promise<Measured> {
  const devices = await warmUpFleet(fleet, deployFleet(fleet), run, { milestones, keep: "all" });
  const pairs = await Promise.all(
    milestones.map(async (steps) => {
      const arm = armMaker(fleet, await tuneFleet(fleet, stoppedAt(steps, devices), run));
      const frozen = arm({ kind: "static", at: steps }, "static");
      const adapted = arm({ kind: "tuned", at: steps }, "tuned");
      return replayArms(frozen, [frozen, adapted], run, adapted.name);
    }),
  );
  const tuned = pairs.map(([, adapted]) => adapted);
  const missesPick = ({ warmupSteps }: DeviceResult, device: number): number =>
    Number(warmupSteps !== devices[device].warmup?.steps);
  const validation = pickEach("validation", tuned, missesPick, {});
  return {
    devices,
    arms: [...pairs.flat(), validation, pickEach("oracle", tuned, ({ staticMse }) => staticMse, { oracle: true })],
  };
}

export const warmupStudy: Study = {
  check(fleet) {
    refuseSolved(fleet, "length of warmup");
    refuseMisfits(fleet);
  },
  async run(fleets, run) {
    const milestones = milestonesTo(fleets[0].scenario.warmupMax, MILESTONES);
    const studyResults = await StudyResults.gather(fleets, (fleet) => measure(fleet, milestones, run));
    const rows = studyResults
      .armsWhere(({ kind }) => kind !== "static")
      .map((arm) => {
        const results = studyResults.results(arm.name);
        return {
          checkpoint: studyResults.varies(arm).at === undefined ? arm.name : "fixed",
          steps: median(results.map(({ warmupSteps }) => warmupSteps ?? 0)),
          staticError: mean(results.map(({ staticMse }) => staticMse)),
          ...accuracyOf(arm),
        };
      });
    const fixed = rows.slice(0, milestones.length);
    const lowest = fixed.reduce((best, row) => (row.staticError < best.staticError ? row : best));
    const benefits = fixed.map(({ benefit }) => benefit);
    const residual = studyResults.compare("validation", "oracle");
    const answer = [
      `The length of warmup alone moves the median benefit between ${tenths(Math.min(...benefits))}% and ${tenths(Math.max(...benefits))}%;`,
      `the static error is lowest at ${lowest.steps} steps (${rounded(lowest.staticError)}).`,
      `From the checkpoint that validation picks, adapting ${gained(studyResults.arm("validation"))}.`,
      `Judged by its benefit, that checkpoint ${versus(residual, "the one with the lowest static error in the test")}.`,
    ].join(" ");
    const title =
      "Tuned adaptation against the same checkpoint frozen. The oracle picks each device's checkpoint on the test half.";
    const figure: Figure = {
      name: "warmup",
      title: "Test error by length of warmup",
      caption:
        "The gap between the lines is the benefit. The picks are medians over devices, and the oracle's reads the test half.",
      kind: "lines",
      x: { label: "Warmup steps", log: true },
      y: ERROR,
      points: ["static", "tuned"].flatMap((series) =>
        milestones.map((steps) => ({ x: steps, y: studyResults.arm({ kind: series, at: steps }).mse, series })),
      ),
      rules: rows.slice(milestones.length).map(({ checkpoint, steps }) => ({ x: steps, label: `${checkpoint} pick` })),
    };
    return studyResults.conclude({
      answer,
      figures: [figure],
      comparisons: [residual],
      tables: [{ name: "warmup", title, rows }],
    });
  },
};
