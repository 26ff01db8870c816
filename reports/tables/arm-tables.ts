import { compact, formatFirmware } from "../../common/format.ts";
import { type ArmSummary, type Row, type Summary, type Table, YOURS } from "../summary.ts";
import { accuracyOf, intervalOf, radioOf } from "./breakdowns.ts";
import { unitTables } from "./unit-tables.ts";

/** Tabulates how well each arm's ranges held the readings, if it had any. */
function rangeTables(summary: Pick<Summary, "arms">): Table[] {
  const arms = summary.arms.filter((arm) => "benefit" in arm).filter(({ coverage }) => coverage !== null);
  return [
    {
      name: "ranges",
      title:
        "Ranges, as means over devices. The interval score is the width plus a penalty for readings outside, in deviations; lower is better.",
      rows: arms.map(({ name, coverage, intervalScore }) => ({ arm: name, coveragePercent: coverage, intervalScore })),
    },
  ].filter(({ rows }) => rows.length > 0);
}

export function comparisonTables({ comparisons }: Pick<Summary, "comparisons">): Table[] {
  const rows = comparisons.map(({ arm, against, differing, whereDifferent, p = null, holmP = null }) => ({
    arm,
    against,
    differing,
    ...intervalOf("aheadPoints", whereDifferent),
    p,
    holmP,
  }));
  const title = `The median lead in benefit, on the devices where two arms differ. The p-value is a paired sign test's, and Holm's allows for all the rows.`;
  return rows.length > 0 ? [{ name: "comparisons", title, rows }] : [];
}

/** Tabulates every measure of every arm. */
export function armTables({ setup: { profile, classes, conditions }, ...summary }: Summary): Table[] {
  const arms = summary.arms.filter((arm) => "benefit" in arm);
  const table = (name: string, title: string, row: (arm: ArmSummary) => Row): Table => ({
    name,
    title,
    // The user's own forecasts were made on no device.
    rows: arms
      .filter((arm) => name === "accuracy" || arm.name !== YOURS)
      .map((arm) => ({ arm: arm.name, ...row(arm) })),
  });
  const hardware =
    classes.length > 0
      ? "at each class's profile"
      : "chip" in profile
        ? `on ${profile.chip} at ${profile.megahertz} MHz`
        : `at ${profile.watts} W and ${profile.operationsPerSecond / 1e6} MFLOP/s`;
  const radio = conditions?.radio
    ? `for ${conditions.radio}`
    : classes.length > 0
      ? hardware
      : `at ${Number((1e6 * profile.joulesPerByte).toPrecision(6))} µJ a byte`;
  return compact([
    table(
      "accuracy",
      "Accuracy. Benefit is the median cut in a device's squared error against static; harmed is over 1% worse. Error is mean squared error ÷ the variance of a meter's training readings.",
      (arm) => ({
        ...accuracyOf(arm),
        onTheMeanPercent: arm.benefit.pooled,
        worstPercent: arm.benefit.worst,
        cvRmsePercent: arm.cvRmse,
        nmbePercent: arm.nmbe,
      }),
    ),
    ...unitTables(summary),
    ...rangeTables(summary),
    table("memory", "On a device: the most RAM and flash, and mean updates and staleness.", (arm) => ({
      runs: formatFirmware(arm.firmware),
      ramBytes: arm.ramBytes,
      stateBytes: arm.stateBytes,
      flashBytes: arm.flashBytes,
      ...(arms.some(({ memorySamples }) => memorySamples > 0) && { samples: arm.memorySamples }),
      updates: `${arm.updates.toFixed(0)} (${(100 * arm.updateShare).toFixed(0)}%)`,
      stalenessHours: arm.stalenessHours,
      p95Hours: arm.stalenessP95Hours,
      firstGapHours: arm.firstGapHours,
    })),
    table("energy", `Modelled, not measured: one device over the test and in a year, ${hardware}.`, (arm) => ({
      updateMilliseconds: arm.updateMilliseconds,
      forecastMilliseconds: arm.forecastMilliseconds,
      updateJoules: arm.energyJoules,
      forecastJoules: arm.forecastEnergyJoules,
      yearlyJoules: arm.yearlyJoules,
      yearlyMilliampHours: arm.yearlyMilliampHours,
      commissioningJoules: arm.commissioningEnergyJoules,
    })),
    arms.some(({ bytesUp, bytesDown }) => bytesUp + bytesDown > 0) &&
      table("radio", `One device's radio, commissioning included. Its energy is modelled, ${radio}.`, radioOf),
    ...comparisonTables(summary),
  ]);
}
