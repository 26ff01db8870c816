// This file brings what earlier versions stored up to today's form.

import type { Adaptive, Firmware } from "../../meter-agent/firmware.ts";
import { buildHeadline } from "../../reports/phrases.ts";
import type { ArmSummary, Headline, Setup, Summary } from "../../reports/summary.ts";
import { type FitSpec, usualFit } from "../../simulator/commissioning/fitting.ts";
import { PROFILES, type Profile, toMilliampHours } from "../../simulator/costs/profiles.ts";
import { DAYS_A_YEAR } from "../../simulator/costs/running.ts";
import type { Written } from "../scenario/scenario.ts";

/** A stored scenario spells out every default of its version. These are the rules that 0.2.0 had no setting for. */
const RULES_UNTIL_0_2: Written = { issueAt: "any", phaseMax: "0", screen: "off", rollback: "off", gatherShare: "100%" };

export function migrateScenario(stored: Written): Written {
  return { ...RULES_UNTIL_0_2, ...stored };
}

/** Before 0.2.0 no device had a radio or a memory. */
const COSTS_SINCE_0_2 = {
  memorySamples: 0,
  bytesUp: 0,
  bytesDown: 0,
  commissioningBytes: 0,
  radioEnergyJoules: 0,
  modelStalenessHours: null,
};

const MEASURES_SINCE_0_3 = {
  mae: null,
  rmse: null,
  mase: null,
  peakError: null,
  peakHours: null,
  coverage: null,
  intervalScore: null,
};

function withDefaults<Whole extends object>(stored: Whole, defaults: Partial<Whole>): Whole {
  return { ...stored, ...defaults, ...stored };
}

/** Until 0.2.0 a summary named no leading arm. It was the one whose meters the report `portrayed`, where that is known. */
export function migrateHeadline({ arms: listed, study, answer, setup }: Summary, portrayed?: string | null): Headline {
  const arms = listed.map((arm) => ("benefit" in arm ? migrateArm(arm, setup) : arm));
  const name = [portrayed, "recommended", "tuned"].find((wanted) => arms.some((arm) => arm.name === wanted));
  const { arm, sentence } = buildHeadline(arms, name, study === "run");
  // Gains were worded and sizes rounded otherwise then, so the answer's own words are kept where it has them.
  const [wanted, stored] = [sentence, answer].map((text) => text.split(/(?<=\.) /));
  const at = sentence
    ? stored.findIndex((text) => [`Adapting (${arm}) `, `The ${arm} arm `].some((start) => text.startsWith(start)))
    : -1;
  return { arm, sentence: at < 0 ? sentence : stored.slice(at, at + wanted.length).join(" ") };
}

/** Until 0.2.0 energy was given only for the test. */
function migrateArm(arm: ArmSummary, { test, profile }: Setup): ArmSummary {
  const yearlyJoules = ((arm.energyJoules + arm.forecastEnergyJoules) * DAYS_A_YEAR) / test.days;
  const yearlyMilliampHours = toMilliampHours(yearlyJoules, profile as Profile);
  return withDefaults(arm, { ...COSTS_SINCE_0_2, ...MEASURES_SINCE_0_3, yearlyJoules, yearlyMilliampHours });
}

export function migrateSummary(stored: Summary): Summary {
  const migrateSetup = (setup: Setup): Setup =>
    withDefaults(
      { ...setup, profile: withDefaults(setup.profile, { joulesPerByte: PROFILES.paper.joulesPerByte }) },
      {
        conditions: {},
        lead: 0,
        issueEvery: setup.horizon,
        issueAt: setup.periods ? null : setup.test.from.slice(11, 16),
        timezone: null,
        clockOffsetMinutes: 0,
        screen: "off",
        gatheredFromMinutes: [],
        excludedMeters: stored.excluded.length,
      },
    );
  return {
    ...withDefaults(stored, { figures: [], screening: null, headline: migrateHeadline(stored) }),
    setup: migrateSetup(stored.setup),
    cells: stored.cells.map(migrateSetup),
    variants: stored.variants.map(migrateSetup),
    arms: stored.arms.map((arm) => ("benefit" in arm ? migrateArm(arm, stored.setup) : arm)),
    commissioning: stored.commissioning && withDefaults(stored.commissioning, { together: [], medianStepsInPhase: 0 }),
    timing: withDefaults(stored.timing, { resumedTasks: 0 }),
  };
}

type FlatFirmware = {
  kind: "naive" | "static" | "adaptive";
  guard?: { model: string; lookback: number };
  memory?: object;
};

/** Until 0.2.0 a firmware was one flat record, whose fields implied its learners. */
export function migrateFirmware(stored: Firmware | FlatFirmware): Firmware {
  if ("learner" in stored) return stored;
  const { kind, guard, ...settings } = stored;
  const adaptive = "penalty" in settings ? "ridge" : settings.memory ? "memory" : "gradient";
  const inner = { learner: { naive: "naive", static: "frozen", adaptive }[kind], ...settings };
  return (guard ? { learner: "guard", inner, fallback: { learner: "frozen", ...guard } } : inner) as Firmware;
}

/** Until 0.2.0 only ridge was fitted, and its task named its constants alone. */
export function migrateFit(stored: FitSpec & { constants?: object }): Adaptive {
  return stored.settings ?? { ...usualFit("ridge"), ...stored.constants };
}
