// Finds the wild readings of a stretch that is seen whole, as commissioning sees a history and the scorer a series.
import { measureScale, type Range, realReadings, type Scale } from "../meter-agent/device/conditioner.ts";
import { isErrorCode, isWild, SPANS_OF_REACH } from "../meter-agent/device/rules/screen.ts";
import { type Protocol, stuckAfter } from "./protocol.ts";

/** A meter's usual readings leave out this share at either end, and at least one. */
const TAIL_SHARE = 0.005;

/** So that a short history's tail cannot hide a few glitches, they are first sought far beyond the middle 90%. */
const CORE_TAIL_SHARE = 0.05;
const SPANS_BEYOND_THE_CORE = 100;

function trimTails(sorted: Float64Array, share: number): [number, number] {
  const tail = Math.min(Math.ceil(share * sorted.length), (sorted.length - 1) >> 1);
  return [sorted[tail], sorted[sorted.length - 1 - tail]];
}

/** The ends are cut where one in so many readings has this share beyond. */
const [SAMPLE_EVERY, SORTED_SHARE] = [31, 0.09];

/**
 * Gives the readings in order as far in from each end as both trims reach, and the rest between them in no order.
 * That is quicker than a whole sort, which is left for when the ends cannot be cut so.
 */
function sortEnds(readings: Float64Array): Float64Array {
  const sample = new Float64Array(Math.floor(readings.length / SAMPLE_EVERY));
  for (let at = 0; at < sample.length; at++) sample[at] = readings[at * SAMPLE_EVERY];
  const [lowCut, highCut] = trimTails(sample.sort(), SORTED_SHARE);
  const parted = readings.slice();
  let [lowEnd, highStart] = [0, parted.length];
  for (let at = 0; at < highStart;) {
    const reading = parted[at];
    const to = reading <= lowCut ? lowEnd++ : reading >= highCut ? --highStart : at;
    parted[at] = parted[to];
    parted[to] = reading;
    if (to <= at) at++;
  }
  const needed = (CORE_TAIL_SHARE + TAIL_SHARE) * parted.length + 3;
  if (!(lowCut < highCut) || Math.min(lowEnd, parted.length - highStart) < needed) return parted.sort();
  parted.subarray(0, lowEnd).sort();
  parted.subarray(highStart).sort();
  return parted;
}

/** A meter that nearly always reads one value, as an idle charger does, takes its span from the other readings. */
function findUsualEnds(sorted: Float64Array): [number, number] {
  const [low, high] = trimTails(sorted, TAIL_SHARE);
  const others = low === high ? sorted.filter((reading) => reading !== low) : undefined;
  if (!others?.length) return [low, high];
  const [lowOther, highOther] = trimTails(others, TAIL_SHARE);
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
 * Keeps the sorted readings that lie within so many `spans` of the two ends. A rare load recurs, so as on the device
 * each excursion that `looksReal` doubles the reach, and one that further ones bring within reach widens the span.
 */
function keepWithinReach(
  readings: Float64Array,
  sorted: Float64Array,
  [low, high]: [number, number],
  spans: number,
  looksReal: (excursion: Excursion, at: number, furthestFirst: Excursion[]) => boolean,
): { kept: Float64Array; reach: number } {
  const firstReach = spans * (high - low);
  if (sorted[0] >= low - firstReach && sorted.at(-1)! <= high + firstReach) return { kept: sorted, reach: firstReach };
  const { peak = low } =
    findExcursions(readings, low, high, firstReach)
      .sort((a, b) => b.distance - a.distance)
      .filter(looksReal)
      .find(({ distance }, further) => distance <= firstReach * 2 ** further) ?? {};
  const [lowest, highest] = [Math.min(low, peak), Math.max(high, peak)];
  const reach = spans * (highest - lowest);
  return { kept: sorted.filter((reading) => !isWild(reading, lowest, highest, reach)), reach };
}

/** Error codes take no part, since a logger may write them for any share of its readings. */
function findRange(readings: Float64Array, real: Float32Array): Range {
  const room = new Float64Array(readings.length);
  let count = 0;
  for (let step = 0; step < readings.length; step++)
    if (real[step] && !isErrorCode(readings[step])) room[count++] = readings[step];
  if (count === 0) return { low: -Number.MAX_VALUE, high: Number.MAX_VALUE, reach: 0 };
  const plain = room.subarray(0, count);
  const sorted = sortEnds(plain);
  const core = trimTails(sorted, CORE_TAIL_SHARE);
  // A frequent load may last one step each time, but unlike a logger's own code it never has just the same size.
  const lastsOrVaries = ({ length, peak }: Excursion, at: number, all: Excursion[]): boolean =>
    length > 1 || peak !== all[at - 1]?.peak;
  const near =
    core[0] < core[1] ? keepWithinReach(plain, sorted, core, SPANS_BEYOND_THE_CORE, lastsOrVaries).kept : sorted;
  const { kept, reach } = keepWithinReach(plain, near, findUsualEnds(near), SPANS_OF_REACH, ({ length }) => length > 1);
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
