import { DAY, MINUTE, timeAt } from "../../../common/time.ts";
import { issueStride } from "../../../meter-agent/device/windows.ts";
import type { Findings, Outline, Period, Setup, Summary } from "../../../reports/summary.ts";
import { sha256 } from "../../execution/tasks/task.ts";
import { CONDITIONS, changedIn } from "../../scenario/conditions.ts";
import { type Fleet, measureClockOffset } from "../fleet/fleet.ts";
import { hardwareOf } from "../fleet/hardware.ts";
import { listLateFleets, listLeftOut } from "../fleet/late-joiners.ts";

/** The time of day of the first forecast, and the zone in whose standard time that is. */
export function issueTimeOf(fleet: Fleet): {
  issueAt: string;
  timezone: string | null;
} {
  const time = timeAt(fleet.table.axis, fleet.driftStart);
  return {
    issueAt: new Date(time + measureClockOffset(fleet)).toISOString().slice(11, 16),
    timezone: fleet.scenario.timezone ?? null,
  };
}

function setupOf(fleet: Fleet): Setup {
  const { scenario, protocol, driftStart, devices } = fleet;
  const { axis, gatheredFrom = [] } = fleet.table;
  const { budget, profile } = hardwareOf(scenario);
  const period = (from: number, steps: number): Period => ({
    from: new Date(timeAt(axis, from)).toISOString(),
    to: new Date(timeAt(axis, from + steps - 1)).toISOString(),
    days: (steps * axis.interval) / DAY,
  });
  const leftOut = listLeftOut(fleet).length;
  const inPeriods = driftStart === axis.length;
  const trained = Math.min(driftStart, protocol.history ?? driftStart);
  return {
    data: scenario.data,
    files: scenario.files,
    meters: devices.reduce((count, device) => count + device.meters.length, 0),
    devices: devices.length,
    excludedMeters: leftOut,
    ...(leftOut < fleet.excluded.length && { lateMeters: fleet.excluded.length - leftOut }),
    intervalMinutes: axis.interval / MINUTE,
    gatheredFromMinutes: gatheredFrom.map((interval) => interval / MINUTE),
    ...issueTimeOf(fleet),
    clockOffsetMinutes: measureClockOffset(fleet) / MINUTE,
    ...(inPeriods && { issueAt: null }),
    model: scenario.model,
    lookback: scenario.target === undefined ? protocol.lookback : devices[0].ref.channels - 1,
    horizon: scenario.target === undefined ? protocol.horizon : 1,
    lead: protocol.lead ?? 0,
    issueEvery: scenario.target === undefined ? issueStride(protocol) : 1,
    rules: protocol.rules,
    filled: protocol.filled,
    screen: scenario.screen,
    training: period(driftStart - trained, trained),
    test: inPeriods ? period(0, axis.length) : period(driftStart, axis.length - driftStart),
    ...(inPeriods && { periods: scenario.periods, target: scenario.target ?? null }),
    budget: inPeriods ? { ...budget, bytes: null } : budget,
    profile,
    classes: (scenario.classes ?? []).map(({ name }) => name),
    conditions: changedIn(scenario, CONDITIONS),
    seed: scenario.seed,
  };
}

function distinct<Item>(items: Item[]): Item[] {
  return [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];
}

type Facts = Pick<Summary, "study" | "version" | "fingerprint" | "plugins" | "engine" | "folder"> & {
  timing: Omit<Summary["timing"], "measuredUpdates">;
};

/** The cells' fleets, those that the study made of them, and the settings that it varied. */
export type Scope = { fleets: Fleet[]; variants: Fleet[]; varied: string[] };

export function outlineRun({ fleets, variants, varied }: Scope): Outline {
  return {
    synthetic: fleets.some(({ scenario }) => scenario.files.length === 0),
    setup: setupOf(fleets[0]),
    cells: fleets.length > 1 ? fleets.map(setupOf) : [],
    variants: variants.map(setupOf),
    varied,
  };
}

export function summarize(scope: Scope, findings: Findings, facts: Facts): Summary {
  const { fleets, variants } = scope;
  const simulated = variants.length > 0 ? variants : fleets;
  const { records, measuredUpdates, deviceDetails, ...said } = findings;
  // A file's name is no part of a result, and nor is a task's key, which changes with the code.
  const results = JSON.stringify(records, (key, value) => (key === "data" || key === "task" ? undefined : value));
  return {
    format: 1,
    ...outlineRun(scope),
    devices: new Set(
      [...simulated, ...simulated.flatMap(listLateFleets)].flatMap(({ scenario, devices }) =>
        devices.map(({ ref }) => JSON.stringify([scenario.data, ref.id])),
      ),
    ).size,
    excluded: distinct(simulated.flatMap(listLeftOut)),
    ...said,
    digest: sha256(results),
    ...facts,
    timing: { ...facts.timing, measuredUpdates },
  };
}
