// The aggregator does the head end's part of each round. It is given messages, and never a reading.
import { randomStream } from "../../common/random.ts";
import { allFinite, decodeUpdate, type Layout, type Update } from "../../meter-agent/device/update-messages.ts";
import { findClipping, sumPrivately } from "../privacy/mechanism.ts";
import { type Strategy, type StrategyChoice, strategies } from "./strategies.ts";

/** `version` counts the times that the model has moved. `used` and `refused` count this round's updates. */
export type Closing = { model: Float32Array; version: number; used: number; refused: number };

/**
 * No update is longer than `clip`. With `privacy`, their sum gets `noise` times that, and is divided by `divisor`, which
 * is fixed beforehand. No two head ends of a run may have the same `name`, or their noises would cancel.
 */
export type Protection = { clip?: number; privacy?: { noise: number; divisor: number; seed: number; name: string } };

export class Aggregator {
  readonly #layout: Layout;
  readonly #strategy: Strategy;
  readonly #parameter: number;
  readonly #fewest: number;
  readonly #protection: Protection;
  /** This holds all the state that changes. */
  held: { model: Float32Array; version: number; state: Record<string, Float64Array>; waiting: Update[] };

  /** `cohort` is the number of devices asked in a round. */
  constructor(
    model: Float32Array,
    layout: Layout,
    { name, parameter }: StrategyChoice,
    cohort: number,
    protection: Protection = {},
  ) {
    this.#protection = protection;
    this.#layout = layout;
    this.#strategy = strategies[name];
    this.#parameter = parameter;
    this.#fewest = Math.max(1, this.#strategy.buffer?.(parameter, cohort) ?? 1);
    const state = Object.fromEntries(
      this.#strategy.state.map((stateName) => [stateName, new Float64Array(model.length)]),
    );
    this.held = { model, version: 0, state, waiting: [] };
  }

  /** Ends a round on the messages that came during it. A model that it has given out is never changed. */
  close(messages: Uint8Array[]): Closing {
    const sound = messages.flatMap((bytes) => decodeUpdate(bytes, this.#layout) ?? []);
    this.held.waiting.push(...sound.filter(({ count }) => count > 0));
    const taken = this.held.waiting.length >= this.#fewest ? this.held.waiting.splice(0) : [];
    const updates = this.#protect(taken);
    const used = updates.length > 0 && this.#step(updates) ? taken.length : 0;
    const { model, version } = this.held;
    return { model, version, used, refused: messages.length - sound.length + taken.length - used };
  }

  /** Under privacy, a strategy sees one update, which is the noisy mean. It is made even if no update came. */
  #protect(updates: Update[]): Update[] {
    const { clip, privacy } = this.#protection;
    if (clip === undefined) return updates;
    if (!privacy)
      return updates.map(({ change, ...rest }) => {
        const factor = findClipping(change, clip);
        return { ...rest, change: change.map((value) => factor * value) };
      });
    const { model, version } = this.held;
    const random = randomStream(privacy.seed, privacy.name, `noise ${version}`);
    const sum = sumPrivately(
      updates.map(({ change }) => change),
      model.length,
      { bound: clip, noise: privacy.noise },
      random,
    );
    return [{ change: Float32Array.from(sum, (value) => value / privacy.divisor), count: 1, version }];
  }

  /** Returns false, and changes nothing, if the step would leave the model not finite. */
  #step(updates: Update[]): boolean {
    const model = this.held.model.slice();
    const state = structuredClone(this.held.state);
    const contributions = updates.map(({ version, ...update }) => ({
      ...update,
      staleness: this.held.version - version,
    }));
    this.#strategy.step(model, contributions, this.#parameter, state);
    if (!allFinite(model)) return false;
    Object.assign(this.held, { model, state, version: this.held.version + 1 });
    return true;
  }
}
