// This file shows what a search chose, as plan.csv, a table and a chart.

import { hasPrior, partsOf } from "../../../meter-agent/firmware.ts";
import type { Figure } from "../../../reports/charts/figure.ts";
import type { Row } from "../../../reports/summary.ts";
import { identityOf } from "../../../reports/tables/breakdowns.ts";
import { firmwareColumns } from "../../pipeline/results/device-rows.ts";
import type { Measured, StudyResults } from "../../pipeline/results/study-results.ts";
import type { Choice } from "./families.ts";
import type { DeviceChoice, DeviceGroup } from "./search.ts";

export const RECOMMENDED = "recommended";
export const FROZEN = "recommended-frozen";
export const COMMON = "fleet-choice";

export type Searched = Measured & { groups: DeviceGroup[]; deviceChoices: DeviceChoice[] };

export function describe({ lookback, firmware }: Choice): string {
  const columns = firmwareColumns({ firmware, deployed: true });
  const { subset, optimizer, rate, discount, penalty, settings, schedule, guarded } = columns;
  const { model } = partsOf(firmware);
  const way = hasPrior(model) ? `${subset} size` : `${subset} ${optimizer}`;
  const how = rate === null ? [`discount ${discount}`, `penalty ${penalty}`] : [way, `rate ${rate}`];
  return [
    hasPrior(model) ? model : `${model} at lookback ${lookback}`,
    ...(schedule ? [...(settings ? [settings] : how), schedule] : ["frozen"]),
    ...(guarded ? ["guarded"] : []),
  ].join(", ");
}

export function buildPlanRows({ devices, deviceChoices, arms }: Searched): Row[] {
  const { results } = arms.find(({ name }) => name === RECOMMENDED)!;
  return devices.flatMap(({ meters, hardware }, at) => {
    const { picked, common, validationError } = deviceChoices[at];
    const result = results[at];
    const { device, site, ramBytes, stateBytes, flashBytes, yearlyJoules } = result;
    const { model, lookback, ...cell } = identityOf(result);
    const { memory, memorySamples, ...firmware } = {
      model: picked ? model : null,
      lookback: picked ? lookback : null,
      ...firmwareColumns(
        picked ? { ...picked, deployed: true } : { firmware: { learner: "naive", period: 1 }, deployed: false },
      ),
    };
    return meters.map((meter) => ({
      meter,
      device,
      site,
      class: hardware.name,
      ...firmware,
      ramBytes,
      stateBytes,
      flashBytes,
      yearlyJoules,
      budgetBytes: hardware.budget.bytes,
      fleetChoice: picked !== undefined && picked === common,
      validationError,
      ...cell,
    }));
  });
}

/** `cell` numbers the search, where there are several. */
export function finalistRows({ groups, deviceChoices }: Searched, cell: number, cells: Searched[]): Row[] {
  return groups.flatMap(({ devices, finalists }) =>
    finalists
      .toSorted((a, b) => (a.score ?? 0) - (b.score ?? 0))
      .map((finalist) => ({
        choice: describe(finalist),
        ...(cells.length > 1 && { cell: cell + 1 }),
        ...(devices.some(({ hardware }) => hardware.name) && {
          class: [...new Set(devices.map(({ hardware }) => hardware.name ?? "none"))].join(", "),
        }),
        devices: deviceChoices.filter(({ picked }) => picked?.firmware === finalist.firmware).length,
        of: devices.length,
        behindPercent: finalist.score && 100 * (finalist.score - 1),
        trust: finalist.trust,
      })),
  );
}

export function planFigure({ cells }: StudyResults<Searched>): Figure {
  const choices = cells.flatMap(({ deviceChoices }) =>
    deviceChoices.map(({ picked }) => (picked ? describe(picked) : "nothing fits")),
  );
  const points = [...Map.groupBy(choices, (choice) => choice)].map(([x, { length }]) => ({
    x,
    y: length / cells.length,
  }));
  return {
    name: "plan",
    title: "The plan",
    kind: "bars",
    x: { label: "Firmware" },
    y: { label: "Devices" },
    points: points.sort((a, b) => b.y - a.y),
  };
}
