// This file pairs the meters of two runs, and puts their errors in one unit.

import { printable } from "../common/format.ts";
import { mean } from "../common/statistics.ts";
import type { Details, MeterRow } from "./details.ts";
import { benefitOf } from "./results.ts";
import type { Row, Summary } from "./summary.ts";

/** `rows` are those of devices.csv. `readings` has the hashes of each device's readings, of which a grid gives several. */
export type Scored = { rows: Row[]; readings: Map<string, Record<"history" | "test", Set<string>>> };

export type PairedRun = { summary: Summary; details: Details; scored: Scored };

/** `benefit` is the cut in a meter's error from A to B. Both errors are in A's normalized unit. */
export type Pair = MeterRow & { benefit: number; aError: number; bError: number };

export function haveSameReadings(a: PairedRun, b: PairedRun, meter: string, part: "history" | "test"): boolean {
  const [ofA, ofB] = [a, b].map(({ scored }) =>
    [...(scored.readings.get(printable(meter))?.[part] ?? [])].sort().join(),
  );
  return ofA === ofB;
}

/** A run normalizes each meter's error by the deviation of the readings that it took as real before the drift start. */
function haveSameUnit(a: PairedRun, b: PairedRun, meter: string, rows: Row[]): boolean {
  const [setupA, setupB] = [a.summary.setup, b.summary.setup];
  const screenedAlike = setupA.screen === setupB.screen || rows.every(({ wildBefore }) => !wildBefore);
  return setupA.filled === setupB.filled && screenedAlike && haveSameReadings(a, b, meter, "history");
}

/**
 * Returns B's squared error ÷ A's in the meter's own unit, or NaN if the rows do not give that. CV-RMSE weighs several
 * meters evenly, and is all that runs before 0.3.0 have; but theirs is of another mean, and so compares only with its like.
 */
function compareInMeterUnit(rowsOfA: Row[], rowsOfB: Row[]): number {
  const rows = [...rowsOfA, ...rowsOfB];
  if (new Set(rows.map((row) => "rmse" in row)).size > 1) return Number.NaN;
  const column = rows.every((row) => "rmse" in row && row.meters === 1) ? "rmse" : "cvRmse";
  const [ofA, ofB] = [rowsOfA, rowsOfB].map((some) => mean(some.map((row) => Number(row[column] ?? Number.NaN) ** 2)));
  return ofB / ofA;
}

/** `arms` has one name for each run, and `label` names the pair. Meters that cannot be put in one unit go to `incomparable`. */
export function pairMeters(
  a: PairedRun,
  b: PairedRun,
  arms: string[],
  label: string,
  incomparable: Set<string>,
): Pair[] {
  // A name may recur in the data sets of a grid.
  const hasSets = [a, b].some(({ details: { meters } }) => meters.some(({ data }) => data !== meters[0].data));
  const keyOf = (data: unknown, meter: unknown): string => printable(`${hasSets && data}\n${meter}`);
  const [rowsOfA, rowsOfB] = [a, b].map(({ scored }, at) => {
    const armRows = scored.rows.filter(({ arm }) => arm === arms[at]);
    return Map.groupBy(armRows, ({ data, device }) => keyOf(data, device));
  });
  return b.details.meters.flatMap(({ meter, arm, data, site }) => {
    const [ofA, ofB] = [rowsOfA, rowsOfB].map((rows) => rows.get(keyOf(data, meter)));
    if (arm !== arms[1] || !ofA || !ofB) return [];
    const [aError, normalized] = [ofA, ofB].map((rows) => mean(rows.map(({ mse }) => mse as number)));
    const isSameUnit = haveSameUnit(a, b, meter, [...ofA, ...ofB]);
    const ratio = isSameUnit ? Number.NaN : compareInMeterUnit(ofA, ofB);
    const bError = Number.isFinite(ratio) ? ratio * aError : normalized;
    if (!isSameUnit && !Number.isFinite(ratio)) incomparable.add(meter);
    if (incomparable.has(meter)) return [];
    return [{ meter, arm: label, data, site, benefit: benefitOf(bError, aError), aError, bError }];
  });
}
