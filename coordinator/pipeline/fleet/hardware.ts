// Which class of hardware each device has.
import { quote } from "../../../common/errors.ts";
import { randomStream } from "../../../common/random.ts";
import { matcher } from "../../../datasets/selection.ts";
import type { Budget } from "../../../meter-agent/program/budget.ts";
import type { Profile } from "../../../simulator/costs/profiles.ts";
import type { DeviceClass, Scenario } from "../../scenario/scenario.ts";
import { SettingError } from "../../scenario/setting-error.ts";

/** `name` is null for a device in no class. */
export type Hardware = { name: string | null; budget: Budget; profile: Profile };

export function hardwareOf(scenario: Scenario, deviceClass?: DeviceClass): Hardware {
  const { budget, flash, profile } = { ...scenario, ...deviceClass };
  return {
    name: deviceClass?.name ?? null,
    budget: { bytes: budget, counts: scenario.budgetCounts, flashBytes: flash },
    profile,
  };
}

/** A device that joins late takes the first class that names it, and else draws one by the shares. */
export function drawClass(id: string, classes: DeviceClass[]): DeviceClass | undefined {
  let draw = randomStream(0, id, "class")();
  return (
    classes.find(({ ids = [] }) => ids.some((pattern) => matcher(pattern).test(id))) ??
    classes.find(({ share = 0 }) => {
      draw -= share;
      return draw < 0;
    })
  );
}

/**
 * Lists of ids are served first, the earliest class winning. Shares then divide the remaining devices exactly, in a
 * shuffle that depends on their ids alone. `known` are all the ids that a list may name, excluded ones too.
 */
export function assignClasses(ids: string[], known: string[], classes: DeviceClass[]): Map<string, DeviceClass> {
  const assigned = new Map<string, DeviceClass>();
  for (const [index, deviceClass] of classes.entries()) {
    for (const pattern of deviceClass.ids ?? []) {
      const expression = matcher(pattern);
      const named = known.filter((id) => expression.test(id));
      if (named.length === 0)
        throw new SettingError(["classes", index, "ids"], `has ${quote(pattern)}, which matches no device.`);
      for (const id of named) if (!assigned.has(id)) assigned.set(id, deviceClass);
    }
  }
  const shared = classes.filter(({ share }) => share !== undefined);
  const rest = (shared.length > 0 ? ids : [])
    .filter((id) => !assigned.has(id))
    .map((id) => ({ id, draw: randomStream(0, id, "class")() }))
    .sort((a, b) => a.draw - b.draw);
  let taken = 0;
  for (const deviceClass of shared) {
    const from = Math.round(taken * rest.length);
    taken += deviceClass.share!;
    for (const { id } of rest.slice(from, Math.round(taken * rest.length))) assigned.set(id, deviceClass);
  }
  return assigned;
}
