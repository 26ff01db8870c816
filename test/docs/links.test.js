import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/command.js";

const MANUAL = globSync("docs/*.md", { cwd: ROOT });
const readProse = (page) => readFileSync(join(ROOT, page), "utf8").replace(/^```.*?^```/gms, "");

/** GitHub makes a heading's anchor in this way. */
function listAnchors(page) {
  const headings = readProse(page).match(/(?<=^#+ ).*/gm);
  return headings.map((heading) =>
    heading
      .replace(/\]\(.*?\)|[^\w\- ]/g, "")
      .replaceAll(" ", "-")
      .toLowerCase(),
  );
}

function listLinks(page) {
  return [...readProse(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, file, anchor]) => ({
    page,
    target: file ? join(dirname(page), file) : page,
    anchor,
  }));
}

test("every link in the manual leads to a page, and to a heading that it has", () => {
  const isSound = ({ target, anchor }) =>
    existsSync(join(ROOT, target)) && (!anchor || listAnchors(target).includes(anchor));
  const links = ["README.md", "CHANGELOG.md", ...MANUAL].flatMap(listLinks);
  expect(links.filter((link) => !isSound(link))).toEqual([]);
});

test("the README leads to every page of the manual", () => {
  expect(listLinks("README.md").map(({ target }) => target)).toEqual(expect.arrayContaining(MANUAL));
});
