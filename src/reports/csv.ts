import Papa from "papaparse";
import { printable } from "./format.ts";
import type { Table } from "./summary.ts";

/** Text that a spreadsheet would take for a formula gets a leading apostrophe. */
export function toCsv({ columns, rows }: Table): string {
  const data = rows.map((row) => row.map((cell) => (typeof cell === "string" ? printable(cell) : cell)));
  return `${Papa.unparse({ fields: columns, data }, { escapeFormulae: /^[=+\-@]/, newline: "\n" })}\n`;
}
