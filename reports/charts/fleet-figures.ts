// Any run can have these charts.

import { groupBy, mean, quantile } from "../../common/statistics.ts";
import type { Details, MeterRow } from "../details.ts";
import { HARM_PERCENT } from "../results.ts";
import type { Summary } from "../summary.ts";
import { alongStretches, mentionCutStretch, stretchName, TIME } from "./device-detail.ts";
import { ERROR, type Figure, type Point } from "./figure.ts";

const SPREAD = "The dot is the median meter, the bar holds half of the meters, and the line nine in ten.";

const OF_MEANS =
  "Each meter counts once here, by its mean over the cells. The answer counts it in each cell, so its median and its harmed may differ.";

export function summarizeSpread(name: string, values: number[]): Point {
  const sorted = Float64Array.from(values).sort();
  const [low, first, y, third, high] = [0.05, 0.25, 0.5, 0.75, 0.95].map((share) => quantile(sorted, share));
  return { x: name, y, low, high, inner: [first, third] };
}

export function spreadFigure(name: string, title: string, label: string, points: Point[]): Figure {
  return {
    name,
    title,
    caption: SPREAD,
    kind: "ranges",
    x: { label },
    y: { label: "Benefit: the cut in squared error", unit: "percent" },
    points,
  };
}

/** An arm that is the baseline has no spread to show. */
export function armSpread(benefits: [arm: string, values: number[]][]): Figure {
  const points = benefits
    .filter(([, values]) => values.some((benefit) => benefit !== 0))
    .map(([arm, values]) => {
      const harmed = values.filter((benefit) => benefit < HARM_PERCENT).length;
      return { ...summarizeSpread(arm, values), note: harmed > 0 ? `${harmed} harmed` : undefined };
    });
  return spreadFigure("spread", "Benefit over the meters, for each arm", "Arm", points);
}

const benefitsOf = (rows: MeterRow[]): number[] => rows.map(({ benefit }) => benefit as number);

/** The rows are of one arm. One site, or an arm that changes nothing, has no spread to show. */
export function siteSpread(rows: MeterRow[], title: string): Figure {
  const sites = groupBy(
    rows.filter(({ site }) => site !== null),
    ({ site }) => site,
  );
  const points = sites.map((atSite) => summarizeSpread(`${atSite[0].site} (${atSite.length})`, benefitsOf(atSite)));
  const ranked =
    sites.length > 1 && rows.some(({ benefit }) => benefit !== 0) ? points.sort((a, b) => b.y! - a.y!) : [];
  return { ...spreadFigure("sites", title, "Site", ranked), subject: { arm: rows[0]?.arm } };
}

function throughTime({ portraits, timelines }: Details, arm: string, against: string, pooled: boolean): Figure[] {
  const [first] = portraits;
  if (!first) return [];
  const sameData = portraits.filter((detail) => detail.data === first.data && detail.arm === first.arm);
  // A run need not have its baseline among its arms.
  const baseline = timelines.find((timeline) => timeline.arm === against) ?? {
    arm: against,
    errors: first.errors.baseline.map((_, at) => {
      const known = sameData.flatMap(({ errors }) => errors.baseline[at] ?? []);
      return known.length > 0 ? mean(known) : null;
    }),
  };
  const others = [...new Set([arm, "shared"])].flatMap((name) =>
    timelines.filter((timeline) => timeline.arm === name && name !== against),
  );
  // The first series has the baseline's colour in every chart.
  const points = [baseline, ...others].flatMap((line) => alongStretches(first, line.arm, line.errors));
  return [
    {
      name: "through-time",
      title: "Error through the test",
      subject: { arm },
      caption: `The mean over the meters, for each ${stretchName(first)}${pooled ? " of the first cell" : ""}.${mentionCutStretch(first)}`,
      kind: "lines",
      x: TIME,
      y: ERROR,
      points,
    },
  ];
}

/** Draws the leading `arm` beside the baselines that the run has. A horizon of one step leaves nothing to draw. */
export function aheadFigures(arms: Summary["arms"], arm: string, against: string): Figure[] {
  const lines = [...new Set([against, arm, "naive"])].flatMap((name) =>
    arms.flatMap((each) => (each.name === name && "ahead" in each && each.ahead!.length > 1 ? each : [])),
  );
  const figure: Figure = {
    name: "ahead",
    subject: { arm },
    title: "Error by how far ahead",
    caption: "The mean over the meters. Where forecasts are issued once a day, each point is also one time of day.",
    kind: "lines",
    x: { label: "Hours from the issue" },
    y: ERROR,
    points: lines.flatMap(({ name, ahead }) =>
      ahead!.map(({ hoursAhead, mse }) => ({ x: hoursAhead, y: mse, series: name })),
    ),
  };
  return lines.length > 0 ? [figure] : [];
}

/** `arm` is the one that the report is about, and `against` its baseline. `labelOf` names an arm for a reader. `pooled` is whether there are several cells. */
export function fleetFigures(
  details: Details,
  arm: string,
  against: string,
  labelOf: (arm: string) => string,
  pooled: boolean,
): Figure[] {
  const rows = details.meters.filter((row) => "benefit" in row);
  const spreads = [
    armSpread(groupBy(rows, (row) => row.arm).map((ofArm) => [labelOf(ofArm[0].arm), benefitsOf(ofArm)])),
    siteSpread(
      rows.filter((row) => row.arm === arm),
      `Benefit by site, for ${arm}`,
    ),
  ].map((figure) => (pooled ? { ...figure, caption: `${SPREAD} ${OF_MEANS}` } : figure));
  return [...spreads, ...throughTime(details, arm, against, pooled)].filter(({ points }) => points.length > 0);
}
