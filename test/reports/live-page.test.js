// These tests watch real runs of the command in a real browser. A plug-in holds a run still while it is looked at.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { BROWSER, browser, rowsIn } from "../support/browser.js";
import { COMMAND, startUntil } from "../support/child.js";
import { forward } from "../support/forwarder.js";
import { csvOf, meter, scratch } from "../support/meters.js";
import { REDIS, startRedis, startWorker } from "../support/queue.js";
import { readRun } from "../support/runs.js";

const { path, write } = scratch();
const open = browser();
const HOSTILE = "</script><img src=x onerror=alert(1)>";
const FILE = write(
  csvOf({
    [HOSTILE]: meter(HOSTILE, 4000),
    b: meter("b", 4000),
    y: meter("y", 4000).with(3900, 1e5),
    z: meter("z", 4000).with(3900, 1e9),
  }),
);
const PATIENTLY = { timeout: 60_000 };

/**
 * The plug-in's schedule waits at the spike of meter y, and at the far larger one of z, until each is released. Only
 * the arm `shared` uses it.
 */
function prepareHold(name) {
  const plugin = write(
    `import { existsSync } from "node:fs";
    const pause = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
    export default { schedules: { held: { state: [], due(_, error) {
      while (error > 1e4 && !existsSync(${JSON.stringify(path(name))} + (error > 1e10 ? ".z" : ".y"))) pause();
      return true;
    } } } };`,
    `${name}.js`,
  );
  const release = (...meters) => meters.map((held) => write("", `${name}.${held}`));
  const words = ["--plugin", plugin, ..."--schedule held --screen off --arms shared,weekly --warmup-max 50".split(" ")];
  return { plugin, release, out: path(name), words: ["run", FILE, "--out", path(name), "--no-cache", ...words] };
}

/** With this many workers each task is a job of its own, so one that waits holds no other's report back. */
async function startLive(...words) {
  const run = await startUntil(process.execPath, [COMMAND, ...words, "--live", "--workers", "5"], "Watch at");
  onTestFinished(() => run.stop());
  return { ...run, url: /Watch at (\S+)/.exec(run.said())[1] };
}

const textOf = (page, selector) => page.locator(selector).textContent();
const waitForText = (page, selector, text) => expect.poll(() => textOf(page, selector), PATIENTLY).toMatch(text);
const listStates = (page) => page.locator("#grid i").evaluateAll((cells) => cells.map(({ title }) => title));

async function expectReport(page, out) {
  await page.waitForSelector("#meters", PATIENTLY);
  expect((await page.locator("#answer p").allTextContents()).join(" ")).toContain(
    readRun(out).summary.headline.sentence,
  );
  expect(await page.getByText("Results so far").count()).toBe(0);
}

describe.skipIf(!BROWSER)("in a browser", () => {
  test("through a forwarded port, a page catches up, keeps its order as results come, and becomes the report", async () => {
    const { words, out, release } = prepareHold("forwarded");
    const { url } = await startLive(...words, "--commission", "fleet", "--rounds-max", "10");
    const page = await open(await forward(url));
    await waitForText(page, "#states", "2 replayed");
    await page.reload();
    await waitForText(page, "#states", "2 replayed");
    expect(await textOf(page, "#status")).toMatch(/^Replaying: \d+ of \d+/);
    await waitForText(page, "#status", /about .* left in this stage$/);
    expect(await textOf(page, "#stages")).toMatch(/^Earlier stages: federating, \d+ s; .* s\. This stage/);
    expect(await textOf(page, "#traffic")).toMatch(/^10 rounds so far, in which devices sent 40 updates/);
    expect(await listStates(page)).toContain(`${HOSTILE}: replayed`);

    const listRows = async () => (await rowsIn(page, "so-far")).map(({ arm, scored }) => `${arm} ${scored}`);
    const heading = page.getByRole("button", { name: /^arm/ });
    for (const _ of ["ascending", "descending"]) await heading.press("Enter");
    await expect.poll(listRows, PATIENTLY).toEqual(["weekly 4", "shared 2"]);
    release("y");
    await expect.poll(listRows, PATIENTLY).toEqual(["weekly 4", "shared 3"]);
    expect(await textOf(page, ":focus")).toMatch(/^arm/);

    release("z");
    await expectReport(page, out);
    expect(await textOf(page, "#status")).toContain(`saved as ${join(out, "report.html")}`);
  });

  test("a killed run is said to have no results, and when it is resumed its finished meters show as such", async () => {
    const { words, out, release } = prepareHold("killed");
    const first = await startLive(...words, "--no-report");
    const before = await open(first.url);
    await waitForText(before, "#states", "2 replayed");
    await first.stop();
    await waitForText(before, "#status", `it has no results yet; finish it with: meterfleet resume ${out}`);

    const page = await open((await startLive("resume", out)).url);
    await waitForText(page, "#status", "Replaying");
    expect((await listStates(page)).filter((state) => state.endsWith("replayed"))).toEqual([
      `${HOSTILE}: replayed`,
      "b: replayed",
    ]);

    // With --no-report the page still ends with the final results.
    release("y", "z");
    await expectReport(page, out);
    expect(await textOf(page, "#status")).toContain(`meterfleet report ${out}`);
    expect(existsSync(join(out, "report.html"))).toBe(false);
  });

  test("a pasted key needs no reload, rounds show their progress, and an interrupted run says how to go on", async () => {
    const out = path("rounds");
    // Private rounds never end early, and there are too many of these to finish.
    const rounds =
      "--no-cache --commission fleet --cohort 2 --privacy 8 --model patchtst --warmup-max 20000 --rounds-max 5000 --local-steps 4".split(
        " ",
      );
    const run = await startLive("run", FILE, "--out", out, ...rounds);
    const page = await open(run.url.split("#")[0], {}, "#status");
    expect(await textOf(page, "#status")).toContain("Open the whole address");
    await page.evaluate((url) => location.assign(url), run.url);

    await waitForText(page, "#status", /^Federating: round \d+ of at most \d+, up to .* left in this stage$/);
    expect(await textOf(page, "#states")).toMatch(/^0 waiting/);
    await waitForText(page, "#states", /[1-3] at work.*[1-3] between rounds/);
    expect(await page.locator("progress").evaluate(({ value }) => value)).toBeGreaterThan(0);

    await run.stop("SIGINT");
    await waitForText(page, "#status", /has no results yet.*meterfleet resume .*rounds$/);
  });

  test.skipIf(!REDIS)("with --queue, the page follows the work of a worker in another process", async () => {
    const redis = await startRedis();
    onTestFinished(() => redis.stop());
    const { words, out, plugin, release } = prepareHold("queued");
    const page = await open((await startLive(...words, "--queue", redis.url)).url);
    await waitForText(page, "#status", "Warming up: 0 of 4");
    expect(await textOf(page, "#states")).toMatch(/^4 waiting/);

    const worker = await startWorker(redis.url, ["--plugin", plugin]);
    onTestFinished(() => worker.stop());
    await waitForText(page, "#status", "Replaying");
    expect(await page.content()).not.toContain(redis.password);
    release("y", "z");
    await expectReport(page, out);
  });
});
