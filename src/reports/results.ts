// From each device's results to the fleet's. Lists here are in one order of devices, so they pair by index.
import { estimateMedian, mean, median, sum } from "./statistics.ts";
import type { ArmSummary, Comparison, Table } from "./summary.ts";

/** One row of devices.csv. */
export type DeviceResult = {
  device: string;
  arm: string;
  site: string | null;
  meters: number;
  synthetic: boolean;
  runs: "naive" | "static" | "adaptive" | "undeployable";
  mse: number;
  cvRmse: number | null;
  nmbe: number | null;
  subset: string | null;
  optimizer: string | null;
  rate: number | null;
  rateRehearsed: boolean;
  warmupSteps: number | null;
  stateBytes: number;
  ramBytes: number;
  flashBytes: number;
  windows: number;
  updates: number;
  resets: number;
  stalenessHours: number;
  stalenessP95Hours: number;
  firstGapHours: number;
  updateMilliseconds: number;
  forecastMilliseconds: number;
  energyJoules: number;
  forecastEnergyJoules: number;
  commissioningEnergyJoules: number;
};

type Numeric = {
  [Field in keyof DeviceResult]: DeviceResult[Field] extends number ? Field : never;
}[keyof DeviceResult];

const HARM_PERCENT = -1;

function benefitOf(error: number, staticError: number): number {
  return error === staticError ? 0 : (100 * (staticError - error)) / staticError;
}

function benefitsOf(results: DeviceResult[], baseline: DeviceResult[]): number[] {
  return results.map(({ mse }, index) => benefitOf(mse, baseline[index].mse));
}

export function summarizeArm(results: DeviceResult[], baseline: DeviceResult[], random: () => number): ArmSummary {
  const all = (field: Numeric): number[] => results.map((result) => result[field]);
  const largest = (field: Numeric): number => all(field).reduce((a, b) => Math.max(a, b));
  const typical = (field: "cvRmse" | "nmbe"): number | null => {
    const known = results.flatMap((result) => result[field] ?? []);
    return known.length > 0 ? median(known) : null;
  };
  const firmware: Record<string, number> = {};
  for (const { runs, subset, optimizer } of results) {
    const name = runs === "adaptive" ? `${subset} ${optimizer}` : runs;
    firmware[name] = (firmware[name] ?? 0) + 1;
  }
  const benefits = benefitsOf(results, baseline);
  const mse = mean(all("mse"));
  return {
    name: results[0].arm,
    mse,
    benefit: {
      ...estimateMedian(
        benefits,
        results.map(({ site }) => site),
        random,
      ),
      pooled: benefitOf(mse, mean(baseline.map((result) => result.mse))),
      worst: benefits.reduce((a, b) => Math.min(a, b)),
    },
    harmed: benefits.filter((benefit) => benefit < HARM_PERCENT).length,
    cvRmse: typical("cvRmse"),
    nmbe: typical("nmbe"),
    firmware,
    resets: sum(all("resets")),
    stateBytes: largest("stateBytes"),
    ramBytes: largest("ramBytes"),
    flashBytes: largest("flashBytes"),
    updates: mean(all("updates")),
    updateShare: sum(all("updates")) / sum(all("windows")),
    stalenessHours: mean(all("stalenessHours")),
    stalenessP95Hours: mean(all("stalenessP95Hours")),
    firstGapHours: mean(all("firstGapHours")),
    updateMilliseconds: mean(all("updateMilliseconds")),
    forecastMilliseconds: mean(all("forecastMilliseconds")),
    energyJoules: mean(all("energyJoules")),
    forecastEnergyJoules: mean(all("forecastEnergyJoules")),
    commissioningEnergyJoules: mean(all("commissioningEnergyJoules")),
  };
}

export function compareArms(
  arm: DeviceResult[],
  against: DeviceResult[],
  baseline: DeviceResult[],
  random: () => number,
): Comparison {
  const others = benefitsOf(against, baseline);
  const differences = benefitsOf(arm, baseline).map((benefit, index) => benefit - others[index]);
  return {
    arm: arm[0].arm,
    against: against[0].arm,
    difference: estimateMedian(
      differences,
      arm.map(({ site }) => site),
      random,
    ),
  };
}

export function devicesTable(arms: DeviceResult[][], baseline: DeviceResult[]): Table {
  const records = baseline.flatMap(({ mse: staticError }, index) =>
    arms.map((results) => {
      const { device, arm, mse, ...rest } = results[index];
      return { device, arm, mse, benefit: benefitOf(mse, staticError), ...rest };
    }),
  );
  return { name: "devices", columns: Object.keys(records[0]), rows: records.map((record) => Object.values(record)) };
}
