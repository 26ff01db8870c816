import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { readScenarioFile } from "../../../coordinator/scenario/file.ts";
import { parseScenario } from "../../../coordinator/scenario/scenario.ts";
import { launcher, ROOT } from "../../support/command.js";
import { scratch } from "../../support/meters.js";

const { folder, write } = scratch();
const schema = JSON.parse(launcher(folder).start("schema").stdout);
const isValid = new Ajv({ allowUnionTypes: true, keywords: ["doNotSuggest"] }).compile(schema);
const read = (...parts) => readFileSync(join(ROOT, ...parts), "utf8");
const takenByRun = (text) =>
  readScenarioFile(write(text, "scenario.yaml"))
    .then((file) => parseScenario(file.under({})))
    .then(Boolean, () => false);

test.each([
  ...readdirSync(join(ROOT, "examples")).map((name) => read("examples", name)),
  ...Array.from(read("docs/scenarios.md").matchAll(/```yaml\n(\w.*?)```/gs), ([, text]) => text),
  '{ "$schema": "scenario.schema.json", "files": "a.csv", "driftStart": 0.4, "drift-start": "2017-01-01" }',
  "{ commission: fleet, update-bits: 8, screen: off, gatherShare: 50% }",
  "grid: { data: [{ files: a.csv, timeColumn: t, id-column: id }] }",
  JSON.stringify(parseScenario({}).written),
])("the schema takes a scenario that a run takes (%#)", async (text) => {
  expect(isValid(parse(text)), JSON.stringify(isValid.errors)).toBe(true);
  expect(await takenByRun(text)).toBe(true);
});

test.each([
  "lookbak: 7d",
  "screen: maybe",
  "budgetCounts: all",
  "no-cache: 1",
  "seeds: { count: 3 }",
  "classes: [{ name: a, share: 1, budjet: 1kB }]",
  "grid: { seeds: [1, 2] }",
  "grid: { data: [{ files: a.csv, model: ridge }] }",
])("the schema refuses %s, as a run does", async (text) => {
  expect([isValid(parse(text)), await takenByRun(text)]).toEqual([false, false]);
});

test("a setting is explained, with its default and its choices", () => {
  expect(schema.properties["budget-counts"]).toMatchObject({ default: "ram", enum: ["ram", "state"] });
  expect(schema.properties.budget.description).toContain("RAM for each device");
});
