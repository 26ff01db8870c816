// These are the parts that answers are made of. Each figure comes with its uncertainty.
import { countOf, fewDigits, formatBytes, formatInterval, rounded, tenths } from "../common/format.ts";
import { type Estimate, mean } from "../common/statistics.ts";
import { countDevices, type DeviceResult } from "./results.ts";
import type { ArmSummary, Comparison, Findings, Headline } from "./summary.ts";

export function certainty(estimate: Estimate): string {
  const interval = formatInterval(estimate);
  return interval ? `95% interval ${interval}` : "too few devices for an interval";
}

/** An oracle is labelled wherever it is named. */
export function armLabel({ name, oracle }: { name: string; oracle?: boolean }): string {
  return oracle ? `${name} (reads the test half)` : name;
}

/** A cut below zero is told as a rise, since "cut by -5%" is easily read as a gain. */
export function orientCut(cut: Estimate): { verb: "cut" | "raised"; change: Estimate } {
  const { median, low, high } = cut;
  if (!tenths(median).startsWith("-")) return { verb: "cut", change: cut };
  return { verb: "raised", change: { median: -median, low: high && -high, high: low && -low } };
}

/** Writes "cut the error by a median 6.9% (…)", or "raised" it. */
export function gained({ benefit, seeds }: { benefit: Estimate; seeds?: ArmSummary["seeds"] }): string {
  const { verb, change } = orientCut(benefit);
  const ends = verb === "cut" ? seeds?.benefit : seeds?.benefit.map((end) => -end).reverse();
  const range = seeds ? `; ${ends!.map(tenths).join(" to ")} over ${seeds.count} seeds` : "";
  return `${verb} the error by a median ${tenths(change.median)}% (${certainty(change)}${range})`;
}

/** Writes "5 of 240 devices". Over several cells the count is a mean, and may be no whole number. */
export function harmedOf({ harmed, devices }: ArmSummary): string {
  const all = countOf(devices, "device");
  return Number.isInteger(harmed) ? `${harmed} of ${all}` : `${tenths((100 * harmed) / devices)}% of ${all} on average`;
}

/**
 * Says what an arm gained and how sure that is, whom it hurt, and what it cost. `adapting` credits the gain to
 * adapting, which holds only where the arm starts from the baseline's own model.
 */
export function describeGain(arm: ArmSummary, { adapting = false } = {}): string {
  const gain = adapting
    ? `Adapting (${arm.name}) ${gained(arm)} against never updating`
    : `The ${arm.name} arm ${gained(arm)} against the static baseline`;
  return `${gain}, and harmed ${harmedOf(arm)}. A device needed up to ${formatBytes(arm.ramBytes)} of RAM, and ${describeYear(arm)}.`;
}

/** "a modelled 0.51 J (0.043 mAh) a year to forecast and learn". */
export function describeYear({ yearlyJoules, yearlyMilliampHours, updates }: ArmSummary): string {
  const purpose = updates > 0 ? "to forecast and learn" : "to forecast";
  return `a modelled ${rounded(yearlyJoules)} J (${rounded(yearlyMilliampHours)} mAh) a year ${purpose}`;
}

/** A study that names no arm leads with the first that adapts. */
export function buildHeadline(arms: Findings["arms"], name?: string | null, adapting = false): Headline {
  const arm =
    arms.find((each) => each.name === name) ??
    arms.find((each) => !("benefit" in each) || (each.updates > 0 && !each.oracle)) ??
    arms[0];
  return { arm: arm.name, sentence: "benefit" in arm && arm.updates > 0 ? describeGain(arm, { adapting }) : "" };
}

/** Writes "did better than shared (2.8 points; …)". Only an interval that leaves out zero makes a lead. */
export function versus({ against, difference, differing, whereDifferent }: Comparison, other = against): string {
  if (!whereDifferent) return `gives the same results as ${other}`;
  const { median, low, high } = whereDifferent;
  const everywhere = JSON.stringify(whereDifferent) === JSON.stringify(difference);
  const where = everywhere ? "" : ` on the ${countOf(Math.ceil(differing), "device")} where they differ`;
  const by = `(${median > 0 ? "+" : ""}${tenths(median)} points${where}; ${certainty(whereDifferent)})`;
  if (low === null || high === null) return `differs from ${other} ${by}`;
  if (low > 0) return `did better than ${other} ${by}`;
  if (high < 0) return `did worse than ${other} ${by}`;
  return `was not clearly better or worse than ${other} ${by}`;
}

/** Returns a sentence if the naive forecast has the lower error on most devices, or on average. The lists pair by index. */
export function naiveAhead(results: DeviceResult[], naiveErrors: number[]): string[] {
  const [devices, beaten] = [results.map(() => true), results.map(({ mse }, at) => naiveErrors[at] < mse)].map(
    (passing) => countDevices(results, passing),
  );
  const [naive, error] = [mean(naiveErrors), mean(results.map(({ mse }) => mse))];
  if (2 * beaten <= devices && naive >= error) return [];
  return [
    `But the naive forecast, which repeats the last day, beats ${results[0].arm} on ${fewDigits(beaten)} of ${countOf(devices, "device")}, with a mean error of ${rounded(naive)} against ${rounded(error)}.`,
  ];
}
