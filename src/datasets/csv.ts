// A file as rows of text cells.
import { Readable } from "node:stream";
import Papa from "papaparse";
import { InputError } from "./input-error.ts";
import { textOf } from "./text.ts";

/** The comma, semicolon or tab that ends the first cell. */
function separatorOf(text: string): string {
  return /^[\n ]*(?:"[^"]*"|[^,;\t\n]*)([,;\t])/.exec(text)?.[1] ?? ",";
}

/** Calls `take` for each row that has any text, with its line number. */
export async function readRows(path: string, take: (cells: string[], line: number) => void): Promise<void> {
  const text = Readable.from(textOf(path), { highWaterMark: 1 });
  let line = 0;
  try {
    await new Promise((complete, error) => {
      Papa.parse<string[]>(text, {
        delimiter: separatorOf,
        newline: "\n",
        step({ data: cells, errors }) {
          line++;
          if (errors.length > 0) throw new InputError(`${path}, line ${line}: a quoted cell is not closed properly.`);
          if (cells.some((cell) => cell.trim() !== "")) take(cells, line);
        },
        complete,
        error,
      });
    });
  } finally {
    text.destroy();
  }
}
