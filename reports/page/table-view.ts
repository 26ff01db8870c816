// This table can be sorted, searched and saved. It shows a page of rows at a time, so any number stays quick.

import { printable } from "../../common/format.ts";
import type { Subject } from "../charts/figure.ts";
import type { Row, Table, TableValue } from "../summary.ts";
import { chooseColumns } from "../tables/columns.ts";
import { toCsv } from "../tables/csv.ts";
import { downloadButton, element } from "./dom.ts";
import { findMatches } from "./search.ts";
import { recall, remember } from "./view-state.ts";
import { widthGauge } from "./widths.ts";

type Options = {
  sortBy?: string;
  descending?: boolean;
  rowsAtFirst?: number;
  subject?: Subject;
  onPick?(row: Row): void;
  /** This gives a row's classes in the style sheet. */
  classify?(row: Row): string;
};

const ROWS_AT_FIRST = 20;
const ROWS_MORE = 200;
const FEWEST_TO_SEARCH = 13;
const LONGEST_UNBROKEN = 24;
/** Without this mark, Excel reads a file in the system's encoding, and garbles any name outside ASCII. */
const BYTE_ORDER_MARK = "\ufeff";
const BY_TEXT = new Intl.Collator("en", { numeric: true });

function ordered(a: TableValue, b: TableValue): number {
  return typeof a === "number" && typeof b === "number" ? a - b : BY_TEXT.compare(`${a}`, `${b}`);
}

/** A table remembers its search and its order by its name, so that they outlast a redrawing. */
export function tableView(
  table: Table,
  synthetic: boolean,
  { sortBy, descending = false, rowsAtFirst = ROWS_AT_FIRST, subject = {}, onPick, classify }: Options = {},
): HTMLElement {
  const columns = chooseColumns(table);
  const aligned = columns.map(({ name }) => {
    const cells = table.rows.map((row) => row[name]);
    if (cells.some((cell) => typeof cell === "number")) return { class: "number" };
    return { class: cells.some((cell) => `${cell}`.length > LONGEST_UNBROKEN) ? "prose" : "text" };
  });
  const [searchKey, sortKey] = [`${table.name}.search`, `${table.name}.sort`];
  const [, minus, recalled] = /^(-?)(.*)/.exec(recall(sortKey) ?? "")!;
  if (columns.some(({ name }) => name === recalled)) [sortBy, descending] = [recalled, minus !== ""];
  const body = element("tbody");
  const count = element("span", { role: "status" });
  let shown = rowsAtFirst;
  const search: HTMLInputElement = element("input", {
    type: "search",
    placeholder: "Search",
    "aria-label": `Search ${table.name}`,
    oninput: () => choose({ [searchKey]: search.value }),
  });
  search.value = recall(searchKey) ?? "";
  const more = element("button", { type: "button", onclick: showMore }, "Show more");
  const headings = columns.map(({ name, heading }, at) => {
    function sort(): void {
      [sortBy, descending] = [name, sortBy === name && !descending];
      choose({ [sortKey]: `${descending ? "-" : ""}${name}` });
    }
    return element(
      "th",
      { scope: "col", ...aligned[at], onclick: sort },
      element("button", { type: "button" }, heading),
    );
  });

  let texts: string[] | undefined;
  function matching(): Row[] {
    const wanted = search.value.trim();
    if (wanted) texts ??= table.rows.map((row) => printable(columns.map(({ cell }) => cell(row)).join("\n")));
    const rows = wanted ? findMatches(texts!, wanted).map((at) => table.rows[at]) : [...table.rows];
    const name = sortBy;
    const isEmpty = (row: Row): number => Number((row[name!] ?? null) === null);
    return name
      ? rows.sort((a, b) => isEmpty(a) - isEmpty(b) || (descending ? -1 : 1) * ordered(a[name], b[name]))
      : rows;
  }

  function renderRow(row: Row): HTMLElement {
    const [label, ...rest] = columns.map(({ cell }) => cell(row));
    const first = label.split(/(?<=[_/+@])/).flatMap((part) => [part, element("wbr")]);
    const picker = onPick && element("button", { type: "button", class: "pick", onclick: () => onPick(row) }, first);
    const name = element("th", { scope: "row", ...aligned[0] }, picker ?? first);
    const cells = rest.map((text, at) => element("td", aligned[at + 1], text));
    return element("tr", { class: classify?.(row) ?? "", tabindex: "-1" }, name, cells);
  }

  function choose(changes: Record<string, string>): void {
    remember({ ...changes, at: body.closest("section")?.id });
    fill();
  }

  /** The button may vanish, so the focus goes to the first of the new rows. */
  function showMore(): void {
    const first = shown;
    shown += ROWS_MORE;
    fill();
    body.rows[first].focus();
  }

  function fill(): void {
    const rows = matching();
    body.replaceChildren(...rows.slice(0, shown).map(renderRow));
    more.hidden = rows.length <= shown;
    count.textContent =
      rows.length > shown || search.value ? `${Math.min(shown, rows.length)} of ${rows.length} rows` : "";
    for (const [at, heading] of headings.entries())
      heading.ariaSort = columns[at].name === sortBy ? (descending ? "descending" : "ascending") : null;
    showOverflow();
  }

  const scroller = element(
    "div",
    { class: "scroller", tabindex: "0", role: "group", "aria-label": `The table ${table.name}` },
    element("table", {}, element("thead", {}, element("tr", {}, headings)), body),
  );
  const hint = element("p", { class: "sideways", hidden: "" }, "Scroll sideways for more columns →");
  function showOverflow(): void {
    hint.hidden = scroller.scrollWidth <= scroller.clientWidth;
  }
  fill();
  const file = (): string =>
    BYTE_ORDER_MARK +
    toCsv({ ...table, rows: matching().map((row) => ({ ...subject, ...row, ...(synthetic && { synthetic }) })) });
  return element(
    "div",
    { class: "table", "data-name": table.name },
    element(
      "header",
      {},
      element("p", {}, `${synthetic ? "Synthetic data. " : ""}${table.title}`),
      table.rows.length >= FEWEST_TO_SEARCH && search,
      downloadButton("CSV", table.name, subject, file),
    ),
    widthGauge(showOverflow),
    hint,
    scroller,
    element("footer", {}, count, more),
  );
}
