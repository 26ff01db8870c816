// This table can be sorted, searched and saved. It shows a page of rows at a time, so any number stays quick.

import type { Row, Table, TableValue } from "../summary.ts";
import { chooseColumns } from "../tables/columns.ts";
import { toCsv } from "../tables/csv.ts";
import { downloadButton, element } from "./dom.ts";

type Options = {
  sortBy?: string;
  descending?: boolean;
  rowsAtFirst?: number;
  onPick?(row: Row): void;
  isFlagged?(row: Row): boolean;
};

const ROWS_AT_FIRST = 30;
const ROWS_MORE = 200;
const FEWEST_TO_SEARCH = 13;
const LONGEST_UNBROKEN = 24;
const BY_TEXT = new Intl.Collator("en", { numeric: true });

function ordered(a: TableValue, b: TableValue): number {
  return typeof a === "number" && typeof b === "number" ? a - b : BY_TEXT.compare(`${a}`, `${b}`);
}

export function tableView(
  table: Table,
  synthetic: boolean,
  { sortBy, descending = false, rowsAtFirst = ROWS_AT_FIRST, onPick, isFlagged }: Options = {},
): HTMLElement {
  const columns = chooseColumns(table);
  const aligned = columns.map(({ name }) => {
    const cells = table.rows.map((row) => row[name]);
    if (cells.some((cell) => typeof cell === "number")) return { class: "number" };
    return { class: cells.some((cell) => `${cell}`.length > LONGEST_UNBROKEN) ? "prose" : "text" };
  });
  const body = element("tbody");
  const count = element("span", { role: "status" });
  let shown = rowsAtFirst;
  const search = element("input", {
    type: "search",
    placeholder: "Search",
    "aria-label": `Search ${table.name}`,
    oninput: () => fill(),
  });
  const more = element("button", { type: "button", onclick: () => fill(shown + ROWS_MORE) }, "Show more");
  const headings = columns.map(({ name, heading }, at) => {
    function sort(): void {
      [sortBy, descending] = [name, sortBy === name && !descending];
      fill();
    }
    return element(
      "th",
      { scope: "col", ...aligned[at], onclick: sort },
      element("button", { type: "button" }, heading),
    );
  });

  function matching(): Row[] {
    const wanted = search.value.trim().toLowerCase();
    const rows = table.rows.filter(
      (row) =>
        !wanted || Object.values(row).some((cell) => typeof cell === "string" && cell.toLowerCase().includes(wanted)),
    );
    const name = sortBy;
    const isEmpty = (row: Row): number => Number((row[name!] ?? null) === null);
    return name
      ? rows.sort((a, b) => isEmpty(a) - isEmpty(b) || (descending ? -1 : 1) * ordered(a[name], b[name]))
      : rows;
  }

  function renderRow(row: Row): HTMLElement {
    const [label, ...rest] = columns.map(({ cell }) => cell(row));
    const first = label.split(/(?<=[_/])/).flatMap((part) => [part, element("wbr")]);
    const picker = onPick && element("button", { type: "button", class: "pick", onclick: () => onPick(row) }, first);
    const name = element("th", { scope: "row", ...aligned[0] }, picker ?? first);
    const cells = rest.map((text, at) => element("td", aligned[at + 1], text));
    return element("tr", isFlagged?.(row) ? { class: "flagged" } : {}, name, cells);
  }

  function fill(most = shown): void {
    shown = most;
    const rows = matching();
    body.replaceChildren(...rows.slice(0, shown).map(renderRow));
    more.hidden = rows.length <= shown;
    count.textContent =
      rows.length > shown || search.value ? `${Math.min(shown, rows.length)} of ${rows.length} rows` : "";
    for (const [at, heading] of headings.entries())
      heading.ariaSort = columns[at].name === sortBy ? (descending ? "descending" : "ascending") : null;
  }
  fill();
  const file = (): string =>
    toCsv({ ...table, rows: matching().map((row) => (synthetic ? { ...row, synthetic } : row)) });
  return element(
    "div",
    { class: "table", "data-name": table.name },
    element(
      "header",
      {},
      element("p", {}, `${synthetic ? "Synthetic data. " : ""}${table.title}`),
      table.rows.length >= FEWEST_TO_SEARCH && search,
      downloadButton("CSV", table.name, {}, file),
    ),
    element(
      "div",
      { class: "scroller", tabindex: "0", role: "group", "aria-label": `The table ${table.name}` },
      element("table", {}, element("thead", {}, element("tr", {}, headings)), body),
    ),
    element("footer", {}, count, more),
  );
}
