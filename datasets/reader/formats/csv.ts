// This file reads delimited text as rows of cells.
import Papa from "papaparse";
import { InputError } from "../../../common/errors.ts";
import { streamText } from "../../text.ts";
import { isFilled, type RowTaker } from "../cells.ts";
import { isNumber } from "../numbers.ts";
import { parseStamp } from "../times/stamps.ts";

/** A comma comes last, since it is also found within numbers. */
const SEPARATORS = [";", "\t", "|", ","];
const LINES_SEARCHED = 50;
const FIRST_CHARACTERS = 100_000;
const LONGEST_ROW_CHARACTERS = 10_000_000;

/** Picks the separator that cuts the most times or numbers out of the first lines, or else one in the first line. */
function detectSeparator(text: string): string {
  const lines = text.split("\n", LINES_SEARCHED).map((line) => line.slice(0, 2000));
  const rowsBy = SEPARATORS.map((delimiter) =>
    lines.map((line) => Papa.parse<string[]>(line, { delimiter }).data[0] ?? []).filter(({ length }) => length > 1),
  );
  for (const isValue of [(cell: string) => parseStamp(cell, false), isNumber, () => true]) {
    const counts = rowsBy.map((rows) => rows.flat().filter(isValue).length);
    const most = Math.max(...counts);
    if (most > 0) return SEPARATORS[counts.findIndex((count) => count >= most / 2)];
  }
  return ",";
}

export async function readCsv(path: string, { take, takeLine }: RowTaker, encoding = "utf-8"): Promise<void> {
  let line = 0;
  let delimiter: string | undefined;
  function give(cells: string[]): void {
    if (cells.some(isFilled)) take(cells, line);
  }

  /** Parses whole lines, and returns the text of a last row whose quote is still open. */
  function parse(lines: string, isLast: boolean): string {
    delimiter ??= detectSeparator(lines);
    if (!lines.includes('"')) {
      for (const lineText of lines.split("\n")) {
        line++;
        if (lineText !== "" && !takeLine?.(lineText, delimiter, line)) give(lineText.split(delimiter));
      }
      return "";
    }
    // A quote after padding would not be taken for one. The match takes the whole cell, so that its own text stays as it is.
    const text = lines.replace(new RegExp(`(^|[${delimiter}]) *("[^"]*(?:""[^"]*)*"?)`, "gm"), "$1$2");
    let taken = 0;
    let open = "";
    Papa.parse<string[]>(text, {
      delimiter,
      newline: "\n",
      step({ data: cells, errors, meta }) {
        if (!isLast && errors.some(({ code }) => code === "MissingQuotes")) {
          open = `${text.slice(taken)}\n`;
          return;
        }
        line++;
        taken = meta.cursor;
        if (errors.length > 0) throw new InputError(`${path}, line ${line}: a quoted cell is not closed properly.`);
        give(cells);
      },
    });
    return open;
  }

  let waiting = "";
  for await (const chunk of streamText(path, encoding)) {
    waiting += chunk;
    // The separator is judged by the first lines, so the first piece is not a short one.
    const end = delimiter || waiting.length > FIRST_CHARACTERS ? waiting.lastIndexOf("\n") : -1;
    if (end >= 0) waiting = parse(waiting.slice(0, end), false) + waiting.slice(end + 1);
    if (waiting.length > LONGEST_ROW_CHARACTERS)
      throw new InputError(
        `${path}, line ${line + 1} is longer than the limit of ${LONGEST_ROW_CHARACTERS} characters. Is a quote left open?`,
      );
  }
  parse(waiting, true);
}
