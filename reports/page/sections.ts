// The report and the live page share these views.
import type { Report, Section } from "../report.ts";
import { element, paragraphs, sectionElement } from "./dom.ts";
import { figuresView } from "./figure-view.ts";
import { metersView } from "./meters-view.ts";
import { tableView } from "./table-view.ts";
import { goTo } from "./view-state.ts";

export function headerView(
  { title, synthetic, done }: Pick<Report, "title" | "synthetic" | "done">,
  ...middle: HTMLElement[]
): HTMLElement {
  return element(
    "header",
    {},
    element(
      "p",
      { class: "brand" },
      "meterfleet",
      synthetic && element("strong", {}, "Synthetic data: not real meters"),
    ),
    element("h1", {}, title),
    middle,
    element("p", { class: "done" }, done.join(" ")),
  );
}

/** A section with nothing in it has no view. */
export function sectionView(
  { title, about, text = [], figures = [], tables = [], rowsAtFirst, code = [] }: Section,
  synthetic: boolean,
): HTMLElement[] {
  const parts = [
    ...paragraphs(text),
    ...(figures.length > 0 ? [figuresView(figures, synthetic)] : []),
    ...tables.filter(({ rows }) => rows.length > 0).map((table) => tableView(table, synthetic, { rowsAtFirst })),
    ...code.map(({ about, text: source }, at) =>
      element("details", at === 0 ? { open: "" } : {}, element("summary", {}, about), element("pre", {}, source)),
    ),
  ];
  if (parts.length === 0) return [];
  const section = sectionElement(title.toLowerCase().replace(/\W+/g, "-"), title);
  section.append(...paragraphs(about ? [about] : []), ...parts);
  return [section];
}

function contentsView(sections: HTMLElement[]): HTMLElement {
  const links = sections.map((section) => {
    const link = element("a", { href: `#at=${section.id}` }, section.dataset.title);
    // Following the link itself would forget the reader's other choices.
    link.addEventListener("click", (event) => {
      event.preventDefault();
      goTo(section);
    });
    return element("li", {}, link);
  });
  return element("nav", { "aria-label": "Contents" }, element("strong", {}, "Contents"), element("ul", {}, links));
}

/** `packed` is gzipped JSON, in base 64. */
export function unpackReport(packed: string): Promise<Report> {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

export function drawReport(report: Report, ...above: HTMLElement[]): void {
  const { answer, before, meters, after, synthetic } = report;
  const drawAll = (sections: Section[]): HTMLElement[] =>
    sections.flatMap((section) => sectionView(section, synthetic));
  const header = headerView(report, element("div", { id: "answer" }, paragraphs(answer)));
  const sections = [...drawAll(before), ...metersView(meters, synthetic), ...drawAll(after)];
  document.querySelector("main")!.replaceChildren(...above, header, contentsView(sections), ...sections);
}

export async function showReport(packed: string, ...above: HTMLElement[]): Promise<void> {
  drawReport(await unpackReport(packed), ...above);
}
