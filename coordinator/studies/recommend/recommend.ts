// `meterfleet recommend` asks what to put on each meter, and how that then does on the test half.

import { hasPrior, isSolved, needsFleet, partsOf, startsFromWarmup } from "../../../meter-agent/firmware.ts";
import { isOtherModel } from "../../../meter-agent/learners/guard.ts";
import { models } from "../../../meter-agent/registry.ts";
import { benefitByArm } from "../../../reports/charts/figure.ts";
import { accuracyOf } from "../../../reports/tables/breakdowns.ts";
import type { RunTasks } from "../../execution/run-tasks.ts";
import { commission, fitDevice, operationsOf, warmUpFleet } from "../../pipeline/commission/commission.ts";
import { type Arm, type Assignment, assignNaive } from "../../pipeline/deploy/assignments.ts";
import {
  type Commissioned,
  deployFleet,
  hasSubset,
  refuseLoneNetwork,
  refuseUnknownParts,
  refuseUnknownSubset,
} from "../../pipeline/deploy/deploy.ts";
import type { Fleet } from "../../pipeline/fleet/fleet.ts";
import { listLateFleets, USUAL_JOINING } from "../../pipeline/fleet/late-joiners.ts";
import { armMaker, replayArms } from "../../pipeline/replay/replay-arms.ts";
import type { LateCohort } from "../../pipeline/results/late-results.ts";
import { StudyResults } from "../../pipeline/results/study-results.ts";
import { takesInterval } from "../../scenario/resolve-protocol.ts";
import { SettingError } from "../../scenario/setting-error.ts";
import type { Study } from "../study.ts";
import { writeAnswer } from "./answer.ts";
import { checkLookbacks, fits, listChoices, usualOrder } from "./choices.ts";
import { type Choice, Families } from "./families.ts";
import { buildPlanRows, COMMON, FROZEN, finalistRows, planFigure, RECOMMENDED, type Searched } from "./plan.ts";
import { type DeviceChoice, type DeviceGroup, Search } from "./search.ts";

function makeBaseline(fleet: Fleet): Fleet {
  return fleet.vary({ model: "dlinear", commission: "local" });
}

async function assign(
  device: Commissioned,
  choice: Choice | undefined,
  { operations, peakBytes, traffic }: DeviceChoice,
  search: Search,
): Promise<Assignment> {
  const { baseline, run } = search;
  if (!choice) return assignNaive(device, baseline.protocol, false);
  const { firmware, lookback } = choice;
  const { fleet } = search.families.find(choice)!;
  const { model, adaptive, fallback } = partsOf(firmware);
  const warmup =
    adaptive && !startsFromWarmup(model)
      ? await fitDevice(device.ref, { protocol: fleet.protocol, settings: adaptive }, run)
      : await search.families.warmUp(choice, device);
  const guard = isOtherModel(fallback, model, lookback) ? device.warmup : undefined;
  // A row counts these warmups by itself, and the search has counted all but a fit that starts from nothing.
  const counted = (startsFromWarmup(model) ? operationsOf(warmup) : 0) + (guard ? operationsOf(guard) : 0);
  const tuning = {
    from: "rehearsal" as const,
    grid: [],
    errors: [],
    chosen: adaptive ?? null,
    operations: operations - counted,
    peakBytes,
  };
  return {
    device: { ...device, warmup: { ...warmup, traffic: traffic ?? warmup.traffic }, guard, tuning },
    protocol: fleet.protocol,
    firmware,
    deployed: true,
  };
}

function freeze(assignment: Assignment): Assignment {
  const { model } = partsOf(assignment.firmware);
  return model ? { ...assignment, firmware: { learner: "frozen", model } } : assignment;
}

/**
 * Gives each device's firmware, from its history alone. `forecast` calls this with no test to follow. At most `mostTried`
 * devices, spread over the fleet, run trials, and the rest take their choice as late ones do.
 */
export async function planFleet(
  fleet: Fleet,
  run: RunTasks,
  mostTried = Number.POSITIVE_INFINITY,
): Promise<Assignment[]> {
  const baseline = makeBaseline(fleet);
  const deployed = deployFleet(baseline.vary({ adapt: "auto", optimizer: "auto" }));
  // The baseline's model is warmed up only if some choice may take it as a guard.
  const devices = fleet.scenario.models!.every(hasPrior) ? deployed : await warmUpFleet(baseline, deployed, run);
  const search = new Search(baseline, new Families(fleet, run), run);
  const every = Math.max(1, Math.ceil(devices.length / mostTried));
  const { groups, deviceChoices } = await search.choose(devices.filter((_, at) => at % every === 0));
  return Promise.all(
    devices.map((device, at) => {
      const chosen = at % every === 0 ? deviceChoices[at / every] : inheritChoice(device, groups, search);
      return assign(device, chosen.picked, chosen, search);
    }),
  );
}

/**
 * A late device has too few windows to try anything, so it takes the early devices' choice, or else their best finalist that suits it.
 * Its history may be too short for their lookbacks, and then it takes one of them at the baseline's.
 */
function inheritChoice(device: Commissioned, groups: DeviceGroup[], search: Search): DeviceChoice {
  const { baseline } = search;
  const finalists = groups
    .toSorted((a, b) => b.devices.length - a.devices.length)
    .flatMap((group) => [
      ...group.finalists.slice(group.chosen, group.chosen + 1),
      ...group.finalists.toSorted((a, b) => (a.score ?? 0) - (b.score ?? 0)),
    ]);
  const shortened = finalists.map(({ firmware }) => ({ firmware, lookback: baseline.protocol.lookback }));
  const suits = (choice: Choice): boolean | undefined =>
    fits(choice, baseline, device) && search.families.find(choice)?.isOpenTo(device);
  const picked =
    [...finalists, ...shortened].find(suits) ?? usualOrder(listChoices(baseline, device), baseline).find(suits);
  return { picked, tried: false, validationError: null, operations: 0, peakBytes: 0 };
}

/** The static arm comes first. Late devices have no `common` choice apart from their own. */
function makeArms(baseline: Fleet, devices: Commissioned[], picked: Assignment[], common?: Assignment[]): Arm[] {
  const arm = armMaker(baseline, devices);
  return [
    arm("static", "static"),
    arm("tuned", "tuned"),
    arm(FROZEN, picked.map(freeze)),
    ...(common ? [arm(COMMON, common)] : []),
    arm(RECOMMENDED, picked),
  ];
}

async function measureLate(joining: Fleet, groups: DeviceGroup[], run: RunTasks): Promise<LateCohort> {
  const cohort = makeBaseline(joining);
  const devices = await commission(cohort.vary({ adapt: "auto", optimizer: "auto" }), run);
  const search = new Search(cohort, new Families(joining, run), run);
  const picked = await Promise.all(
    devices.map(async (device) => {
      const chosen = inheritChoice(device, groups, search);
      const assignment = await assign(device, chosen.picked, chosen, search);
      return { ...assignment, device: { ...assignment.device, tuning: undefined } };
    }),
  );
  const arms = makeArms(cohort, devices, picked);
  return { fleet: cohort, arms: await replayArms(arms[0], arms, run, RECOMMENDED) };
}

async function measure(fleet: Fleet, run: RunTasks): Promise<Searched> {
  const baseline = makeBaseline(fleet);
  // `--adapt` and `--optimizer` narrow the search, and not the baseline.
  const devices = await commission(baseline.vary({ adapt: "auto", optimizer: "auto" }), run);
  const search = new Search(baseline, new Families(fleet, run), run);
  const { groups, deviceChoices } = await search.choose(devices);
  const assignAll = (which: "picked" | "common"): Promise<Assignment[]> =>
    Promise.all(deviceChoices.map((chosen, at) => assign(devices[at], chosen[which], chosen, search)));
  const [picked, common] = await Promise.all([assignAll("picked"), assignAll("common")]);
  const arms = makeArms(baseline, devices, picked, common);
  const [replayed, ...late] = await Promise.all([
    replayArms(arms[0], arms, run, RECOMMENDED),
    ...listLateFleets(baseline).map((cohort) =>
      measureLate(cohort.vary({ commission: fleet.scenario.commission }), groups, run),
    ),
  ]);
  return { devices, groups, deviceChoices, arms: replayed, late };
}

export const recommendStudy: Study = {
  fallbacks({ model, models: named, lookback = "auto", schedule, optimizer = "auto", commission, preset }) {
    const solved = Object.keys(models).filter(
      (name) => isSolved(name) && !(commission === "local" && needsFleet(name)),
    );
    const usual = model ?? (optimizer === "auto" ? ["dlinear", ...solved] : "dlinear");
    const mayPool = String(named ?? usual)
      .split(",")
      .some((name) => hasPrior(name.trim()));
    return {
      ...(!preset && USUAL_JOINING),
      models: usual,
      schedules: schedule ?? ["every:1", "every:7", "drift:1.3"],
      ...(lookback !== "auto" && { lookbacks: lookback }),
      ...(mayPool && { commission: "fleet" }),
    };
  },
  variants: (fleet) => [makeBaseline(fleet)],
  check(fleet) {
    const { grid } = fleet.scenario.written;
    const axis = (["model", "lookback"] as const).find((name) => grid?.[name]);
    if (axis) throw new SettingError(["grid", axis], `cannot be used in recommend. List them under ${axis}s.`);
    const fleets = fleet.scenario.models!.map((model) => ({ ...fleet, scenario: { ...fleet.scenario, model } }));
    if (!fleets.some(hasSubset)) refuseUnknownSubset(fleets[0], "adapt");
    if (fleet.scenario.commission === "fleet" && !fleet.scenario.models!.some(hasPrior))
      throw new SettingError(
        ["commission"],
        "fleet gives seasonal its prior and its network, so it needs seasonal among --models.",
      );
    for (const varied of fleets) refuseLoneNetwork(varied);
    if (fleets.length === 1) refuseUnknownParts(fleets[0]);
    // This refuses an interval that no model can take, and names the cause.
    if (!fleets.some(({ scenario, protocol }) => takesInterval(scenario.model, protocol)))
      fleet.vary({ model: fleets[0].scenario.model });
    checkLookbacks(makeBaseline(fleet));
  },
  async run(fleets, run) {
    const studyResults = await StudyResults.gather(fleets, (fleet) => measure(fleet, run));
    const rows = studyResults.arms.map((arm) => ({
      arm: arm.name,
      ...accuracyOf(arm),
      worstPercent: arm.benefit.worst,
      ramBytes: arm.ramBytes,
      flashBytes: arm.flashBytes,
      stalenessHours: arm.stalenessHours,
      yearlyJoules: arm.yearlyJoules,
    }));
    return studyResults.conclude({
      answer: writeAnswer(studyResults, fleets[0].scenario.energy),
      figures: [
        planFigure(studyResults),
        benefitByArm("recommend", "What the model gains, and what adapting adds", studyResults.arms.slice(1)),
      ],
      scope: "in the baseline",
      comparisons: ["tuned", FROZEN, COMMON].map((name) => studyResults.compare(RECOMMENDED, name)),
      notes: ["plan.csv has each meter's choice, made from readings before the test alone."],
      tables: [
        {
          name: "recommend",
          title:
            "On the test half. Static and tuned are DLinear's, and every benefit is against static. Energy is modelled.",
          rows,
        },
        {
          name: "finalists",
          title:
            "The finalists, before the drift start: the devices that took each, how far it was behind a device's best on average, and the weight that a device's own errors got.",
          rows: studyResults.cells.flatMap(finalistRows),
        },
      ],
      records: [{ name: "plan", rows: studyResults.cells.flatMap(buildPlanRows) }],
    });
  },
};
