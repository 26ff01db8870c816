// This file draws a figure with Observable Plot.
import * as Plot from "@observablehq/plot";
import { printable } from "../../common/format.ts";
import type { Figure, Point } from "../charts/figure.ts";
import { CHARACTER_PIXELS, placeNotes } from "./notes.ts";
import type { Spot } from "./pointing.ts";
import { assignLooks, configureAxis, findLimits, written } from "./scales.ts";

export const SHADE = { fill: "#8c8c8c", fillOpacity: 0.2 };
export const BAND_OPACITY = 0.2;
const DODGE_PIXELS = 7;
const FONT_PIXELS = 12;
const ROW_PIXELS = 40;
/** A line of more points than this has no dots. */
const MOST_DOTS = 30;
const DASHED = { stroke: "currentColor", strokeDasharray: "4 3", strokeOpacity: 0.7 };

function formatTip({ x, y, low, high, series, name = series }: Point, figure: Figure): string {
  const range =
    typeof low === "number" && typeof high === "number"
      ? ` (${written(low, figure.y)} to ${written(high, figure.y)})`
      : "";
  return printable(
    `${name ? `${name}, ` : ""}${written(x, figure.x)}: ${y === null ? "none" : written(y, figure.y)}${range}`,
  );
}

type Drawn = Point & { tip: string };

type Chart = { svg: Element; spots: Spot[] };

function placePoints(figure: Figure): Drawn[] {
  const [floor, ceiling] = findLimits(figure);
  const cut = (value: number | null | undefined): number | null =>
    typeof value === "number" && !(figure.y.log && value <= 0) ? Math.min(ceiling, Math.max(floor, value)) : null;
  return figure.points
    .filter(({ x }) => !figure.x.log || (x as number) > 0)
    .map((point) => ({
      ...point,
      y: cut(point.y),
      low: cut(point.low),
      high: cut(point.high),
      inner: point.inner?.map(cut) as Point["inner"],
      tip: formatTip(point, figure),
    }));
}

function listPlottedValues(points: Drawn[], { rules = [] }: Figure): number[] {
  return [...points.flatMap(({ y, low, high }) => [y, low, high]), ...rules.map(({ y }) => y)].filter(
    (value) => typeof value === "number",
  );
}

/** Each row's name stands above it, where no width can clip it. */
function rowsChart(figure: Figure, width: number): Chart {
  const points = placePoints(figure);
  const looks = assignLooks(figure);
  const colour = ({ series }: Point): string => looks.get(series)!.colour;
  const rows = [...new Map(figure.points.map((point) => [point.x, point])).values()];
  const isStack = rows.length < points.length;
  const nameOf = ({ x, y, note }: Point): string =>
    printable(`${x}${isStack || y === null ? "" : `: ${written(y, figure.y)}`}${note ? `, ${note}` : ""}`);
  const lineWidth = (width - 28) / FONT_PIXELS;
  const lines = Math.ceil(Math.max(...rows.map((row) => nameOf(row).length)) / (1.75 * lineWidth));
  const rowPixels = ROW_PIXELS + 14 * (lines - 1);
  const { rules = [] } = figure;
  const values = listPlottedValues(points, figure);
  const dy = rowPixels / 2 - 12;
  const along = { y: "x", dy, title: "tip" };
  const marks: Plot.Markish[] =
    figure.kind === "bars"
      ? [
          Plot.barX(points, {
            ...along,
            x: "y",
            fill: colour,
            insetTop: rowPixels / 2 - 7,
            insetBottom: rowPixels / 2 - 7,
            insetRight: isStack ? 1 : 0,
          }),
        ]
      : [
          Plot.ruleY(points, { ...along, x1: "low", x2: "high", stroke: colour, strokeWidth: 1.5 }),
          Plot.ruleY(
            points.filter(({ inner }) => inner),
            { ...along, x1: ({ inner }) => inner[0], x2: ({ inner }) => inner[1], stroke: colour, strokeWidth: 8 },
          ),
          Plot.dot(points, { ...along, x: "y", fill: "currentColor", stroke: "var(--paper, white)", r: 4.5 }),
        ];
  const axis = configureAxis(figure.y, values, Math.floor(width / 90));
  const marginTop = rules.length > 0 ? 18 : 2;
  // A line across the rows breaks for each row's name.
  const lineAt = (x: number, stroke: Plot.TickXOptions): Plot.Markish =>
    Plot.tickX(rows, { x: () => x, y: "x", insetTop: rowPixels - 20, ...stroke });
  const svg = Plot.plot({
    width,
    height: rows.length * rowPixels + marginTop + 44,
    marginTop,
    marginLeft: 14,
    marginRight: 22,
    marginBottom: 44,
    style: { fontSize: `${FONT_PIXELS}px` },
    color: { type: "identity" },
    x: { ...axis.scale, nice: true },
    y: { type: "band", domain: rows.map(({ x }) => x), axis: null, padding: 0 },
    marks: [
      Plot.axisX({ ...axis.mark, labelAnchor: "center" }),
      Plot.gridX({ ticks: axis.mark.ticks }),
      Plot.cell(
        rows.filter((_, at) => rows.length > 1 && at % 2 === 0),
        { y: "x", x: null, ...SHADE, fillOpacity: 0.12, insetLeft: -6, insetRight: -6 },
      ),
      figure.y.unit === "percent" || figure.kind === "bars" ? lineAt(0, { strokeOpacity: 0.5 }) : null,
      Plot.text(rules, {
        x: "y",
        text: "label",
        frameAnchor: "top",
        dy: -14,
        textAnchor: (rules[0]?.y ?? 0) > Math.max(...values) / 2 ? "end" : "start",
      }),
      ...marks,
      ...rules.map(({ y }) => lineAt(y!, { ...DASHED, strokeOpacity: 1, strokeDasharray: "3 2", strokeWidth: 1.5 })),
      Plot.text(rows, { y: "x", text: nameOf, frameAnchor: "left", dx: 3, dy: -8, lineWidth, lineHeight: 1.15 }),
    ],
  });
  // Each row is named in full already.
  return { svg, spots: [] };
}

function planeChart(figure: Figure, width: number): Chart {
  const points = placePoints(figure);
  const { rules = [], shaded } = figure;
  const [upright, level] = [rules.filter(({ x }) => x !== undefined), rules.filter(({ y }) => y !== undefined)];
  const height = Math.round(Math.min(340, Math.max(250, 0.55 * width)));
  const looks = assignLooks(figure);
  const names = [...looks.keys()];
  const shiftOf = (name?: string): number =>
    figure.dodged ? DODGE_PIXELS * (names.indexOf(name) - (names.length - 1) / 2) : 0;
  const bySeries = Map.groupBy(points, ({ series }) => series);
  const isDense = (name?: string): boolean => figure.kind === "lines" && bySeries.get(name)!.length > MOST_DOTS;
  const bands = figure.band
    ? [...bySeries].map(([name, ofSeries]) =>
        Plot.areaY(ofSeries, {
          x: "x",
          y1: ({ low }) => low ?? Number.NaN,
          y2: ({ high }) => high ?? Number.NaN,
          fill: looks.get(name)!.colour,
          fillOpacity: BAND_OPACITY,
          className: "band",
        }),
      )
    : [];
  const series = [...bySeries].flatMap(([name, ofSeries]): Plot.Markish[] => {
    const { colour, dashes, symbol } = looks.get(name)!;
    const placed = { x: "x", dx: shiftOf(name), stroke: colour };
    const isCrowd = ofSeries.length > 100;
    return [
      figure.band ? null : Plot.ruleX(ofSeries, { ...placed, y1: "low", y2: "high" }),
      figure.kind === "lines"
        ? Plot.line(ofSeries, {
            ...placed,
            y: ({ y }) => y ?? Number.NaN,
            strokeDasharray: dashes,
            className: "line",
            strokeWidth: name === "readings" ? 1 : 1.75,
          })
        : null,
      isDense(name)
        ? null
        : Plot.dot(ofSeries, {
            ...placed,
            y: "y",
            className: "dots",
            fill: ({ hollow }) => (hollow ? "var(--paper, white)" : colour),
            strokeWidth: 1.25,
            opacity: isCrowd ? 0.5 : 0.9,
            symbol,
            r: isCrowd ? 2.5 : 3.5,
          }),
    ];
  });
  const xs = [...points.map(({ x }) => x as number), ...upright.map(({ x }) => x!)];
  const [xAxis, yAxis] = [
    configureAxis(figure.x, xs, Math.floor(width / 80)),
    configureAxis(figure.y, listPlottedValues(points, figure), 6),
  ];
  const options = {
    width,
    height,
    marginTop: 28,
    marginLeft: 52,
    marginRight: 18,
    marginBottom: figure.x.unit === "time" ? 52 : 42,
    inset: 8,
    insetLeft: 8 - shiftOf(names[0]),
    insetRight: 8 - shiftOf(names[0]),
    color: { type: "identity" } as const,
    insetTop: 20,
    style: { fontSize: `${FONT_PIXELS}px` },
    x: xAxis.scale,
    y: yAxis.scale,
  };
  const marks: Plot.Markish[] = [
    Plot.axisX({ ...xAxis.mark, labelAnchor: "center" }),
    Plot.axisY(yAxis.mark),
    Plot.gridY({ ticks: yAxis.mark.ticks }),
    Plot.rectX(shaded?.stretches ?? [], {
      x1: "0",
      x2: "1",
      ...SHADE,
      ...(shaded?.strip && { insetTop: height - options.marginTop - options.marginBottom - 6, fillOpacity: 0.7 }),
    }),
    figure.y.unit === "percent" ? Plot.ruleY([0], { strokeOpacity: 0.5 }) : null,
    Plot.ruleX(upright, { x: "x", ...DASHED }),
    Plot.ruleY(level, { y: "y", ...DASHED }),
    ...bands,
    ...series,
    Plot.dot(
      points.filter(({ note }) => note),
      { x: "x", y: "y", r: 7, stroke: "currentColor", strokeWidth: 1 },
    ),
  ];
  const svg = Plot.plot({ ...options, marks });
  const [across, up] = [svg.scale("x")!.apply, svg.scale("y")!.apply];
  const drawn = points.filter(({ y }) => y !== null);
  const locate = ({ x, y, series, tip }: Drawn): Spot => ({ x: across(x) + shiftOf(series), y: up(y), text: tip });
  const notes = [
    ...upright.map(({ x, label }) => ({ x: across(x), y: options.marginTop + 8, text: label })),
    ...level.map(({ y, label }) => ({ x: width - options.marginRight, y: up(y), text: label })),
    ...drawn.flatMap((point) =>
      point.note ? { ...locate(point), text: printable(point.note), colour: looks.get(point.series)!.colour } : [],
    ),
  ];
  placeNotes(svg, notes, drawn.filter(({ series }) => !isDense(series)).map(locate), {
    left: options.marginLeft,
    right: width,
    top: options.marginTop - 8,
    bottom: height - options.marginBottom,
  });
  return { svg, spots: drawn.map(locate) };
}

/** Removes each label of the x axis that would run into the one before. Plot does not look at their widths. */
function thinTicks(chart: Element): void {
  let end = Number.NEGATIVE_INFINITY;
  for (const label of chart.querySelectorAll<SVGTextElement>('[aria-label="x-axis tick label"] text')) {
    const lines = label.children.length > 0 ? [...label.children] : [label];
    const half = (CHARACTER_PIXELS * Math.max(...lines.map(({ textContent }) => textContent!.length))) / 2;
    const middle = label.transform.baseVal.getItem(0).matrix.e;
    if (middle - half < end) label.remove();
    else end = middle + half + CHARACTER_PIXELS;
  }
}

export function drawChart(figure: Figure, width: number): Chart {
  const { svg: chart, spots } = (["ranges", "bars"].includes(figure.kind) ? rowsChart : planeChart)(figure, width);
  thinTicks(chart);
  // Plot names each group of marks, which is noise to a screen reader. The tables have the figures.
  for (const group of chart.querySelectorAll("[aria-label]")) group.removeAttribute("aria-label");
  chart.setAttribute("role", "img");
  chart.setAttribute(
    "aria-label",
    printable(`${figure.title}. ${figure.y.label}, by ${figure.x.label.toLowerCase()}.`),
  );
  return { svg: chart, spots };
}
