import { expect, test } from "vitest";
import { renderMarkdownTable } from "../../reports/tables/markdown.ts";
import { launcher, ROOT } from "../support/command.js";
import { scratch } from "../support/meters.js";

const { start } = launcher(scratch().folder);

test("a table has the terminal's units and intervals, and its numbers are set to the right", () => {
  const rows = [
    { meter: "Rat_office_A", benefit: -1.25, benefitLow: -2, benefitHigh: 0.5, ramBytes: 1500 },
    { meter: "b", benefit: 3, ramBytes: null },
  ];
  expect(renderMarkdownTable({ title: "Two meters.", rows })).toBe(`Two meters.

| meter | benefit | 95% interval | RAM |
| --- | --: | --: | --: |
| Rat_office_A | -1.3% | -2.0 to 0.5 | 1.5 kB |
| b | 3.0% | - | - |
`);
});

test("a meter's name stays text", () => {
  const rows = [{ meter: "a|b\n<img src=x> ![c](https://d) *e* _f_ `g` \\" }];
  expect(renderMarkdownTable({ title: "# h", rows })).toBe(
    "\\# h\n\n| meter |\n| --- |\n| a\\|b \\<img src=x\\> !\\[c\\](https\\://d) \\*e\\* \\_f\\_ \\`g\\` \\\\ |\n",
  );
});

test("report --markdown prints the tables of a stored run", () => {
  const { stdout, status } = start("report", `${ROOT}test/stored/0.2.0/folders/ridge`, "--markdown");
  expect(status).toBe(0);
  expect(stdout).toMatch(/\n\n\| arm \| error \| benefit .*\n\| --- \| --: .*\n(\| .* \|\n)*\| guarded \| /);
});
