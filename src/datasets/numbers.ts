import { quote } from "./input-error.ts";

const MISSING = /^(|na|n\/a|#n\/a|nan|null|none|-|\?)$/i;
/** Squares of readings must stay finite, and loggers write float32's largest value for "no reading". */
const LARGEST = 1e30;

/** A cell as a reading: NaN if it is missing, and undefined if it is neither. */
export function parseReading(cell: string): number | undefined {
  const value = Number(cell);
  if (value !== 0 && Math.abs(value) <= LARGEST) return value;
  if (cell === "" || MISSING.test(cell.trim())) return Number.NaN;
  return value === 0 ? 0 : undefined;
}

/** What is wrong with a cell that is no reading. */
export function explainCell(cell: string): string {
  if (!Number.isNaN(Number(cell)))
    return `${quote(cell)} is too large to be a reading. Leave the cell empty if the reading is missing.`;
  if (/^\s*-?[\d. ]*\d,[\d,.]+\s*$/.test(cell)) {
    return `${quote(cell)} has a comma in it. Write numbers with a decimal point and no thousands separator.`;
  }
  return `${quote(cell)} is not a number. Leave the cell empty if the reading is missing, or leave the column out with --drop.`;
}
