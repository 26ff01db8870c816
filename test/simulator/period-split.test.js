import * as fc from "fast-check";
import { expect, test } from "vitest";
import { randomStream } from "../../common/random.ts";
import { splitSeries, splitTable } from "../../simulator/continual/period-split.ts";
import { meter, PROTOCOL } from "../support/meters.js";

test("no window that is trained on shares a reading with one held out, or reaches into a later period", () =>
  fc.assert(
    fc.property(
      fc.integer({ min: 2400, max: 9000 }),
      fc.integer({ min: 1, max: 96 }),
      fc.integer({ min: 1, max: 24 }),
      fc.nat(),
      (length, lookback, horizon, seed) => {
        const readings = meter("a", length).fill(Number.NaN, 1000, 1400);
        const { training, held } = splitSeries(
          [readings],
          8,
          { ...PROTOCOL, lookback, horizon },
          randomStream(seed, "a", "held"),
        );
        const used = new Uint8Array(length);
        for (const origins of held) for (const origin of origins) used.fill(1, origin - lookback, origin + horizon);
        const strays = training.flatMap((origins, period) =>
          [...origins].filter(
            (origin) =>
              used.subarray(origin - lookback, origin + horizon).includes(1) ||
              origin + horizon > ((period + 1) * length) / 8,
          ),
        );
        expect(strays).toEqual([]);
        expect(training[0].length).toBeGreaterThan(0);
        expect(held[7].length / (length / 8)).toBeCloseTo(0.1, 1);
      },
    ),
    { seed: 9, numRuns: 30 },
  ));

test("held readings move nothing that is trained on, its scale included", () => {
  const cut = (readings) => splitSeries([readings], 4, PROTOCOL, randomStream(0, "a", "held"));
  const usual = cut(meter("a"));
  const changed = meter("a");
  for (const origins of usual.held)
    for (const origin of origins)
      for (let step = origin - 96; step < origin + 24; step++) changed[step] = 500 + (step % 7);
  const trained = ({ series, training }) =>
    training.flatMap((origins) => [...origins].map((origin) => series.values.slice(origin - 96, origin + 24).join()));
  expect(trained(cut(changed))).toEqual(trained(usual));
});

test("a table's whole rows are each trained on or held, in time order, with the target apart", () => {
  const columns = [0, 1, 2].map((column) =>
    Float64Array.from({ length: 101 }, (_, row) => (column === 1 ? -row : row * row)),
  );
  columns[2][50] = Number.NaN;
  const { shape, series, training, held } = splitTable(columns, 1, 2, randomStream(0, "a", "held"));
  expect(shape).toEqual({ lookback: 2, horizon: 1, channels: 1 });
  expect(training.map(({ length }) => length)).toEqual([45, 45]);
  expect(held.map(({ length }) => length)).toEqual([5, 5]);
  const positions = [0, 1].flatMap((period) => [...training[period], ...held[period]].sort((a, b) => a - b));
  expect(positions).toEqual(Array.from({ length: 100 }, (_, row) => 3 * row + 2));
  for (const position of positions.slice(1)) expect(series.values[position]).toBeLessThan(series.values[position - 3]);
});
