// Whole runs, on real workers and sockets.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import Papa from "papaparse";
import { execute } from "../../src/coordinator/run/execute.ts";
import { parseScenario } from "../../src/coordinator/scenario/scenario.ts";
import { standardStudy } from "../../src/coordinator/studies/standard.ts";

export function readRun(folder) {
  const read = (name) => readFileSync(join(folder, name), "utf8");
  return {
    run: JSON.parse(read("run.json")),
    summary: JSON.parse(read("summary.json")),
    rows: Papa.parse(read("devices.csv"), { header: true, dynamicTyping: true, skipEmptyLines: true }).data,
    outcomes: read("outcomes.jsonl")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  };
}

export async function runIn(out, written, settings = {}) {
  await execute(standardStudy, parseScenario({ warmupMax: 500, workers: 2, ...written }), {
    out,
    cache: false,
    ...settings,
  });
  return readRun(out);
}

export function armOf({ summary }, name) {
  return summary.arms.find((arm) => arm.name === name);
}
