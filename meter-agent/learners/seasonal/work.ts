// This file counts what the seasonal learner does, in operations and by kind of step.
import { FIRST_WIDTH, NETWORK_INPUTS, SECOND_WIDTH } from "../../device/seasonal/features.ts";
import { DAY_MINUTES } from "../../device/seasonal/records.ts";
import { learningStride } from "../../device/windows.ts";
import { addWork, countProduct, type DeviceWork, repeatWork } from "../../program/work.ts";
import type { Layout } from "./layout.ts";

/** These are the operations that describe one step of a forecast, sum up one bin of a day, and take in one reading. */
const [DESCRIBING, SUMMING_UP, ABSORBING] = [45, 12, 30];

/** `row` is the cost of learning from one row. The readings between two forecasts count with each forecast. */
export function countOperations({ shape, sizes, floats }: Layout): Record<"forecast" | "row" | "solve", number> {
  const { channels, horizon, bins, groups, features, issueEvery = horizon } = { ...shape, ...sizes };
  const step = DESCRIBING + 2 * features + 2 * floats.network;
  return {
    forecast: channels * (horizon * step + bins * SUMMING_UP + issueEvery * ABSORBING),
    row: (3 * floats.statistics) / groups + 5 * features,
    solve: groups * (Math.round(features ** 3 / 3) + (features * (5 * features + 3)) / 2),
  };
}

export function countWork({ shape, sizes, floats }: Layout, learns: boolean): DeviceWork {
  const { channels, horizon, bins, groups, rows, features, stepMinutes } = sizes;
  const network = addWork(
    countProduct(1, FIRST_WIDTH, NETWORK_INPUTS, true),
    countProduct(1, SECOND_WIDTH, FIRST_WIDTH, true),
    { call: 6, choice: FIRST_WIDTH + SECOND_WIDTH + 2 * NETWORK_INPUTS, multiplyAdd: SECOND_WIDTH + NETWORK_INPUTS },
  );
  const step = addWork(
    { call: 4, term: DESCRIBING, comparison: 20, division: 2, multiplyAdd: features },
    floats.network > 0 ? network : {},
  );
  const days = Math.ceil((horizon * stepMinutes) / DAY_MINUTES);
  const day = repeatWork(bins, { term: SUMMING_UP, comparison: 3 + 2 * days });
  const readings = repeatWork(shape.issueEvery ?? learningStride(shape), {
    call: 4,
    term: ABSORBING,
    comparison: 12,
    division: learns ? 8 : 3,
  });
  const kept = learns ? { copy: rows * (features + 1) } : {};
  const row = { call: 3, statistic: floats.statistics / groups, multiplyAdd: 2 * features, arithmetic: features };
  return {
    forecast: repeatWork(channels, addWork(repeatWork(horizon, step), day, readings, kept)),
    window: repeatWork(learns ? channels * rows : 0, row),
    update: repeatWork(learns ? groups : 0, {
      elimination: features ** 3 / 6 + features ** 2,
      eliminated: (features * (features + 5)) / 2,
      pivot: features,
      check: features,
    }),
  };
}
