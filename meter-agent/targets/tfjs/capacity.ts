// This file estimates how much of a stack fits in a back end's memory, and in its work groups.
import { type Graph, inOrder, type Value } from "../../models/graph.ts";
import type { Backend } from "./backend.ts";
import { MOST_READINGS } from "./readings.ts";

/**
 * The library holds every intermediate result and its gradient until a step ends. These bound how many it makes for
 * each value and for each parameter; a test holds them against its own profile.
 */
const COPIES_OF_A_VALUE = 10;
const COPIES_OF_A_PARAMETER = 26;

/** Counts the floats of the tensors that one row makes at a node. */
function floatsAt(node: Value): number[] {
  const outputFloats = node.tokens * node.width;
  // Each step makes about three values as wide as its gates.
  if (node.op === "lstm") return Array(3 * node.inputs[0].width).fill(4 * outputFloats);
  return node.op === "attention" ? [outputFloats, node.heads * node.tokens * node.tokens] : [outputFloats];
}

/** One work group of a product takes this many rows of its matrix. */
const TILE_ROWS = 32;

/**
 * Counts the work groups that one row adds to a node's products, along their longest dimension. Attention makes a
 * product for each head, and other operations may put the tokens of all lanes into one matrix. The library divides the
 * work of every other kernel over several dimensions by itself.
 */
function workGroupsAt(node: Value): number {
  return Math.max(node.tokens / TILE_ROWS, node.op === "attention" ? node.heads : 0);
}

/** A lane's bytes on the device are `fixed`, and `eachOrigin` for every origin that it works on at once. */
type Demand = { fixed: number; eachOrigin: number };

export class Capacity {
  readonly #backend: Backend;
  readonly #readings: number;
  readonly #total: Demand;
  readonly #largest: Demand;
  /** The work groups allow this many origins at once, over all lanes. */
  readonly #mostOrigins: number;

  /** `length` is the steps in a lane's series. */
  constructor({ output, parameters, shape: { channels } }: Graph, length: number, backend: Backend) {
    const floats = inOrder(output).flatMap(floatsAt);
    this.#backend = backend;
    this.#readings = channels * length;
    this.#mostOrigins = backend.mostWorkGroups / (channels * Math.max(...inOrder(output).map(workGroupsAt)));
    this.#total = {
      fixed: 4 * (COPIES_OF_A_PARAMETER * parameters + 2 * this.#readings),
      eachOrigin: 4 * COPIES_OF_A_VALUE * channels * floats.reduce((a, b) => a + b),
    };
    this.#largest = { fixed: 4 * Math.max(parameters, this.#readings), eachOrigin: 4 * channels * Math.max(...floats) };
  }

  /** Counts the lanes that fit with whole batches. One that does not fit alone goes alone, its batches in parts. */
  lanes(batch: number): number {
    const { memoryBytes, largestTensorBytes, mostWorkGroups } = this.#backend;
    const most = Math.min(
      memoryBytes / (this.#total.fixed + batch * this.#total.eachOrigin),
      largestTensorBytes / Math.max(this.#largest.fixed, batch * this.#largest.eachOrigin),
      MOST_READINGS / this.#readings,
      this.#mostOrigins / batch,
      // A linear layer makes a product for each lane.
      mostWorkGroups,
    );
    return Math.max(1, Math.floor(most));
  }

  /** Counts the origins that each of `lanes` can work on at once, which is 0 if they do not fit at all. */
  origins(lanes: number): number {
    const { memoryBytes, largestTensorBytes } = this.#backend;
    if (lanes * this.#largest.fixed > largestTensorBytes || lanes * this.#readings > MOST_READINGS) return 0;
    const most = Math.min(
      (memoryBytes / lanes - this.#total.fixed) / this.#total.eachOrigin,
      largestTensorBytes / lanes / this.#largest.eachOrigin,
      this.#mostOrigins / lanes,
    );
    return Math.max(0, Math.floor(most));
  }
}
