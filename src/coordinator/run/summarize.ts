import { DAY, MINUTE, timeAt } from "../../datasets/time.ts";
import type { Findings, Period, Setup, Summary } from "../../reports/summary.ts";
import { hashOf } from "../jobs/task.ts";
import { budgetOf } from "../scenario/resolve.ts";
import type { Fleet } from "./fleet.ts";

function setupOf({ scenario, protocol, axis, driftStart, devices }: Fleet): Setup {
  const { lookback, horizon } = protocol;
  const period = (from: number, steps: number): Period => ({
    from: new Date(timeAt(axis, from)).toISOString(),
    to: new Date(timeAt(axis, from + steps - 1)).toISOString(),
    days: (steps * axis.interval) / DAY,
  });
  return {
    files: scenario.files,
    meters: devices.reduce((count, device) => count + device.meters.length, 0),
    intervalMinutes: axis.interval / MINUTE,
    model: scenario.model,
    lookback,
    horizon,
    rules: protocol.rules,
    training: period(0, driftStart),
    test: period(driftStart, axis.length - driftStart),
    budget: budgetOf(scenario),
    profile: scenario.profile,
    seed: scenario.seed,
  };
}

type Facts = Pick<Summary, "version" | "fingerprint" | "engine" | "folder"> & {
  timing: Omit<Summary["timing"], "measuredUpdates">;
};

export function summarize(
  fleet: Fleet,
  { answer, notes, arms, comparisons, commissioning, tables, measuredUpdates }: Findings,
  facts: Facts,
): Summary {
  return {
    format: 1,
    synthetic: fleet.scenario.files.length === 0,
    setup: setupOf(fleet),
    devices: fleet.devices.length,
    excluded: fleet.excluded,
    answer,
    notes,
    arms,
    comparisons,
    commissioning,
    digest: hashOf(JSON.stringify(tables)),
    ...facts,
    timing: { ...facts.timing, measuredUpdates },
  };
}
