// The tests use a real browser: Chromium, or Firefox if METERFLEET_TEST_BROWSER is "firefox".
import { chromium, firefox } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { findProgram } from "./programs.js";

const IS_FIREFOX = process.env.METERFLEET_TEST_BROWSER === "firefox";

/** This is the browser's path, or undefined if it is not installed. */
export const BROWSER = IS_FIREFOX
  ? (process.env.FIREFOX ?? findProgram("firefox-esr", "firefox"))
  : (process.env.CHROMIUM ?? findProgram("chromium", "chromium-browser"));

function launchChromium() {
  return chromium.launch({ executablePath: BROWSER, args: ["--disable-gpu", "--disable-background-networking"] });
}

/** The channel drives a stock Firefox over WebDriver BiDi, where the usual one needs Playwright's own build. */
async function launchFirefox(isDark) {
  const launched = await firefox.launch({
    executablePath: BROWSER,
    channel: "moz-firefox",
    // Scroll bars that lie over the page take none of its width, as on a phone and in headless Chromium.
    firefoxUserPrefs: {
      "ui.useOverlayScrollbars": 1,
      "layout.css.prefers-color-scheme.content-override": isDark ? 0 : 1,
    },
  });
  // Playwright always sets the colour scheme by a command that Firefox 153 lacks. The preference stands in for it.
  const session = launched._connection.toImpl(launched)._browserSession;
  const send = session.send.bind(session);
  session.send = async (method, ...rest) =>
    method === "emulation.setMediaFeaturesOverride" ? {} : send(method, ...rest);
  return launched;
}

/** Playwright drops a download that has no id, and Firefox 153 gives none to a blob's. Its address serves as one. */
function identifyDownloads(page) {
  const session = page._connection.toImpl(page).delegate._session;
  for (const name of ["downloadWillBegin", "downloadEnd"])
    session.prependListener(`browsingContext.${name}`, (event) => {
      event.download ??= event.url;
    });
}

/** The result opens a page, and waits for its `ready` element. A test fails if its page logs an error, opens a dialog, or asks for anything but itself. */
export function browser() {
  const launches = new Map();
  afterAll(() => Promise.all(launches.values().map(async (launching) => (await launching).close())));
  return async (url, options, ready = "#answer") => {
    const isDarkFirefox = IS_FIREFOX && options?.colorScheme === "dark";
    const launching = launches.getOrInsertComputed(isDarkFirefox, IS_FIREFOX ? launchFirefox : launchChromium);
    const page = await (await launching).newPage(options);
    if (IS_FIREFOX) identifyDownloads(page);
    const faults = [];
    page.setDefaultTimeout(20_000);
    page.on("console", (message) => ["error", "warning"].includes(message.type()) && faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
    page.on(
      "request",
      (request) =>
        request.url() === url.split("#")[0] || /^(blob|data):/.test(request.url()) || faults.push(request.url()),
    );
    page.on("websocket", (socket) => new URL(socket.url()).host === new URL(url).host || faults.push(socket.url()));
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    await page.waitForSelector(ready);
    // Charts are drawn in the frame after they get their width.
    await page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn))));
    return page;
  };
}

/** Each row of the table becomes an object, keyed by the headings. */
export function rowsIn(page, name) {
  return page
    .locator(`.table[data-name="${name}"] table`)
    .evaluate(({ rows: [head, ...rows] }) =>
      rows.map(({ cells }) =>
        Object.fromEntries([...cells].map((cell, at) => [head.cells[at].textContent, cell.textContent])),
      ),
    );
}

export async function downloaded(page, label) {
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByLabel(label, { exact: true }).click(),
  ]);
  return Buffer.concat(await (await download.createReadStream()).toArray()).toString();
}
