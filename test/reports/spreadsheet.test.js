// A table is saved from the report by a real browser, and opened by a real spreadsheet.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { XMLParser } from "fast-xml-parser";
import { expect, test } from "vitest";
import { BROWSER, browser } from "../support/browser.js";
import { csvOf, meter, scratch } from "../support/meters.js";
import { findProgram } from "../support/programs.js";
import { runIn } from "../support/runs.js";

const LIBREOFFICE = findProgram("soffice", "libreoffice");
const { folder, path, write } = scratch();
const open = browser();
/** Each meter's name is paired with the text that its cell should hold. */
const NAMES = new Map([
  ["Škola Zürich 学校", "Škola Zürich 学校"],
  ['Depot "1", north; east', 'Depot "1", north; east'],
  ["=1+1", "'=1+1"],
]);

/** Each row is keyed by the headings. A cell is a number only if the spreadsheet took it for one. */
async function openInLibreOffice(name) {
  const profile = `-env:UserInstallation=${pathToFileURL(path("profile"))}`;
  // These numbers stand for commas and double quotes. Given no options at all, a headless LibreOffice assumes Latin-1.
  const converting = [
    "--headless",
    "--infilter=CSV:44,34",
    "--convert-to",
    "fods",
    "--outdir",
    folder,
    path(`${name}.csv`),
  ];
  await promisify(execFile)(LIBREOFFICE, [profile, ...converting]);
  const options = { ignoreAttributes: false, attributeNamePrefix: "", removeNSPrefix: true, parseTagValue: false };
  const { document } = new XMLParser(options).parse(readFileSync(path(`${name}.fods`)));
  const [headings, ...rows] = document.body.spreadsheet.table["table-row"].map((row) =>
    row["table-cell"].flatMap((cell) =>
      Array(Number(cell["number-columns-repeated"] ?? 1)).fill(cell["value-type"] === "float" ? +cell.value : cell.p),
    ),
  );
  return rows.map((cells) => Object.fromEntries(headings.map((heading, at) => [heading, cells[at]])));
}

test.skipIf(!BROWSER || !LIBREOFFICE)(
  "a saved table opens with its names as text and its figures as numbers",
  async () => {
    const files = [write(csvOf(Object.fromEntries(NAMES.keys().map((name) => [name, meter(name)]))))];
    // This rate is high enough to do harm, so the table has numbers that begin with a minus.
    const { rows } = await runIn(path("run"), { files, arms: "tuned", warmupMax: 200, rates: "0.03", workers: 1 });
    const page = await open(pathToFileURL(path("run/report.html")).href);
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.locator('.table[data-name="meters"] .download').click(),
    ]);
    await download.saveAs(path("meters.csv"));

    expect([...readFileSync(path("meters.csv")).subarray(0, 3)]).toEqual([0xef, 0xbb, 0xbf]);
    const opened = await openInLibreOffice("meters");
    expect(opened.map((row) => row.meter).sort()).toEqual([...NAMES.values()].sort());
    expect(opened.some(({ benefit }) => benefit < 0)).toBe(true);
    for (const { device, mse, benefit } of rows.filter(({ arm }) => arm === "tuned"))
      expect(opened.find((row) => row.meter === device)).toMatchObject({
        error: expect.closeTo(mse, 3),
        benefit: expect.closeTo(benefit, 1),
      });
  },
);
