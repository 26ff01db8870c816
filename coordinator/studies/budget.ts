// `study budget` asks what still fits, and still pays, as memory shrinks.

import { compact, formatBytes, formatFirmware, tenths } from "../../common/format.ts";
import { BENEFIT, estimated, type Figure, WITH_INTERVALS } from "../../reports/charts/figure.ts";
import { gained, versus } from "../../reports/phrases.ts";
import { accuracyOf } from "../../reports/tables/breakdowns.ts";
import type { RunTasks } from "../execution/run-tasks.ts";
import { tuneFleet, warmUpFleet } from "../pipeline/commission/commission.ts";
import { deployFleet, NO_LIMIT, rebudget, refuseUnknownParts } from "../pipeline/deploy/deploy.ts";
import type { Fleet } from "../pipeline/fleet/fleet.ts";
import { armMaker, replayArms } from "../pipeline/replay/replay-arms.ts";
import { listNeeds } from "../pipeline/results/needs-figure.ts";
import { type Measured, StudyResults } from "../pipeline/results/study-results.ts";
import type { Study } from "./study.ts";

const PAPER_BYTES = 192_000;
const SHARE_KEPT = 0.9;
const UNLIMITED = "unlimited";
const BY_CLASS = "classes";

/** Lists the budgets at which the fleet's largest device can take another firmware. */
function listThresholds(fleet: Fleet): number[] {
  const needs = listNeeds(fleet).map(({ bytes }) => bytes);
  // A firmware is never taken if one that is tried before it needs no more.
  return needs.filter((need, at) => needs.slice(0, at).every((earlier) => earlier > need));
}

function listBudgets(fleets: Fleet[]): number[] {
  const needs = fleets.flatMap(listThresholds);
  const largest = Math.max(...needs);
  const roomy = largest >= PAPER_BYTES ? [1000 * Math.ceil((1.25 * largest) / 1000)] : [];
  const usual = [0, ...needs, PAPER_BYTES, ...roomy];
  return [...new Set(fleets[0].scenario.budgets ?? usual)].filter((bytes) => bytes !== null).sort((a, b) => a - b);
}

const nameOf = (bytes: number): string => `${bytes}B`;

async function measure(fleet: Fleet, budgets: number[], run: RunTasks): Promise<Measured> {
  const warmed = await warmUpFleet(fleet, rebudget(fleet, fleet.devices, NO_LIMIT), run);
  const budgeted = warmed.map((device, at) => ({ ...device, hardware: fleet.devices[at].hardware }));
  const deployed = new Map(budgets.map((bytes) => [nameOf(bytes), rebudget(fleet, budgeted, { bytes })]));
  deployed.set(UNLIMITED, warmed);
  if (fleet.scenario.classes) deployed.set(BY_CLASS, deployFleet(fleet, budgeted));

  const arm = armMaker(fleet, warmed);
  const tuned = await Promise.all(
    [...deployed].map(async ([name, devices]) => arm(name, "tuned", { devices: await tuneFleet(fleet, devices, run) })),
  );
  // Whatever holds a device back even with no limit on its memory, such as its flash, is worth a note.
  return {
    devices: rebudget(fleet, budgeted, { bytes: null }),
    arms: await replayArms(arm("static", "static"), [arm("static", "static"), ...tuned], run, UNLIMITED),
  };
}

function keepsBenefit(studyResults: StudyResults, bytes: number): boolean {
  const { firmware, benefit } = studyResults.arm(nameOf(bytes));
  const unlimited = studyResults.arm(UNLIMITED).benefit.median;
  return unlimited > 0 && !firmware.undeployable && benefit.median >= SHARE_KEPT * unlimited;
}

function findSmallest(studyResults: StudyResults, budgets: number[]): number | undefined {
  return budgets.find((bytes) => keepsBenefit(studyResults, bytes));
}

function writeAnswer(studyResults: StudyResults, budgets: number[], counted: string): string {
  const unlimited = studyResults.arm(UNLIMITED);
  if (unlimited.benefit.median <= 0) return `No budget makes adapting pay here: with no limit it ${gained(unlimited)}.`;
  const smallest = findSmallest(studyResults, budgets);
  if (smallest === undefined)
    return `None of these budgets keeps 90% of the benefit: with no limit, adapting ${gained(unlimited)}.`;
  const arm = studyResults.arm(nameOf(smallest));
  const lapses = budgets.filter((bytes) => bytes > smallest && !keepsBenefit(studyResults, bytes)).map(formatBytes);
  return compact([
    `The smallest budget that keeps 90% of the unlimited benefit is ${formatBytes(smallest)} of ${counted} (${smallest} bytes), where devices run ${formatFirmware(arm.firmware)}.`,
    `There adapting ${gained(arm)}, against ${tenths(unlimited.benefit.median)}% with no limit.`,
    `That budget ${versus(studyResults.compare(arm.name, UNLIMITED), "no limit")}.`,
    lapses.length > 0 && `More is not always better: what devices choose at ${lapses.join(", ")} keeps less than 90%.`,
  ]).join(" ");
}

function buildFigure(studyResults: StudyResults, budgets: number[], counted: string): Figure {
  const smallest = findSmallest(studyResults, budgets);
  const unlimited = studyResults.arm(UNLIMITED).benefit.median;
  const points = budgets.flatMap((bytes) => {
    const { benefit, firmware } = studyResults.arm(nameOf(bytes));
    const series = Object.keys(firmware).length > 1 ? "mixed" : Object.keys(firmware)[0];
    const note = bytes === smallest ? `the answer: ${formatBytes(bytes)}` : undefined;
    return firmware.undeployable ? [] : { x: bytes, ...estimated(benefit), series, note };
  });
  return {
    name: "budget",
    title: "Benefit by budget",
    caption: `${WITH_INTERVALS}${points.length < budgets.length ? " Budgets in which some device can run nothing are only in the table." : ""}`,
    kind: "dots",
    x: { label: `Budget of ${counted}`, unit: "bytes" },
    y: BENEFIT,
    points,
    rules: [
      { x: PAPER_BYTES, label: formatBytes(PAPER_BYTES) },
      { y: unlimited, label: "no limit" },
      ...(unlimited > 0 ? [{ y: SHARE_KEPT * unlimited, label: "90% of that" }] : []),
    ],
  };
}

export const budgetStudy: Study = {
  // Even a fixed choice is meant to stop fitting here.
  check: refuseUnknownParts,
  async run(fleets, run) {
    const budgets = listBudgets(fleets);
    const studyResults = await StudyResults.gather(fleets, (fleet) => measure(fleet, budgets, run));
    const arms = studyResults.arms.slice(1);
    const rows = arms.map((arm, index) => ({
      budgetBytes: budgets[index] ?? arm.name,
      runs: formatFirmware(arm.firmware),
      static: arm.firmware.static ?? 0,
      undeployable: arm.firmware.undeployable ?? 0,
      ramBytes: arm.ramBytes,
      stateBytes: arm.stateBytes,
      ...(fleets[0].scenario.memory && { samples: arm.memorySamples }),
      ...accuracyOf(arm),
      updateJoules: arm.energyJoules,
    }));
    const counted = fleets[0].scenario.budgetCounts === "ram" ? "RAM" : "state";
    const smallest = findSmallest(studyResults, budgets);
    return studyResults.conclude({
      lead: smallest === undefined ? UNLIMITED : nameOf(smallest),
      answer: writeAnswer(studyResults, budgets, counted),
      figures: [buildFigure(studyResults, budgets, counted)],
      comparisons: arms
        .filter(({ name }) => name !== UNLIMITED)
        .map(({ name }) => studyResults.compare(name, UNLIMITED)),
      tables: [
        {
          name: "budget",
          title: "By budget, with tuned rates. Benefit is against the static model with no limit; energy is modelled.",
          rows,
        },
      ],
    });
  },
};
