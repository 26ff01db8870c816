// A device's readings are a blob of float64 [channels, steps], and its surroundings one of [parts, steps].
import { type Prepared, prepare } from "../../../simulator/commissioning/prepare.ts";
import type { Protocol } from "../../../simulator/protocol.ts";
import { buildTruth, type Truth } from "../../../simulator/replay/scorer.ts";
import { joinSurroundings, listParts, type Surroundings, sliceSurroundings } from "../../../simulator/surroundings.ts";
import type { Blobs, DeviceRef, Hash } from "./task.ts";

/** Makes each blob of readings when it is asked for, so that the fleet is never held twice. */
export type Readings = Map<Hash, () => Uint8Array>;

export function encodeReadings(channels: Float64Array[]): Uint8Array {
  const joined = new Float64Array(channels.length * channels[0].length);
  for (const [index, readings] of channels.entries()) joined.set(readings, index * readings.length);
  // NaN has many bit patterns, and equal readings must have equal hashes.
  for (let at = 0; at < joined.length; at++) if (Number.isNaN(joined[at])) joined[at] = Number.NaN;
  return new Uint8Array(joined.buffer);
}

/** The readings may be views of `bytes`, and so must not be changed. */
export function decodeReadings(bytes: Uint8Array, channels: number): Float64Array[] {
  const { buffer, byteOffset, length } = bytes.byteOffset % 8 === 0 ? bytes : new Uint8Array(bytes);
  const joined = new Float64Array(buffer, byteOffset, length / 8);
  const steps = joined.length / channels;
  return Array.from({ length: channels }, (_, index) => joined.subarray(index * steps, (index + 1) * steps));
}

export function encodeSurroundings(surroundings: Surroundings): Uint8Array {
  return encodeReadings(listParts(surroundings).map((part) => surroundings[part]!));
}

async function readSurroundings(hash: Hash, protocol: Protocol, blobs: Blobs): Promise<Surroundings> {
  const parts = listParts(protocol);
  const arrays = decodeReadings(await blobs.get(hash), parts.length);
  return Object.fromEntries(parts.map((part, at) => [part, arrays[at]])) as Surroundings;
}

export async function readPrepared(device: DeviceRef, protocol: Protocol, blobs: Blobs): Promise<Prepared> {
  const history = decodeReadings(await blobs.get(device.history), device.channels);
  return prepare(
    history,
    protocol,
    device.surroundings ? await readSurroundings(device.surroundings, protocol, blobs) : undefined,
  );
}

/** The devices of a site come one after another, and so share these. */
let lastJoined: { key: string; surroundings: Surroundings } | undefined;

/** Joins the last `steps` of the surroundings before the drift start to those after it. */
async function readBothSides(hashes: Hash[], steps: number, protocol: Protocol, blobs: Blobs): Promise<Surroundings> {
  const key = `${hashes} ${steps} ${listParts(protocol)}`;
  if (lastJoined?.key === key) return lastJoined.surroundings;
  const [before, after] = await Promise.all(hashes.map((hash) => readSurroundings(hash, protocol, blobs)));
  lastJoined = { key, surroundings: joinSurroundings(sliceSurroundings(before, -steps), after) };
  return lastJoined.surroundings;
}

/** Only a reader that goes on to forecast needs to give `futureSurroundings`. */
export async function readTruth(
  device: DeviceRef,
  future: Hash,
  protocol: Protocol,
  blobs: Blobs,
  futureSurroundings?: Hash,
): Promise<Truth> {
  const read = async (hash: Hash): Promise<Float64Array[]> => decodeReadings(await blobs.get(hash), device.channels);
  const [history, test] = [await read(device.history), await read(future)];
  if (!device.surroundings || !futureSurroundings) return buildTruth(history, test, protocol);
  const hashes = [device.surroundings, futureSurroundings];
  return buildTruth(history, test, protocol, await readBothSides(hashes, history[0].length, protocol, blobs));
}
