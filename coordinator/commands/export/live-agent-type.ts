/** A device may be told these things with a step's readings. One that has no use for them passes them over. */
export type StepSurroundings = {
  /** The step ended at this time. Without it, the agent counts on from the last time that it knew. */
  time?: Date;
  /** This says whether the step's local day is a holiday, in place of the calendar that it was commissioned with. */
  holiday?: boolean;
  /** This is in °C: as it was observed in the step, or else as it was forecast. NaN or null is a gap. */
  temperature?: number | null;
};

/** A device may be told these things of what it is to forecast. */
export type ComingSurroundings = {
  /** These local dates, such as "2027-12-25", stand in for the calendar that it was commissioned with. */
  holidays?: string[];
  /** This has the °C that are expected at each of the `horizon` steps. NaN or null is a gap. */
  temperatureForecast?: ArrayLike<number | null>;
};

/** This is one device on a live feed. It may be asked at any step, and learns from a forecast once its readings have been pushed. */
export interface LiveAgent {
  readonly id: string;
  /** Its channels, in the order of their readings and forecasts. */
  readonly meters: string[];
  readonly intervalMinutes: number;
  /** Each forecast is of `horizon` steps, begins `lead` steps on, and is due `issueEvery` steps after the last. */
  readonly horizon: number;
  readonly lead: number;
  readonly issueEvery: number;
  /** Its ranges are meant to hold this share of the readings, if it has any. */
  readonly coverage: number | null;
  /** This lists what its model uses besides the readings. */
  readonly uses: ("time" | "holidays" | "temperature" | "temperatureForecast")[];
  /** How many times it has updated. */
  readonly updates: number;
  /** This counts the readings to push before its next forecast is due. */
  readonly stepsLeft: number;
  /** The next step's reading, or one for each meter, in the meter's unit. NaN or null is a gap. */
  push(readings: number | null | ArrayLike<number | null>, surroundings?: StepSurroundings): void;
  /** Returns `horizon` steps for each meter. `time` is the end of the last step that was pushed. */
  forecast(time?: Date, surroundings?: ComingSurroundings): number[][];
  /** Returns the ends of the range around its last forecast. It is null if the agent has no `coverage`. */
  range(): { low: number[][]; high: number[][] } | null;
  /** All that it holds, for `loadAgent`. */
  save(): Uint8Array;
  /** Gives back its memory at once. */
  release(): void;
}
