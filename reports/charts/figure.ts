// A figure is a chart as data. A study says what to show, and the page alone knows how to draw it.
import type { Estimate } from "../../common/statistics.ts";

/** `unit` is how its values are written. A `log` axis leaves out what is not positive. */
export type Axis = { label: string; unit?: "percent" | "error" | "bytes" | "time"; log?: boolean };

/**
 * `low` and `high` are an interval of the measured value, and `inner` a narrower one. `note` is written beside it, and
 * `name` is shown to a reader who points at it. A `hollow` dot is drawn as an outline.
 */
export type Point = {
  x: number | string;
  y: number | null;
  low?: number | null;
  high?: number | null;
  inner?: [number, number];
  series?: string;
  note?: string;
  name?: string;
  hollow?: boolean;
};

/** This is what a chart or a table is about. A saved file has it in its name and its content. */
export type Subject = { meter?: string; arm?: string };

/** A rule is a labelled line across the chart, at a value of one axis. */
type Rule = { label: string; x?: number; y?: number };

/**
 * `lines` join each series' points, and `dots` do not. In `ranges` and `bars`, x names a row and y runs along it; a
 * row's bars are stacked. `shaded` are stretches of x, with what they mean; a `strip` runs along the axis alone.
 * A `band` names the intervals of a line, which are then drawn as an area. `dodged` series stand side by side.
 */
export type Figure = {
  name: string;
  title: string;
  caption?: string;
  subject?: Subject;
  kind: "lines" | "dots" | "ranges" | "bars";
  x: Axis;
  y: Axis;
  points: Point[];
  rules?: Rule[];
  shaded?: { label: string; stretches: [number, number][]; strip?: true };
  band?: string;
  dodged?: true;
};

export const BENEFIT: Axis = { label: "Median benefit", unit: "percent" };
export const ERROR: Axis = { label: "Mean squared error (normalized)", unit: "error" };
export const WITH_INTERVALS = "Lines through the points are 95% intervals, where there are devices enough.";

export function estimated({ median, low, high }: Estimate): Pick<Point, "y" | "low" | "high"> {
  return { y: median, low, high };
}

/** Makes a row for each arm, with its median benefit. */
export function benefitByArm(name: string, title: string, arms: { name: string; benefit: Estimate }[]): Figure {
  const points = arms.map((arm) => ({ x: arm.name, ...estimated(arm.benefit) }));
  return { name, title, caption: WITH_INTERVALS, kind: "ranges", x: { label: "Arm" }, y: BENEFIT, points };
}
