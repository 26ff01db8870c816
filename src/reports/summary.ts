// What a run says. docs/results.md explains each field.

export type Exclusion = { id: string; reason: string };

/** A median over devices with its 95% interval, which is null where there are too few devices. */
export type Estimate = { median: number; low: number | null; high: number | null };

export type ArmSummary = {
  name: string;
  mse: number;
  benefit: Estimate & { pooled: number; worst: number };
  harmed: number;
  cvRmse: number | null;
  nmbe: number | null;
  /** How many devices run each thing, such as "full adam", "static" or "undeployable". */
  firmware: Record<string, number>;
  resets: number;
  stateBytes: number;
  ramBytes: number;
  flashBytes: number;
  updates: number;
  updateShare: number;
  stalenessHours: number;
  stalenessP95Hours: number;
  firstGapHours: number;
  updateMilliseconds: number;
  forecastMilliseconds: number;
  energyJoules: number;
  forecastEnergyJoules: number;
  commissioningEnergyJoules: number;
};

/** The paired difference in benefit, in points. */
export type Comparison = { arm: string; against: string; difference: Estimate };

export type Commissioning = { medianWarmupSteps: number; meanStepsRun: number; cannotTune: number; peakBytes: number };

export type Cell = string | number | boolean | null;
export type Table = { name: string; columns: string[]; rows: Cell[][] };

/** This machine's time on one device's updates, and that time at 5 W. */
export type MeasuredUpdates = { arm: string; seconds: number; proxyJoules: number };

/** What a study returns. Its tables are what the digest is taken of, so they hold no timing. */
export type Findings = {
  answer: string;
  notes: string[];
  arms: ArmSummary[];
  comparisons: Comparison[];
  commissioning: Commissioning | null;
  tables: Table[];
  measuredUpdates: MeasuredUpdates[];
};

/** The times of the first and last steps, in ISO 8601. */
export type Period = { from: string; to: string; days: number };

export type Setup = {
  files: string[];
  meters: number;
  intervalMinutes: number;
  model: string;
  lookback: number;
  horizon: number;
  rules: "default" | "paper";
  training: Period;
  test: Period;
  budget: { bytes: number | null; counts: "ram" | "state"; flashBytes: number | null };
  profile: { watts: number; operationsPerSecond: number };
  seed: number;
};

/** What ran warmup and rehearsal. */
export type EngineFacts = { name: string; backend: string | null; device: string };

export type Summary = Omit<Findings, "tables" | "measuredUpdates"> & {
  format: 1;
  synthetic: boolean;
  setup: Setup;
  devices: number;
  excluded: Exclusion[];
  digest: string;
  version: string;
  fingerprint: string;
  engine: EngineFacts;
  folder: string;
  timing: {
    seconds: number;
    peakRssBytes: number;
    cachedWarmups: number;
    stageSeconds: Record<string, number>;
    measuredUpdates: MeasuredUpdates[];
  };
};
