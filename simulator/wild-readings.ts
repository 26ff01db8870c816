// Finds the wild readings of a stretch that is seen whole, as commissioning sees a history and the scorer a series.
import quickselect from "quickselect";
import { measureScale, type Range, realReadings, type Scale } from "../meter-agent/device/conditioner.ts";
import { isErrorCode, isWild, SPANS_OF_REACH } from "../meter-agent/device/rules/screen.ts";
import { type Protocol, stuckAfter } from "./protocol.ts";

/** A meter's usual readings leave out this share at either end, and at least one. */
const TAIL_SHARE = 0.005;

/** So that a short history's tail cannot hide a few glitches, they are first sought far beyond the middle 90%. */
const CORE_TAIL_SHARE = 0.05;
const SPANS_BEYOND_THE_CORE = 100;

function countTail(length: number, share: number): number {
  return Math.min(Math.ceil(share * length), (length - 1) >> 1);
}

/** Returns the readings that have this share beyond them, at each end. Those two must be at their ranks. */
function trimTails(ranked: Float64Array, share: number): [number, number] {
  const tail = countTail(ranked.length, share);
  return [ranked[tail], ranked[ranked.length - 1 - tail]];
}

/** Puts the lowest and the highest reading at their ranks, and those that each trim stops at. That is quicker than a sort. */
function rankEnds(readings: Float64Array): Float64Array {
  const last = readings.length - 1;
  const [core, usual] = [CORE_TAIL_SHARE, TAIL_SHARE].map((share) => countTail(readings.length, share));
  const select = (rank: number, from: number, to: number): void => {
    if (from <= rank && rank <= to) quickselect(readings as unknown as number[], rank, from, to);
  };
  select(core, 0, last);
  select(last - core, core + 1, last);
  for (const [rank, inner] of [
    [usual, core],
    [0, usual],
  ]) {
    select(rank, 0, inner - 1);
    select(last - rank, last - inner + 1, last);
  }
  return readings;
}

/** A meter that nearly always reads one value, as an idle charger does, takes its span from the other readings. */
function findUsualEnds(ranked: Float64Array): [number, number] {
  const [low, high] = trimTails(ranked, TAIL_SHARE);
  const others = low === high ? ranked.filter((reading) => reading !== low) : undefined;
  if (!others?.length) return [low, high];
  const [lowOther, highOther] = trimTails(rankEnds(others), TAIL_SHARE);
  return [Math.min(low, lowOther), Math.max(high, highOther)];
}

/** These are readings in a row that all lie beyond some reach. `peak` is the furthest, by `distance`. */
type Excursion = { length: number; peak: number; distance: number };

function findExcursions(readings: Float64Array, low: number, high: number, reach: number): Excursion[] {
  const excursions: Excursion[] = [];
  let open: Excursion | undefined;
  for (const reading of readings) {
    const distance = Math.max(low - reading, reading - high);
    if (distance <= reach) {
      open = undefined;
      continue;
    }
    open ??= excursions[excursions.push({ length: 0, peak: reading, distance }) - 1];
    open.length++;
    if (distance > open.distance) Object.assign(open, { peak: reading, distance });
  }
  return excursions;
}

/**
 * Keeps the ranked readings that lie within so many `spans` of the two ends. A rare load recurs, so as on the device
 * each excursion that `looksReal` doubles the reach, and one that further ones bring within reach widens the span.
 */
function keepWithinReach(
  listInOrder: () => Float64Array,
  ranked: Float64Array,
  [low, high]: [number, number],
  spans: number,
  looksReal: (excursion: Excursion, at: number, furthestFirst: Excursion[]) => boolean,
): { kept: Float64Array; reach: number } {
  const firstReach = spans * (high - low);
  if (ranked[0] >= low - firstReach && ranked.at(-1)! <= high + firstReach) return { kept: ranked, reach: firstReach };
  const { peak = low } =
    findExcursions(listInOrder(), low, high, firstReach)
      .sort((a, b) => b.distance - a.distance)
      .filter(looksReal)
      .find(({ distance }, further) => distance <= firstReach * 2 ** further) ?? {};
  const [lowest, highest] = [Math.min(low, peak), Math.max(high, peak)];
  const reach = spans * (highest - lowest);
  return { kept: rankEnds(ranked.filter((reading) => !isWild(reading, lowest, highest, reach))), reach };
}

/** Error codes take no part in a range, since a logger may write them for any share of its readings. */
function listPlain(plain: Float64Array, readings: Float64Array, real: Float32Array): Float64Array {
  let count = 0;
  for (let step = 0; step < readings.length; step++)
    if (real[step] && !isErrorCode(readings[step])) plain[count++] = readings[step];
  return plain.subarray(0, count);
}

/** Every screen ranks its readings here. V8 collects the whole heap after each few dozen megabytes of new arrays. */
let room = new Float64Array(0);

function findRange(readings: Float64Array, real: Float32Array): Range {
  const listInOrder = (): Float64Array => listPlain(new Float64Array(readings.length), readings, real);
  if (room.length < readings.length) room = new Float64Array(readings.length);
  const ranked = rankEnds(listPlain(room, readings, real));
  if (ranked.length === 0) return { low: -Number.MAX_VALUE, high: Number.MAX_VALUE, reach: 0 };
  const core = trimTails(ranked, CORE_TAIL_SHARE);
  // A frequent load may last one step each time, but unlike a logger's own code it never has just the same size.
  const lastsOrVaries = ({ length, peak }: Excursion, at: number, all: Excursion[]): boolean =>
    length > 1 || peak !== all[at - 1]?.peak;
  const near =
    core[0] < core[1] ? keepWithinReach(listInOrder, ranked, core, SPANS_BEYOND_THE_CORE, lastsOrVaries).kept : ranked;
  const { kept, reach } = keepWithinReach(
    listInOrder,
    near,
    findUsualEnds(near),
    SPANS_OF_REACH,
    ({ length }) => length > 1,
  );
  return { low: kept[0], high: kept.at(-1)!, reach };
}

/** `readings` has a gap for each wild one, and `real` marks those that are neither gaps nor stuck. */
export type Screened = { readings: Float64Array; real: Float32Array; wildSteps: number[]; scale: Scale };

/** The readings that it is given are left as they are. */
export function screenReadings(given: Float64Array, protocol: Protocol): Screened {
  const real = realReadings(given, stuckAfter(protocol));
  if (!protocol.screens) return { readings: given, real, wildSteps: [], scale: measureScale(given, real) };
  const range = findRange(given, real);
  let readings = given;
  const wildSteps: number[] = [];
  for (let step = 0; step < given.length; step++) {
    if (!(given[step] < range.low || given[step] > range.high)) continue;
    if (readings === given) readings = given.slice();
    readings[step] = Number.NaN;
    if (real[step]) wildSteps.push(step);
    real[step] = 0;
  }
  return { readings, real, wildSteps, scale: { ...measureScale(readings, real), range } };
}
