// A device with too little history at the drift start joins late, at a drift start of its own.
import type { Exclusion } from "../../../reports/summary.ts";
import { findJoinStep } from "../../../simulator/commissioning/admission.ts";
import type { DeviceList } from "./devices.ts";
import type { Fleet } from "./fleet.ts";

/** A study that takes late devices has this among its defaults. */
export const USUAL_JOINING = { joinAfter: "14d" };

/** This has the ids of the devices that join at each step, in order of time. Finding them reads their meters. */
const plans = new WeakMap<DeviceList["absent"], [step: number, ids: string[]][]>();

/** Returns the steps of history that a late device is commissioned on, or nothing if none may join. */
export function countJoinSteps({
  scenario: { joinAfter },
  protocol,
}: Pick<Fleet, "scenario" | "protocol">): number | undefined {
  if (joinAfter === undefined || joinAfter === "never") return undefined;
  return "steps" in joinAfter ? joinAfter.steps : Math.ceil(joinAfter.duration / protocol.interval);
}

/** Returns a fleet for each step at which some devices join. A device joins with the first of its meters that can. */
export function listLateFleets(fleet: Fleet): Fleet[] {
  const wait = countJoinSteps(fleet);
  if (wait === undefined || fleet.elders) return [];
  const plan = plans.getOrInsertComputed(fleet.absent, (absent) => {
    const joining = absent.flatMap(({ id, meters }) => {
      const steps = meters.flatMap((meter) => findJoinStep(meter.read(), fleet.driftStart, wait, fleet.protocol) ?? []);
      return steps.length > 0 ? { id, step: Math.min(...steps) } : [];
    });
    const byStep = Map.groupBy(
      joining.toSorted((a, b) => a.step - b.step),
      ({ step }) => step,
    );
    return [...byStep].map(([step, devices]) => [step, devices.map(({ id }) => id)]);
  });
  return plan.map(([step, ids]) => fleet.admitLate(step, ids));
}

/** Lists the meters that take no part, early or late. */
export function listLeftOut(fleet: Fleet): Exclusion[] {
  const joined = new Set(listLateFleets(fleet).flatMap(({ devices }) => devices.flatMap(({ meters }) => meters)));
  return fleet.excluded.filter(({ id }) => !joined.has(id));
}
