// `study schedule` sets periodic against drift-triggered updates, at equal shares of updates.

import { formatIntervalEnd, formatSchedule } from "../../common/format.ts";
import { type Estimate, interpolate } from "../../common/statistics.ts";
import type { Schedule } from "../../meter-agent/device/schedules.ts";
import { ERROR, type Figure } from "../../reports/charts/figure.ts";
import { certainty, gained } from "../../reports/phrases.ts";
import { benefitOf } from "../../reports/results.ts";
import { accuracyOf, intervalOf } from "../../reports/tables/breakdowns.ts";
import type { RunTasks } from "../execution/run-tasks.ts";
import { tuneFleet, warmUpFleet } from "../pipeline/commission/commission.ts";
import { deployFleet, refuseMisfits } from "../pipeline/deploy/deploy.ts";
import type { Fleet } from "../pipeline/fleet/fleet.ts";
import { armMaker, replayArms } from "../pipeline/replay/replay-arms.ts";
import { type Measured, StudyResults } from "../pipeline/results/study-results.ts";
import type { Study } from "./study.ts";

const PERIODIC = [1, 2, 4, 8, 16].map((parameter) => ({ name: "every", parameter }));
const TRIGGERED = [1.1, 1.3, 1.5, 2, 3].map((parameter) => ({ name: "drift", parameter }));

async function measure(fleet: Fleet, schedules: Schedule[], run: RunTasks): Promise<Measured> {
  // Devices have room for the scenario's schedule, and rehearse on every window whatever that is.
  const warmed = await warmUpFleet(fleet, deployFleet(fleet), run);
  const devices = await tuneFleet(fleet.vary({ schedule: PERIODIC[0] }), warmed, run);
  const arm = armMaker(fleet, devices);
  const arms = [arm("static", "static"), ...schedules.map((schedule) => arm({ schedule }, "tuned", { schedule }))];
  return { devices, arms: await replayArms(arms[0], arms, run, formatSchedule(fleet.scenario.schedule)) };
}

/** Estimates the cut in each device's error against its own periodic curve at as many updates. Static is that curve's zero. */
function overPeriodic(name: string, studyResults: StudyResults): Estimate {
  const curves = ["static", ...PERIODIC.map(formatSchedule)].map((arm) => studyResults.results(arm));
  const results = studyResults.results(name);
  const cuts = results.map(({ mse, updates }, device) => {
    const periodic = curves.map((curve) => [curve[device].updates, curve[device].mse]);
    return benefitOf(mse, interpolate(periodic, updates));
  });
  return studyResults.estimate(results, cuts);
}

export const scheduleStudy: Study = {
  check: refuseMisfits,
  async run(fleets, run) {
    const asked = fleets[0].scenario.schedule;
    const others = [...PERIODIC, ...TRIGGERED].map(formatSchedule).includes(formatSchedule(asked))
      ? TRIGGERED
      : [...TRIGGERED, asked];
    const studyResults = await StudyResults.gather(fleets, (fleet) => measure(fleet, [...PERIODIC, ...others], run));
    const cuts = new Map(others.map(formatSchedule).map((name) => [name, overPeriodic(name, studyResults)]));
    const ranked = [...cuts].sort(([, a], [, b]) => b.median - a.median);
    const describe = ([name, cut]: (typeof ranked)[number]): string =>
      `${formatIntervalEnd(cut.median)}% at ${name} (${certainty(cut)})`;
    const clear = (isSo: (cut: Estimate) => boolean): number => ranked.filter(([, cut]) => isSo(cut)).length;
    const verdict = `It is clearly ahead at ${clear(({ low }) => low! > 0)} of ${ranked.length} settings, and clearly behind at ${clear(({ high }) => high! < 0)}.`;
    const answer = [
      `Updating when the error rises, against as many updates at fixed times, cut the error by a median that runs from ${describe(ranked[ranked.length - 1])} to ${describe(ranked[0])}.`,
      ...(ranked[0][1].low === null ? [] : [verdict]),
      `Updating on every window ${gained(studyResults.arm("every:1"))}.`,
    ].join(" ");
    const rows = studyResults.arms.map((arm) => ({
      schedule: arm.name,
      updatedPercent: 100 * arm.updateShare,
      ...accuracyOf(arm),
      ...intervalOf("overPeriodicPercent", cuts.get(arm.name)),
      stalenessHours: arm.stalenessHours,
      updateJoules: arm.energyJoules,
    }));
    const title =
      "Each device at its one rehearsed rate. The periodic curve is interpolated linearly; energy is modelled.";
    const figure: Figure = {
      name: "schedule",
      title: "Error by share of windows updated on",
      caption: "The numbers are K in every:K, and T in drift:T.",
      kind: "lines",
      x: { label: "Windows updated on", unit: "percent" },
      y: ERROR,
      points: studyResults.arms
        .map((arm) => ({
          x: 100 * arm.updateShare,
          y: arm.mse,
          name: arm.name,
          series: cuts.has(arm.name) ? "triggered" : "periodic",
          note: studyResults.varies(arm).schedule?.parameter.toString(),
        }))
        .sort((a, b) => a.x - b.x),
    };
    return studyResults.conclude({ answer, figures: [figure], tables: [{ name: "schedule", title, rows }] });
  },
};
