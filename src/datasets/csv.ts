// A file's bytes as rows of text cells.
import { createReadStream } from "node:fs";
import { Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import Papa from "papaparse";
import { InputError } from "./input-error.ts";

const CHUNK_BYTES = 1 << 18;

const CAUSES: Record<string, string> = {
  ENOENT: "there is no such file. Check the path.",
  ENOTDIR: "there is no such file. Check the path.",
  EISDIR: "this is a folder. Name the CSV files in it.",
  EACCES: "permission to read it was denied.",
  Z_DATA_ERROR: "its name ends in .gz, but it is damaged or not gzipped.",
  Z_BUF_ERROR: "the gzip data is cut short. Copy or download it again.",
  ERR_ENCODING_INVALID_ENCODED_DATA:
    "it is not UTF-8 text. Save it as UTF-8 CSV; a gzipped file's name must end in .gz.",
};

async function* textOf(path: string): AsyncGenerator<string> {
  const file = createReadStream(path, { highWaterMark: CHUNK_BYTES });
  const bytes = /\.gz$/i.test(path) ? file.compose<Readable>(createGunzip({ chunkSize: CHUNK_BYTES })) : file;
  const decoder = new TextDecoder("utf-8", { fatal: true });
  for await (const chunk of bytes) yield decoder.decode(chunk, { stream: true });
  yield decoder.decode();
}

/** The comma, semicolon or tab that ends the first cell. */
function separatorOf(text: string): string {
  return /^[\r\n ]*(?:"[^"]*"|[^,;\t\r\n]*)([,;\t])/.exec(text)?.[1] ?? ",";
}

/** Calls `take` for each row that has any text, with its line number. */
export async function readRows(path: string, take: (cells: string[], line: number) => void): Promise<void> {
  const text = Readable.from(textOf(path), { highWaterMark: 1 });
  let line = 0;
  try {
    await new Promise((complete, error) => {
      Papa.parse<string[]>(text, {
        delimiter: separatorOf,
        step({ data: cells, errors }) {
          line++;
          if (errors.length > 0) throw new InputError(`${path}, line ${line}: a quoted cell is not closed properly.`);
          if (cells.some((cell) => cell.trim() !== "")) take(cells, line);
        },
        complete,
        error,
      });
    });
  } catch (error) {
    const cause = CAUSES[(error as NodeJS.ErrnoException).code ?? ""];
    throw cause ? new InputError(`Cannot read ${path}: ${cause}`) : error;
  } finally {
    text.destroy();
  }
}
