import * as fc from "fast-check";
import { expect, test } from "vitest";
import { formatBytes } from "../../../common/format.ts";
import { resolveProtocol } from "../../../coordinator/scenario/resolve-protocol.ts";
import { parseScenario } from "../../../coordinator/scenario/scenario.ts";
import { HOUR } from "../../support/numbers.js";

test.each([
  [0.25, 96, 24],
  [1, 96, 24],
  [2, 48, 12],
  [6, 28, 4],
  [24, 28, 1],
  [168, 28, 1],
])("steps of %s h have a lookback of %i and a horizon of %i", (hours, lookback, horizon) => {
  expect(resolveProtocol(parseScenario({}), { interval: hours * HOUR })).toMatchObject({ lookback, horizon });
});

test("the paper's preset keeps its numbers of steps at any interval", () => {
  const protocol = resolveProtocol(parseScenario({ preset: "paper" }), { interval: 24 * HOUR });
  expect(protocol).toMatchObject({ lookback: 96, horizon: 24 });
});

test.each(["interval", "history", "horizon", "period"])("1M is refused for %s, with days suggested", (name) => {
  expect(() => parseScenario({ [name]: "1M" })).toThrow('not "1M". The nearest valid choice is 30d.');
});

test.each(["1m", "1min", "1MIN"])("%s is one minute", (interval) => {
  expect(parseScenario({ interval }).interval).toBe(60_000);
});

test("a need that is copied from an answer into a budget fits", () => {
  expect(formatBytes(58_244)).toBe("58.3 kB");
  fc.assert(
    fc.property(fc.integer({ min: 0, max: 50_000_000 }), (need) => {
      expect(parseScenario({ budget: formatBytes(need) }).budget).toBeGreaterThanOrEqual(need);
    }),
    { seed: 1, numRuns: 50 },
  );
});
