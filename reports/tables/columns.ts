// This file formats columns for people. A column's name gives its heading and, by its last word, its unit.

import { fewDigits, formatBytes, formatIntervalEnd, rounded, tenths } from "../../common/format.ts";
import type { Records, Row, TableValue } from "../summary.ts";
import { listColumns } from "./csv.ts";

/** A column is sorted by the field `name`. */
type Column = { name: string; heading: string; cell(row: Row): string };

type Unit = { bare(value: number): string; suffix: string };

const UNITS: [RegExp, Unit][] = [
  [/Bytes$/, { bare: formatBytes, suffix: "" }],
  [/Percent$|^benefit$/, { bare: tenths, suffix: "%" }],
  [/Points$/, { bare: tenths, suffix: "" }],
  [/Joules$/, { bare: rounded, suffix: " J" }],
  [/MilliampHours$/, { bare: rounded, suffix: " mAh" }],
  [/Hours$/, { bare: rounded, suffix: " h" }],
  [/Milliseconds$/, { bare: rounded, suffix: " ms" }],
  [/^(p|holmP)$/, { bare: (p) => (p < 0.001 ? "<0.001" : p.toFixed(3)), suffix: "" }],
  [
    /rate$|^(discount|delta|epsilon|clip|(prior)?noiseMultiplier)$/i,
    { bare: (rate) => `${Number(rate.toPrecision(3))}`, suffix: "" },
  ],
  [/error$|^(noise|gradientCosine|drift|trust|mae|rmse|mase|intervalScore|meanLoad)$/i, { bare: rounded, suffix: "" }],
  [/./, { bare: fewDigits, suffix: "" }],
];

const HEADINGS: Record<string, string> = {
  ram: "RAM",
  memory: "replay buffer",
  cvRmse: "CV-RMSE",
  nmbe: "NMBE",
  holmP: "Holm's p",
  mae: "MAE",
  rmse: "RMSE",
  mase: "MASE",
  aError: "error in A",
  bError: "error in B",
  modelledEnergy: "energy, modelled",
  yearlyEnergy: "a year",
  yearlyCharge: "its charge",
  pooled: "on the mean",
  p95: "95th pct",
};
const RANGES = [
  { ends: ["Low", "High"], heading: "95% interval" },
  { ends: ["Least", "Most"], heading: "over seeds" },
];

function formatHeading(column: string): string {
  const stem = column
    .replace(/MilliampHours$/, "Charge")
    .replace(/(Bytes|Percent|Points|Hours)$/, "")
    .replace(/Joules$/, "Energy")
    .replace(/Milliseconds$/, "Latency");
  return HEADINGS[stem] ?? stem.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
}

function show(cell: TableValue | undefined, { bare, suffix }: Unit): string {
  if (typeof cell === "number") return bare(cell) + suffix;
  if (typeof cell === "boolean") return cell ? "yes" : "";
  return cell?.replace(/T(\d\d:\d\d):00\.000Z$/, " $1") ?? "-";
}

export function chooseColumns(table: Records): Column[] {
  const names = listColumns(table);
  const rangeEnds = names.flatMap((name) => RANGES.flatMap(({ ends }) => ends.map((end) => name + end)));
  const measures = names.filter((name) => !rangeEnds.includes(name));
  return measures.flatMap((name) => {
    const [, unit] = UNITS.find(([pattern]) => pattern.test(name))!;
    const formatEnd = unit.bare === tenths ? formatIntervalEnd : unit.bare;
    const ranges = RANGES.flatMap(({ ends, heading }) => {
      const hasRange = (row: Row): boolean => typeof row[name + ends[0]] === "number";
      const cell = (row: Row): string =>
        hasRange(row) ? ends.map((end) => formatEnd(row[name + end] as number)).join(" to ") : "-";
      return table.rows.some(hasRange) ? { heading, name: name + ends[0], cell } : [];
    });
    return [{ heading: formatHeading(name), name, cell: (row: Row) => show(row[name], unit) }, ...ranges];
  });
}
