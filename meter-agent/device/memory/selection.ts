// This file chooses the samples that stay in a memory, by the reservoir's chances or by those blended with density.

import type { Shape } from "../../models/model.ts";
import type { Allocation } from "../../program/budget.ts";
import type { Room } from "../../targets/wasm/arena.ts";
import { Density, FEATURES } from "./density.ts";
import type { Method } from "./methods.ts";
import { gapOfMixture } from "./mixture.ts";
import type { Samples } from "./samples.ts";

/** Of `size` places, `held` are taken, by the first samples; and `seen` came before this period, those included. */
type SampleCounts = { size: number; held: number; seen: number };

/** Returns the chances that leave every sample ever seen equally likely to be kept. They sum to the size. */
function reservoirChance(slot: number, count: number, { size, held, seen }: SampleCounts): number {
  return (slot < held ? Math.max(seen, size) : size) / (seen + count - held);
}

/** Turns scores into chances: the reservoir's weighted by them, and then moved back toward the reservoir's by `shift`. */
export function blendChances(scores: Float64Array, shift: number, counts: SampleCounts): void {
  const usual = (slot: number): number => reservoirChance(slot, scores.length, counts);
  for (let slot = 0; slot < scores.length; slot++) scores[slot] *= usual(slot);
  // What a cap at 1 cuts off is shared among the rest, which may cap more of them.
  let scale = 0;
  for (let capped = -1; ;) {
    let [full, rest] = [0, 0];
    for (const score of scores) {
      if (scale * score >= 1) full++;
      else rest += score;
    }
    if (full <= capped) break;
    capped = full;
    scale = (counts.size - full) / rest;
  }
  for (let slot = 0; slot < scores.length; slot++)
    scores[slot] = (1 - shift) * Math.min(1, scale * scores[slot]) + shift * usual(slot);
}

/** Samples systematically in shuffled order: exactly `size` chances become 1, each as often as it says, and the rest 0. */
function draw(chances: Float64Array, order: Int32Array, size: number, random: () => number): void {
  for (let at = 0; at < chances.length; at++) {
    const other = Math.floor(random() * (at + 1));
    order[at] = order[other];
    order[other] = at;
  }
  let reached = random();
  for (let at = 0, taken = 0; at < chances.length; at++) {
    reached += chances[order[at]];
    // Rounding may neither add a place nor leave one empty.
    const takes = taken < size && (reached >= taken + 1 || chances.length - at === size - taken);
    chances[order[at]] = takes ? 1 : 0;
    if (takes) taken++;
  }
}

/**
 * A density over a whole window would be zero everywhere, so it is over these, standardized: the inputs' mean, their
 * spread, how far their later half lies above that mean, and the real targets' mean.
 */
function describe(samples: Samples, { lookback, horizon }: Shape, features: Float32Array): void {
  const { values, real } = samples.series;
  const stride = features.length / FEATURES;
  const half = Math.ceil(lookback / 2);
  for (let slot = 0; slot < samples.count; slot++) {
    const position = samples.positionOf(slot);
    let [sum, squares, later, targets, count] = [0, 0, 0, 0, 0];
    for (let at = position - lookback; at < position; at++) {
      sum += values[at];
      squares += values[at] * values[at];
      if (at >= position - half) later += values[at];
    }
    for (let at = position; at < position + horizon; at++) {
      targets += real[at] * values[at];
      count += real[at];
    }
    const mean = sum / lookback;
    features[slot] = mean;
    features[stride + slot] = Math.sqrt(Math.max(0, squares / lookback - mean * mean));
    features[2 * stride + slot] = later / half - mean;
    features[3 * stride + slot] = targets / count;
  }
  for (let start = 0; start < features.length; start += stride) {
    const feature = features.subarray(start, start + samples.count);
    const mean = feature.reduce((sum, value) => sum + value, 0) / feature.length;
    const deviation = Math.sqrt(
      feature.reduce((sum, value) => sum + (value - mean) * (value - mean), 0) / feature.length,
    );
    for (let slot = 0; slot < feature.length; slot++)
      feature[slot] = deviation > 0 ? (feature[slot] - mean) / deviation : 0;
  }
}

/** Each sample costs this much for its chance and its draw, besides its density. */
const OPERATIONS_OF_A_DRAW = 10;

export class Selector {
  readonly #shape: Shape;
  readonly #chances: Float64Array;
  readonly #order: Int32Array;
  readonly #density: Density | undefined;

  static needs(selection: Method["selection"], capacity: number, size: number): Allocation[] {
    return [
      { name: "selection.chances", kind: "state", bytes: 8 * capacity },
      { name: "selection.order", kind: "state", bytes: 4 * capacity },
      ...(selection === "density" ? Density.needs(capacity, size) : []),
    ];
  }

  constructor(selection: Method["selection"], shape: Shape, arena: Room) {
    this.#shape = shape;
    this.#chances = arena.view("selection.chances", Float64Array);
    this.#order = arena.view("selection.order", Int32Array);
    this.#density = selection === "density" ? new Density(arena) : undefined;
  }

  /** Leaves at most `size` of the samples, and returns the operations spent. */
  select(samples: Samples, counts: SampleCounts, random: () => number): number {
    const { count } = samples;
    if (count <= counts.size) return 0;
    const chances = this.#chances.subarray(0, count);
    let operations = OPERATIONS_OF_A_DRAW * count;
    const density = counts.held > 0 && this.#density;
    if (density) {
      describe(samples, this.#shape, density.features);
      density.operations = 0;
      density.at(counts.held, density.bandwidth(counts.held), chances);
      for (let slot = 0; slot < count; slot++) chances[slot] = 1 / (1 + Math.exp(-chances[slot]));
      const mixture = gapOfMixture(chances);
      blendChances(chances, mixture.gap, counts);
      operations += density.operations + mixture.operations + 4 * count * (this.#shape.lookback + this.#shape.horizon);
    } else {
      for (let slot = 0; slot < count; slot++) chances[slot] = reservoirChance(slot, count, counts);
    }
    draw(chances, this.#order, counts.size, random);
    samples.keep((slot) => chances[slot] === 1);
    return operations;
  }
}
