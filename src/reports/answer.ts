// A run's result in plain sentences.
import { countOf, formatBytes, formatInterval, rounded, tenths } from "./format.ts";
import type { ArmSummary, Comparison, Estimate } from "./summary.ts";

function certainty(estimate: Estimate): string {
  const interval = formatInterval(estimate);
  return interval ? `95% interval ${interval}` : "too few devices for an interval";
}

function compared({ arm, against, difference }: Comparison): string {
  const { median, low, high } = difference;
  const unclear = low !== null && high !== null && low <= 0 && high >= 0 ? ", so neither is clearly better" : "";
  return `Device by device, ${arm} gained a median ${tenths(median)} points over ${against} (${certainty(difference)})${unclear}.`;
}

/** Speaks of the first arm that adapts, and prefers the one that is compared with another. */
export function answerOf(arms: ArmSummary[], devices: number, comparison?: Comparison): string {
  const adapting = arms.filter(({ updates }) => updates > 0);
  const arm = adapting.find(({ name }) => name === comparison?.arm) ?? adapting[0];
  if (!arm) return "No device adapted in this run.";
  const { median } = arm.benefit;
  return [
    `Adapting (${arm.name}) gave a median benefit of ${tenths(median)}% over never updating (${certainty(arm.benefit)}),`,
    `and harmed ${arm.harmed} of ${countOf(devices, "device")}.`,
    `A device needed up to ${formatBytes(arm.ramBytes)} of RAM, and its updates a modelled ${rounded(arm.energyJoules)} J over the test.`,
    ...(comparison ? [compared(comparison)] : []),
  ].join(" ");
}
