// This file counts what the seasonal learner does, in operations and by kind of step.
import { FIRST_WIDTH, NETWORK_INPUTS, SECOND_WIDTH } from "../../device/seasonal/features.ts";
import { DAY_MINUTES } from "../../device/seasonal/records.ts";
import { addWork, countProduct, type DeviceWork, repeatWork, type Work } from "../../program/work.ts";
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

export function countWork({ sizes, floats }: Layout, learns: boolean): DeviceWork {
  const { channels, horizon, bins, groups, rows, features, hasExpected } = sizes;
  const network = addWork(
    countProduct(1, FIRST_WIDTH, NETWORK_INPUTS, true),
    countProduct(1, SECOND_WIDTH, FIRST_WIDTH, true),
    { inputs: 1, choice: FIRST_WIDTH + SECOND_WIDTH, dotted: SECOND_WIDTH + NETWORK_INPUTS },
    // ReLU leaves about half of the second layer's inputs at zero, and each meets a multiplication and an addition.
    { zero: -FIRST_WIDTH * SECOND_WIDTH },
  );
  const step = addWork({ described: 1, expected: hasExpected, dotted: features }, floats.network > 0 ? network : {});
  const once = { summarized: bins, copy: learns ? rows * (features + 1) : 0 };
  const row = { weighed: 1, statistic: floats.statistics / groups, dotted: 2 * features, arithmetic: features };
  return {
    forecast: addWork({ timed: 1 }, repeatWork(channels, addWork(repeatWork(horizon, step), once))),
    window: repeatWork(learns ? channels * rows : 0, row),
    update: repeatWork(learns ? groups : 0, {
      elimination: features ** 3 / 6 + features ** 2,
      eliminated: (features * (features + 5)) / 2,
      pivot: features,
      check: features,
    }),
  };
}

/** This is the mean over the steps. A bin that closes moves three profiles if they learn, and two of the usual weather. */
export function countReadingWork({ sizes }: Layout, learns: boolean): Work {
  const { channels, bins, stepMinutes, hasTemperature } = sizes;
  const closing = { closed: 1, followed: (learns ? 3 : 0) + 2 * hasTemperature };
  const taking = { absorbed: 1, thermometer: hasTemperature };
  return addWork(
    { timed: 1 },
    repeatWork(channels, addWork(taking, repeatWork((bins * stepMinutes) / DAY_MINUTES, closing))),
  );
}
