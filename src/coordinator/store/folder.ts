// A run's folder. docs/runs.md describes its files.
import { appendFile, mkdir, readdir, readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Low } from "lowdb";
import { JSONFile } from "lowdb/node";
import writeFileAtomic from "write-file-atomic";
import { InputError } from "../../datasets/input-error.ts";
import type { Summary } from "../../reports/summary.ts";
import type { Written } from "../scenario/scenario.ts";

const FORMAT = 1;
const RUNS = "runs";
const BLOBS = "blobs";

export type Status = "running" | "done" | "interrupted" | "failed";

export type RunFacts = Pick<Summary, "study" | "version" | "fingerprint" | "plugins"> & { scenario: Written };
type RunDocument = { format: number; status: Status; startedAt: string } & RunFacts;

function cannotUse(path: string, error: unknown): InputError {
  return new InputError(
    `Cannot keep the run in ${path} (${(error as Error).message}). Choose another folder with --out.`,
  );
}

function inUse(path: string): InputError {
  return new InputError(`--out ${path} is not empty, and a run is never overwritten. Choose a new folder.`);
}

/** Refuses a folder that holds anything, before any time is spent. */
export async function checkUnused(path: string): Promise<void> {
  const entries = await readdir(path).catch((error) =>
    error.code === "ENOENT" ? [] : Promise.reject(cannotUse(path, error)),
  );
  if (entries.length > 0) throw inUse(path);
}

/** Making the blobs folder is the claim: of two processes, only one can. */
async function claim(path: string): Promise<boolean> {
  try {
    await mkdir(path, { recursive: true });
    return (await mkdir(join(path, BLOBS), { recursive: true })) !== undefined;
  } catch (error) {
    throw cannotUse(path, error);
  }
}

async function claimNew(startedAt: string): Promise<string> {
  const stem = join(
    RUNS,
    startedAt
      .replace(/\.\d+Z$/, "")
      .replaceAll(":", "")
      .replace("T", "-"),
  );
  for (let attempt = 1; ; attempt++) {
    const path = attempt === 1 ? stem : `${stem}-${attempt}`;
    if (await claim(path)) return path;
  }
}

export class RunFolder {
  readonly path: string;
  readonly #run: Low<RunDocument>;
  #appending: Promise<void> = Promise.resolve();

  private constructor(path: string, document: RunDocument) {
    this.path = path;
    this.#run = new Low(new JSONFile(join(path, "run.json")), document);
  }

  static async create(out: string | undefined, facts: RunFacts): Promise<RunFolder> {
    const startedAt = new Date().toISOString();
    if (out !== undefined && !(await claim(out))) throw inUse(out);
    const folder = new RunFolder(out ?? (await claimNew(startedAt)), {
      format: FORMAT,
      status: "running",
      startedAt,
      ...facts,
    });
    await folder.#run.write();
    return folder;
  }

  async finish(status: Status): Promise<void> {
    await this.#run.update((document) => Object.assign(document, { status }));
  }

  /** Adds a line to outcomes.jsonl for each record. */
  appendOutcomes(records: object[]): Promise<void> {
    const lines = records.map((record) => `${JSON.stringify(record)}\n`).join("");
    this.#appending = this.#appending.then(() => appendFile(join(this.path, "outcomes.jsonl"), lines));
    return this.#appending;
  }

  /** No fsync: a blob's name is its hash, so damage shows. */
  writeBlob(hash: string, bytes: Uint8Array): Promise<void> {
    return writeFileAtomic(join(this.path, BLOBS, hash), Buffer.from(bytes), { fsync: false });
  }

  readBlob(hash: string): Promise<Uint8Array> {
    return readFile(join(this.path, BLOBS, hash));
  }

  /** The file gets its name only once it is whole. */
  async writeText(name: string, text: Iterable<string> | AsyncIterable<string>): Promise<void> {
    const path = join(this.path, name);
    await writeFile(`${path}.partial`, text);
    await rename(`${path}.partial`, path);
  }

  writeSummary(summary: Summary): Promise<void> {
    return new Low(new JSONFile<Summary>(join(this.path, "summary.json")), summary).write();
  }
}
