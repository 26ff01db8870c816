// This store keeps each task's outcome under its key, which gives caching, resuming and counting a report once.
import { deserialize, serialize } from "node:v8";
import { attempt } from "../../common/errors.ts";
import type { LiveEvent } from "../../reports/live-events.ts";
import type { ProgressStore } from "../../simulator/federation/warmup-rounds.ts";
import { listSoundBlobs, readBlob } from "../store/blobs.ts";
import type { Cache } from "../store/cache.ts";
import type { RunFolder } from "../store/folder.ts";
import { readOutcomes } from "../store/outcomes.ts";
import { blobsIn, type Hash, type Keyed, type Outcome, type Outcomes, sha256 } from "./tasks/task.ts";
import type { TaskReport, Telemetry, Update } from "./transport/messages.ts";

const NOTE_EVERY_MILLISECONDS = 1000;

export class OutcomeStore {
  /** This counts the warmups that came from the cache. */
  cached = 0;
  /** This counts the outcomes that were stored before the run was resumed. */
  resumed = 0;
  readonly #folder: RunFolder;
  readonly #cache: Cache | undefined;
  readonly #emit: (event: LiveEvent) => void;
  readonly #awaited = new Map<Hash, Keyed>();
  readonly #outcomes = new Map<Hash, Outcome>();
  readonly #listeners = new Map<Hash, ((outcome: Outcome) => void)[]>();
  #storing: Promise<void> = Promise.resolve();

  constructor(folder: RunFolder, cache: Cache | undefined, emit: (event: LiveEvent) => void) {
    this.#folder = folder;
    this.#cache = cache;
    this.#emit = emit;
  }

  /** Loads the complete outcomes that the run's folder holds. */
  async restore(): Promise<void> {
    const blobs = await listSoundBlobs(this.#folder.path);
    for await (const { key, outcome } of readOutcomes(this.#folder.path))
      if (blobsIn(outcome).every((hash) => blobs.has(hash))) this.#outcomes.set(key, outcome as Outcome);
    this.resumed = this.#outcomes.size;
  }

  /** The last state is cached too. The work stands for so many `warmups`. */
  progressStore<State extends object>(key: Hash, warmups: number): ProgressStore<State> {
    let written = performance.now();
    return {
      read: async () => {
        const entry = await this.#cache?.get(key);
        const cached = entry && attempt(() => deserialize(entry.snapshots[0]));
        if (cached) this.cached += warmups;
        return cached ?? this.#folder.readUnfinished(key);
      },
      write: async (state, isLast) => {
        if (!isLast && performance.now() - written < NOTE_EVERY_MILLISECONDS) return;
        await this.#folder.writeUnfinished(key, state);
        if (isLast) await this.#cache?.put(key, { outcome: {}, snapshots: [serialize(state)] });
        written = performance.now();
      },
    };
  }

  outcomeOf(key: Hash): Outcome | undefined {
    return this.#outcomes.get(key);
  }

  whenKnown(key: Hash, listener: (outcome: Outcome) => void): void {
    const outcome = this.#outcomes.get(key);
    if (outcome) listener(outcome);
    else if (!this.#listeners.get(key)?.push(listener)) this.#listeners.set(key, [listener]);
  }

  /** Notes that these tasks' reports are wanted, and returns those that the cache cannot answer. */
  async expect(tasks: Keyed[]): Promise<Keyed[]> {
    const left: Keyed[] = [];
    for (const task of tasks) {
      this.#awaited.set(task.key, task);
      const entry = task.kind === "warmup" ? await this.#cache?.get(task.key) : undefined;
      if (!entry) {
        left.push(task);
        continue;
      }
      for (const bytes of entry.snapshots) await this.blob(bytes);
      await this.#record([{ key: task.key, outcome: entry.outcome }]);
      this.cached++;
    }
    return left;
  }

  blob(bytes: Uint8Array): Promise<void> {
    return this.#folder.writeBlob(sha256(bytes), bytes);
  }

  /** Messages are stored one at a time, so that a repeat is not acknowledged before the first is stored. */
  reports(reports: TaskReport[]): Promise<void> {
    this.#storing = this.#storing.then(async () => {
      const fresh = reports.filter(({ key }) => this.#awaited.has(key));
      const warmups = fresh.filter(({ key }) => this.#awaited.get(key)?.kind === "warmup");
      await this.#record(fresh);
      for (const { key, outcome } of this.#cache ? warmups : []) {
        const hashes = Object.values((outcome as Outcomes["warmup"]).snapshots);
        await this.#cache?.put(key, {
          outcome,
          snapshots: await Promise.all(hashes.map((hash) => readBlob(this.#folder.path, hash))),
        });
      }
    });
    return this.#storing;
  }

  /** An update is as large as a model and is used once, so it is not stored, and `forget` drops it. */
  async update({ key, bytes }: Update): Promise<void> {
    if (this.#awaited.get(key)?.kind !== "contribute") return;
    this.#know(key, bytes);
    this.#emit({ type: "done", keys: [key] });
    this.#emit({ type: "traffic", rounds: 0, updates: 1, bytes: bytes.length });
  }

  forget(keys: Hash[]): void {
    for (const key of keys) this.#outcomes.delete(key);
  }

  telemetry({ keys, share }: Telemetry): void {
    this.#emit({ type: "progress", keys: keys.filter((key) => this.#awaited.has(key)), share });
  }

  #know(key: Hash, outcome: Outcome): void {
    this.#awaited.delete(key);
    this.#outcomes.set(key, outcome);
    for (const listener of this.#listeners.get(key) ?? []) listener(outcome);
    this.#listeners.delete(key);
  }

  async #record(reports: TaskReport[]): Promise<void> {
    await this.#folder.appendOutcomes(reports.map(({ key, outcome }) => ({ ...this.#awaited.get(key), outcome })));
    for (const { key, outcome } of reports) this.#know(key, outcome as Outcome);
    this.#emit({ type: "done", keys: reports.map(({ key }) => key) });
  }
}
