// These functions handle files whose last line a kill or a full disk may have cut short.
import { appendFile, type FileHandle, open } from "node:fs/promises";
import { ifAbsent } from "../../common/errors.ts";

const TAIL_BYTES = 1 << 16;

/** Gives the offset just after the last line feed, or 0 if there is none. */
async function findEndOfLines(file: FileHandle): Promise<number> {
  let end = (await file.stat()).size;
  for (let found = -1; found < 0 && end > 0;) {
    const start = Math.max(0, end - TAIL_BYTES);
    found = (await file.read(Buffer.alloc(end - start), { position: start })).buffer.lastIndexOf("\n");
    end = start + found + 1;
  }
  return end;
}

/** A file that is absent or empty counts as cut. */
export async function isCut(path: string): Promise<boolean> {
  const file = await open(path).catch(ifAbsent(undefined));
  if (!file) return true;
  try {
    const { size } = await file.stat();
    return size === 0 || (await findEndOfLines(file)) < size;
  } finally {
    await file.close();
  }
}

/** Drops a last line that has no end, so that the next one starts clean. An absent file is created. */
export async function dropCutLine(path: string): Promise<void> {
  // Windows cannot truncate a file that is open for appending.
  await appendFile(path, "");
  const file = await open(path, "r+");
  try {
    await file.truncate(await findEndOfLines(file));
  } finally {
    await file.close();
  }
}
