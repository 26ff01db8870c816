// This file takes readings into the seasonal learner's profiles and recent tables.
import {
  type ConstFloats,
  type ConstPointer,
  type Floats,
  f32,
  type f64,
  i32,
  type Pointer,
  skip,
} from "../language.ts";
import {
  DAY_MINUTES,
  DAY_PROFILE,
  EARLIER_MISSES,
  KIND_MISSES,
  KIND_PROFILES,
  MISSES,
  NEWEST,
  NEWEST_WEATHER,
  PROFILES,
  type SeasonalSizes,
  shiftMinute,
  type Track,
  USUAL_WEATHER,
} from "./records.ts";

/** Monday is 0. The days are counted from a Thursday. */
export function findWeekday(day: i32): i32 {
  return (day + 3) % 7;
}

export function findBin(minute: i32, bins: i32): i32 {
  return (minute / DAY_MINUTES) * bins + ((minute % DAY_MINUTES) * bins) / DAY_MINUTES;
}

/** @inline */
export function orElse(value: f32, fallback: f32): f32 {
  return Number.isNaN(value) ? fallback : value;
}

/** Returns a bin's mean on working days or on days off. Until it has one, its mean on all days stands in. @inline */
export function readKind(profiles: ConstFloats, bins: i32, off: i32, bin: i32): f32 {
  return orElse(profiles[(KIND_PROFILES + off) * bins + bin], orElse(profiles[DAY_PROFILE * bins + bin], 0));
}

/** @inline */
export function readWeekly(profiles: ConstFloats, bins: i32, weekday: i32, off: i32, bin: i32): f32 {
  return orElse(profiles[weekday * bins + bin], readKind(profiles, bins, off, bin));
}

/** A building is cooled above this many degrees Celsius, and heated below. */
const BALANCE_DEGREES: f32 = 16;
const DEGREES_A_UNIT: f32 = 5;

/** `side` is 0 for cooling and 1 for heating. */
export function measureWeather(degrees: f32, side: i32): f32 {
  return Math.max(0, side === 0 ? degrees - BALANCE_DEGREES : BALANCE_DEGREES - degrees) / DEGREES_A_UNIT;
}

/** Moves a running mean toward a value. Its first values count equally, and this is about the `count`th. */
function follow(mean: f32, value: f32, rate: f32, count: f32): f32 {
  return Number.isNaN(mean) ? value : mean + Math.max(rate, 1 / count) * (value - mean);
}

/** These are the rates of the usual weather and of the profile's usual miss, for each day. */
const WEATHER_RATE = 0.12;
const MISS_RATE = 0.1;

function closeWeather(sizes: Readonly<SeasonalSizes>, track: Track, recent: Floats, bin: i32): void {
  const isKnown = track.thermometerCount > 0;
  for (let side = 0; side < 2; side++) {
    const usual = (USUAL_WEATHER + side) * sizes.bins + bin;
    const weather = isKnown ? measureWeather(track.degrees / track.thermometerCount, side) : recent[usual];
    if (isKnown) recent[usual] = follow(recent[usual], weather, WEATHER_RATE, 1 + track.thermometerDays);
    if (sizes.hasExpected > 0) recent[(NEWEST_WEATHER + side) * sizes.bins + bin] = weather;
  }
  if (isKnown) track.thermometerDays += 1 / f32(sizes.bins);
  track.degrees = 0;
  track.thermometerCount = 0;
}

/**
 * Closes the open bin, and opens the next. A bin with no real reading missed nothing. `learned` is the profiles again,
 * if they learn: the weekly one at `rate` and not on holidays, and the others at twice that.
 */
function closeBin(
  sizes: Readonly<SeasonalSizes>,
  track: Track,
  profiles: ConstFloats,
  learned: Floats | null,
  recent: Floats,
  rate: f32,
  isHoliday: boolean,
): void {
  const bins = sizes.bins;
  const bin = track.openBin % bins;
  const weekday = findWeekday(track.openBin / bins);
  const off = isHoliday || weekday >= 5 ? 1 : 0;
  const isReal = track.count > 0;
  const value = isReal ? track.total / track.count : Number.NaN;
  const miss = orElse(value - readWeekly(profiles, bins, weekday, off, bin), 0);
  if (bin === 0) track.wasOff = track.isOff;
  track.isOff = off;
  recent[NEWEST * bins + bin] = value;
  recent[EARLIER_MISSES * bins + bin] = recent[MISSES * bins + bin];
  recent[MISSES * bins + bin] = miss;
  recent[KIND_MISSES * bins + bin] = orElse(value - readKind(profiles, bins, off, bin), 0);
  if (isReal) track.profileMiss += (MISS_RATE / f32(bins)) * (Math.abs(miss) - track.profileMiss);
  if (isReal && learned) {
    const weekly = weekday * bins + bin;
    const kind = (KIND_PROFILES + off) * bins + bin;
    const daily = DAY_PROFILE * bins + bin;
    const weeks = track.days / 7;
    if (!isHoliday) learned[weekly] = follow(learned[weekly], value, rate, 1 + weeks);
    learned[kind] = follow(learned[kind], value, 2 * rate, 1 + (off > 0 ? 2 : 5) * weeks);
    learned[daily] = follow(learned[daily], value, 2 * rate, 1 + track.days);
    track.days += 1 / f32(bins);
  }
  if (sizes.hasTemperature > 0) closeWeather(sizes, track, recent, bin);
  track.total = 0;
  track.count = 0;
  track.openBin++;
}

/** Closes any bins that the clock has jumped over. Two days of them leave no trace in the recent tables. */
export function catchUp(
  sizes: Readonly<SeasonalSizes>,
  track: Track,
  profiles: ConstFloats,
  recent: Floats,
  minute: i32,
): void {
  const bin = findBin(minute, sizes.bins);
  track.openBin = Math.max(track.openBin, bin - 2 * sizes.bins);
  if (track.openBin < bin) {
    track.lastMiss = 0;
    track.lastKindMiss = 0;
    track.lastCooling = 0;
    track.lastHeating = 0;
  }
  while (track.openBin < bin) closeBin(sizes, track, profiles, null, recent, 0, false);
}

/** Without a new temperature, what the last one showed fades over about this many minutes. */
const WEATHER_MEMORY_MINUTES: f32 = 720;

function takeTemperature(sizes: Readonly<SeasonalSizes>, track: Track, recent: ConstFloats, degrees: f32): void {
  if (!Number.isFinite(degrees)) {
    const kept = Math.max(0, 1 - f32(sizes.stepMinutes) / WEATHER_MEMORY_MINUTES);
    track.lastCooling *= kept;
    track.lastHeating *= kept;
    return;
  }
  const usual = USUAL_WEATHER * sizes.bins + (track.openBin % sizes.bins);
  track.lastCooling = orElse(measureWeather(degrees, 0) - recent[usual], 0);
  track.lastHeating = orElse(measureWeather(degrees, 1) - recent[usual + sizes.bins], 0);
  track.degrees += degrees;
  track.thermometerCount++;
}

/** Takes in each channel's reading at `place`, whose step began at `localMinute`. `degrees` is NaN if it is not known. */
export function seasonalAbsorb(
  sizes: Readonly<SeasonalSizes>,
  tracks: Pointer<Track>,
  allProfiles: ConstFloats,
  allLearned: Floats | null,
  allRecent: Floats,
  values: ConstFloats,
  real: ConstFloats,
  rate: f32,
  place: i32,
  localMinute: i32,
  holidays: i32,
  degrees: f32,
): void {
  const minute = shiftMinute(localMinute);
  if (minute < tracks[0].firstDay * DAY_MINUTES + tracks[0].firstMinute) return;
  const bins = sizes.bins;
  const bin = findBin(minute, bins);
  const weekday = findWeekday(bin / bins);
  const isHoliday = sizes.hasHolidays > 0 && (holidays & 1) > 0;
  const off = isHoliday || weekday >= 5 ? 1 : 0;
  for (let channel = 0; channel < sizes.channels; channel++) {
    const track = tracks[channel];
    const profiles = skip(allProfiles, channel * PROFILES * bins);
    const recent = skip(allRecent, channel * sizes.recentTables * bins);
    catchUp(sizes, track, profiles, recent, minute);
    track.openBin = bin;
    const value = values[channel * sizes.length + place];
    const isReal = real[channel * sizes.length + place] > 0;
    track.lastMiss = isReal ? value - readWeekly(profiles, bins, weekday, off, bin % bins) : 0;
    track.lastKindMiss = isReal ? value - readKind(profiles, bins, off, bin % bins) : 0;
    if (isReal) {
      track.total += value;
      track.count++;
    }
    if (sizes.hasTemperature > 0) takeTemperature(sizes, track, recent, degrees);
    if (findBin(minute + sizes.stepMinutes, bins) === bin) continue;
    const learned = allLearned ? skip(allLearned, channel * PROFILES * bins) : null;
    closeBin(sizes, track, profiles, learned, recent, rate, isHoliday);
  }
}

/** Takes in the `steps` from `place` on, to save the simulator a call for each. `moments` are [steps, 3], in the order above. */
export function seasonalAbsorbSteps(
  sizes: Readonly<SeasonalSizes>,
  tracks: Pointer<Track>,
  profiles: ConstFloats,
  learned: Floats | null,
  recent: Floats,
  values: ConstFloats,
  real: ConstFloats,
  rate: f32,
  place: i32,
  moments: ConstPointer<f64>,
  steps: i32,
): void {
  for (let step = 0; step < steps; step++) {
    const minute = i32(moments[3 * step]);
    const holidays = i32(moments[3 * step + 1]);
    const degrees = f32(moments[3 * step + 2]);
    seasonalAbsorb(
      sizes,
      tracks,
      profiles,
      learned,
      recent,
      values,
      real,
      rate,
      place + step,
      minute,
      holidays,
      degrees,
    );
  }
}
