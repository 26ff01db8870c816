// These are the records and routines that a device's rules share.
import type { Floats, f32, f64, i32 } from "../language.ts";

/** These are a device's sizes. All but the first and `slots` count steps. */
export type Sizes = {
  channels: i32;
  lookback: i32;
  horizon: i32;
  /** The first target lies this many steps after the origin. */
  lead: i32;
  issueEvery: i32;
  /** A forecast reads this many steps before its origin. */
  history: i32;
  /** The recent readings are [channels, length]. */
  length: i32;
  /** This many windows can wait to be learned from. */
  slots: i32;
  /** A reading that equals this many before it is stuck. With 0, none is. */
  stuckAfter: i32;
  /** This many wild readings make a new level. */
  levelAfter: i32;
};

/** This is what the conditioner keeps of one channel. */
export type Channel = {
  mean: f64;
  deviation: f64;
  previous: f64;
  /** This counts the readings just before the newest that equal it. */
  repeats: f64;
  /** A gap takes this normalized value. It is NaN until the first real reading. */
  filling: f64;
};

/** This counts the channels whose last window was taken in, and those of them whose missing targets had to be forecast. */
export type Observed = { added: i32; forecast: i32 };

/** A forecast that will not be learned from has this slot. */
export const SPARE = -1;

/** This writes [channels, horizon] in normalized units. What it keeps for the window goes in `slot`. */
export type Forecast = (origin: i32, out: Floats, slot: i32) => void;
/** This takes in every complete window, whatever the schedule. */
export type Observe = (origin: i32, slot: i32) => void;
/** This updates after the window at `origin`, and returns whether there was anything to train on. */
export type Learn = (origin: i32) => boolean;
/** This takes in the readings at `place`, whose step began at `minute` of the local clock. `degrees` may be NaN. */
export type Absorb = (place: i32, minute: i32, holidays: i32, degrees: f32) => void;
export type Action = () => void;
export type Check = () => boolean;
/** This finds the gradient on one window, whose loss counts for `share`. It `adds` to the gradient, or replaces it. */
export type Backward = (share: f32, adds: boolean) => void;
