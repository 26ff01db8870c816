// This file works out what the seasonal learner knows of one step that it will forecast. docs/seasonal.md lists it.
import { type ConstFloats, type Floats, f32, type i32, skip } from "../language.ts";
import { findBin, findWeekday, measureWeather, orElse, readKind, readWeekly } from "./profiles.ts";
import {
  DAY_MINUTES,
  DAY_PROFILE,
  EARLIER_MISSES,
  KIND_MISSES,
  MISSES,
  NEWEST,
  NEWEST_WEATHER,
  type Outlook,
  type SeasonalSizes,
  type Track,
  USUAL_WEATHER,
} from "./records.ts";

/** A row has the features from readings first. Then holidays add one, a temperature two, and a forecast of it four. */
export const READING_FEATURES = 16;
/** The fleet's network takes room for all of those, and then these others. */
export const MOST_FEATURES = READING_FEATURES + 7;
export const NETWORK_INPUTS = MOST_FEATURES + 13;
/** These are the widths of the network's two layers. */
export const FIRST_WIDTH = 48;
export const SECOND_WIDTH = 24;

/** Counts the sums behind a regression on so many features: a triangle of their products, and each times the target. */
export function countStatistics(features: i32): i32 {
  return (features * (features + 3)) / 2;
}

// These are the places of what holds for all the steps of a forecast.
const MEAN_MISS = 0;
const LATE_KIND_MISS = 1;
const SWELL = 2;
const LEVEL = 3;
/** These two are the day of the step that was last described, and that day's lowest value in the weekly profile. */
const DESCRIBED_DAY = 4;
const LOWEST = 5;
export const SUMMARY_FLOATS = 6;

/** Sums up the last day. `SWELL` is how much its misses grew with the height of the profile above its lowest value. */
export function summarizeDay(
  summary: Floats,
  track: Track,
  profiles: ConstFloats,
  recent: ConstFloats,
  bins: i32,
): void {
  const misses = skip(recent, MISSES * bins);
  let lowest = Number.POSITIVE_INFINITY;
  let totalMiss: f32 = 0;
  let level: f32 = 0;
  for (let bin = 0; bin < bins; bin++) {
    lowest = Math.min(lowest, recent[NEWEST * bins + bin] - misses[bin]);
    totalMiss += misses[bin];
    level += orElse(profiles[DAY_PROFILE * bins + bin], 0);
  }
  let along: f32 = 0;
  let squares = f32(bins) / 12;
  for (let bin = 0; bin < bins; bin++) {
    const height = orElse(recent[NEWEST * bins + bin] - misses[bin] - lowest, 0);
    along += height * misses[bin];
    squares += height * height;
  }
  const quarter = Math.max(1, bins / 4);
  let late: f32 = 0;
  for (let back = 1; back <= quarter; back++) late += recent[KIND_MISSES * bins + ((track.openBin - back) % bins)];
  summary[MEAN_MISS] = totalMiss / f32(bins);
  summary[LATE_KIND_MISS] = late / f32(quarter);
  summary[SWELL] = along / squares;
  summary[LEVEL] = level / f32(bins);
  summary[DESCRIBED_DAY] = -1;
}

/** @inline */
export function holdWithin(value: f32, limit: f32): f32 {
  return Math.min(Math.max(value, -limit), limit);
}

/** Some misses are held within this many times the usual one, so that one odd hour cannot carry over whole. */
const USUAL_MISSES_HELD = 1.5;
/** The newest miss is given again, faded by about a factor of e in this many minutes ahead. */
const FADE_MINUTES: f32 = 180;
const NETWORK_INPUT_LIMIT: f32 = 4;

/** The network sees misses, and gives its own, in this many deviations. So it serves steady meters and wild ones alike. */
export function measureNetworkUnit(profileMiss: f32): f32 {
  return 2 * Math.max(profileMiss, 0.03);
}

/** Returns a wave between −1 and 1 that has one peak as `turn` goes from 0 to 1. */
function triangleWave(turn: f32): f32 {
  return 4 * Math.abs(turn - Math.floor(turn) - 0.5) - 1;
}

/** Writes the step's features, and any network's inputs. Returns the weekly profile's value, which the features correct. */
export function describeStep(
  features: Floats,
  inputs: Floats | null,
  summary: Floats,
  sizes: Readonly<SeasonalSizes>,
  track: Track,
  profiles: ConstFloats,
  recent: ConstFloats,
  outlook: Outlook,
  step: i32,
  expected: f32,
): f32 {
  const bins = sizes.bins;
  const ahead = (sizes.lead + step) * sizes.stepMinutes;
  const day = (outlook.minute + ahead) / DAY_MINUTES;
  const bin = findBin(outlook.minute + ahead, bins) % bins;
  const weekday = findWeekday(day);
  const daysOn = day - outlook.minute / DAY_MINUTES;
  const holiday = daysOn < 31 ? (outlook.holidays >> daysOn) & sizes.hasHolidays : 0;
  const off = weekday >= 5 ? 1 : holiday;
  if (summary[DESCRIBED_DAY] !== f32(daysOn)) {
    summary[DESCRIBED_DAY] = f32(daysOn);
    summary[LOWEST] = Number.POSITIVE_INFINITY;
    for (let at = 0; at < bins; at++)
      summary[LOWEST] = Math.min(summary[LOWEST], readWeekly(profiles, bins, weekday, off, at));
  }

  const before = (bin + bins - 1) % bins;
  const after = (bin + 1) % bins;
  const base = readWeekly(profiles, bins, weekday, off, bin);
  const beside = readWeekly(profiles, bins, weekday, off, before) + readWeekly(profiles, bins, weekday, off, after);
  const kind = readKind(profiles, bins, off, bin) - base;
  const daily = orElse(profiles[DAY_PROFILE * bins + bin], 0);
  const misses = skip(recent, MISSES * bins);
  const limit = USUAL_MISSES_HELD * track.profileMiss;
  const wasOff = bin <= (track.openBin - 1) % bins ? track.isOff : track.wasOff;
  const fading = f32(ahead) / FADE_MINUTES;
  features[0] = kind;
  features[1] = kind * f32(off);
  features[2] = daily - base;
  features[3] = holdWithin(orElse(recent[NEWEST * bins + bin], daily) - base, limit);
  features[4] = beside / 2 - base;
  features[5] = misses[bin];
  features[6] = (misses[before] + misses[after]) / 2;
  features[7] = recent[EARLIER_MISSES * bins + bin];
  features[8] = wasOff === off ? holdWithin(recent[KIND_MISSES * bins + bin], limit) : 0;
  features[9] = holdWithin(track.lastMiss, limit);
  features[10] = track.lastMiss / (1 + fading * (1 + fading * (0.5 + fading / 6)));
  features[11] = track.lastKindMiss;
  features[12] = track.isOff === off ? track.lastKindMiss : 0;
  features[13] = summary[LATE_KIND_MISS];
  features[14] = summary[MEAN_MISS];
  features[15] = summary[SWELL] * (base - summary[LOWEST]);

  let count = READING_FEATURES;
  if (sizes.hasHolidays > 0) {
    features[count] = kind * f32(holiday);
    count++;
  }
  if (sizes.hasTemperature > 0) {
    features[count] = track.lastCooling;
    features[count + 1] = track.lastHeating;
    count += 2;
  }
  for (let side = 0; side < 2 * sizes.hasExpected; side++) {
    const weather = Number.isFinite(expected) ? measureWeather(expected, side) : Number.NaN;
    features[count] = orElse(weather - recent[(USUAL_WEATHER + side) * bins + bin], 0);
    features[count + 1] = orElse(weather - recent[(NEWEST_WEATHER + side) * bins + bin], 0);
    count += 2;
  }
  if (!inputs) return base;

  const shrink = 1 / measureNetworkUnit(track.profileMiss);
  for (let at = 0; at < MOST_FEATURES; at++)
    inputs[at] = at < count ? holdWithin(features[at] * shrink, NETWORK_INPUT_LIMIT) : 0;
  const others = skip(inputs, MOST_FEATURES);
  const turn = f32(bin) / f32(bins);
  others[0] = triangleWave(turn);
  others[1] = triangleWave(turn + 0.25);
  others[2] = Math.min(f32(ahead) / f32(DAY_MINUTES), NETWORK_INPUT_LIMIT);
  others[3] = holdWithin(base - summary[LEVEL], NETWORK_INPUT_LIMIT);
  others[4] = Math.min(track.profileMiss, NETWORK_INPUT_LIMIT);
  others[5] = f32(holiday);
  for (let at = 0; at < 7; at++) others[6 + at] = at === weekday ? 1 : 0;
  return base;
}
