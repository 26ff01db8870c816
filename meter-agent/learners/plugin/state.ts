// This file keeps a plug-in's arrays in a device's arena, and in the state of a snapshot.
import type { Allocation } from "../../program/budget.ts";
import type { Room } from "../../targets/wasm/arena.ts";
import type { Arrays } from "./contract.ts";

export type Layout = { name: string; type: new () => Arrays[string]; bytes: number }[];

export function describeLayout(arrays: Arrays): Layout {
  return Object.entries(arrays).map(([name, { constructor: type, byteLength }]) => ({
    name,
    type: type as Layout[number]["type"],
    bytes: byteLength,
  }));
}

/** Each array is in RAM, and has its checkpoint in flash. */
export function listStateNeeds(layout: Layout): Allocation[] {
  return layout.flatMap(({ name, bytes }): Allocation[] => [
    { name: `state.${name}`, kind: "state", bytes },
    { name: `checkpoint.${name}`, kind: "flash", bytes },
  ]);
}

/** A snapshot holds float32, so an array of any type is stored as its bits. */
export function viewBits({ buffer, byteOffset, byteLength }: Arrays[string]): Float32Array {
  return new Float32Array(buffer, byteOffset, byteLength / Float32Array.BYTES_PER_ELEMENT);
}

/** `saved` has the bits of each array. The state is frozen, so that a plug-in can add nothing to it off the budget. */
export function placeState(layout: Layout, room: Room, saved: Float32Array[]): { state: Arrays; restore(): void } {
  const view = (part: string, { name, type }: Layout[number]): Arrays[string] =>
    room.view(`${part}.${name}`, type as typeof Float64Array);
  const state = Object.freeze(Object.fromEntries(layout.map((array) => [array.name, view("state", array)])));
  const checkpoints = layout.map((array) => viewBits(view("checkpoint", array)));
  for (const [at, bits] of saved.entries()) checkpoints[at].set(bits);
  function restore(): void {
    for (const [at, { name }] of layout.entries()) viewBits(state[name]).set(checkpoints[at]);
  }
  restore();
  return { state, restore };
}

/** Joins the parts, each after its length. */
export function packParts(parts: Float32Array[]): Float32Array {
  const packed = new Float32Array(parts.reduce((length, part) => length + 1 + part.length, 0));
  const lengths = new Int32Array(packed.buffer);
  let at = 0;
  for (const part of parts) {
    lengths[at] = part.length;
    packed.set(part, at + 1);
    at += 1 + part.length;
  }
  return packed;
}

export function unpackParts(packed: Float32Array = new Float32Array(0)): Float32Array[] {
  const lengths = new Int32Array(packed.buffer, packed.byteOffset, packed.length);
  const parts = [];
  for (let at = 0; at < packed.length; at += 1 + lengths[at]) parts.push(packed.subarray(at + 1, at + 1 + lengths[at]));
  return parts;
}
