import TextTable from "cli-table3";
import { printable } from "../../common/format.ts";
import type { Table } from "../summary.ts";
import { chooseColumns } from "../tables/columns.ts";
import { escapeMarkdown, renderMarkdownTable } from "../tables/markdown.ts";

const WIDTH = 110;
const BORDERS =
  "top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid middle";

export function wrap(text: string): string {
  return text.replace(new RegExp(`(?=.{${WIDTH + 1}})(.{1,${WIDTH}}) `, "g"), "$1\n");
}

export function renderTable(table: Table): string {
  const columns = chooseColumns(table);
  const text = new TextTable({
    head: columns.map(({ heading }) => heading),
    colAligns: columns.map(({ name }, index) => (index === 0 || name === "eachDevice" ? "left" : "right")),
    chars: Object.fromEntries(BORDERS.split(" ").map((name) => [name, ""])),
    style: { head: [], border: [], "padding-left": 2, "padding-right": 0 },
  });
  text.push(...table.rows.map((row) => columns.map(({ cell }) => printable(cell(row)))));
  return `${wrap(table.title)}\n${text.toString()}`;
}

/** A style writes a paragraph, and a table. */
export type Style = { wrap(text: string): string; renderTable(table: Table): string };

export function chooseStyle(markdown?: boolean): Style {
  return markdown ? { wrap: escapeMarkdown, renderTable: renderMarkdownTable } : { wrap, renderTable };
}
