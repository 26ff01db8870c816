// The one contract of every learner. firmware.ts has the table of them.
import type { Absorb, Action, Forecast, Learn, Observe, Sizes } from "../device/rules/records.ts";
import type { Schedule } from "../device/schedules.ts";
import type { Series } from "../device/series.ts";
import type { Sharing } from "../device/sharing.ts";
import type { LookAhead, Surroundings } from "../device/surroundings.ts";
import type { WindowRoom } from "../device/windows.ts";
import type { Weights } from "../models/graph.ts";
import type { Shape } from "../models/model.ts";
import type { Allocation } from "../program/budget.ts";
import type { DeviceWork, Work } from "../program/work.ts";
import type { Adaptation, TrainingSeries } from "../targets/trainer.ts";
import type { Arena } from "../targets/wasm/arena.ts";

/** `Settings` is the learner's node in a device's firmware, as plain JSON. */
export interface Learner<Settings> {
  /** Says what the learner needs and costs, and how it starts. */
  program(settings: Settings, device: DeviceContext): Program;
  /** The learner of a model with no graph gives the program that forecasts from its fit, and never learns. */
  freeze?(settings: { model: string }, device: DeviceContext): Program;
  /** Makes what it starts from, if a warmed-up checkpoint is not all of that. */
  fit?(settings: Settings, history: FitHistory): Fitted;
  /** A learner that adapts lists the settings that commissioning may choose among, and has one for when it cannot. */
  grid?(optimizer: string, rates: number[] | undefined): Setting[];
  usual?(sharedRate: number): Setting;
  /** A solved model that is to be frozen is fitted with this setting, if not with the usual one. */
  frozenSetting?: Setting;
}

/** A setting says how fast a device learns: a rate, the constants of a model that is solved, or the name of an entry in a plug-in's grid. */
export type Setting = { rate: number } | { discount: number; penalty: number } | { settings: string };

/** This is the node of a plug-in's learner. */
export type Plugged = Adapting & { learner: `plugin:${string}`; settings: string };

/** Every learner that adapts has these settings. With `sharing`, it takes part in rounds during the test. */
export type Adapting = { model: string; adaptation: Adaptation; schedule: Schedule; sharing?: Sharing };

/**
 * These protect a device whatever it runs. One that screens takes `levelAfter` wild readings for a new level. One that
 * `rollsBack` returns to its checkpoint when a model that learns by steps has plainly diverged. One with a
 * `coverage` gives each forecast a range that is meant to hold that share of the readings.
 */
export type Safeguards = { levelAfter?: number; rollsBack?: true; coverage?: number };

/** A learner that wraps another gets that one's program from `programOf`. */
export type DeviceContext = {
  shape: Shape;
  safeguards: Safeguards;
  windows: WindowRoom;
  programOf(inner: { learner: string }): Program;
};

/** `origins` are the windows to fit on, and `weights` are the warmed-up model's, if there is one. */
export type FitHistory = {
  id: string;
  shape: Shape;
  series: TrainingSeries;
  origins: Int32Array;
  weights?: Weights;
} & Timed;

/** The fit may use the steps before `end`. A prior that is noisy deserves less trust. */
export type Timed = { surroundings: Surroundings; end: number; noisyPrior?: true };

export type Fitted = Pick<Stored, "weights" | "state"> & { operations: number };

/** This is what commissioning leaves a device. */
export type Stored = {
  weights: Weights;
  /** A learner that is fitted starts from this too, in a layout of its own. */
  state?: Float32Array;
  /** A guard's weights are here if it is another model. */
  guard?: Weights;
  /** A range starts from what it learned in commissioning. */
  range?: number[];
  /** The device's id keys its random numbers. */
  id?: string;
};

/** A program is known before the device has any memory. */
export interface Program {
  needs: Allocation[];
  /** It reads this many steps before an origin. */
  history: number;
  /** A learner with no model says here how many of the newest steps its forecast leaves unread, for its staleness. */
  unreadSteps?: number;
  forecastOperations: number;
  /** This is the cost of an update on all the channels, or null where that depends on the readings. */
  updateOperations: number | null;
  /** This part of an update is spent on every window, whatever the schedule. */
  windowOperations?: number;
  work: DeviceWork;
  /** A learner that takes in each step as it comes does this much for one. */
  readingWork?: Work;
  start(device: RunningDevice, stored: Stored): RunningLearner;
}

export type UpdateCost = { operations: number; updated: boolean };

export const NO_UPDATE: UpdateCost = { operations: 0, updated: false };

/** The simulator counts the operations spent on learning, and the times that a model returned to its checkpoint. */
export type Tally = { operations: number; resets: number };

/** `recent` lies in the arena. It ends at the origin when forecasting, and with the window when learning. */
export type RunningDevice = { arena: Arena; recent: Series; sizes: Sizes; tally: Tally };

/** A learner whose first four routines are wired (program/wiring.ts) can be printed as firmware. */
export type RunningLearner = {
  forecast: Forecast;
  observe?: Observe;
  learn?: Learn;
  /** Returns to its checkpoint, and forgets what it has learned since. */
  reset?: Action;
  /** Writes the ends of the range around the forecast just made, if the device has one. It is wired too. */
  range?: (middle: Float64Array, low: Float64Array, high: Float64Array) => void;
  /** A learner that uses its surroundings is given each step as it comes, and an outlook before each forecast. Both are wired. */
  absorb?: Absorb;
  lookAhead?: LookAhead;
  /** Absorbs several steps in one call. The moments must lie in the arena. */
  absorbSteps?(place: number, moments: Float64Array, steps: number): void;
  /** Hears that the input of its last forecast has changed, or has moved. */
  revise?(): void;
  /** Loses what it keeps about past updates. Its weights stay. */
  reboot?(): void;
  /** Takes these as its checkpoint, and starts from there. */
  load?(weights: Weights): void;
};
