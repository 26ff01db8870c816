// A published file is downloaded under another name, and renamed once it is whole and its hash is right.
import { createHash } from "node:crypto";
import { mkdir } from "node:fs/promises";
import { setGlobalProxyFromEnv } from "node:http";
import { join } from "node:path";
import { writeWhole } from "../common/atomic-write.ts";
import { attempt, Failure, InputError } from "../common/errors.ts";
import { hashFile } from "../common/file-hash.ts";
import type { Download } from "./published.ts";

const SILENCE_MILLISECONDS = 60_000;

/** Joins the messages of an error and its causes, since "fetch failed" alone says nothing. */
function listCauses({ message, cause }: Error): string {
  return cause instanceof Error ? `${message.replace(/\.$/, "")}: ${listCauses(cause)}` : message;
}

/** Returns false if the file was there already. `onProgress` is told the bytes so far, and of how many if that is known. */
export async function download(
  { name, url, sha256 }: Download,
  folder: string,
  onProgress: (bytes: number, of: number) => void,
  interruption?: AbortSignal,
): Promise<boolean> {
  const path = join(folder, name);
  if ((await hashFile(path).catch(() => "")) === sha256) return false;
  // Until this is called, fetch ignores HTTPS_PROXY.
  const restoreProxy = attempt(setGlobalProxyFromEnv);
  if (!restoreProxy)
    throw new InputError("HTTPS_PROXY and HTTP_PROXY should each be unset, or an address such as http://proxy:3128.");
  await mkdir(folder, { recursive: true });
  const silence = new AbortController();
  const timer = setTimeout(() => silence.abort(new Error("the server fell silent")), SILENCE_MILLISECONDS);
  try {
    const signal = AbortSignal.any([silence.signal, interruption ?? []].flat());
    const response = await fetch(url, { signal });
    if (!response.ok || !response.body) throw new Error(`the server answered ${response.status}`);
    const total = response.headers.has("content-encoding") ? 0 : Number(response.headers.get("content-length"));
    const hash = createHash("sha256");
    let bytes = 0;
    async function* countAndCheck(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
      for await (const chunk of chunks) {
        timer.refresh();
        hash.update(chunk);
        bytes += chunk.length;
        onProgress(bytes, total);
        yield chunk;
      }
      const found = hash.digest("hex");
      if (found !== sha256) throw new Error(`its SHA-256 is ${found}, and should be ${sha256}`);
    }
    await writeWhole(path, countAndCheck(response.body as AsyncIterable<Uint8Array>));
    return true;
  } catch (error) {
    interruption?.throwIfAborted();
    throw new Failure(`Could not fetch ${url}: ${listCauses(error as Error)}. Nothing was kept.`);
  } finally {
    clearTimeout(timer);
    restoreProxy();
  }
}
