// These tests follow a reader through the table of meters, and what it opens and saves.
import { cpSync } from "node:fs";
import { join } from "node:path";
import Papa from "papaparse";
import { beforeAll, describe, expect, test } from "vitest";
import { compareRuns, rebuildReport } from "../../../coordinator/commands/report.ts";
import { BROWSER, browser, downloaded, rowsIn } from "../../support/browser.js";
import { ROOT } from "../../support/command.js";
import { csvOf, meter, START, scratch } from "../../support/meters.js";
import { HOUR } from "../../support/numbers.js";
import { boxesIn, figureIn, namesOfDots, overlap, PHONE, tipAt, urlOf } from "../../support/report-page.js";
import { runIn } from "../../support/runs.js";

const { path, write } = scratch();
const open = browser();
const NAMES = [
  ...Array.from({ length: 10 }, (_, at) => `Depot ${at + 1}`),
  ...["Rat", "Fox"].flatMap((site) => [..."AB"].map((name) => `${site}_office_${name}`)),
];
/** The test is eight weeks and a day. */
const TEST_STEPS = 57 * 24;
/** The shared rate is far too high, and so harms every meter. */
const SETTINGS = {
  files: [write(csvOf(Object.fromEntries(NAMES.map((name) => [name, meter(name, 2 * TEST_STEPS)]))))],
  warmupMax: 200,
  rates: "1e-4,1e-3",
  sharedRate: 0.03,
  arms: "static,shared,tuned",
};
const openRun = (options) => open(urlOf(path("run/report.html")), options);
const listMeters = async (page) => (await rowsIn(page, "meters")).map((row) => row.meter);
const under = (arm) => result.rows.filter((row) => row.arm === arm).sort((a, b) => a.benefit - b.benefit);
const isAtTop = (id) => Math.abs(document.getElementById(id)?.getBoundingClientRect().top) < 2;

/** Gives the place in the window at which a chart's line begins. */
async function findLineStart(page, name, line) {
  const drawn = figureIn(page, name).locator(".line path").nth(line);
  await drawn.scrollIntoViewIfNeeded();
  return drawn.evaluate((path) => {
    const { x, y } = path.getPointAtLength(0).matrixTransform(path.getScreenCTM());
    return { x, y };
  });
}

let result;
beforeAll(async () => {
  result = await runIn(path("run"), { ...SETTINGS, coverage: "80%", saveForecasts: true });
});

describe.skipIf(!BROWSER)("in a browser", () => {
  test("a meter's figures and charts are of the arm that is chosen", async () => {
    const page = await openRun();
    const [worst] = under("shared");
    await page.locator("select").selectOption("shared");
    await page.locator("#meters .pick").first().click();
    expect(await page.locator("#meter h2").textContent()).toBe(`One meter: ${worst.device}`);
    expect(await page.locator("#meter > p").first().textContent()).toContain(
      `Under shared: benefit ${worst.benefit.toFixed(1)}%`,
    );
    expect(await figureIn(page, "meter-errors").locator(".key").textContent()).toBe("staticsharedupdated");

    const tips = await tipAt(page, "worst-stretch", await findLineStart(page, "worst-stretch", 1));
    const [, time, shown] = /^shared, (.*): (\S+)/.exec(tips.find((tip) => tip.startsWith("shared")));
    const saved = result
      .table("forecasts")
      .find(({ unique_id, ds }) => unique_id === worst.device && +new Date(ds) === Date.parse(`${time}Z`));
    expect(Number(shown) / saved.shared).toBeCloseTo(1, 1.9);

    await page.getByRole("button", { name: under("shared")[5].device, exact: true }).click();
    expect(await figureIn(page, "worst-stretch").count()).toBe(0);
    expect(await figureIn(page, "meter-errors").locator(".key").textContent()).toBe("staticshared");
  });

  test("a comparison names each meter's point, and opens a meter under the arm that is chosen", async () => {
    const other = await runIn(path("other"), { ...SETTINGS, sharedRate: 1e-3, columns: "*office*" });
    const { file } = await compareRuns([path("other"), path("run")], { arms: ["shared"], out: path("both.html") });
    const page = await open(urlOf(file));
    // biome-ignore lint/performance/useDomNodeTextContent: The lines are those of the layout.
    expect(await page.locator(".done").evaluate(({ innerText }) => innerText)).toMatch(/^A: .*\n\s*B: /);
    expect(await namesOfDots(page, "errors")).toEqual(NAMES.slice(10).sort());
    // Every meter's error grows many times over, and no two by as much.
    expect(new Set((await boxesIn(page, "errors", ".dots > *")).map(({ y }) => y)).size).toBe(4);
    await page.locator("select").selectOption("static");
    await page.getByRole("button", { name: "Rat_office_A" }).click();
    const { mse } = other.rows.find(({ device, arm }) => device === "Rat_office_A" && arm === "static");
    expect(await page.locator("#meter > p").textContent()).toContain(
      `Under static: benefit 0.0%, error in A ${mse.toPrecision(3)}`,
    );
  });

  test("the arm, the search, the order and the meter outlast a reload, and Back undoes a step", async () => {
    const page = await openRun();
    await page.getByLabel("Search meters").fill("office");
    await page.locator("select").selectOption("shared");
    for (const _ of [1, 2])
      await page
        .locator("#meters")
        .getByRole("button", { name: /^meter/ })
        .click();
    await page.getByRole("button", { name: "Fox_office_B" }).click();
    async function expectView(view, section) {
      await view.waitForFunction(isAtTop, section);
      expect(await view.locator("select").inputValue()).toBe("shared");
      expect(await listMeters(view)).toEqual(NAMES.slice(10).sort().reverse());
    }
    await expectView(page, "meter");
    const passedOn = await open(await page.evaluate(() => location.href));
    await expectView(passedOn, "meter");
    expect(await passedOn.locator("#meter h2").textContent()).toBe("One meter: Fox_office_B");
    await passedOn.reload();
    await expectView(passedOn, "meter");
    await page.bringToFront();
    await page.evaluate(() => history.back());
    await expectView(page, "meters");
  });

  test("an address that names no arm or meter of the run gives the usual view", async () => {
    const page = await open(`${urlOf(path("run/report.html"))}#arm=none&meter=nobody&meters.sort=-nothing&at=nowhere`);
    expect(await listMeters(page)).toEqual(
      under("tuned")
        .slice(0, 12)
        .map(({ device }) => device),
    );
  });

  test("a search tells Depot 1 from Depot 10, and finds the figures that are shown", async () => {
    const page = await openRun();
    const search = async (text) => {
      await page.getByLabel("Search meters").fill(text);
      return listMeters(page);
    };
    expect(await search("depot 1")).toEqual(["Depot 1"]);
    expect(await search("Depot")).toHaveLength(10);
    const best = under("tuned").at(-1);
    expect(await search(best.benefit.toFixed(1))).toContain(best.device);
    expect(await search("(")).toEqual([]);
  });

  test("a saved chart or table has the meter and the arm in its name and its content", async () => {
    const page = await openRun();
    await page.locator("select").selectOption("shared");
    await page.getByRole("button", { name: "Depot 3", exact: true }).click();
    const names = [];
    page.on("download", (download) => names.push(download.suggestedFilename()));
    expect(await downloaded(page, "Download meter-errors as SVG")).toMatch(/>The meter: Depot 3<.*>The arm: shared</);
    const save = async (name) =>
      Papa.parse(await downloaded(page, `Download ${name} as CSV`), { header: true, skipEmptyLines: true }).data;
    expect(await save("meter")).toMatchObject(["static", "shared", "tuned"].map((arm) => ({ meter: "Depot 3", arm })));
    expect((await save("meters")).map(({ arm }) => arm)).toEqual(NAMES.map(() => "shared"));
    expect(names).toEqual(["meter-errors_Depot-3_shared.svg", "meter_Depot-3.csv", "meters_shared.csv"]);
  });

  test("the contents stand on the first screen and lead to every section, and the first says what each arm is", async () => {
    const page = await openRun();
    expect(await page.locator("nav").evaluate((nav) => nav.getBoundingClientRect().bottom < innerHeight)).toBe(true);
    expect(await page.locator("nav a").count()).toBe(await page.locator("h2").count());
    await page.getByRole("link", { name: "Cost on the chip" }).press("Enter");
    await page.waitForFunction(isAtTop, "cost-on-the-chip");
    expect(await page.locator("section").first().textContent()).toMatch(
      /^The arms.*static.*never updates.*tuned.*own best rate/s,
    );
  });

  test("the focus goes to the first new row after the last Show more", async () => {
    const page = await openRun();
    await page.getByRole("button", { name: "Show more" }).press("Enter");
    expect(await page.locator("tr:focus th").textContent()).toBe(under("tuned")[12].device);
  });

  test("a table says that it scrolls sideways only where it does", async () => {
    const hintIn = (page) => page.locator('[data-name="overview"] .sideways').isVisible();
    expect(await hintIn(await openRun(PHONE))).toBe(true);
    expect(await hintIn(await openRun())).toBe(false);
  });

  test("the line at zero crosses no site's name", async () => {
    const page = await openRun(PHONE);
    for (const name of ["sites", "spread"]) {
      const labels = (await boxesIn(page, name, "text")).filter(({ text }) => text.includes(": "));
      const zeros = await boxesIn(page, name, 'g[stroke-opacity="0.5"] line');
      expect(Math.min(labels.length, zeros.length)).toBeGreaterThan(0);
      expect(
        labels.filter((label) => zeros.some((zero) => label.top < zero.bottom - 1 && zero.top < label.bottom - 1)),
      ).toEqual([]);
    }
  });

  test("a last week of one day is not drawn", async () => {
    const page = await openRun();
    const last = (await boxesIn(page, "through-time", ".dots > *")).at(-1);
    const middleOfEighthWeek = new Date(START + (TEST_STEPS + 7.5 * 168) * HOUR).toISOString().slice(0, 10);
    expect((await tipAt(page, "through-time", last))[0]).toContain(middleOfEighthWeek);
  });

  test("ranges, sums and costs have charts, with the summary's figures", async () => {
    const page = await openRun();
    const { arms, totals } = result.summary;
    const tuned = arms.find(({ name }) => name === "tuned");
    const rat = totals.find(({ arm, site }) => arm === "tuned" && site === "Rat");
    expect(await figureIn(page, "coverage").textContent()).toContain(`tuned: ${tuned.coverage.toFixed(1)}%`);
    expect(await figureIn(page, "sums").textContent()).toContain(`Rat (2): ${rat.cvRmse.toFixed(1)}%`);
    expect(await figureIn(page, "yearly-energy").textContent()).toContain(
      `tuned: ${tuned.yearlyJoules.toPrecision(3)}`,
    );
    const bands = await boxesIn(page, "best-stretch", ".band path");
    const [, tunedLine] = await boxesIn(page, "best-stretch", ".line path");
    expect(
      bands.filter((band) => overlap(band, tunedLine) && band.top < tunedLine.top && band.bottom > tunedLine.bottom),
    ).toHaveLength(1);
  });

  test("a run that 0.2.0 stored has its meters' charts, and says under which arm", async () => {
    cpSync(join(ROOT, "test/stored/0.2.0/folders/dlinear"), path("old"), { recursive: true });
    const page = await open(urlOf(await rebuildReport(path("old"))));
    expect((await boxesIn(page, "meter-errors", ".dots > *")).length).toBeGreaterThan(20);
    await page.locator("select").selectOption("weekly");
    expect(await page.locator("#meter figure").count()).toBe(0);
    expect(await page.locator("#meter").textContent()).toContain("It has them under tuned,");
  });
});
