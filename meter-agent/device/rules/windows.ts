// This file defines a window, and when a device learns from one.
//
// A forecast is issued at its origin, from the readings before it. Its targets begin `lead` steps later and last a
// horizon. The window is complete, and may be learned from, once the last of them has come.
import { f64, type i32, type Pointer } from "../language.ts";
import { type Sizes, SPARE } from "./records.ts";

/** This is where a device stands in time. Its times count the steps that it has lived. */
export type Clock = {
  /** This is the local step less the device's own, as it was last told. */
  localOffset: f64;
  now: i32;
  /** This is −1 before the first forecast. */
  lastForecast: i32;
  nextDue: i32;
  /** The open windows are a ring of slots, and these are its first slot and its length. */
  oldestSlot: i32;
  openWindows: i32;
  /** This counts the steps in the recent readings. They start as a history of zeros. */
  held: i32;
  /** This counts the newest of those steps whose readings have not come yet. */
  awaited: i32;
  /** This counts the readings that were taken for wild. */
  screened: i32;
};

/** The multiples of this fraction spread evenly over any range. */
const GOLDEN: f64 = 0.6180339887;

/**
 * Counts the marks up to and at a local step. Each horizon has one, at a place that moves on by a `turn` of the horizon
 * each time, and so favours no hour. Two marks lie at least that turn apart, so no forecast stands for two.
 */
function countMarks(horizon: f64, issueEvery: f64, localStep: f64): f64 {
  const least = issueEvery / horizon;
  const turn = least <= GOLDEN ? GOLDEN : least + (1 - least) * GOLDEN;
  const block = Math.floor(localStep / horizon);
  const place = block * turn - Math.floor(block * turn);
  return block * horizon + Math.floor(horizon * place) <= localStep ? block + 1 : block;
}

/**
 * Says whether to learn from a forecast at `localStep`, which comes `gap` steps after the one before. Where forecasts
 * overlap, the first at or after each mark is learned from.
 */
export function isLearnedFrom(horizon: i32, issueEvery: i32, localStep: f64, gap: i32): boolean {
  if (gap >= horizon) return true;
  const marksBefore = countMarks(f64(horizon), f64(issueEvery), localStep - f64(gap));
  return countMarks(f64(horizon), f64(issueEvery), localStep) > marksBefore;
}

/** Counts the steps since the oldest open window's origin, or returns −1 if none is open. */
export function measureOldestAge(clock: Clock, origins: Pointer<i32>): i32 {
  return clock.openWindows > 0 ? clock.now - origins[clock.oldestSlot] : -1;
}

export function hasCompleteWindow(sizes: Readonly<Sizes>, clock: Clock, origins: Pointer<i32>): boolean {
  return measureOldestAge(clock, origins) === sizes.lead + sizes.horizon;
}

/** Counts on from the local step of the last forecast. The first is at `firstStep`. */
export function countLocalStep(clock: Clock, firstStep: f64): f64 {
  return clock.lastForecast < 0 ? firstStep : f64(clock.now) + clock.localOffset;
}

/** Notes a forecast at `localStep`, and returns the slot in which to keep it. */
export function openWindow(sizes: Readonly<Sizes>, clock: Clock, origins: Pointer<i32>, localStep: f64): i32 {
  const gap = clock.lastForecast < 0 ? sizes.issueEvery : clock.now - clock.lastForecast;
  const isDue = clock.now >= clock.nextDue;
  // Where the schedule has no overlap, a forecast between two due ones is an extra, and is not learned from.
  const isWanted =
    sizes.issueEvery < sizes.horizon ? isLearnedFrom(sizes.horizon, sizes.issueEvery, localStep, gap) : isDue;
  clock.localOffset = localStep - f64(clock.now);
  clock.lastForecast = clock.now;
  if (isDue) clock.nextDue = clock.now + sizes.issueEvery;
  if (!isWanted || clock.openWindows === sizes.slots) return SPARE;
  const slot = (clock.oldestSlot + clock.openWindows) % sizes.slots;
  clock.openWindows++;
  origins[slot] = clock.now;
  return slot;
}

/** Closes the oldest window, and returns its slot. */
export function closeWindow(sizes: Readonly<Sizes>, clock: Clock): i32 {
  const slot = clock.oldestSlot;
  clock.oldestSlot = (slot + 1) % sizes.slots;
  clock.openWindows--;
  return slot;
}
