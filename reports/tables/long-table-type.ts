// A long table has a row for each meter and time. It may be too large for memory, so it is made a meter at a time.

/** These are one meter's columns. A value that is NaN is missing. */
export type MeterColumns = { id: string; times: ArrayLike<number>[]; values: ArrayLike<number>[] };

/** `times` and `values` name the columns after `unique_id`. With no `timezone`, times are on a clock that is not known. */
export type LongTable = {
  times: string[];
  values: string[];
  timezone?: string;
  meters(): AsyncIterable<MeterColumns> | Iterable<MeterColumns>;
};

export const LONG_FORMATS = ["csv", "parquet"] as const;
