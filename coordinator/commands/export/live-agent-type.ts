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
  /** How many times it has updated. */
  readonly updates: number;
  /** This counts the readings to push before its next forecast is due. */
  readonly stepsLeft: number;
  /** The next step's reading, or one for each meter, in the meter's unit. NaN or null is a gap. */
  push(readings: number | null | ArrayLike<number | null>): void;
  /** Returns `horizon` steps for each meter. `time` is the end of the last step that was pushed. */
  forecast(time?: Date): number[][];
  /** Returns the ends of the range around its last forecast. It is null if the agent has no `coverage`. */
  range(): { low: number[][]; high: number[][] } | null;
  /** All that it holds, for `loadAgent`. */
  save(): Uint8Array;
  /** Gives back its memory at once. */
  release(): void;
}
