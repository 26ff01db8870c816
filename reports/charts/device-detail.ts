// This file defines what the report keeps of one device under one arm, and its charts.

import { compact, countOf, formatBytes } from "../../common/format.ts";
import { sum } from "../../common/statistics.ts";
import { ERROR, type Figure, type Point } from "./figure.ts";

type Values = (number | null)[];

/**
 * An excerpt starts at step `first` of the test. A point is the mean of `stepsEach` steps, and a gap is null. `low` and
 * `high` are the ends of any range around the adapted forecast.
 */
type Excerpt = { first: number; stepsEach: number } & Record<"readings" | "baseline" | "adapted", Values> &
  Partial<Record<"low" | "high", Values>>;

/**
 * Times are in milliseconds. The excerpts are of `meter`, the device's first, and only some details have them and
 * `updated`. `errors` are for each `stretch` of steps.
 */
export type DeviceDetail = Record<"data" | "arm" | "device" | "meter", string> &
  Record<"start" | "interval" | "horizon" | "stretch" | "testSteps", number> &
  Partial<Record<"best" | "worst", Excerpt>> & {
    updated?: string;
    errors: Record<"adapted" | "baseline", Values>;
    /** These hold validation errors by steps, and by rate or the learner's constants, and what was picked of each. */
    warmup: [number, number][];
    warmupSteps: number | null;
    rehearsal: [number | string, number][];
    setting: number | string | null;
    /** Where nothing fits, `bytes` are what the device would need. */
    fits: boolean;
    bytes: Record<string, number>;
    budget: { bytes: number | null; counts: "ram" | "state" };
  };

/** `timelines` have each arm's mean error over the devices, for each stretch. */
export type DeviceDetails = {
  portrayed: string | null;
  portraits: DeviceDetail[];
  timelines: { arm: string; errors: Values }[];
};

const DAY = 86_400_000;
export const TIME = { label: "Date (UTC)", unit: "time" } as const;

export function stretchName({ stretch, interval }: DeviceDetail): string {
  const days = (stretch * interval) / DAY;
  return { 1: "day", 7: "week" }[days] ?? `${Number(days.toFixed(1))} days`;
}

function alongTime(
  { start, interval }: DeviceDetail,
  series: string,
  values: Values,
  first: number,
  stepsEach: number,
): Point[] {
  return values.map((y, at) => ({ x: start + (first + at * stepsEach) * interval, y, series }));
}

/** Gives the steps of the test that lie in each stretch. The last may have fewer than the rest. */
function measureStretch({ stretch, testSteps }: DeviceDetail, at: number): number {
  return Math.min(stretch, testSteps - at * stretch);
}

function isMostlyCut(detail: DeviceDetail, at: number): boolean {
  return at > 0 && 2 * measureStretch(detail, at) < detail.stretch;
}

/** Puts each error at the middle of its stretch. A last stretch that is mostly cut off is too noisy to stand beside the rest. */
export function alongStretches(detail: DeviceDetail, series: string, errors: Values): Point[] {
  const { start, stretch, interval } = detail;
  return errors.flatMap((y, at) =>
    isMostlyCut(detail, at) ? [] : { x: start + (at * stretch + measureStretch(detail, at) / 2) * interval, y, series },
  );
}

/** Returns a sentence, after a space, if `alongStretches` leaves out the end of the test. */
export function mentionCutStretch(detail: DeviceDetail): string {
  return isMostlyCut(detail, detail.errors.adapted.length - 1)
    ? ` The test ends early in its last ${stretchName(detail)}, which is not drawn.`
    : "";
}

/** Finds each run of true values, from its first place to one past its last. */
function findRuns(holds: boolean[]): [number, number][] {
  return holds.flatMap((isHeld, at) =>
    isHeld && !holds[at - 1] ? [[at, [...holds, false].indexOf(false, at)] as [number, number]] : [],
  );
}

function excerptFigure(detail: DeviceDetail, which: "best" | "worst" | undefined, against: string): Figure {
  const { arm } = detail;
  const { first, stepsEach, readings, baseline, adapted, low, high } = detail[which ?? "worst"]!;
  const timeOf = (at: number): number => detail.start + (first + (at - 0.5) * stepsEach) * detail.interval;
  const along = (name: string, values: Values): Point[] => alongTime(detail, name, values, first, stepsEach);
  return {
    name: `${which ?? "one"}-stretch`,
    title: which ? `Its ${which} ${stretchName(detail)}` : "A stretch of its test",
    caption: compact([
      which
        ? `Where ${arm} gained the ${which === "best" ? "most" : "least"} on ${against}.`
        : arm !== against && `Its errors are those of ${against} throughout.`,
      detail.meter !== detail.device && `The readings are of ${detail.meter}.`,
      stepsEach > 1 && `A point is the mean of ${stepsEach} steps.`,
    ]).join(" "),
    kind: "lines",
    x: TIME,
    y: { label: "Reading (the meter's unit)" },
    points: [
      ...(arm === against ? [] : along(against, baseline)),
      ...along(arm, adapted).map((point, at) => ({ ...point, low: low?.[at], high: high?.[at] })),
      ...along("readings", readings),
    ],
    band: low && "the forecast's range",
    shaded: {
      label: "gap or stuck: not scored",
      stretches: findRuns(readings.map((reading) => reading === null)).map(([from, to]) => [timeOf(from), timeOf(to)]),
    },
  };
}

function errorsFigure(detail: DeviceDetail, against: string): Figure {
  const { arm, start, interval, horizon, errors, updated = "" } = detail;
  const timeOf = (window: number): number => start + window * horizon * interval;
  const updates = [...updated].map((mark) => mark === "1");
  const counted =
    updated && ` It updated on ${updates.filter(Boolean).length} of ${countOf(updates.length, "window")}.`;
  return {
    name: "meter-errors",
    title: updated ? "Its error, and when it updated" : "Its error through the test",
    caption: `The error of each ${stretchName(detail)}.${counted}${mentionCutStretch(detail)}`,
    kind: "lines",
    x: TIME,
    y: ERROR,
    points: [
      ...(arm === against ? [] : alongStretches(detail, against, errors.baseline)),
      ...alongStretches(detail, arm, errors.adapted),
    ],
    shaded: {
      label: "updated",
      strip: true,
      stretches: findRuns(updates).map(([from, to]) => [timeOf(from), timeOf(to)]),
    },
  };
}

function commissioningFigures({ warmup, warmupSteps, rehearsal, setting }: DeviceDetail): Figure[] {
  const y = { label: "Validation error (normalized)" };
  const byRate = typeof setting === "number";
  const figures: Figure[] = [
    {
      name: "meter-warmup",
      title: "Its warmup",
      kind: "lines",
      x: { label: "Warmup steps", log: true },
      y,
      points: warmup.map(([x, error]) => ({ x, y: error, note: x === warmupSteps ? "kept" : undefined })),
    },
    {
      name: "meter-rehearsal",
      title: "Its rehearsal",
      kind: byRate ? "lines" : "ranges",
      x: { label: byRate ? "Learning rate" : "Discount/penalty", log: byRate },
      y: { ...y, log: byRate },
      points: rehearsal.map(([x, error]) => ({ x, y: error, note: x === setting ? "picked" : undefined })),
    },
  ];
  return figures.filter(({ points }) => points.length > 0);
}

function bytesFigure({ bytes: { flash = 0, ...ram }, budget, fits }: DeviceDetail): Figure {
  const counted = budget.counts === "ram" ? "RAM" : "state";
  // What the budget counts comes first, so that its line can be read against the bar.
  const parts = Object.entries(ram)
    .filter(([, size]) => size > 0)
    .sort(([a], [b]) => Number(b === "state") - Number(a === "state"));
  const shortfall = `Nothing fits, so it repeats the last day. It would need ${formatBytes(sum(Object.values(ram)))} of RAM: `;
  return {
    name: "meter-bytes",
    title: fits ? "Where its bytes go" : "What it needs, and what it has",
    caption: `${fits ? "" : shortfall}${parts.map(([kind, kindBytes]) => `${formatBytes(kindBytes)} of ${kind}, `).join("")}and ${formatBytes(flash)} of flash. State is gradients, optimizer state and any replay buffer.${budget.bytes === null ? " It has no budget." : ""}`,
    kind: "bars",
    x: { label: "Use" },
    y: { label: "Size", unit: "bytes" },
    points: parts.map(([series, y]) => ({ x: "RAM", y, series })),
    rules:
      budget.bytes === null ? [] : [{ y: budget.bytes, label: `budget: ${formatBytes(budget.bytes)} of ${counted}` }],
  };
}

/** `against` names the baseline of the detail's arm. */
export function buildDeviceFigures(detail: DeviceDetail, against: string): Figure[] {
  // A meter that forecasts just as its baseline does has no best and no worst.
  const differs = detail.errors.adapted.some((error, at) => error !== detail.errors.baseline[at]);
  const excerpts = (differs ? (["best", "worst"] as const) : [undefined]).filter((which) => detail[which ?? "worst"]);
  return [
    ...excerpts.map((which) => excerptFigure(detail, which, against)),
    errorsFigure(detail, against),
    bytesFigure(detail),
    ...commissioningFigures(detail),
  ]
    .filter(({ points }) => points.length > 0)
    .map((figure) => ({ ...figure, subject: { meter: detail.device, arm: detail.arm } }));
}
