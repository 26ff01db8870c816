// `study tuning`: whether each device's own rate and warmup length beat shared ones.
import { accuracyOf, intervalOf } from "../../reports/breakdowns.ts";
import { fewDigits, rounded, tenths } from "../../reports/format.ts";
import { gained, harmedOf, versus } from "../../reports/phrases.ts";
import { ratesFor } from "../../simulator/rates.ts";
import { UNTUNED_STEPS } from "../../simulator/warmup.ts";
import type { Fleet } from "../run/fleet.ts";
import type { Run, Study } from "../run/study.ts";
import { armsOf, oracleRate, replayArms } from "./arms.ts";
import { commission, deployFleet, poolRates, refuseMisfits, tuneFleet, warmUpFleet } from "./commission.ts";
import { Evidence, type Measured } from "./evidence.ts";

const SHARED_WARMUP = "shared-warmup";

/** Every rate that any device rehearses. */
function ratesOf(fleets: Fleet[]): number[] {
  const grids = fleets.flatMap((fleet) =>
    deployFleet(fleet).flatMap(({ deployment }) =>
      deployment.level === "adaptive" ? ratesFor(deployment.adaptation.optimizer, fleet.scenario.rates) : [],
    ),
  );
  return [...new Set(grids.length > 0 ? grids : [fleets[0].scenario.sharedRate])].sort((a, b) => a - b);
}

async function measure(fleet: Fleet, rates: number[], steps: number, run: Run): Promise<Measured> {
  const [devices, alike] = await Promise.all([
    commission(fleet, run),
    warmUpFleet(fleet, deployFleet(fleet), run, { milestones: [steps], keep: "best" }).then((warmed) =>
      tuneFleet(fleet, warmed, run),
    ),
  ]);
  const arm = armsOf(fleet, devices);
  const chosen = [
    arm("static", "static"),
    arm("tuned", "tuned"),
    arm("shared", fleet.scenario.sharedRate),
    arm("pooled", "tuned", { devices: poolRates(devices) }),
    arm("site-pooled", "tuned", { devices: poolRates(devices, ({ site }) => site) }),
    arm(SHARED_WARMUP, "tuned", { devices: alike }),
  ];
  const arms = await replayArms(chosen[0], [...chosen, ...rates.map((rate) => arm(`shared@${rate}`, rate))], run);
  return {
    devices,
    arms: [
      ...arms,
      oracleRate(
        "oracle",
        arms.filter(({ name }) => /^shared(@|$)/.test(name)),
      ),
    ],
  };
}

function answerOf(evidence: Evidence, sharedRate: number, steps: number): string {
  const [tuned, shared, pooled] = ["tuned", "shared", "pooled"].map((name) => evidence.arm(name));
  if (tuned.updates === 0) return "No device adapted, so there is nothing to tune.";
  if (!evidence.results("tuned").some(({ rateFrom }) => rateFrom === "rehearsal")) {
    return `No device could rehearse a rate, so tuning cannot be judged here. The shared rate ${gained(shared)}.`;
  }
  const picks = [
    ...new Set(evidence.results("pooled").flatMap(({ rate, rateFrom }) => (rateFrom === "pool" ? [rate] : []))),
  ];
  const cost = tuned.commissioningEnergyJoules - shared.commissioningEnergyJoules;
  return [
    `Tuning each device ${gained(tuned)} and harmed ${harmedOf(tuned)}.`,
    `It ${versus(evidence.compare("tuned", "shared"), `the shared rate ${sharedRate}`)}; that rate harmed ${fewDigits(shared.harmed)}.`,
    `It ${versus(evidence.compare("tuned", "pooled"), "one rate pooled from the fleet's rehearsals")}; that rate, ${picks.join(" or ")}, harmed ${fewDigits(pooled.harmed)}.`,
    `Each device's own warmup length ${versus(evidence.compare("tuned", SHARED_WARMUP), `a shared ${steps} steps`)}.`,
    `Rehearsal costs a modelled ${rounded(cost)} J for each device, which is ${tenths((100 * cost) / tuned.commissioningEnergyJoules)}% of its commissioning.`,
  ].join(" ");
}

export const tuningStudy: Study = {
  check: refuseMisfits,
  async conduct(fleets, run) {
    const { sharedRate, warmupMax } = fleets[0].scenario;
    const rates = ratesOf(fleets);
    const steps = Math.min(UNTUNED_STEPS, warmupMax);
    const evidence = await Evidence.gather(fleets, (fleet) => measure(fleet, rates, steps, run));
    const comparisons = evidence.arms.map(({ name }) => evidence.compare("tuned", name));
    const rows = evidence.arms.map((arm, index) => ({
      arm: arm.name,
      ...accuracyOf(arm),
      differing: comparisons[index].differing,
      ...intervalOf("tunedAheadPoints", comparisons[index].whereDifferent),
      commissioningJoules: arm.commissioningEnergyJoules,
    }));
    return evidence.conclude({
      answer: answerOf(evidence, sharedRate, steps),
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
