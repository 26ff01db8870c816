// This server holds the models that devices may download, and aggregates the rounds held during the test.

import { bytesOf } from "../../meter-agent/device/update-messages.ts";
import { decodeSnapshot } from "../../meter-agent/snapshot.ts";
import type { LiveEvent } from "../../reports/live-events.ts";
import type { Aggregator } from "../../simulator/federation/aggregator.ts";
import { createAggregator } from "../../simulator/federation/test-rounds.ts";
import { type Blobs, type Hash, sha256, type TaskOf } from "./tasks/task.ts";
import type { Closed, Round } from "./transport/messages.ts";

/** `last` is kept, so that a round that is sent again gets the same answer and is counted once. */
type Group = {
  task: TaskOf<"rounds">;
  aggregator?: Promise<Aggregator>;
  last?: { round: number; closed: Promise<Closed> };
};

export class AggregationServer {
  readonly #blobs: Blobs;
  readonly #emit: (event: LiveEvent) => void;
  readonly #models = new Map<Hash, Uint8Array>();
  readonly #groups = new Map<Hash, Group>();

  constructor(blobs: Blobs, emit: (event: LiveEvent) => void) {
    this.#emit = emit;
    this.#blobs = blobs;
  }

  /** Serves these models and groups, in place of any before. */
  serve(models: Uint8Array[], groups: (TaskOf<"rounds"> & { key: Hash })[]): void {
    this.#models.clear();
    this.#groups.clear();
    for (const model of models) this.#models.set(sha256(model), model);
    for (const task of groups) this.#groups.set(task.key, { task });
  }

  async download(hash: Hash): Promise<Uint8Array> {
    const model = this.#models.get(hash);
    if (!model) throw new Error("The coordinator has no such model.");
    return model;
  }

  async round({ key, round, count, updates }: Round): Promise<Closed> {
    const group = this.#groups.get(key);
    if (!group) throw new Error("The coordinator holds no such rounds.");
    if (group.last?.round === round) return group.last.closed;
    // A job that starts again begins with its first round.
    if (round === 1) group.aggregator = this.#start(group.task);
    else if (round !== (group.last?.round ?? 0) + 1) throw new Error(`Round ${round} came out of turn.`);
    const size = updates.length / count;
    const messages = Array.from({ length: count }, (_, at) => updates.subarray(at * size, (at + 1) * size));
    const closed = group.aggregator!.then((aggregator) => {
      const { model, ...counts } = aggregator.close(messages);
      return { ...counts, model: bytesOf(model) };
    });
    group.last = { round, closed };
    this.#emit({ type: "traffic", rounds: 1, updates: count, bytes: updates.length });
    return closed;
  }

  /** All of a group's members start from the fleet's model. */
  async #start({ spec, members }: TaskOf<"rounds">): Promise<Aggregator> {
    const checkpoint = decodeSnapshot(await this.#blobs.get(members[0].snapshot!));
    return createAggregator(
      checkpoint,
      members[0].spec.firmware,
      spec,
      members.map(({ device }) => device.id),
    );
  }
}
