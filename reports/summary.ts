// What a run says. docs/results.md explains each field.

import type { Estimate, Mean } from "../common/statistics.ts";
import type { DeviceDetails } from "./charts/device-detail.ts";
import type { Figure } from "./charts/figure.ts";

export type Exclusion = { id: string; reason: string };

/** What running costs a device. An arm has the largest bytes, the sum of the resets, and the mean of the rest. */
export type Costs = {
  stateBytes: number;
  ramBytes: number;
  flashBytes: number;
  /** What a memory holds from one period to the next. */
  memorySamples: number;
  updates: number;
  resets: number;
  stalenessHours: number;
  stalenessP95Hours: number;
  firstGapHours: number;
  updateMilliseconds: number;
  forecastMilliseconds: number;
  energyJoules: number;
  forecastEnergyJoules: number;
  /** These scale the updates and the forecasts to 365 days. */
  yearlyJoules: number;
  yearlyMilliampHours: number;
  commissioningEnergyJoules: number;
  /** Over the radio in all, and the part of both that commissioning took. */
  bytesUp: number;
  bytesDown: number;
  commissioningBytes: number;
  radioEnergyJoules: number;
  /** Null for a device that takes no model from others during the test. */
  modelStalenessHours: number | null;
};

/**
 * `mae`, `rmse` and `peakError` are in the meter's unit. An arm has the median over devices of the three that have no
 * unit, and the mean of the rest. A run of 0.2.0 has only `cvRmse` and `nmbe`. Only a run with ranges has the last two.
 */
export type Measures = Record<
  "mae" | "rmse" | "mase" | "peakError" | "peakHours" | "cvRmse" | "nmbe" | "coverage" | "intervalScore",
  number | null
>;

/** This is an arm's summed forecast against the summed readings: of one `site`, or of the fleet where that is null. */
export type Total = { cell?: number; arm: string; site: string | null; meters: number; meanLoad: number } & Omit<
  Measures,
  "mase" | "coverage" | "intervalScore"
>;

/** This arm is the user's own forecasts. */
export const YOURS = "yours";

/** Of the steps that the run scores, the user's forecasts cover `steps`, and `lacked` the rest. They have none for `lackedDevices`. */
export type Against = { file: string; column: string; steps: number; lacked: number; lackedDevices: number };

/** What became of the updates that rounds asked for. */
export type Rounds = Record<"rounds" | "asked" | "missed" | "late" | "refused" | "used", number>;

/** `hoursAhead` runs from the issue to the end of the steps that `mse` is over. */
export type ErrorAhead = { hoursAhead: number; mse: number };

export type ArmSummary = Costs &
  Measures & {
    name: string;
    /** Whether it chooses by the test half. */
    oracle: boolean;
    devices: number;
    mse: number;
    benefit: Estimate & { pooled: number; worst: number };
    harmed: number;
    /** The ranges of the mean error and the median benefit, if there are several seeds. */
    seeds: { count: number; mse: [number, number]; benefit: [number, number] } | null;
    /** How many devices run each thing, such as "full adam", "static" or "undeployable". */
    firmware: Record<string, number>;
    ratesAtEdge: number;
    blownUp: number;
    updateShare: number;
    /** For an arm with rounds during the test: their sums over groups and cells. */
    rounds?: Rounds;
    /** A run of 0.2.0 has none. */
    ahead?: ErrorAhead[];
  };

/** An arm of the forgetting study. Its `mse` is its prediction error. */
export type ForgettingArm = {
  name: string;
  devices: number;
  mse: number;
  forgettingError: number;
  predictionError: number;
  intervals: Record<"forgettingError" | "predictionError", Omit<Mean, "mean">>;
  /** The fewest periods that any run had in its final memory. */
  periodsInMemory: number;
  memoryBytes: number;
  energyJoules: number;
};

/**
 * The paired difference in benefit, in points. Two arms often give many devices the very same firmware, which pins the
 * median over all devices to zero, so it is also taken over the `differing` ones alone.
 */
export type Comparison = {
  arm: string;
  against: string;
  difference: Estimate;
  differing: number;
  whereDifferent: Estimate | null;
  /** This is from a paired sign test, and `holmP` allows for all of the summary's comparisons. A run of 0.2.0 has neither. */
  p?: number | null;
  holmP?: number | null;
};

export type Commissioning = {
  medianWarmupSteps: number;
  /** These follow the warmup, on windows in phase with the test. */
  medianStepsInPhase: number;
  meanStepsRun: number;
  cannotTune: number;
  peakBytes: number;
  /** For each time that a fleet was commissioned together: its rounds, and how many of them validation `kept`. */
  together: (Rounds & { kept: number })[];
};

/**
 * These count wild readings: `before` the drift start, `unscored` after it, and `screened` by devices during the test.
 * `devices` had any of them, and `newLevels` ended at a new level. Error codes among finer readings count
 * apart, as `beforeGathering`.
 */
export type Screening = Record<
  "before" | "unscored" | "screened" | "devices" | "newLevels" | "beforeGathering",
  number
>;

export type TableValue = string | number | boolean | null;
/** A column's name ends in its unit, as in `ramBytes`. */
export type Row = Record<string, TableValue>;
/** Kept as NAME.csv. */
export type Records = { name: string; rows: Row[] };
/** Records that are few enough to show, and to go in the summary. */
export type Table = Records & { title: string };

/** This machine's time on one device's updates, and that time at 5 W. */
export type MeasuredUpdates = { arm: string; seconds: number; proxyJoules: number };

/** A study leads with one arm, and with a sentence on it. That is empty if the arm never adapts. */
export type Headline = { arm: string; sentence: string };

/** What a study returns. Its records are what the digest is taken of, so they hold no timing. */
export type Findings = {
  headline: Headline;
  answer: string;
  notes: string[];
  arms: (ArmSummary | ForgettingArm)[];
  comparisons: Comparison[];
  /** These are of the arms whose forecasts were kept, if any were. */
  totals?: Total[];
  against?: Against;
  commissioning: Commissioning | null;
  screening: Screening | null;
  tables: Table[];
  figures: Figure[];
  deviceDetails?: DeviceDetails;
  records: Records[];
  measuredUpdates: MeasuredUpdates[];
};

/** The times of the first and last steps, in ISO 8601. */
export type Period = { from: string; to: string; days: number };

export type Setup = {
  data: string;
  files: string[];
  meters: number;
  devices: number;
  excludedMeters: number;
  /** These joined after the drift start, and are not among `meters`. It is absent if none did. */
  lateMeters?: number;
  intervalMinutes: number;
  /** The finer intervals, if any, that the readings were gathered from. */
  gatheredFromMinutes: number[];
  /** The time of day of the first forecast, as HH:MM in the standard time of `timezone`, or else in UTC. */
  issueAt: string | null;
  timezone: string | null;
  /** How far that clock is ahead of UTC. */
  clockOffsetMinutes: number;
  model: string;
  lookback: number;
  horizon: number;
  lead: number;
  issueEvery: number;
  rules: "default" | "paper";
  filled: "missing" | "real";
  screen: "on" | "off";
  training: Period;
  test: Period;
  /** In the forgetting study, which trains and tests within each of so many periods; and the column that it estimates. */
  periods?: number;
  target?: string | null;
  budget: { bytes: number | null; counts: "ram" | "state"; flashBytes: number | null };
  profile: { watts: number; joulesPerByte: number } & (
    | { operationsPerSecond: number }
    | { chip: string; megahertz: number }
  );
  classes: string[];
  /** The settings of federation, links and the field that differ from their defaults, as written. */
  conditions: Record<string, string>;
  seed: number;
};

/** What ran warmup and rehearsal. */
/** `kernels` is null where the workers of a queue chose their own, and absent from runs of 0.2.0. */
export type EngineFacts = { name: string; backend: string | null; device: string; kernels?: "native" | "wasm" | null };

export type Summary = Omit<Findings, "records" | "measuredUpdates" | "deviceDetails"> & {
  format: 1;
  study: string;
  synthetic: boolean;
  /** Of the first cell. `cells` has them all, if there are several. */
  setup: Setup;
  cells: Setup[];
  /** What a study simulated, if it chose models or meters of its own, and the settings that it varied. */
  variants: Setup[];
  varied: string[];
  devices: number;
  excluded: Exclusion[];
  digest: string;
  version: string;
  fingerprint: string;
  plugins: { path: string; hash: string }[];
  engine: EngineFacts;
  folder: string;
  timing: {
    seconds: number;
    peakRssBytes: number;
    cachedWarmups: number;
    /** Done before the run was resumed, and so in none of these times. */
    resumedTasks: number;
    stageSeconds: Record<string, number>;
    measuredUpdates: MeasuredUpdates[];
  };
};

/** The part that is known before any work. */
export type Outline = Pick<Summary, "synthetic" | "setup" | "cells" | "variants" | "varied">;
