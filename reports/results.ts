// From each device's results to the fleet's. A device has one result for each seed, split and setting that it is run in.

import { testSigns } from "../common/significance.ts";
import type { Estimate, Source } from "../common/statistics.ts";
import { estimateMedian, groupBy, mean, median, sum } from "../common/statistics.ts";
import type { ArmSummary, Comparison, Costs, Measures, Screening } from "./summary.ts";

/** One row of devices.csv. */
export type DeviceResult = Costs &
  Measures & {
    device: string;
    arm: string;
    mse: number;
    staticMse: number;
    benefit: number;
    data: string;
    synthetic: boolean;
    model: string;
    lookback: number;
    horizon: number;
    lead: number;
    issueEvery: number;
    driftStart: string;
    seed: number;
    site: string | null;
    use: string | null;
    squareMetres: number | null;
    class: string | null;
    meters: number;
    runs: "naive" | "last-week" | "static" | "adaptive" | "undeployable" | "yours";
    subset: string | null;
    optimizer: string | null;
    rate: number | null;
    discount: number | null;
    penalty: number | null;
    /** These are the settings of a plug-in's learner. */
    settings: string | null;
    schedule: string | null;
    memory: string | null;
    guarded: boolean;
    fault: string | null;
    rateFrom: "fixed" | "rehearsal" | "pool" | "test" | null;
    rateAtEdge: boolean;
    oracle: boolean;
    warmupSteps: number | null;
    windows: number;
    /** These count wild readings: before the drift start, after it as the scorer judges, and after it as the device did. */
    wildBefore: number;
    wildUnscored: number;
    wildScreened: number;
    newLevel: boolean;
    /** This is the key of the task that replayed it, in outcomes.jsonl. */
    task: string;
  };

type Numeric = {
  [Field in keyof DeviceResult]: DeviceResult[Field] extends number ? Field : never;
}[keyof DeviceResult];

export const HARM_PERCENT = -1;
/** Benefits this close differ only by rounding. */
export const TIE_POINTS = 0.01;
const BLOWN_UP_TIMES = 10;

export function benefitOf(error: number, staticError: number): number {
  return error === staticError ? 0 : (100 * (staticError - error)) / staticError;
}

export function isHarmed({ benefit }: Pick<DeviceResult, "benefit">): boolean {
  return benefit < HARM_PERCENT;
}

function deviceOf({ data, device }: DeviceResult): string {
  return `${data}\n${device}`;
}

function listSources(results: DeviceResult[]): Source[] {
  return results.map((result) => ({ device: deviceOf(result), site: result.site }));
}

/** Gives the p-value of paired differences in points, which have one entry for each of `results`. */
export function testOver(results: DeviceResult[], differences: number[]): number | null {
  return testSigns(differences, listSources(results), TIE_POINTS);
}

/** `values` have one entry for each of `results`. */
export function estimateOver(results: DeviceResult[], values: number[], random: () => number): Estimate {
  return estimateMedian(values, listSources(results), random);
}

/** A device that is run several times counts for the share of its results that pass. */
export function countDevices(results: DeviceResult[], passing: boolean[]): number {
  const devices = groupBy([...results.keys()], (index) => deviceOf(results[index]));
  return sum(devices.map((runs) => runs.filter((index) => passing[index]).length / runs.length));
}

/** The two lists pair by index. `resampling` starts the same draws again at each call. */
export function compareArms(
  results: DeviceResult[],
  other: DeviceResult[],
  resampling: () => () => number,
): Comparison {
  const differences = results.map(({ benefit }, index) => benefit - other[index].benefit);
  const differs = differences.map((difference) => Math.abs(difference) > TIE_POINTS);
  const differing = results.filter((_, index) => differs[index]);
  return {
    arm: results[0].arm,
    against: other[0].arm,
    difference: estimateOver(results, differences, resampling()),
    p: testOver(results, differences),
    differing: countDevices(results, differs),
    whereDifferent:
      differing.length > 0
        ? estimateOver(
            differing,
            differences.filter((_, index) => differs[index]),
            resampling(),
          )
        : null,
  };
}

function rangesOverSeeds(results: DeviceResult[]): ArmSummary["seeds"] {
  const seeds = groupBy(results, ({ seed }) => seed);
  const range = (values: number[]): [number, number] => [Math.min(...values), Math.max(...values)];
  if (seeds.length < 2) return null;
  return {
    count: seeds.length,
    mse: range(seeds.map((ofSeed) => mean(ofSeed.map(({ mse }) => mse)))),
    benefit: range(seeds.map((ofSeed) => median(ofSeed.map(({ benefit }) => benefit)))),
  };
}

/** Each device counts once, for the most that any of its arms and cells found. */
export function summarizeScreening(results: DeviceResult[]): Omit<Screening, "beforeGathering"> {
  const devices = groupBy(results, deviceOf);
  const most = (rows: DeviceResult[], field: Numeric): number => rows.reduce((a, row) => Math.max(a, row[field]), 0);
  const total = (field: Numeric): number => sum(devices.map((rows) => most(rows, field)));
  const count = (passes: (result: DeviceResult) => boolean): number =>
    devices.filter((rows) => rows.some(passes)).length;
  return {
    before: total("wildBefore"),
    unscored: total("wildUnscored"),
    screened: total("wildScreened"),
    devices: count(({ wildBefore, wildUnscored, wildScreened }) => wildBefore + wildUnscored + wildScreened > 0),
    newLevels: count(({ newLevel }) => newLevel),
  };
}

export function firmwareOf({ runs, subset, optimizer, memory, guarded }: DeviceResult): string {
  return `${runs === "adaptive" ? `${subset} ${optimizer}` : runs}${memory ? ` ${memory}` : ""}${guarded ? " guarded" : ""}`;
}

/** A device that lacks a measure is left out of it. */
export function summarizeMeasures(results: Measures[]): Measures {
  const over = (field: keyof Measures, centreOf: (values: number[]) => number): number | null => {
    const known = results.flatMap((result) => result[field] ?? []);
    return known.length > 0 ? centreOf(known) : null;
  };
  return {
    mae: over("mae", mean),
    rmse: over("rmse", mean),
    mase: over("mase", median),
    peakError: over("peakError", mean),
    peakHours: over("peakHours", mean),
    cvRmse: over("cvRmse", median),
    nmbe: over("nmbe", median),
    coverage: over("coverage", mean),
    intervalScore: over("intervalScore", mean),
  };
}

export function summarizeArm(results: DeviceResult[], random: () => number): ArmSummary {
  const all = (field: Numeric): number[] => results.map((result) => result[field]);
  const largest = (field: Numeric): number => all(field).reduce((a, b) => Math.max(a, b));
  const count = (passes: (result: DeviceResult) => boolean): number => countDevices(results, results.map(passes));
  const ages = results.flatMap(({ modelStalenessHours }) => modelStalenessHours ?? []);
  const mse = mean(all("mse"));
  return {
    name: results[0].arm,
    oracle: results[0].oracle,
    devices: new Set(results.map(deviceOf)).size,
    mse,
    benefit: {
      ...estimateOver(results, all("benefit"), random),
      pooled: benefitOf(mse, mean(all("staticMse"))),
      worst: all("benefit").reduce((a, b) => Math.min(a, b)),
    },
    harmed: count(isHarmed),
    seeds: rangesOverSeeds(results),
    ...summarizeMeasures(results),
    firmware: Object.fromEntries(
      [...new Set(results.map(firmwareOf))].map((name) => [name, count((result) => firmwareOf(result) === name)]),
    ),
    ratesAtEdge: count(({ rateAtEdge }) => rateAtEdge),
    blownUp: count((result) => result.runs === "adaptive" && result.mse > BLOWN_UP_TIMES * result.staticMse),
    resets: sum(all("resets")),
    stateBytes: largest("stateBytes"),
    ramBytes: largest("ramBytes"),
    flashBytes: largest("flashBytes"),
    memorySamples: mean(all("memorySamples")),
    updates: mean(all("updates")),
    updateShare: sum(all("updates")) / sum(all("windows")),
    stalenessHours: mean(all("stalenessHours")),
    stalenessP95Hours: mean(all("stalenessP95Hours")),
    firstGapHours: mean(all("firstGapHours")),
    updateMilliseconds: mean(all("updateMilliseconds")),
    forecastMilliseconds: mean(all("forecastMilliseconds")),
    energyJoules: mean(all("energyJoules")),
    forecastEnergyJoules: mean(all("forecastEnergyJoules")),
    yearlyJoules: mean(all("yearlyJoules")),
    yearlyMilliampHours: mean(all("yearlyMilliampHours")),
    commissioningEnergyJoules: mean(all("commissioningEnergyJoules")),
    bytesUp: mean(all("bytesUp")),
    bytesDown: mean(all("bytesDown")),
    commissioningBytes: mean(all("commissioningBytes")),
    radioEnergyJoules: mean(all("radioEnergyJoules")),
    modelStalenessHours: ages.length > 0 ? mean(ages) : null,
  };
}
