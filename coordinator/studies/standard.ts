// `meterfleet run` replays the standard arms on one fleet.

import { compact, tenths } from "../../common/format.ts";
import { DAY } from "../../common/time.ts";
import type { Schedule } from "../../meter-agent/device/schedules.ts";
import { learningStride } from "../../meter-agent/device/windows.ts";
import { isPlugged } from "../../meter-agent/firmware.ts";
import { describeGain, versus } from "../../reports/phrases.ts";
import type { Comparison, Table } from "../../reports/summary.ts";
import { settingsTable } from "../../reports/tables/breakdowns.ts";
import type { Protocol } from "../../simulator/protocol.ts";
import type { RunTasks } from "../execution/run-tasks.ts";
import { guardFleet, inheritRates, poolRates, tuneFleet, warmUpFleet } from "../pipeline/commission/commission.ts";
import { checkPrivacy, PRIVATE_DEFAULTS, tabulatePrivacy } from "../pipeline/commission/privacy.ts";
import type { Arm } from "../pipeline/deploy/assignments.ts";
import { type Commissioned, deployFleet, refuseMisfits } from "../pipeline/deploy/deploy.ts";
import type { Fleet } from "../pipeline/fleet/fleet.ts";
import { listLateFleets, USUAL_JOINING } from "../pipeline/fleet/late-joiners.ts";
import { armMaker, replayArms } from "../pipeline/replay/replay-arms.ts";
import { checkRounds, sharingOf } from "../pipeline/replay/streams.ts";
import { buildNeedsFigures } from "../pipeline/results/needs-figure.ts";
import { explainNoAdapting, squeezed } from "../pipeline/results/notes.ts";
import { type Measured, StudyResults } from "../pipeline/results/study-results.ts";
import { type ArmName, USUAL_ARMS } from "../scenario/options/options.ts";
import { SettingError } from "../scenario/setting-error.ts";
import type { Study } from "./study.ts";

function listArmNames({ scenario: { arms, roundEvery } }: Fleet): ArmName[] {
  return roundEvery === undefined || arms.includes("federated") ? arms : [...arms, "federated"];
}

/** A device learns from all of a week's windows at once. The newest alone would always be of one weekday. */
function weeklySchedule(protocol: Protocol): Schedule {
  return {
    name: "batch",
    parameter: Math.max(1, Math.round((7 * DAY) / (learningStride(protocol) * protocol.interval))),
  };
}

/** `elders` are the early devices, if the fleet is a late one. Late devices take no part in rounds during the test. */
async function measureArms(fleet: Fleet, run: RunTasks, elders?: Commissioned[]): Promise<Measured> {
  const names = listArmNames(fleet).filter((name) => !elders || name !== "federated");
  const warmed = await warmUpFleet(fleet, deployFleet(fleet), run);
  const arm = armMaker(fleet, warmed);
  const tuned = names.some((name) => ["pooled", "tuned", "weekly"].includes(name))
    ? tuneFleet(fleet, warmed, run)
    : warmed;
  const all: Record<ArmName, () => Promise<Arm>> = {
    naive: async () => arm("naive", "naive"),
    "last-week": async () => arm("last-week", "last-week"),
    static: async () => arm("static", "static"),
    shared: async () => arm("shared", "shared"),
    pooled: async () =>
      arm("pooled", "tuned", { devices: elders ? inheritRates(await tuned, elders) : poolRates(await tuned) }),
    tuned: async () => arm("tuned", "tuned", { devices: await tuned }),
    guarded: async () => arm("guarded", "tuned", { devices: await guardFleet(fleet, warmed, run) }),
    weekly: async () => arm("weekly", "tuned", { devices: await tuned, schedule: weeklySchedule(fleet.protocol) }),
    federated: async () =>
      arm("federated", "tuned", {
        devices: await tuneFleet(fleet, deployFleet(fleet, warmed, undefined, sharingOf(fleet)), run),
      }),
  };
  const arms = await Promise.all(names.map((name) => all[name]()));
  const firstAdapting = names.find((name) => !["naive", "last-week", "static"].includes(name));
  const portrayed = names.includes("tuned") ? "tuned" : (firstAdapting ?? names.at(-1));
  return { devices: await tuned, arms: await replayArms(arm("static", "static"), arms, run, portrayed) };
}

async function measure(fleet: Fleet, run: RunTasks): Promise<Measured> {
  const early = await measureArms(fleet, run);
  const late = listLateFleets(fleet).map(async (cohort) => ({
    fleet: cohort,
    arms: (await measureArms(cohort, run, early.devices)).arms,
  }));
  return { ...early, late: await Promise.all(late) };
}

/** The answer has a sentence for each of these arms, with the words for the arms that it is set against. */
const ASKED: { arm: string; subject: string; rivals: Record<string, string> }[] = [
  {
    arm: "tuned",
    subject: "Tuning each device's rate",
    rivals: { shared: "the default rate", pooled: "the fleet's one best rate" },
  },
  { arm: "federated", subject: "Averaging with the fleet", rivals: { tuned: "learning alone" } },
];

function describeComparisons(comparisons: Comparison[]): string[] {
  return ASKED.flatMap(({ arm, subject, rivals }) => {
    const verdicts = comparisons
      .filter((comparison) => comparison.arm === arm)
      .map((comparison) => versus(comparison, rivals[comparison.against]));
    return verdicts.length > 0 ? `${subject} ${verdicts.join(", and ")}.` : [];
  });
}

function writeAnswer({ arms, cells }: StudyResults, comparisons: Comparison[], settings: Table | undefined): string {
  const adapting = arms.filter(({ updates }) => updates > 0);
  const arm = adapting.find(({ name }) => name === "tuned") ?? adapting[0];
  if (!arm) return explainNoAdapting(cells[0].devices);
  const medians = (settings?.rows ?? []).filter((row) => row.arm === arm.name).map(({ benefit }) => benefit as number);
  return compact([
    describeGain(arm, { adapting: true }),
    settings &&
      `Over the ${medians.length} settings below, that median ran from ${tenths(Math.min(...medians))}% to ${tenths(Math.max(...medians))}%.`,
    ...describeComparisons(comparisons),
  ]).join(" ");
}

export const standardStudy: Study = {
  fallbacks({ memory, privacy, preset, model, grid }) {
    const hasPlugged = [model, grid?.model].flat().map(String).some(isPlugged);
    const barred: string[] = compact([(memory || hasPlugged) && "weekly", privacy && "pooled"]);
    return {
      ...(!preset && USUAL_JOINING),
      ...(privacy && PRIVATE_DEFAULTS),
      ...(barred.length > 0 && !preset && { arms: USUAL_ARMS.filter((name) => !barred.includes(name)) }),
    };
  },
  check(fleet) {
    checkPrivacy(fleet);
    if (fleet.scenario.memory && fleet.scenario.arms.includes("weekly"))
      throw new SettingError(["arms"], "has weekly, and a device with --memory learns once in each --period.");
    if (isPlugged(fleet.scenario.model) && fleet.scenario.arms.includes("weekly"))
      throw new SettingError(["arms"], "has weekly, and a plug-in's learner takes one window at a time.");
    refuseMisfits(fleet);
    if (fleet.scenario.roundEvery !== undefined) checkRounds(fleet);
  },
  async run(fleets, run) {
    const { seeds } = fleets[0].scenario;
    const names = listArmNames(fleets[0]);
    const studyResults = await StudyResults.gather(fleets, (fleet) => measure(fleet, run));
    const beside = (...others: ArmName[]): ArmName[] =>
      others.filter((name) => names.includes(name) && names.includes("tuned"));
    const comparisons = [
      ...beside("shared", "pooled").map((name) => studyResults.compare("tuned", name)),
      ...beside("guarded", "federated").map((name) => studyResults.compare(name, "tuned")),
    ];
    const notes = beside("guarded", "federated").flatMap((name) =>
      squeezed(studyResults.results(name), studyResults.results("tuned"), name === "guarded" ? "the guard" : "rounds"),
    );
    const rows = studyResults.cells.flatMap(({ arms }) => arms).flatMap(({ results }) => results);
    const settings =
      fleets.length > seeds ? settingsTable(rows, (results) => studyResults.summarize(results)) : undefined;
    return studyResults.conclude({
      answer: writeAnswer(studyResults, comparisons, settings),
      adapting: true,
      figures: fleets.length > seeds ? [] : buildNeedsFigures(fleets.slice(0, 1)),
      comparisons,
      notes,
      tables: [...compact([settings]), ...tabulatePrivacy(fleets)],
    });
  },
};
