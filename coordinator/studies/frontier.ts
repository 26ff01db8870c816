// `study frontier` charts error against memory and update latency, for every model, subset and optimizer.

import { formatBytes, rounded } from "../../common/format.ts";
import { undominated } from "../../common/statistics.ts";
import { nameOfMethod } from "../../meter-agent/device/memory/methods.ts";
import { isSolved, listAdaptations, needsFleet } from "../../meter-agent/firmware.ts";
import { models } from "../../meter-agent/registry.ts";
import { type Axis, ERROR, type Figure } from "../../reports/charts/figure.ts";
import { gained } from "../../reports/phrases.ts";
import type { ArmSummary } from "../../reports/summary.ts";
import { accuracyOf } from "../../reports/tables/breakdowns.ts";
import type { RunTasks } from "../execution/run-tasks.ts";
import { guardFleet, tuneFleet, warmUpFleet } from "../pipeline/commission/commission.ts";
import type { Varies } from "../pipeline/deploy/arm-name.ts";
import type { Arm } from "../pipeline/deploy/assignments.ts";
import {
  type Commissioned,
  deployFleet,
  hasSubset,
  NO_LIMIT,
  rebudget,
  refuseLoneNetwork,
  refuseUnknownSubset,
  requestedAdaptation,
} from "../pipeline/deploy/deploy.ts";
import type { Fleet } from "../pipeline/fleet/fleet.ts";
import { armMaker, replayArms } from "../pipeline/replay/replay-arms.ts";
import { buildNeedsFigures } from "../pipeline/results/needs-figure.ts";
import { type Measured, StudyResults } from "../pipeline/results/study-results.ts";
import { SettingError } from "../scenario/setting-error.ts";
import type { Study } from "./study.ts";

function varyModel(fleet: Fleet): Fleet[] {
  return fleet.scenario.models!.map((model) => fleet.vary({ model, memory: undefined }));
}

const LATENCY: Axis = { label: "Modelled latency of an update (ms)", log: true };
const ANY = { subset: "auto", optimizer: "auto" };

/** `unlimited` is the model frozen with no limit. The arms are under the budget: frozen, adapting in each way with a guard and without, and with each memory. */
async function commissionPoints(fleet: Fleet, run: RunTasks): Promise<{ unlimited: Arm; arms: Arm[] }> {
  const { model } = fleet.scenario;
  const warmed = await warmUpFleet(fleet, rebudget(fleet, fleet.devices, NO_LIMIT, ANY), run);
  const budgeted = warmed.map((device, at) => ({ ...device, hardware: fleet.devices[at].hardware }));
  const arm = armMaker(fleet, warmed);
  const adaptations = hasSubset(fleet) ? listAdaptations(model, requestedAdaptation(fleet)) : [];
  const tuned = async (varies: Varies, devices: Promise<Commissioned[]>): Promise<Arm> =>
    arm(varies, "tuned", { devices: await devices });
  const adapting = adaptations.flatMap((adaptation) => [
    tuned({ model, ...adaptation }, tuneFleet(fleet, deployFleet(fleet, budgeted, adaptation), run)),
    tuned({ model, ...adaptation, kind: "guarded" }, guardFleet(fleet, budgeted, run, adaptation)),
  ]);
  const remembering = (hasSubset(fleet) && !isSolved(model) ? fleet.scenario.methods! : []).map(async (memory) => {
    const varied = fleet.vary({ memory });
    const devices = await tuneFleet(varied, deployFleet(varied, budgeted), run);
    return armMaker(varied, devices)({ model, kind: nameOfMethod(memory) }, "tuned");
  });
  const frozen = arm({ model, kind: "static" }, "static", { devices: deployFleet(fleet, budgeted, ANY) });
  return {
    unlimited: arm(frozen.varies, "static"),
    arms: [frozen, ...(await Promise.all([...adapting, ...remembering]))],
  };
}

async function measure(fleet: Fleet, run: RunTasks): Promise<Measured> {
  const points = await Promise.all(varyModel(fleet).map((varied) => commissionPoints(varied, run)));
  const [{ unlimited }] = points;
  const arms = points.flatMap((point) => point.arms);
  const portrayed = points[0].arms[1] ?? points[0].arms[0];
  return { devices: unlimited.devices, arms: await replayArms(unlimited, arms, run, portrayed.name) };
}

export const frontierStudy: Study = {
  fallbacks: ({ model, memory, commission }) => ({
    models: model ?? Object.keys(models).filter((name) => commission === "fleet" || !needsFleet(name)),
    methods: memory ?? "dmshm,reservoir,der,clear",
  }),
  variants: varyModel,
  check(fleet) {
    if (fleet.scenario.written.grid?.model)
      throw new SettingError(["grid", "model"], "cannot be used in the frontier study. List them under models.");
    const fleets = varyModel(fleet);
    for (const varied of fleets) refuseLoneNetwork(varied);
    if (!fleets.some(hasSubset)) refuseUnknownSubset(fleets[0], "adapt");
  },
  async run(fleets, run) {
    const studyResults = await StudyResults.gather(fleets, (fleet) => measure(fleet, run));
    const memory = `${fleets[0].scenario.budgetCounts}Bytes` as const;
    const [baseline] = studyResults.arms;
    // An arm fits if every device runs what its name says.
    const fits = (arm: ArmSummary): boolean =>
      !arm.firmware.undeployable && (studyResults.varies(arm).kind === "static" || !arm.firmware.static);
    const points = studyResults.arms.filter(fits).sort((a, b) => a.mse - b.mse);
    const onAll = undominated(points, (arm) => [arm.mse, arm[memory], arm.updateMilliseconds]);
    const onMemory = undominated(points, (arm) => [arm.mse, arm[memory]]);
    const [best] = points;
    const answer = best
      ? [
          `${best.name} has the lowest error, ${rounded(best.mse)}, in ${formatBytes(best[memory])} of ${memory === "ramBytes" ? "RAM" : "state"}; against ${baseline.name} it ${gained(best)}.`,
          `Of the ${points.length} choices, no other beats these on error, size and update latency at once: ${[...onAll].map(({ name }) => name).join(", ")}.`,
        ].join(" ")
      : "Nothing fits this budget.";
    const rows = points.map((arm) => ({
      arm: arm.name,
      ...accuracyOf(arm),
      ramBytes: arm.ramBytes,
      stateBytes: arm.stateBytes,
      updateMilliseconds: arm.updateMilliseconds,
      undominated: onAll.has(arm),
      onMemoryAlone: onMemory.has(arm),
    }));
    const misfits = studyResults.arms.filter((arm) => !fits(arm)).map(({ name }) => name);
    const figureBy = (name: string, x: Axis, costOf: (arm: ArmSummary) => number): Figure[] => {
      const costly = points.filter((arm) => costOf(arm) > 0);
      const front = [...undominated(costly, (arm) => [arm.mse, costOf(arm)])].reverse();
      const figure: Figure = {
        name: `frontier-${name}`,
        title: `Error against ${name === "memory" ? "size" : name}`,
        caption: `Nothing here is lower in both than ${front.map((arm, at) => `${arm.name}\u00a0(${at + 1})`).join(", ")}.${costly.length < points.length ? " A choice that costs nothing is only in the table." : ""} Point at any choice, or tap it, for its name.`,
        kind: "dots",
        x,
        y: ERROR,
        points: costly.map((arm) => ({
          name: arm.name,
          x: costOf(arm),
          y: arm.mse,
          series: studyResults.varies(arm).model,
          note: front.includes(arm) ? `${front.indexOf(arm) + 1}` : undefined,
        })),
      };
      return costly.length > 0 ? [figure] : [];
    };
    const bytesAxis: Axis = { label: memory === "ramBytes" ? "RAM" : "State", unit: "bytes", log: true };
    return studyResults.conclude({
      answer,
      lead: best?.name,
      figures: [
        ...figureBy("memory", bytesAxis, (arm) => arm[memory]),
        ...figureBy("latency", LATENCY, (arm) => arm.updateMilliseconds),
        ...buildNeedsFigures(varyModel(fleets[0])),
      ],
      notes: misfits.length > 0 ? [`Left out, since they do not fit the budget: ${misfits.join(", ")}.`] : [],
      tables: [
        {
          name: "frontier",
          title: `In order of error, at tuned rates. Every benefit is against ${baseline.name}; latency is modelled.`,
          rows,
        },
      ],
    });
  },
};
