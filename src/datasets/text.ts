// A file's bytes as text, with a plain message for each way that can fail.
import { createReadStream } from "node:fs";
import type { Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { InputError } from "./input-error.ts";

const CHUNK_BYTES = 1 << 18;

const CAUSES: Record<string, string> = {
  ENOENT: "there is no such file. Check the path.",
  ENOTDIR: "there is no such file. Check the path.",
  EISDIR: "this is a folder. Name the files in it.",
  EACCES: "permission to read it was denied.",
  Z_DATA_ERROR: "its name ends in .gz, but it is damaged or not gzipped.",
  Z_BUF_ERROR: "the gzip data is cut short. Copy or download it again.",
  ERR_ENCODING_INVALID_ENCODED_DATA: "it is not UTF-8 text. Save it as UTF-8; a gzipped file's name must end in .gz.",
};

/** Every line ends in a line feed. */
export async function* textOf(path: string): AsyncGenerator<string> {
  const file = createReadStream(path, { highWaterMark: CHUNK_BYTES });
  const bytes = /\.gz$/i.test(path) ? file.compose<Readable>(createGunzip({ chunkSize: CHUNK_BYTES })) : file;
  const decoder = new TextDecoder("utf-8", { fatal: true });
  let endedInReturn = false;
  try {
    for await (const chunk of bytes) {
      // One file may mix its line ends, and a CRLF may straddle two chunks.
      const text = decoder.decode(chunk, { stream: true });
      yield (endedInReturn ? text.replace(/^\n/, "") : text).replace(/\r\n?/g, "\n");
      endedInReturn = text.endsWith("\r");
    }
    yield decoder.decode();
  } catch (error) {
    const cause = CAUSES[(error as NodeJS.ErrnoException).code ?? ""];
    throw cause ? new InputError(`Cannot read ${path}: ${cause}`) : error;
  }
}

export async function readText(path: string, mostCharacters: number): Promise<string> {
  let text = "";
  for await (const chunk of textOf(path)) {
    text += chunk;
    if (text.length > mostCharacters)
      throw new InputError(`${path} is longer than the limit of ${mostCharacters} characters.`);
  }
  return text;
}
