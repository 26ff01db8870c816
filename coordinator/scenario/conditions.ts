// The settings of memory, federation and the field, as the simulator takes them.

import type { Schedule } from "../../meter-agent/device/schedules.ts";
import type { Bits } from "../../meter-agent/device/update-messages.ts";
import { issueStride, learningStride } from "../../meter-agent/device/windows.ts";
import { isPlugged } from "../../meter-agent/firmware.ts";
import type { Memory } from "../../meter-agent/learners/memory.ts";
import { schedules } from "../../meter-agent/registry.ts";
import { RADIOS } from "../../simulator/costs/radios.ts";
import type { RoundRules } from "../../simulator/federation/warmup-rounds.ts";
import type { Protocol } from "../../simulator/protocol.ts";
import type { Field } from "../../simulator/replay/field-faults.ts";
import type { Group, Option } from "./options/option.ts";
import { optionTable } from "./options/options.ts";
import type { Scenario } from "./scenario.ts";
import { SettingError } from "./setting-error.ts";

/** The groups of settings that a result names where they are not at their defaults. */
export const CONDITIONS: Group[] = ["Replay buffer", "Federation", "Links", "Field"];

/** The settings of these groups that differ from their defaults, as written. */
export function changedIn(scenario: Scenario, groups: Group[]): Record<string, string> {
  const [values, written] = [scenario, scenario.written] as Record<string, unknown>[];
  const changed = Object.entries<Option<unknown>>(optionTable()).filter(
    ([name, { group, fallback, parse }]) =>
      groups.includes(group) && JSON.stringify(values[name]) !== JSON.stringify(fallback && parse(fallback)),
  );
  return Object.fromEntries(changed.map(([name]) => [name, String(written[name])]));
}

/** A setting that nothing would act on is refused. */
export function checkConditions(scenario: Scenario): void {
  const changed = changedIn(scenario, ["Device", ...CONDITIONS]);
  function refuse(names: string[], need: string): void {
    const idle = names.find((name) => name in changed);
    if (idle) throw new SettingError([idle], `needs ${need}.`);
  }
  if (scenario.commission === "local")
    refuse(["privacy", ...Object.keys(changedIn(scenario, ["Federation", "Links"]))], "--commission fleet");
  if (scenario.roundEvery === undefined) refuse(["federate", "personal"], "--round-every");
  if (!scenario.memory && !scenario.methods) refuse(["memorySize", "period", "periodSteps"], "--memory");
  if (scenario.memory && "schedule" in changed)
    throw new SettingError(["schedule"], "cannot be used with --memory, which learns once in each --period.");
  if (!scenario.saveForecasts && "saveAs" in changedIn(scenario, ["Running"]))
    throw new SettingError(["saveAs"], "needs --save-forecasts.");
  const gathers = [scenario.schedule, ...(scenario.schedules ?? [])].some(({ name }) => schedules[name].gathers);
  if (gathers && [scenario.model, ...(scenario.models ?? [])].some(isPlugged))
    throw new SettingError(["schedule"], "cannot be batch for a plug-in's learner, which takes one window at a time.");
  if (scenario.lateMessages === 0) refuse(["messageDelay"], "--late-messages");
  if (scenario.memory && scenario.methods && JSON.stringify(scenario.methods) !== JSON.stringify([scenario.memory]))
    throw new SettingError(["memory"], "names one method, and --methods others. Give one of the two.");
  if (scenario.faultyMeters === 0) refuse(["faults"], "--faulty-meters");
  if (scenario.roundEvery === undefined && scenario.arms.includes("federated"))
    throw new SettingError(["arms"], "has federated, which needs --round-every.");
  if (scenario.deadline > (scenario.roundEvery ?? scenario.deadline))
    throw new SettingError(
      ["deadline"],
      "is longer than --round-every, and one round must close before the next opens.",
    );
}

export function bitsOf({ updateBits }: Scenario): Bits {
  return Number(updateBits) as Bits;
}

export function roundRulesOf(scenario: Scenario): RoundRules {
  const { seed, strategy, deadline, offline, lostMessages, lateMessages, messageDelay, bandwidth, slowDevices } =
    scenario;
  const links = {
    offline,
    lost: lostMessages,
    late: lateMessages,
    delay: messageDelay,
    bytesPerSecond: bandwidth,
    slow: slowDevices,
    radio: scenario.radio && RADIOS[scenario.radio],
  };
  return { seed, strategy, deadline, links, clip: scenario.clip };
}

export function windowsBetweenRounds({ roundEvery }: Scenario, protocol: Protocol): number {
  return Math.ceil(roundEvery! / (issueStride(protocol) * protocol.interval));
}

/** Undefined if nothing goes wrong. */
export function fieldOf(
  { seed, lateReadings, rebootEvery, faultyMeters, faults }: Scenario,
  id: string,
): Field | undefined {
  if (lateReadings === 0 && rebootEvery === undefined && faultyMeters === 0) return undefined;
  return { seed, id, lateReadings, reboots: rebootEvery ?? null, faulty: faultyMeters, faults };
}

const STEPS_FOR_EACH_WINDOW = 2;

/** A period ends with the first window that completes it. */
export function memoryOf(
  { memory, memorySize, period, periodSteps, seed }: Scenario,
  protocol: Protocol,
): { memory: Memory; schedule: Schedule } | undefined {
  const windows = Math.ceil(period / (learningStride(protocol) * protocol.interval));
  const steps = periodSteps ?? STEPS_FOR_EACH_WINDOW * windows;
  return (
    memory && {
      memory: { method: memory, size: memorySize, steps, seed },
      schedule: { name: "every", parameter: windows },
    }
  );
}
