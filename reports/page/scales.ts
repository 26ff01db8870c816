// This file decides how a figure's axes, colours and numbers look.
import type { AxisXOptions, AxisYOptions, ScaleOptions } from "@observablehq/plot";
import { formatBytes, rounded, tenths } from "../../common/format.ts";
import { median } from "../../common/statistics.ts";
import type { Axis, Figure } from "../charts/figure.ts";

/** Colour-blind readers can tell Okabe and Ito's colours apart. Lines differ in dashes too, and dots in shape. */
const COLOURS = ["#e69f00", "#0083cc", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#8c8c8c", "#b5a900"];
/** Seven patterns and seven shapes against eight colours give 56 series a look of their own. */
const DASHES = ["6 3", "2 3", "8 3 2 3", "4 4", "1 3", "10 4", "12 3 2 3 2 3"];
const SYMBOLS = ["square", "circle", "triangle", "diamond", "cross", "star", "wye"] as const;
/** This many lines have no dashes. */
const SOLID_LINES = 2;

export type Look = { colour: string; dashes: string; symbol: (typeof SYMBOLS)[number] };

const READINGS: Look = { colour: "currentColor", dashes: "", symbol: "circle" };

/** Gives each series its look. A lone series is blue, and readings have the colour of text. */
export function assignLooks({ points }: Figure): Map<string | undefined, Look> {
  const names = [...new Set(points.map(({ series }) => series))];
  return new Map(
    names.map((name, index) => {
      const at = names.length === 1 ? 1 : index;
      const dashes = at < SOLID_LINES ? "" : DASHES[(at - SOLID_LINES) % DASHES.length];
      const look = { colour: COLOURS[at % COLOURS.length], dashes, symbol: SYMBOLS[at % SYMBOLS.length] };
      return [name, name === "readings" ? READINGS : look];
    }),
  );
}

/** A model that has blown up would squeeze all the rest, so what lies past these is drawn at the edge. */
export function findLimits({ kind, y, points }: Figure): [number, number] {
  const values = points.flatMap((point) => point.y ?? []);
  const [middle, none] = [median(values), Number.POSITIVE_INFINITY];
  if (y.unit === "error" && !y.log)
    return [-none, Number((middle * (kind === "dots" ? 4 : 20)).toPrecision(2)) || none];
  if (y.unit !== "percent") return [-none, none];
  const best = points.reduce((most, point) => Math.max(most, point.high ?? point.y ?? 0), 0);
  const reach = kind === "ranges" && !points[0]?.inner ? 500 : Math.max(15, 1.5 * best, -2 * middle);
  return [-5 * Math.ceil(reach / 5), none];
}

export function written(value: number | string, { unit }: Axis): string {
  if (typeof value === "string") return value;
  if (unit === "time") return new Date(value).toISOString().slice(0, 16).replace("T", " ");
  if (unit === "bytes") return formatBytes(Math.round(value));
  return unit === "percent" ? `${tenths(value)}%` : Number.isInteger(value) ? `${value}` : rounded(value);
}

function formatTick(value: number, { unit }: Axis): string {
  if (unit === "bytes") return value >= 1e6 ? `${value / 1e6} MB` : formatBytes(value);
  const size = Math.abs(value);
  return size > 0 && (size < 1e-3 || size >= 1e6)
    ? Number(value.toPrecision(3)).toExponential().replace("+", "")
    : `${Number(value.toPrecision(6))}`.replace("-", "−");
}

/** Returns at most `count` round values that a logarithmic axis passes. */
function logTicks(values: number[], count: number): number[] {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const powers = Array.from(
    { length: Math.ceil(Math.log10(most / least)) + 2 },
    (_, at) => Math.floor(Math.log10(least)) + at,
  );
  const within = (leads: number[]): number[] =>
    powers
      .flatMap((power) => leads.map((lead) => Number(`${lead}e${power}`)))
      .filter((tick) => tick >= least && tick <= most);
  const ticks =
    [
      [1, 2, 3, 4, 5, 6, 7, 8, 9],
      [1, 2, 5],
      [1, 3],
    ]
      .map(within)
      .find(({ length }) => length <= count) ?? within([1]);
  return ticks.filter((_, at) => at % Math.ceil(ticks.length / count) === 0);
}

/** Over a narrower range, a logarithmic axis would pass too few round values. */
const LEAST_LOG_RANGE = 4;

/** Returns the options of an axis's scale, and of the mark that draws it. */
export function configureAxis(
  axis: Axis,
  values: number[],
  count: number,
): { scale: ScaleOptions; mark: AxisXOptions & AxisYOptions } {
  const isLog = axis.log && Math.max(...values) >= LEAST_LOG_RANGE * Math.min(...values);
  const label = axis.unit === "percent" ? `${axis.label} (%)` : isLog ? `${axis.label}, log scale` : axis.label;
  const mark = { label, labelArrow: "none", ticks: isLog ? logTicks(values, count) : count } as const;
  if (axis.unit === "time") return { scale: { type: "utc" }, mark };
  const isCount = values.every(Number.isInteger);
  // The one tick of an axis of one value is no round number, and would be too long for the margin.
  const spell = values.every((value) => value === values[0]) ? written : formatTick;
  const text = (value: number): string => (isCount && !Number.isInteger(value) ? "" : spell(value, axis));
  return { scale: { type: isLog ? "log" : "linear" }, mark: { ...mark, text } };
}
