// This file charts what a model needs against a budget that holds it back.
import { formatBytes } from "../../../common/format.ts";
import { partsOf } from "../../../meter-agent/firmware.ts";
import { sumFootprint } from "../../../meter-agent/program/budget.ts";
import type { Figure, Point } from "../../../reports/charts/figure.ts";
import { listFirmwares } from "../../../simulator/commissioning/deployment.ts";
import { designUnder } from "../../../simulator/protocol.ts";
import { hasSubset, learningOf, requestedAdaptation } from "../deploy/deploy.ts";
import type { Fleet } from "../fleet/fleet.ts";
import { hardwareOf } from "../fleet/hardware.ts";

/** `name` is the way of adapting, or "frozen". */
type Need = { name: string; bytes: number };

/** Lists what each firmware needs on the fleet's largest device, in the order that they are tried. */
export function listNeeds(fleet: Fleet): Need[] {
  const { model, budgetCounts } = fleet.scenario;
  const channels = fleet.devices.reduce((most, { ref }) => Math.max(most, ref.channels), 0);
  const firmwares = listFirmwares({ model, request: requestedAdaptation(fleet), ...learningOf(fleet) }, fleet.protocol);
  return firmwares.map((firmware) => {
    const adaptation = partsOf(firmware).adaptive?.adaptation;
    return {
      name: adaptation ? `${adaptation.subset} ${adaptation.optimizer}` : "frozen",
      bytes: sumFootprint(designUnder(fleet.protocol, firmware, channels).needs)[`${budgetCounts}Bytes`],
    };
  });
}

/** Each fleet has one model. Where all that they can run fits, or classes have their own budgets, there is no chart. */
export function buildNeedsFigures(fleets: Fleet[]): Figure[] {
  const { bytes: budget, counts } = hardwareOf(fleets[0].scenario).budget;
  if (budget === null || fleets[0].scenario.classes) return [];
  const points = fleets.filter(hasSubset).flatMap((fleet): Point[] => {
    const needs = listNeeds(fleet);
    const adapting = needs.slice(0, -1).sort((a, b) => a.bytes - b.bytes);
    return [...new Set([needs.at(-1), adapting[0], adapting.at(-1)])].flatMap((need) =>
      need
        ? {
            x: `${fleet.scenario.model}, ${need.name}`,
            y: need.bytes,
            note: need.bytes > budget ? "does not fit" : undefined,
          }
        : [],
    );
  });
  const counted = counts === "ram" ? "RAM" : "state";
  const figure: Figure = {
    name: "needs",
    title: "What is needed, against the budget",
    caption: "Each model frozen, and in its smallest and largest ways of adapting.",
    kind: "bars",
    x: { label: "Firmware" },
    y: { label: `Bytes of ${counted}`, unit: "bytes" },
    points,
    rules: [{ y: budget, label: `budget: ${formatBytes(budget)}` }],
  };
  return points.some(({ note }) => note) ? [figure] : [];
}
