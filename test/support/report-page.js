// These functions read a report's page as a reader sees it.
import { join } from "node:path";
import { pathToFileURL } from "node:url";

export const PHONE = { viewport: { width: 360, height: 700 } };

export const urlOf = (...parts) => pathToFileURL(join(...parts)).href;

export const figureIn = (page, name) => page.locator(`figure[data-name="${name}"]`);

/** Lists what a selector finds in a chart, each with its text and its box in the window. */
export async function boxesIn(page, name, selector) {
  const chart = figureIn(page, name).locator(".chart > svg");
  await chart.scrollIntoViewIfNeeded();
  return chart.evaluate(
    (svg, wanted) =>
      [...svg.querySelectorAll(wanted)].map((part) => {
        const { left, right, top, bottom } = part.getBoundingClientRect();
        return { text: part.textContent, left, right, top, bottom, x: (left + right) / 2, y: (top + bottom) / 2 };
      }),
    selector,
  );
}

export const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

/** Points at a place in a chart, and returns the lines of the tip. */
export async function tipAt(page, name, { x, y }) {
  await page.mouse.move(x, y);
  return figureIn(page, name).locator(".tip:visible div").allTextContents();
}

/** Points at each dot of a chart, and returns all the names that its tips give. */
export async function namesOfDots(page, name) {
  const names = new Set();
  for (const dot of await boxesIn(page, name, ".dots > *"))
    for (const line of await tipAt(page, name, dot)) names.add(line.split(", ")[0]);
  return [...names].sort();
}
