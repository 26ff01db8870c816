// This file lists all that a fleet's head end releases under `--privacy`, and finds the noise that their sum needs.
import { countOf } from "../../../common/format.ts";
import { issueStride, windowSpan } from "../../../meter-agent/device/windows.ts";
import { models } from "../../../meter-agent/registry.ts";
import type { Table } from "../../../reports/summary.ts";
import type { RoundRules } from "../../../simulator/federation/warmup-rounds.ts";
import { computeEpsilon, findNoise, type Release } from "../../../simulator/privacy/accountant.ts";
import { roundRulesOf, windowsBetweenRounds } from "../../scenario/conditions.ts";
import type { Scenario } from "../../scenario/scenario.ts";
import { SettingError } from "../../scenario/setting-error.ts";
import type { Fleet } from "../fleet/fleet.ts";

/** Noise is the same for any cohort, so every device is asked; and each round adds some, so there are few. */
export const PRIVATE_DEFAULTS = { cohort: 100_000, roundsMax: 20, clip: 0.15 };

/** These strategies need only the mean change, so what they do with it costs no more privacy. */
const COVERED_STRATEGIES = ["fedavg", "fedadam"];

const USUAL_DELTA = 1e-5;
/** In a large fleet, δ is at most this share of one over its size. */
const DELTA_FOR_EACH_DEVICE = 0.1;

type PrivacyPlan = {
  epsilon: number;
  delta: number;
  noise: number;
  commissioning: Release;
  test: Release;
  prior: Required<Release>;
};

const plans = new WeakMap<Fleet, PrivacyPlan>();

export function countCommissioningRounds({ roundsMax, warmupMax, localSteps }: Scenario): number {
  return Math.min(roundsMax, Math.ceil(warmupMax / localSteps));
}

/** No round follows the test's last forecast. */
function countTestRounds({ scenario, protocol, table, driftStart }: Fleet): number {
  if (scenario.roundEvery === undefined) return 0;
  const afterTheFirst = Math.floor((table.axis.length - driftStart - windowSpan(protocol)) / issueStride(protocol));
  return Math.floor(afterTheFirst / windowsBetweenRounds(scenario, protocol));
}

function planPrivacy(fleet: Fleet): PrivacyPlan {
  return plans.getOrInsertComputed(fleet, ({ scenario, devices }) => {
    const model = models[scenario.model];
    const delta = Math.min(USUAL_DELTA, DELTA_FOR_EACH_DEVICE / devices.length);
    const commissioning = {
      sampling: Math.min(1, scenario.cohort / devices.length),
      count: model.build ? countCommissioningRounds(scenario) : 0,
    };
    const test = { sampling: 1, count: countTestRounds(fleet) };
    // A prior counts for as much as all the rounds of its network would, if each of those asked everyone.
    const prior = {
      sampling: 1,
      count: model.measurePrior ? 1 : 0,
      share: 1 / Math.sqrt(Math.max(1, commissioning.count)),
    };
    const releases = [commissioning, test, prior].filter(({ count }) => count > 0);
    const noise = findNoise(releases, scenario.privacy!, delta);
    return { epsilon: computeEpsilon(releases, noise, delta), delta, noise, commissioning, test, prior };
  });
}

/** Returns the rules of the fleet's rounds, with any noise. */
export function buildRoundRules(fleet: Fleet): RoundRules {
  const rules = roundRulesOf(fleet.scenario);
  if (fleet.scenario.privacy === undefined) return rules;
  const { noise, commissioning } = planPrivacy(fleet);
  return { ...rules, privacy: { noise, sampling: commissioning.sampling } };
}

/** Returns the noise on the sums of the fleet's prior, in units of their bound, if they get any. */
export function findPriorNoise(fleet: Fleet): number | undefined {
  if (fleet.scenario.privacy === undefined) return undefined;
  const { noise, prior } = planPrivacy(fleet);
  return prior.share * noise;
}

/** Refuses whatever would send something that the bound does not cover. */
export function checkPrivacy({ scenario }: Fleet): void {
  const { privacy, strategy, arms } = scenario;
  if (privacy === undefined) return;
  if (!COVERED_STRATEGIES.includes(strategy.name))
    throw new SettingError(
      ["strategy"],
      `${strategy.name} needs each device's own update, and --privacy covers only their noisy sum. Use ${COVERED_STRATEGIES.join(" or ")}.`,
    );
  if (arms.includes("pooled"))
    throw new SettingError(
      ["arms"],
      "has pooled, for which devices send their errors, and --privacy does not cover those.",
    );
}

/** Tabulates the guarantee of each private fleet. */
export function tabulatePrivacy(fleets: Fleet[]): Table[] {
  const rows = fleets
    .filter(({ scenario }) => scenario.privacy !== undefined)
    .map((fleet) => {
      const { epsilon, delta, noise, commissioning, test, prior } = planPrivacy(fleet);
      const hasRounds = commissioning.count > 0;
      return {
        devices: fleet.devices.length,
        epsilon,
        delta,
        ...(hasRounds && {
          clip: fleet.scenario.clip!,
          noiseMultiplier: noise,
          askedPercent: 100 * commissioning.sampling,
          rounds: commissioning.count,
          testRounds: test.count,
        }),
        ...(prior.count > 0 && { priorNoiseMultiplier: findPriorNoise(fleet)! }),
      };
    });
  const distinct = [...new Map(rows.map((row) => [JSON.stringify(row), row])).values()];
  const scope = rows.length > 1 ? ` Each of ${countOf(rows.length, "fleet")} has that bound by itself.` : "";
  const title = `Differential privacy of the shared models, against adding or removing one device's whole contribution. The head end is trusted, and its noise is seeded, since this is a simulation. The errors in these results are not private.${scope}`;
  return rows.length > 0 ? [{ name: "privacy", title, rows: distinct }] : [];
}
