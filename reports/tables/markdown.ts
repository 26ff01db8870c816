// This file writes text and tables as GitHub's Markdown.
import { printable } from "../../common/format.ts";
import type { Table } from "../summary.ts";
import { chooseColumns } from "./columns.ts";

/** Keeps a user's text from becoming markup or a link. An underscore between two letters or digits is no markup. */
export function escapeMarkdown(text: string): string {
  return printable(text)
    .replace(/[\\`*[\]<>|~&$]|(?<![\p{L}\d])_|_(?![\p{L}\d])|^[#+=-](?![\d]|$)|:(?=\/\/)|(?<=www)\./gu, "\\$&")
    .replaceAll("\n", " ");
}

export function renderMarkdownTable(table: Table): string {
  const columns = chooseColumns(table);
  const lines = [
    columns.map(({ heading }) => heading),
    columns.map(({ name }) => (table.rows.some((row) => typeof row[name] === "number") ? "--:" : "---")),
    ...table.rows.map((row) => columns.map(({ cell }) => escapeMarkdown(cell(row)))),
  ];
  return `${escapeMarkdown(table.title)}\n\n${lines.map((cells) => `| ${cells.join(" | ")} |\n`).join("")}`;
}
