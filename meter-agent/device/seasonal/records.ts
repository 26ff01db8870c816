// The seasonal learner corrects a weekly profile by a small regression. This file has its records, and the layout of its
// tables. A day is cut into bins, and every table has a value for each bin of a day.
import type { f32, i32 } from "../language.ts";

export type SeasonalSizes = {
  channels: i32;
  /** The recent readings are [channels, length]. */
  length: i32;
  horizon: i32;
  lead: i32;
  stepMinutes: i32;
  bins: i32;
  /** Each group of the horizon's steps has its own coefficients. */
  groups: i32;
  /** This many of a window's steps are kept, and learned from. */
  rows: i32;
  features: i32;
  /** These are 1 for an input that the device is given, and else 0. */
  hasHolidays: i32;
  hasTemperature: i32;
  hasExpected: i32;
  /** A channel has this many tables of what it has lately seen. */
  recentTables: i32;
};

/** This is what the learner follows of one channel, beside its tables. */
export type Track = {
  /** Readings before this minute of this day were taken in at commissioning. */
  firstDay: i32;
  firstMinute: i32;
  /** This is the bin that is being filled, counted on through the days. */
  openBin: i32;
  /** These say whether the day of the last closed bin was a day off, and whether the day before it was. */
  isOff: i32;
  wasOff: i32;
  /** These sum the open bin's real readings and its temperatures. */
  total: f32;
  count: f32;
  degrees: f32;
  thermometerCount: f32;
  /** These count the days of readings and of temperatures so far. */
  days: f32;
  thermometerDays: f32;
  /** These are how far the newest reading lay from the weekly profile, and from that of its kind of day. */
  lastMiss: f32;
  lastKindMiss: f32;
  /** These are how much more cooling and heating the newest temperature called for than is usual at that time of day. */
  lastCooling: f32;
  lastHeating: f32;
  /** These are running means of the size of the weekly profile's miss, and of the whole forecast's. */
  profileMiss: f32;
  forecastMiss: f32;
};

/** A forecast is issued at this shifted `minute` of the local clock. Bit d of `holidays` is for d days on. */
export type Outlook = { minute: i32; holidays: i32 };

export const DAY_MINUTES = 1440;

/** The learner counts minutes from this many before 1970. That is a century of whole weeks, so none is negative. */
const MINUTES_BEFORE_1970 = 52597440;

/** A clock that is off by more than a century is held at that, so that it cannot reach outside a table. */
export function shiftMinute(minute: i32): i32 {
  return (
    Math.min(Math.max(minute, 2 * DAY_MINUTES - MINUTES_BEFORE_1970), 3 * MINUTES_BEFORE_1970) + MINUTES_BEFORE_1970
  );
}

// A channel's profiles are running means: one for each day of the week from Monday, one for working days and then one
// for days off, and one for all days. A bin is NaN until its first reading.
export const KIND_PROFILES = 7;
export const DAY_PROFILE = 9;
export const PROFILES = 10;

// These are its recent tables. The first four have each bin's newest reading, that reading's miss of the weekly profile,
// the miss a day before that, and its miss of the profile of its kind of day.
export const NEWEST = 0;
export const MISSES = 1;
export const EARLIER_MISSES = 2;
export const KIND_MISSES = 3;
/** With a temperature, two more have the usual cooling and heating. With a forecast of it, two more have the newest. */
export const USUAL_WEATHER = 4;
export const NEWEST_WEATHER = 6;
