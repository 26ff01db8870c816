import { cpSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import Papa from "papaparse";
import { beforeAll, describe, expect, test } from "vitest";
import { readDetails } from "../../coordinator/store/details.ts";
import { BROWSER, browser, downloaded, rowsIn } from "../support/browser.js";
import { launcher, ROOT } from "../support/command.js";
import { csvOf, meter, START, scratch } from "../support/meters.js";
import { HOUR } from "../support/numbers.js";
import { urlOf } from "../support/report-page.js";
import { armOf, runIn } from "../support/runs.js";

const { folder, path, write } = scratch();
const { start } = launcher(folder);
const open = browser();
const HOSTILE = ["</script><img src=x onerror=alert(1)>", "=1+1", "\u001b[2J"];
const NAMES = [...HOSTILE, ...["Rat", "Fox"].flatMap((site) => [..."ABCDE"].map((name) => `${site}_office_${name}`))];
const READINGS = Object.fromEntries(NAMES.map((name) => [name, meter(name, 4032)]));
// This meter has a gap in every week of its test.
for (let week = 12; week < 24; week++) READINGS.Rat_office_A.fill(Number.NaN, 168 * week + 30, 168 * week + 40);
const SETTINGS = {
  files: [write(csvOf({ ...READINGS, "<b>flat</b>": meter("flat", 4032).fill(1) }), "fleet.csv")],
  warmupMax: 100,
  rates: "1e-4,1e-3",
};

let result;
beforeAll(async () => {
  result = await runIn(path("run"), { ...SETTINGS, saveForecasts: true });
});

test("a device detail holds the very readings and forecasts of the weeks that gained the most and the least", async () => {
  const { portraits } = await readDetails(path("run"));
  const detail = portraits.find(({ device, arm }) => device === "Rat_office_A" && arm === "tuned");
  const rows = result.table("forecasts").filter((row) => row.unique_id === "Rat_office_A");
  const weeks = Array.from({ length: 12 }, (_, week) => rows.slice(168 * week, 168 * (week + 1)));
  const gains = weeks.map((week) =>
    week.reduce((sum, row) => sum + (row.y === null ? 0 : (row.y - row.static) ** 2 - (row.y - row.tuned) ** 2), 0),
  );
  for (const [which, pick] of [
    ["best", Math.max],
    ["worst", Math.min],
  ]) {
    const week = gains.indexOf(pick(...gains));
    const column = (name) => weeks[week].map((row) => (row[name] === null ? null : expect.closeTo(row[name], 1.9)));
    expect(detail[which]).toEqual({
      first: 168 * week,
      stepsEach: 1,
      readings: column("y"),
      baseline: column("static"),
      adapted: column("tuned"),
    });
  }
  const row = result.rows.find(({ device, arm }) => device === "Rat_office_A" && arm === "tuned");
  expect(detail.start).toBe(START + 2016 * HOUR);
  expect(detail.errors.adapted.reduce((a, b) => a + b) / 12).toBeCloseTo(row.mse, 3);
  expect(detail.updated.replaceAll("0", "")).toHaveLength(row.updates);
  expect(Object.values(detail.bytes).reduce((a, b) => a + b)).toBe(row.ramBytes + row.flashBytes);
});

test("--no-report keeps no readings and changes no result, and report then makes what it can", async () => {
  const { summary } = await runIn(path("bare"), { ...SETTINGS, noReport: true });
  expect(summary.digest).toBe(result.summary.digest);
  expect(existsSync(path("bare/report.html"))).toBe(false);
  expect(readFileSync(path("bare/outcomes.jsonl"), "utf8")).not.toContain("readings");
  expect(start("report", "bare").status).toBe(0);
  const [bare, whole] = await Promise.all(
    ["bare", "run"].map(async (name) =>
      (await readDetails(path(name))).meters.filter((row) => row.meter !== HOSTILE[2]),
    ),
  );
  expect(bare.filter((row) => !row.meter.startsWith("\\"))).toEqual(whole);
});

test("a comparison labels an oracle, and says what differs in any cell", async () => {
  const few = { ...SETTINGS, columns: "Rat*A,Rat*B" };
  const { summary } = await runIn(path("picks"), { ...few, study: "tuning" });
  await runIn(path("grid"), { ...few, arms: "tuned", grid: { horizon: [24, 12] } });
  const { name } = summary.arms.find(({ oracle }) => oracle);
  const { answer } = JSON.parse(start("report", "picks", "grid", "--arm", `${name},tuned`, "--json").stdout);
  for (const part of [`${name} (reads the test half)`, "differ in their horizon", "mean over that run's 2 cells"])
    expect(answer).toContain(part);
});

test("report makes the same page again, and overwrites no other file", () => {
  const page = readFileSync(path("run/report.html"), "utf8");
  rmSync(path("run/report.html"));
  expect(start("report", "run").status).toBe(0);
  expect(readFileSync(path("run/report.html"), "utf8")).toBe(page);
  expect(start("report", "run", "--out", "fleet.csv")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("never overwritten"),
  });
});

test("a second comparison leaves the first, and a missing folder for --out is named", () => {
  const files = [1, 2].map(() => JSON.parse(start("report", "run", "run", "--json").stdout).file);
  expect(files).toEqual(["run-vs-run.html", "run-vs-run-2.html"]);
  expect(start("report", "run", "--out", "missing/page.html")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("missing/page.html is in a folder that does not exist"),
  });
});

describe.skipIf(!BROWSER)("in a browser", () => {
  test("a run's report opens with the answer, and has the summary's figures", async () => {
    const page = await open(urlOf(path("run/report.html")));
    expect((await page.locator("#answer p").allTextContents()).join(" ")).toBe(result.summary.answer);
    expect(await rowsIn(page, "accuracy")).toMatchObject(
      result.summary.arms.map(({ name, mse, benefit, harmed }) => ({
        arm: name,
        error: mse.toPrecision(3),
        benefit: `${benefit.median.toFixed(1)}%`,
        harmed: `${harmed}`,
      })),
    );
    expect(await page.locator('figure[data-name="spread"]').textContent()).toContain(
      `tuned: ${armOf(result, "tuned").benefit.median.toFixed(1)}%`,
    );
    expect(await page.locator("figure").evaluateAll((all) => all.map(({ dataset }) => dataset.name))).toEqual(
      "spread sites through-time ahead best-stretch worst-stretch meter-errors meter-bytes meter-warmup meter-rehearsal sums ram yearly-energy".split(
        " ",
      ),
    );
    expect(await rowsIn(page, "excluded")).toEqual([
      { meter: "<b>flat</b>", reason: result.summary.excluded[0].reason },
    ]);
    const [, ...words] = (await page.locator("pre").first().textContent()).split(" ");
    expect(JSON.parse(start(...words, "--json").stdout).digest).toBe(result.summary.digest);
  });

  test("meters come worst first, and can be sorted, searched and picked from the keyboard", async () => {
    const page = await open(urlOf(path("run/report.html")));
    const tuned = result.rows.filter(({ arm }) => arm === "tuned");
    const shown = async (heading) => (await rowsIn(page, "meters")).map((row) => Number.parseFloat(row[heading]));
    const sorted = (field, digits) => tuned.map((row) => Number(row[field].toFixed(digits))).sort((a, b) => a - b);
    expect(await shown("benefit")).toEqual(sorted("benefit", 1).slice(0, 12));
    const heading = page.locator("#meters").getByRole("button", { name: /^error/ });
    for (const _ of [1, 2]) await heading.press("Enter");
    expect(await shown("error")).toEqual(
      sorted("mse", 6)
        .reverse()
        .slice(0, 12)
        .map((error) => Number(error.toPrecision(3))),
    );

    await page.getByLabel("Search meters").fill("rat_office_a");
    await page.locator("#meters .pick").press("Enter");
    expect(await page.locator(":focus h2").textContent()).toBe("One meter: Rat_office_A");
    const deviceRows = result.rows.filter(({ device }) => device === "Rat_office_A");
    expect(await rowsIn(page, "meter")).toMatchObject(
      deviceRows.map(({ arm, mse }) => ({ arm, error: mse.toPrecision(3) })),
    );
    expect(await page.locator('figure[data-name="best-stretch"] .key').textContent()).toContain("gap or stuck");
  });

  test("names stay text in the page and in what it saves", async () => {
    const page = await open(urlOf(path("run/report.html")));
    await page.getByRole("button", { name: "Show more" }).click();
    expect((await rowsIn(page, "meters")).map((row) => row.meter)).toEqual(
      expect.arrayContaining([HOSTILE[0], "=1+1", "\\u001b[2J"]),
    );
    await page.getByRole("button", { name: "onerror" }).click();
    expect(await page.locator("#meter h2").textContent()).toBe(`One meter: ${HOSTILE[0]}`);
    expect(await page.locator("img, b").count()).toBe(0);

    const { data } = Papa.parse(await downloaded(page, "Download meters as CSV"), {
      header: true,
      skipEmptyLines: true,
    });
    const formula = result.rows.find(({ device, arm }) => device === "'=1+1" && arm === "tuned");
    expect(data).toHaveLength(NAMES.length);
    expect(Number(data.find((row) => row.meter === "'=1+1").error)).toBeCloseTo(formula.mse, 6);
    const svg = await (await open(urlOf(path("run/report.html")))).evaluate(
      (text) => new DOMParser().parseFromString(text, "image/svg+xml").documentElement.textContent,
      await downloaded(page, "Download through-time as SVG"),
    );
    expect(svg).toMatch(/^Error through the testThe arm: tunedstatictuned.*Date \(UTC\)/s);
  });

  test("a run of version 0.1.0 gets a report, which says that it is synthetic", async () => {
    cpSync(join(ROOT, "test/stored/0.1.0"), path("old"), { recursive: true });
    expect(start("report", "old").status).toBe(0);
    const page = await open(urlOf(path("old/report.html")));
    expect(await rowsIn(page, "meters")).toHaveLength(2);
    for (const part of [".brand", "figcaption", ".table p"])
      expect(await page.locator(part).first().textContent()).toContain("Synthetic data");
  });

  test("two runs are compared meter by meter", async () => {
    const other = await runIn(path("other"), { ...SETTINGS, drop: "Fox*E", lookback: 48, arms: "static,tuned" });
    const errors = ({ rows }, device) => rows.find((row) => row.device === device && row.arm === "tuned").mse;
    const cuts = other.rows
      .filter(({ arm }) => arm === "tuned")
      .map(({ device }) => 100 * (1 - errors(other, device) / errors(result, device)))
      .sort((a, b) => a - b);
    const { arms, notes, file } = JSON.parse(start("report", "run", "other", "--json").stdout);
    expect(arms.rows).toMatchObject([
      { arm: "tuned", meters: 12, benefit: expect.closeTo((cuts[5] + cuts[6]) / 2, 9) },
      { arm: "static" },
    ]);
    expect(notes).toEqual(["1 meter of A is not in the other, and left out."]);
    const page = await open(urlOf(path(file)));
    expect((await rowsIn(page, "meters")).map(({ benefit }) => benefit)).toEqual(
      cuts.map((cut) => `${cut.toFixed(1)}%`),
    );
    expect(start("report", "run", "other", "--arm", "weekly")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("not an arm of other"),
    });
  });
});
