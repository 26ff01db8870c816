// These tests read each study's report.
import { writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { readDetails } from "../../../coordinator/store/details.ts";
import { readBundle } from "../../../coordinator/store/page-bundles.ts";
import { buildDetails } from "../../../reports/details.ts";
import { reportHtml } from "../../../reports/html.ts";
import { opening } from "../../../reports/opening.ts";
import { buildReport } from "../../../reports/report.ts";
import { BROWSER, browser, rowsIn } from "../../support/browser.js";
import { csvOf, meter, scratch } from "../../support/meters.js";
import { boxesIn, figureIn, namesOfDots, overlap, PHONE, tipAt, urlOf } from "../../support/report-page.js";
import { armOf, runIn } from "../../support/runs.js";

const { path, write } = scratch();
const open = browser();
const READINGS = Object.fromEntries(["Fox_office_A", "Rat_office_B"].map((name) => [name, meter(name, 4032)]));
const SETTINGS = { files: [write(csvOf(READINGS))], warmupMax: 100, rates: "1e-4,1e-3" };
const FRONTIER = { study: "frontier", models: "dlinear", methods: "der", optimizer: "sgd" };
const RUNS = {
  frontier: FRONTIER,
  federation: { strategies: "fedavg,fedadam", roundsMax: 5 },
  forgetting: { rates: undefined, periodSteps: 5, periods: 3 },
  recommend: { lookbacks: "96" },
  untuned: { study: "run", arms: "static,shared,weekly" },
  tiny: { study: "run", budget: "1KiB" },
  "frontier-tiny": { ...FRONTIER, budget: "1kB" },
  "frontier-frozen": { ...FRONTIER, budget: "3kB" },
  late: {
    study: "run",
    arms: "static,tuned",
    files: [write(csvOf({ ...READINGS, newcomer: meter("newcomer", 4032).fill(Number.NaN, 0, 2200) }))],
  },
};

const runs = new Map();
/** A run is made once, by the first test that needs it. */
function runOnce(name) {
  if (!runs.has(name)) runs.set(name, runIn(path(name), { ...SETTINGS, study: name, ...RUNS[name] }));
  return runs.get(name);
}

async function openReport(name, options) {
  return { ...(await runOnce(name)), page: await open(urlOf(path(name), "report.html"), options) };
}

/** Opens the report of a run whose summary has `changes`, which no small run would give. */
async function openChanged(name, changes, details) {
  const { summary } = await runOnce(name);
  const report = buildReport({ ...summary, ...changes }, details ?? (await readDetails(path(name))), {
    command: "",
    scenario: {},
  });
  const file = `${path()}.html`;
  writeFileSync(file, reportHtml(report, await readBundle("report")));
  return open(urlOf(file));
}

test("the opening gives several counts of meters in one sentence", async () => {
  const { summary } = await runOnce("untuned");
  const variants = [15, 15, 85, 92].map((meters) => ({ ...summary.setup, meters, devices: meters }));
  expect(
    opening({ ...summary, variants })
      .join(" ")
      .match(/[\d, or]+ meters from/g),
  ).toEqual(["15, 85 or 92 meters from"]);
});

test("the forgetting study's opening counts the meters that were left out", async () => {
  const { summary } = await runOnce("forgetting");
  expect(opening({ ...summary, setup: { ...summary.setup, excludedMeters: 81 } })[0]).toContain(
    "81 more were left out",
  );
});

test("where nothing fits, the answer says what is needed against what there is", async () => {
  const frozenBytes = armOf(await runOnce("untuned"), "static").ramBytes;
  expect((await runOnce("tiny")).summary.answer).toContain(`needs ${frozenBytes} bytes of RAM and has 1024`);
});

describe.skipIf(!BROWSER)("in a browser", () => {
  test.each([
    ["budget", ["budget"], "192 kB"],
    ["tuning", ["tuning", "picks"], "pooled pick"],
    ["warmup", ["warmup"], "oracle pick"],
    ["optimizer", ["rates", "optimizer"], "adam"],
    ["leakage", ["leakage"], "leaky"],
    ["schedule", ["schedule"], "triggered"],
    ["frontier", ["frontier-memory", "frontier-latency"], "dlinear/static"],
    ["selection", ["selection"], "least-missing"],
    ["federation", ["federation-full", "federation-short", "federation-privacy", "federation-newcomers"], "head end"],
    ["forgetting", ["firstPeriodError", "allPeriodsError"], "dmshm"],
    ["recommend", ["plan", "recommend"], "The plan"],
  ])("the report of %s has its own figures and its table, at a phone's width", async (study, figures, text) => {
    const { summary, page } = await openReport(study, { ...PHONE, colorScheme: "dark" });
    expect(summary.figures.map(({ name }) => name)).toEqual(figures);
    for (const name of figures) await page.waitForSelector(`figure[data-name="${name}"] .chart svg`);
    expect(await figureIn(page, figures[0]).textContent()).toContain(text);
    expect((await page.locator("#answer p").allTextContents()).join(" ")).toBe(summary.answer);
    const arms = await rowsIn(page, "overview");
    expect(arms.length).toBeGreaterThan(1);
    expect(arms.filter((row) => row["each device"] === row.arm.replaceAll("/", "; "))).toEqual([]);
    const [{ name, rows }] = summary.tables;
    const [field, heading] = study === "forgetting" ? ["predictionError", "prediction error"] : ["error", "error"];
    const more = page.locator(`.table[data-name="${name}"]`).getByRole("button", { name: "Show more" });
    if (await more.isVisible()) await more.click();
    expect((await rowsIn(page, name)).map((row) => row[heading])).toEqual(rows.map((row) => row[field].toPrecision(3)));
    expect(await page.locator("#meter figure").count()).toBeGreaterThanOrEqual(study === "forgetting" ? 0 : 3);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    if (summary.arms.some(({ oracle }) => oracle))
      expect(await page.locator("select").textContent()).toContain("oracle (reads the test half)");
  });

  test.each([
    ["federation", (answer) => `full/good/${/fed\w+(\+rounds)?/.exec(answer)[0]}`],
    ["frontier", (answer) => /dlinear\/[\w/]+/.exec(answer)[0]],
    ["budget", (answer) => `${/\((\d+) bytes\)/.exec(answer)[1]}B`],
    ["optimizer", (answer) => `${/full (\w+)/.exec(answer)[1]}/shared`],
    ["untuned", () => "shared"],
  ])(
    "the report of %s opens with the terminal's answer in the largest type, and shows its arm",
    async (name, findArm) => {
      const { summary, page } = await openReport(name);
      const largest = await page.locator("main :is(p, h1, h2, h3)").evaluateAll((all) => {
        const sizeOf = (part) => Number.parseFloat(getComputedStyle(part).fontSize);
        return all.sort((a, b) => sizeOf(b) - sizeOf(a))[0].textContent;
      });
      expect(largest).toMatch(/^\S.{20,}\.$/);
      expect(summary.answer.slice(0, largest.length)).toBe(largest);
      expect(await page.locator("select").inputValue()).toBe(findArm(largest));
      expect((await rowsIn(page, "overview")).map(({ arm }) => arm)).toContain(findArm(largest));
    },
  );

  test("on a phone, the table of arms shows each one's benefit with no scrolling", async () => {
    const { page } = await openReport("untuned", PHONE);
    const { x, width } = await page.locator("#the-arms thead th", { hasText: "benefit" }).boundingBox();
    expect(x + width).toBeLessThan(PHONE.viewport.width);
  });

  test("recommend's table gives each meter's model, settings and schedule, and marks one that departs", async () => {
    const { table, page } = await openReport("recommend");
    const byMeter = (rows) => rows.sort((a, b) => a.meter.localeCompare(b.meter));
    expect(byMeter(await rowsIn(page, "meters"))).toMatchObject(
      table("plan").map(({ meter, model, schedule, fleetChoice }) => ({
        meter,
        model,
        schedule: schedule ?? "-",
        choice: fleetChoice ? "the fleet's" : "departs",
      })),
    );
    const ridge = {
      runs: "adaptive",
      model: "ridge",
      subset: "full",
      optimizer: "solve",
      rate: null,
      discount: 0.995,
      penalty: 30,
      guarded: true,
      schedule: "every:7",
    };
    const rows = table("devices").map((row) => ({
      ...row,
      ...ridge,
      ...(row.arm === "recommended" && row.device === "Rat_office_B" && { penalty: 3 }),
    }));
    const changed = await openChanged("recommend", {}, buildDetails(rows));
    expect(byMeter(await rowsIn(changed, "meters"))).toMatchObject([
      {
        choice: "the fleet's",
        model: "ridge",
        settings: "discount 0.995, penalty 30, guarded",
        schedule: "every:7",
      },
      { choice: "departs", settings: "discount 0.995, penalty 3, guarded" },
    ]);
    expect(await changed.locator(".departs th").allTextContents()).toEqual(["Rat_office_B"]);
  });

  test.each([
    ["federation", "federation-full", /^full\/(good|poor)/],
    ["frontier", "frontier-memory", /./],
  ])("pointing at the chart of %s names every arm", async (study, figure, drawn) => {
    const { summary, page } = await openReport(study);
    expect(await namesOfDots(page, figure)).toEqual(
      summary.arms
        .map(({ name }) => name)
        .filter((name) => drawn.test(name))
        .sort(),
    );
  });

  test("a tap names a point, and the name stays when the finger is lifted", async () => {
    const { page } = await openReport("frontier", PHONE);
    const [{ x, y }] = await boxesIn(page, "frontier-memory", ".dots > *");
    const figure = figureIn(page, "frontier-memory");
    await figure
      .locator(".chart > svg")
      .evaluate(
        (svg, finger) =>
          ["pointerdown", "pointerup", "pointerleave"].map((type) => svg.dispatchEvent(new PointerEvent(type, finger))),
        { pointerType: "touch", clientX: x + 5, clientY: y + 5 },
      );
    expect(await figure.locator(".tip:visible").textContent()).toMatch(/^dlinear\//);
  });

  test("federation gives each strategy a colour, overprints no ticks, and names its baseline below", async () => {
    const { page } = await openReport("federation", PHONE);
    const figure = figureIn(page, "federation-full");
    expect(
      await figure.locator(".key > span").evaluateAll((all) => all.map(({ lastChild }) => lastChild.data)),
    ).toEqual(["fedavg", "fedadam", "head end"]);
    for (const section of ["#the-fleet", "#meters", "#accuracy-in-full"])
      expect(await page.locator(section).textContent()).toMatch(/(against the arm|worse than) full\/static/);

    const points = [1e5, 7e5].map((x) => ({ x, y: 1 }));
    const crowded = await openChanged("federation", {
      figures: [
        {
          name: "crowded",
          title: "",
          kind: "dots",
          x: { label: "", unit: "bytes", log: true },
          y: { label: "" },
          points,
        },
      ],
    });
    await crowded.setViewportSize({ width: 640, height: 700 });
    await crowded.waitForFunction(
      () => document.querySelector('[data-name="crowded"] .chart > svg').width.baseVal.value < 640,
    );
    const ticks = (await boxesIn(crowded, "crowded", "text")).filter(({ text }) => text.endsWith("kB"));
    expect(ticks.length).toBeGreaterThan(3);
    expect(ticks.filter((tick, at) => at > 0 && tick.left < ticks[at - 1].right + 4)).toEqual([]);
  });

  test.each(["tiny", "frontier-tiny", "frontier-frozen"])(
    "the report of %s charts what is needed against the budget, and no chart is blank",
    async (name) => {
      const { summary, page } = await openReport(name);
      const frozenBytes = armOf(await runOnce("untuned"), "static").ramBytes;
      if (name === "tiny") expect(await figureIn(page, "sites").count()).toBe(0);
      const needs = await figureIn(page, "needs").textContent();
      expect(needs).toContain(
        `dlinear, frozen: ${Math.ceil(frozenBytes / 100) / 10} kB${name === "frontier-frozen" ? "dlinear" : ", does not fit"}`,
      );
      expect(needs).toContain(`budget: ${Math.ceil(summary.setup.budget.bytes / 100) / 10} kB`);
      for (const figure of await page.locator("figure").all()) {
        expect(await figure.locator(".chart > svg").innerHTML()).not.toContain("NaN");
        expect(await figure.locator(".chart :is(rect, circle, .dots > *, .line path)").count()).toBeGreaterThan(0);
        expect(await figure.textContent()).not.toMatch(/than:? \./);
      }
      if (name === "tiny")
        expect(await figureIn(page, "meter-bytes").textContent()).toContain(
          `It would need ${Math.ceil(frozenBytes / 100) / 10} kB`,
        );
    },
  );

  test("the baseline is static, even where nothing fits and every arm repeats the last day", async () => {
    const { page } = await openReport("tiny");
    expect(await page.locator("#the-arms").textContent()).toContain("against the arm static.");
  });

  test("on a phone, each label of the schedule chart has a line to its own point, and covers no point", async () => {
    const { page } = await openReport("schedule", PHONE);
    const [labels, dots] = [
      await boxesIn(page, "schedule", ".note text"),
      await boxesIn(page, "schedule", ".dots > *"),
    ];
    const ends = await figureIn(page, "schedule")
      .locator(".note line")
      .evaluateAll((lines) =>
        lines.map((line) =>
          new DOMPoint(line.x1.baseVal.value, line.y1.baseVal.value).matrixTransform(line.getScreenCTM()).toJSON(),
        ),
      );
    expect(labels).toHaveLength(10);
    const strokesOf = (marks) =>
      figureIn(page, "schedule")
        .locator(marks)
        .evaluateAll((all) => all.map((mark) => getComputedStyle(mark).stroke));
    expect(new Set(await strokesOf(".note line"))).toEqual(new Set(await strokesOf(".line path")));
    for (const [at, label] of labels.entries()) {
      expect((await tipAt(page, "schedule", ends[at])).map((line) => /(?<=:)[\d.]+(?=,)/.exec(line)?.[0])).toContain(
        label.text,
      );
      expect(dots.filter((dot) => overlap(label, { left: dot.x, right: dot.x, top: dot.y, bottom: dot.y }))).toEqual(
        [],
      );
    }
  });

  test("the budget chart marks its answer, and 90% of the benefit", async () => {
    const { summary, page } = await openReport("budget");
    const notes = await figureIn(page, "budget").locator(".note").allTextContents();
    expect(notes).toEqual(
      expect.arrayContaining([`the answer: ${/[\d.]+ kB/.exec(summary.answer)[0]}`, "90% of that"]),
    );
  });

  test("a stored figure whose axis can place none of its points is left out", async () => {
    const free = {
      name: "free",
      title: "",
      kind: "dots",
      x: { label: "", log: true },
      y: { label: "" },
      points: [{ x: 0, y: 1 }],
    };
    const page = await openChanged("untuned", { figures: [free] });
    expect(await figureIn(page, "free").count()).toBe(0);
  });

  test("twenty lines have twenty looks", async () => {
    const points = Array.from({ length: 40 }, (_, at) => ({ x: at % 2, y: at, series: `line ${at >> 1}` }));
    const page = await openChanged("untuned", {
      figures: [{ name: "many", title: "", kind: "lines", x: { label: "" }, y: { label: "" }, points }],
    });
    const looks = await figureIn(page, "many")
      .locator(".line path")
      .evaluateAll((lines) =>
        lines.map((line) => getComputedStyle(line)).map(({ stroke, strokeDasharray }) => stroke + strokeDasharray),
      );
    expect(new Set(looks).size).toBe(20);
  });

  test("an interval that barely leaves out zero is not printed as if it touched it", async () => {
    const rows = [{ arm: "tuned", benefit: 1, benefitLow: 0.021, benefitHigh: 2.5 }];
    const page = await openChanged("untuned", { tables: [{ name: "near", title: "", rows }] });
    expect(await rowsIn(page, "near")).toMatchObject([{ "95% interval": "0.02 to 2.5" }]);
  });

  test("meters that joined late have a chart of error by age", async () => {
    const { table, page } = await openReport("late");
    const { ageInDays, error } = table("ages").findLast(({ arm }) => arm === "tuned");
    const tips = await tipAt(page, "ages", (await boxesIn(page, "ages", ".dots > *")).at(-1));
    expect(tips[0]).toMatch(new RegExp(`^tuned, ${ageInDays} days.*: ${error.toPrecision(3)}$`));
  });
});
