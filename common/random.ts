import { createHash } from "node:crypto";

/** Each call draws a number from [0, 1). */
export type Random = () => number;

/**
 * Returns the stream for one purpose of one device. It depends on nothing else, so no result depends on which worker
 * ran what. The generator (sfc32) is spelled out so that no upgrade can change a seed's results.
 */
export function randomStream(seed: number, id: string, purpose: string): Random {
  const digest = createHash("sha256")
    .update(JSON.stringify([seed, id, purpose]))
    .digest();
  const state = Int32Array.from([0, 4, 8, 12], (at) => digest.readInt32LE(at));
  return () => {
    const b = state[1];
    const c = state[2];
    const result = (state[0] + b + state[3]++) | 0;
    state[0] = b ^ (b >>> 9);
    state[1] = c + (c << 3);
    state[2] = ((c << 21) | (c >>> 11)) + result;
    return (result >>> 0) / 0x1_0000_0000;
  };
}

/** Returns `count` of the items in a random order. It overwrites `items`. */
export function shuffled<Item>(items: Item[], random: Random, count = items.length): Item[] {
  for (let at = 0; at < Math.min(count, items.length); at++) {
    const other = at + Math.floor(random() * (items.length - at));
    [items[at], items[other]] = [items[other], items[at]];
  }
  return items.slice(0, count);
}

export function between(random: Random, low: number, high: number): number {
  return low + (high - low) * random();
}

/** Draws a roughly normal number, with mean 0 and deviation 1. */
export function noise(random: Random): number {
  return (random() + random() + random() - 1.5) * 2;
}

/** Draws an exactly normal number, tails included, by the method of Box and Muller. */
export function drawNormal(random: Random): number {
  return Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
}
