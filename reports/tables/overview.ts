// This is the one table that a first reading needs.
import { describeArm } from "../arm-phrases.ts";
import { type Summary, type Table, YOURS } from "../summary.ts";
import { accuracyOf } from "./breakdowns.ts";

/** The forgetting study has no baseline, and a table of its own for the errors. */
function tabulateMethods({ arms }: Summary): Table {
  const rows = arms.map(({ name }) => ({ arm: name, eachDevice: describeArm(name) }));
  const title = "Each learns one period after another. They differ in what they keep of the earlier ones.";
  return { name: "overview", title, rows };
}

/** Over several cells a count of devices is a mean, so it is then given as a share. */
export function tabulateOverview(summary: Summary): Table {
  if (summary.study === "forgetting") return tabulateMethods(summary);
  const arms = summary.arms.filter((arm) => "benefit" in arm);
  const isWhole = arms.every(({ harmed }) => Number.isInteger(harmed));
  const baseline = (name: string): string =>
    summary.study === "recommend" && ["static", "tuned"].includes(name) ? "DLinear; " : "";
  const rows = arms.map((arm) => {
    const { error, benefit, benefitLow, benefitHigh } = accuracyOf(arm);
    const onDevice = (value: number): number | null => (arm.name === YOURS ? null : value);
    return {
      arm: arm.name,
      eachDevice: baseline(arm.name) + describeArm(arm.name),
      error,
      benefit,
      benefitLow,
      benefitHigh,
      ...(isWhole ? { harmed: arm.harmed } : { harmedPercent: (100 * arm.harmed) / arm.devices }),
      ramBytes: onDevice(arm.ramBytes),
      yearlyJoules: onDevice(arm.yearlyJoules),
    };
  });
  const title =
    "Error is mean squared error ÷ the variance of a meter's training readings. Benefit is the median cut in a device's error against static, and a harmed device is over 1% worse. A year's energy is modelled.";
  return { name: "overview", title, rows };
}
