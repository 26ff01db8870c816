// This file shows a figure with its title, legend and caption, on the page and as a file that stands alone.
import { dot, plot } from "@observablehq/plot";
import { compact, printable } from "../../common/format.ts";
import type { Figure } from "../charts/figure.ts";
import { BAND_OPACITY, drawChart, SHADE } from "./chart.ts";
import { downloadButton, element } from "./dom.ts";
import { svgElement } from "./notes.ts";
import { followPointer } from "./pointing.ts";
import { assignLooks, findLimits, type Look } from "./scales.ts";
import { widthGauge } from "./widths.ts";

const FILE_WIDTH = 720;
const LINE_PIXELS = 18;
const SWATCH = { width: 26, height: 12 };

function drawLegend(figure: Figure): [Element, string][] {
  const swatch = (mark: SVGElement): SVGElement => svgElement("svg", { ...SWATCH, "aria-hidden": "true" }, mark);
  const block = (paint: Record<string, string | number>): SVGElement =>
    swatch(svgElement("rect", { x: 6, width: 20, height: 12, ...paint }));
  function drawSwatch({ colour, dashes, symbol }: Look): Element {
    if (figure.kind === "bars") return block({ fill: colour });
    if (figure.kind === "lines")
      return swatch(
        svgElement("path", { d: "M0 6H26", stroke: colour, "stroke-width": 2, "stroke-dasharray": dashes }),
      );
    const mark = dot([0], { frameAnchor: "middle", x: null, y: null, fill: colour, symbol, r: 4 } as object);
    return plot({ ...SWATCH, margin: 0, marks: [mark] });
  }
  const key = [...assignLooks(figure)].flatMap(([name, look]): [Element, string][] =>
    name === undefined ? [] : [[drawSwatch(look), name]],
  );
  const { band, shaded, points } = figure;
  const banded = assignLooks(figure).get(points.find(({ low }) => typeof low === "number")?.series);
  if (band && banded) key.push([block({ fill: banded.colour, "fill-opacity": BAND_OPACITY }), band]);
  if (shaded?.stretches.length)
    key.push([block({ fill: SHADE.fill, "fill-opacity": 2 * SHADE.fillOpacity }), shaded.label]);
  return key;
}

function writeCaption(figure: Figure, synthetic: boolean): string {
  const [floor, ceiling] = findLimits(figure);
  return compact([
    synthetic && "Synthetic data.",
    figure.caption,
    figure.points.some(({ y, low }) => Math.min(y ?? 0, low ?? 0) < floor) &&
      `Losses past ${-floor}% are drawn at the edge.`,
    figure.points.some(({ y }) => (y ?? 0) > ceiling) && `Errors past ${ceiling} are drawn at the edge.`,
  ]).join(" ");
}

function renderSvgFile(figure: Figure, caption: string): string {
  const chart = drawChart(figure, FILE_WIDTH).svg;
  const file = svgElement("svg", {
    width: FILE_WIDTH,
    "font-family": "system-ui, sans-serif",
    "font-size": 12,
    color: "black",
  });
  let y = 8;
  function write(text: string, x: number, weight = 400): void {
    y += LINE_PIXELS;
    file.append(svgElement("text", { x, y, "font-weight": weight }, printable(text)));
  }
  function place(part: Element, x: number, top: number): void {
    file.append(svgElement("g", { transform: `translate(${x} ${top})` }, part));
  }
  file.append(svgElement("rect", { width: "100%", height: "100%", fill: "white" }));
  write(figure.title, 8, 700);
  for (const [kind, name] of Object.entries(figure.subject ?? {})) write(`The ${kind}: ${name}`, 8);
  for (const [swatch, name] of drawLegend(figure)) {
    write(name, 40);
    place(swatch, 8, y - 10);
  }
  place(chart, 0, y + 8);
  y += 8 + Number(chart.getAttribute("height"));
  for (const line of caption.match(/\S.{0,105}(?= |$)/g) ?? []) write(line, 8);
  file.setAttribute("height", `${y + 10}`);
  return new XMLSerializer().serializeToString(file).replaceAll("var(--paper, white)", "white");
}

function figureView(figure: Figure, synthetic: boolean): HTMLElement {
  const caption = writeCaption(figure, synthetic);
  const chart = element("div", { class: "chart" });
  const gauge = widthGauge((width) => {
    const { svg, spots } = drawChart(figure, width);
    chart.replaceChildren(svg, ...followPointer(svg, spots));
  });
  const download = downloadButton("SVG", figure.name, figure.subject ?? {}, () => renderSvgFile(figure, caption));
  const legend = drawLegend(figure).map(([swatch, name]) => element("span", {}, swatch, name));
  return element(
    "figure",
    { "data-name": figure.name },
    element("header", {}, element("h3", {}, figure.title), download),
    element("div", { class: "key" }, legend),
    gauge,
    chart,
    element("figcaption", {}, caption),
  );
}

/** A stored summary may have a figure with nothing that its axis can place. */
function hasPoints({ x, points }: Figure): boolean {
  return points.some((point) => !x.log || (point.x as number) > 0);
}

export function figuresView(figures: Figure[], synthetic: boolean): HTMLElement {
  const views = figures.filter(hasPoints).map((figure) => figureView(figure, synthetic));
  return element("div", { class: "figures" }, views);
}
