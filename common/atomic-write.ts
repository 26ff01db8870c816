import { randomUUID } from "node:crypto";
import { lstat, rm, writeFile } from "node:fs/promises";
import { pipeline } from "node:stream";
import { createGzip } from "node:zlib";
import { InputError } from "./errors.ts";
import { renameWithRetries } from "./rename.ts";

export const PARTIAL = /\.[0-9a-f-]{36}\.partial$/;

/**
 * The file gets its name only once it is whole. The write-file-atomic package will not do: on a disk that fills, it
 * takes a short write for a complete one.
 */
export async function writeWhole(
  path: string,
  content: Parameters<typeof writeFile>[1],
  options: { flush?: boolean; signal?: AbortSignal } = {},
): Promise<void> {
  const partial = `${path}.${randomUUID()}.partial`;
  try {
    await writeFile(partial, content, options);
    await renameWithRetries(partial, path);
  } catch (error) {
    await rm(partial, { force: true });
    throw error;
  }
}

/** A file that the user names may hold anything, so it is never replaced. */
export async function refuseExisting(out: string | undefined): Promise<void> {
  if (out && (await lstat(out).catch(() => undefined)))
    throw new InputError(`--out ${out} exists, and is never overwritten. Choose a new name.`);
}

/** Writes the file that `--out` names, gzipped if its name ends in .gz. */
export async function writeOutput(
  out: string,
  chunks: Iterable<string> | AsyncIterable<string | Uint8Array>,
  signal?: AbortSignal,
): Promise<void> {
  // An error of either stream reaches the writer.
  const content = /\.gz$/i.test(out) ? pipeline(chunks, createGzip(), () => {}) : chunks;
  await writeWhole(out, content, { signal }).catch((error) =>
    Promise.reject(
      error.code === "ENOENT" ? new InputError(`--out ${out} is in a folder that does not exist.`) : error,
    ),
  );
}
