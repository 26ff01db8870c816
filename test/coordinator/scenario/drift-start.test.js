import { describe, expect, test } from "vitest";
import { expandCells } from "../../../coordinator/scenario/cells.ts";
import { findDriftStart } from "../../../coordinator/scenario/drift-start.ts";
import { parseScenario } from "../../../coordinator/scenario/scenario.ts";
import { renderSummary } from "../../../reports/terminal/summary-text.ts";
import { csvOf, meter, scratch } from "../../support/meters.js";
import { HOUR } from "../../support/numbers.js";
import { runIn } from "../../support/runs.js";

const { path, write } = scratch();
const DAY = 24 * HOUR;

/** Each of `spans` is a meter's first step and the step after its last. */
function tableOf({ start = "2021-01-01T00:00Z", interval = HOUR, length = 100 * 24, spans = [[0, length]] } = {}) {
  const meters = spans.map(([first, end]) => ({
    read: () => new Float64Array(length).fill(Number.NaN).fill(1, first, end),
  }));
  return { axis: { start: Date.parse(start), interval, length }, meters };
}

function startsOf(settings, table = tableOf()) {
  return expandCells(parseScenario({ files: ["a.csv"], ...settings })).map((cell) =>
    new Date(table.axis.start + table.axis.interval * findDriftStart(cell, table)).toISOString().slice(0, 16),
  );
}

describe("the first issue time", () => {
  test.each([
    ["half way, at midnight", {}, "2021-02-20T00:00"],
    ["the first midnight after a fraction", { driftStart: 0.505 }, "2021-02-21T00:00"],
    ["the hour asked for", { issueAt: "12:00" }, "2021-02-20T12:00"],
    ["the hour asked for, on a date", { issueAt: "7:00", driftStart: "2021-03-01" }, "2021-03-01T07:00"],
    ["the time that the drift start gives", { driftStart: "2021-03-01T15:00" }, "2021-03-01T15:00"],
    ["the hour asked for, after a time", { issueAt: "12:00", driftStart: "2021-03-01T15:00" }, "2021-03-02T12:00"],
    ["midnight in the zone", { timezone: "America/New_York" }, "2021-02-20T05:00"],
    ["standard time in summer", { timezone: "Europe/Brussels", driftStart: "2021-04-05" }, "2021-04-04T23:00"],
    ["standard time in a southern summer", { timezone: "Australia/Sydney", issueAt: "12:00" }, "2021-02-20T02:00"],
    ["the first step after a midnight that is between two", { timezone: "Asia/Kolkata" }, "2021-02-20T19:00"],
    ["the fraction itself in the paper's preset", { preset: "paper", driftStart: 0.505 }, "2021-02-20T12:00"],
  ])("is %s", (_, settings, expected) => {
    expect(startsOf(settings)).toEqual([expected]);
  });

  test("keeps its hour when up to 23 rows are dropped from either end", () => {
    const hours = new Set();
    for (let first = 0; first < 24; first++) {
      for (let last = 0; last < 24; last++) {
        const start = new Date(Date.UTC(2021, 0, 1, first)).toISOString();
        hours.add(startsOf({}, tableOf({ start, length: 2400 - first - last }))[0].slice(11));
      }
    }
    expect([...hours]).toEqual(["00:00"]);
  });

  test("has one hour in every split", () => {
    expect(startsOf({ splits: 3, issueAt: "06:00" })).toEqual([
      "2021-01-31T06:00",
      "2021-02-20T06:00",
      "2021-03-12T06:00",
    ]);
  });

  test("is a date of daily readings, whatever the zone", () => {
    expect(startsOf({ timezone: "Asia/Tokyo" }, tableOf({ interval: DAY, length: 100 }))).toEqual(["2021-02-20T00:00"]);
  });

  test("is refused between two steps", () => {
    expect(() => startsOf({ issueAt: "12:30" })).toThrow("--issue-at 12:30 falls between two steps");
  });

  test("is half way along the typical meter, and not the longest", () => {
    const spans = [[0, 2400], ...Array(11).fill([1920, 2400])];
    expect(startsOf({}, tableOf({ spans }))).toEqual(["2021-04-01T00:00"]);
  });
});

test("the first lines give the issue hour, the gathering, and how many meters were left out", async () => {
  const quarters = { a: meter("a", 8000), late: meter("late", 8000).fill(Number.NaN, 0, 7000), b: meter("b", 8000) };
  const files = [write(csvOf(quarters, { interval: HOUR / 4 }))];
  const { summary } = await runIn(path(), { files, issueAt: "09:00", arms: "static", warmupMax: 10 });
  const opening = renderSummary(summary, "details").split("\n\n")[0].replaceAll(/\s+/g, " ");
  expect(summary.setup.issueAt).toBe("09:00");
  expect(opening).toContain("issued daily at 09:00 UTC");
  expect(opening).toContain("every 1 h, gathered from readings every 15 min");
  expect(opening).toContain("1 more was left out");
});

test("the first lines give their dates on the clock of the issue hour", async () => {
  const files = [write(csvOf({ a: meter("a") }))];
  const settings = { timezone: "Asia/Tokyo", driftStart: "2021-03-01", arms: "static", warmupMax: 1 };
  const { summary } = await runIn(path(), { files, ...settings });
  expect(renderSummary(summary, "details")).toContain("Trained on 2021-01-01 to 2021-02-28");
});
