// `meterfleet run`: the standard arms on one fleet.
import { randomStream } from "../../datasets/random.ts";
import { answerOf } from "../../reports/answer.ts";
import { compareArms, devicesTable, summarizeArm } from "../../reports/results.ts";
import type { Findings } from "../../reports/summary.ts";
import { PROFILES } from "../../simulator/profiles.ts";
import type { Fleet } from "../run/fleet.ts";
import type { Run, Study } from "../run/study.ts";
import type { ArmName } from "../scenario/options.ts";
import type { Scenario } from "../scenario/scenario.ts";
import { type Arm, replayArms } from "./arms.ts";
import { deployFleet, tuneFleet, warmUpFleet } from "./commission.ts";
import { commissioningOf, notesOn } from "./notes.ts";

const WEEKLY = { every: 7 };

function armOf(name: ArmName, { sharedRate, schedule }: Scenario): Arm {
  if (name === "naive" || name === "static") return { name, runs: name };
  return {
    name,
    runs: "adaptive",
    tuned: name !== "shared",
    rate: sharedRate,
    schedule: name === "weekly" ? WEEKLY : schedule,
  };
}

async function conduct(fleet: Fleet, run: Run): Promise<Findings> {
  const { scenario } = fleet;
  const arms = scenario.arms.map((name) => armOf(name, scenario));
  let devices = await warmUpFleet(fleet, deployFleet(fleet), run);
  if (arms.some((arm) => arm.runs === "adaptive" && arm.tuned))
    devices = await tuneFleet(fleet, devices, scenario.schedule, run);
  // Every benefit is against static, whether or not that is shown.
  const [baseline, ...replayed] = await replayArms(fleet, devices, [armOf("static", scenario), ...arms], run);

  // Each interval draws the same resamples, so that it does not depend on which other arms were run.
  const resampling = (): (() => number) => randomStream(scenario.seed, "fleet", "bootstrap");
  const summaries = replayed.map(({ results }) => summarizeArm(results, baseline.results, resampling()));
  const [tuned, shared] = ["tuned", "shared"].map((name) => replayed.find(({ arm }) => arm.name === name)?.results);
  const tuning = tuned && shared ? compareArms(tuned, shared, baseline.results, resampling()) : undefined;
  return {
    answer: answerOf(summaries, devices.length, tuning),
    notes: notesOn(devices),
    arms: summaries,
    comparisons: tuning ? [tuning] : [],
    commissioning: commissioningOf(devices),
    tables: [
      devicesTable(
        replayed.map(({ results }) => results),
        baseline.results,
      ),
    ],
    measuredUpdates: replayed.map(({ arm, updateSeconds }) => {
      const seconds = updateSeconds / devices.length;
      return { arm: arm.name, seconds, proxyJoules: seconds * PROFILES.paper.watts };
    }),
  };
}

export const standardStudy: Study = { name: "run", check: deployFleet, conduct };
