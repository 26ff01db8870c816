// This file has the tables that any study can give, and the columns that their own tables share.
import { formatFirmware } from "../../common/format.ts";
import { type Estimate, groupBy, type Mean, mean, median } from "../../common/statistics.ts";
import { benefitOf, type DeviceResult, isHarmed } from "../results.ts";
import type { ArmSummary, Measures, Records, Row, Table } from "../summary.ts";

type Summarize = (results: DeviceResult[]) => ArmSummary;

/** Makes a column, and its interval's ends as `…Low` and `…High`. A table for people shows the three as one. */
export function intervalOf(column: string, estimate?: Estimate | Mean | null): Row {
  const { low = null, high = null } = estimate ?? {};
  const centre = estimate && ("median" in estimate ? estimate.median : estimate.mean);
  return { [column]: centre ?? null, [`${column}Low`]: low, [`${column}High`]: high };
}

export function accuracyOf({ mse, benefit, harmed, seeds }: ArmSummary): Row & { benefit: number } {
  const overSeeds = (column: string, range: [number, number] | undefined): Row =>
    range ? { [`${column}Least`]: range[0], [`${column}Most`]: range[1] } : {};
  return {
    error: mse,
    ...overSeeds("error", seeds?.mse),
    ...intervalOf("benefit", benefit),
    benefit: benefit.median,
    ...overSeeds("benefit", seeds?.benefit),
    harmed,
  };
}

export function errorsInUnit({
  mae,
  rmse,
  peakError,
  peakHours,
}: Omit<Measures, "mase" | "coverage" | "intervalScore">): Row {
  return { mae, rmse, peakError, peakTimeHours: peakHours };
}

function settingOf({ data, model, lookback, horizon, driftStart }: DeviceResult): Row {
  return { data, model, lookback, horizon, driftStart };
}

/** Returns the fields that tell one cell from another. */
export function identityOf(result: DeviceResult): Row {
  return { ...settingOf(result), seed: result.seed };
}

export function radioOf(arm: ArmSummary): Row {
  return {
    sentBytes: Math.round(arm.bytesUp),
    receivedBytes: Math.round(arm.bytesDown),
    radioJoules: arm.radioEnergyJoules,
    modelStalenessHours: arm.modelStalenessHours,
  };
}

/** Makes cells.csv from the results of each arm in each cell. A setting is empty where devices differ in it. */
export function cellsTable(arms: DeviceResult[][]): Records {
  const rows = arms.map((ofArm) => {
    const [first] = ofArm;
    const common = <Name extends "model" | "lookback" | "rate">(name: Name): DeviceResult[Name] | null =>
      ofArm.every((result) => result[name] === first[name]) ? first[name] : null;
    const mse = mean(ofArm.map((result) => result.mse));
    const staticMse = mean(ofArm.map((result) => result.staticMse));
    return {
      ...identityOf(first),
      model: common("model"),
      lookback: common("lookback"),
      arm: first.arm,
      rate: common("rate"),
      devices: ofArm.length,
      mse,
      staticMse,
      benefit: median(ofArm.map(({ benefit }) => benefit)),
      pooledBenefit: benefitOf(mse, staticMse),
      harmed: ofArm.filter(isHarmed).length,
      ratesAtEdge: ofArm.filter(({ rateAtEdge }) => rateAtEdge).length,
      oracle: first.oracle,
      synthetic: first.synthetic,
    };
  });
  return { name: "cells", rows };
}

/** Tabulates each arm in each setting, with only the settings that differ. */
export function settingsTable(results: DeviceResult[], summarize: Summarize): Table {
  const groups = groupBy(results, (result) => JSON.stringify([settingOf(result), result.arm]));
  const settings = groups.map(([first]) => settingOf(first));
  // Data sets have drift starts of their own, which is no difference of setting.
  const differs = (name: string): boolean =>
    settings.some(
      (one) =>
        one[name] !== (name === "driftStart" ? settings.find(({ data }) => data === one.data)! : settings[0])[name],
    );
  const shown = Object.keys(settings[0]).filter(differs);
  const rows = groups.map((group, index) => ({
    ...Object.fromEntries(shown.map((name) => [name, settings[index][name]])),
    arm: group[0].arm,
    ...accuracyOf(summarize(group)),
  }));
  return { name: "settings", title: "By setting. Rank different models by error, not by benefit.", rows };
}

export function classesTable(results: DeviceResult[], summarize: Summarize): Table {
  const rows = groupBy(results, (result) => result.class)
    .flatMap((ofClass) => groupBy(ofClass, ({ arm }) => arm))
    .map((group) => {
      const arm = summarize(group);
      return {
        class: group[0].class,
        arm: arm.name,
        devices: arm.devices,
        runs: formatFirmware(arm.firmware),
        ...accuracyOf(arm),
        ramBytes: arm.ramBytes,
        updateJoules: arm.energyJoules,
      };
    });
  return { name: "classes", title: "By class of hardware. Energy is modelled, from each class's own profile.", rows };
}
