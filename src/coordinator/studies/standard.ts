// `meterfleet run`: the standard arms on one fleet.
import { settingsTable } from "../../reports/breakdowns.ts";
import { formatBytes, rounded, tenths } from "../../reports/format.ts";
import { gained, harmedOf, versus } from "../../reports/phrases.ts";
import type { Comparison, Table } from "../../reports/summary.ts";
import type { Fleet } from "../run/fleet.ts";
import type { Run, Study } from "../run/study.ts";
import type { ArmName } from "../scenario/options.ts";
import { type Arm, armsOf, replayArms } from "./arms.ts";
import { commission, deployFleet, poolRates, refuseMisfits, warmUpFleet } from "./commission.ts";
import { Evidence, type Measured } from "./evidence.ts";
import { forecastFiles } from "./forecasts.ts";

const REHEARSED: ArmName[] = ["pooled", "tuned", "weekly"];

async function measure(fleet: Fleet, run: Run): Promise<Measured> {
  const { arms: names, sharedRate, saveForecasts } = fleet.scenario;
  const devices = names.some((name) => REHEARSED.includes(name))
    ? await commission(fleet, run)
    : await warmUpFleet(fleet, deployFleet(fleet), run);
  const arm = armsOf(fleet, devices);
  const all: Record<ArmName, Arm> = {
    naive: arm("naive", "naive"),
    static: arm("static", "static"),
    shared: arm("shared", sharedRate),
    pooled: arm("pooled", "tuned", { devices: poolRates(devices) }),
    tuned: arm("tuned", "tuned"),
    weekly: arm("weekly", "tuned", { schedule: { name: "every", parameter: 7 } }),
  };
  const arms = names.map((name) => ({ ...all[name], keepForecasts: saveForecasts }));
  return { devices, arms: await replayArms(all.static, arms, run) };
}

function answerOf({ arms }: Evidence, comparisons: Comparison[], settings: Table | undefined): string {
  const adapting = arms.filter(({ updates }) => updates > 0);
  const arm = adapting.find(({ name }) => name === "tuned") ?? adapting[0];
  if (!arm) return "No device adapted in this run.";
  const medians = (settings?.rows ?? []).filter((row) => row.arm === arm.name).map(({ benefit }) => benefit as number);
  return [
    `Adapting (${arm.name}) ${gained(arm)} over never updating, and harmed ${harmedOf(arm)}.`,
    ...(settings
      ? [
          `Over the ${medians.length} settings below, that median ran from ${tenths(Math.min(...medians))}% to ${tenths(Math.max(...medians))}%.`,
        ]
      : []),
    `A device needed up to ${formatBytes(arm.ramBytes)} of RAM, and its updates a modelled ${rounded(arm.energyJoules)} J over the test.`,
    ...comparisons.map((comparison) => `Tuned ${versus(comparison)}.`),
  ].join(" ");
}

export const standardStudy: Study = {
  check: refuseMisfits,
  async conduct(fleets, run) {
    const { arms: names, saveForecasts, seeds } = fleets[0].scenario;
    const evidence = await Evidence.gather(fleets, (fleet) => measure(fleet, run));
    const rivals = (["shared", "pooled"] as const).filter((name) => names.includes(name) && names.includes("tuned"));
    const comparisons = rivals.map((name) => evidence.compare("tuned", name));
    const rows = evidence.cells.flatMap(({ arms }) => arms.flatMap(({ results }) => results));
    const settings = fleets.length > seeds ? settingsTable(rows, (results) => evidence.summarize(results)) : undefined;
    return {
      ...evidence.conclude({
        answer: answerOf(evidence, comparisons, settings),
        comparisons,
        tables: settings ? [settings] : [],
      }),
      exports: saveForecasts
        ? forecastFiles(
            fleets,
            evidence.cells.map(({ arms }) => arms),
          )
        : [],
    };
  },
};
