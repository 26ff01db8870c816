#!/usr/bin/env node
// This is the command line's entry point. What is slow to load is imported only by the command that needs it.
import { Command } from "commander";
import { version } from "#built";
import { CHIPS, USUAL_CHIP } from "../../../simulator/costs/chips.ts";
import { ADMISSION_OPTIONS, SWITCHES, unusedBy } from "../../scenario/options/options.ts";
import type { Written } from "../../scenario/scenario.ts";
import { STUDIES } from "../../studies/catalogue.ts";
import { listUnused } from "../forecast/listing.ts";
import { reportError, sanitize } from "./errors.ts";
import { addFlags } from "./flags.ts";
import { print, write } from "./output.ts";

const FILES =
  "CSV (plain or .gz), xlsx, Parquet, NEM12 or Green Button files, a folder of them, or a fetched set such as bdg2:fleet";

const PLUGIN = [
  "--plugin <file>",
  "a module of your own models, learners, optimizers, schedules or strategies; may be repeated",
  (path: string, paths: string[] = []): string[] => [...paths, path],
] as const;

const SCENARIO = ["--scenario <file>", "a YAML or JSON file of settings, which options override"] as const;

const MARKDOWN = ["--markdown", SWITCHES.markdown.about] as const;

function withFiles(files: string[], flags: Written): Written {
  return files.length > 0 ? { files, ...flags } : flags;
}

/** Commander does not wait for its writes, so its help is gathered here and written at the end. */
let help = "";

const program = new Command("meterfleet")
  .description("Simulates fleets of smart meters that learn on the device.")
  .version(version)
  .configureOutput({
    writeOut(text) {
      help += text;
    },
    outputError: (message, writeError) => writeError(sanitize(message)),
  })
  .exitOverride();
const scenarioCommands: Record<string, Command> = {
  run: program.command("run"),
  recommend: program.command("recommend"),
};
const forecast = program.command("forecast");
const studies = program.command("study").description("answer one question about a fleet");

for (const [name, listing] of Object.entries(STUDIES)) {
  const unused = unusedBy(name, listing);
  const command = (scenarioCommands[name] ?? studies.command(name))
    .description(listing.about)
    .argument("[files...]", `${FILES} (default: synthetic)`)
    .option(...SCENARIO)
    .option(...PLUGIN)
    .action(async (files, flags) => (await import("./run.ts")).runCommand(name, withFiles(files, flags)));
  addFlags(command, (option) => !unused.includes(option), listing.fallbacks);
}

forecast
  .description("print each meter's next forecast and its range, from all its readings")
  .argument("[files...]", FILES)
  .option(
    "--from-run <folder>",
    "take each meter's firmware from a finished run or recommend (default: as recommend chooses, or --model)",
  )
  .option("--arm <name>", "the arm of that run (default: recommended, or tuned)")
  .option("--out <file>", "a new .csv, .csv.gz or .parquet file (default: CSV on standard output)")
  .option(...SCENARIO)
  .option(...PLUGIN)
  .action(async (files, flags) => (await import("./forecast.ts")).forecastCommand(withFiles(files, flags)));
const unusedByForecast = listUnused();
addFlags(forecast, (option) => !unusedByForecast.includes(option));
addFlags(program.command("resume"), (name) =>
  ["workers", "kernels", "queue", "listen", "json", "details", "markdown", "live"].includes(name),
)
  .description("finish a run or study that was stopped, doing only what is left")
  .argument("<folder>", "the run's folder")
  .action(async (path, flags) => (await import("./run.ts")).resumeCommand(path, flags));
program
  .command("report")
  .description("make a run's report.html again, or compare two runs meter by meter")
  .argument("<folder>", "a run's folder")
  .argument("[other]", "a run to compare it with")
  .option("--arm <names>", "the arm to compare, or one for each run, as in static,tuned (default: each run's main arm)")
  .option("--out <file>", "a new file to write (default: the run's report.html, or A-vs-B.html)")
  .option("--json", "print the comparison as JSON")
  .option("--details", SWITCHES.details.about)
  .option(...MARKDOWN)
  .action(async (folder, other, flags) => (await import("./report.ts")).reportCommand(folder, other, flags));
addFlags(program.command("export"), (name) => name === "workers")
  .description("write each device's weights, settings, map of RAM and flash, and test vectors")
  .argument("<folder>", "a finished run's folder")
  .option("--arm <name>", "the arm to export (default: recommended, or tuned)")
  .option("--final", "commission again on all the readings, for deployment; the result is unscored")
  .option("--out <folder>", "a new folder to write (default: export-ARM in the run's)")
  .option("--json", "print the export's list of devices, as JSON")
  .action(async (folder, flags) => (await import("./export.ts")).exportCommand(folder, flags));
addFlags(program.command("measure"), (name) => name === "workers")
  .description(
    "build an export's C for a chip, run its self-test under QEMU, and count its RAM, flash and instructions",
  )
  .argument("<export>", "the folder that export wrote")
  .option("--profile <chip>", `${Object.keys(CHIPS).join(", ")} (default: ${USUAL_CHIP})`)
  .option("--json", "print the counts as JSON")
  .option(...MARKDOWN)
  .action(async (folder, flags) => (await import("./measure.ts")).measureCommand(folder, flags));
addFlags(program.command("worker"), (name) => name === "workers" || name === "kernels")
  .description("do the jobs of runs that were given --queue, until stopped")
  .option("--queue <url>", "the Redis that those runs use, such as redis://localhost:6379")
  .option(...PLUGIN)
  .action(async (flags) => (await import("./worker.ts")).workerCommand(flags));
program
  .command("runs")
  .description("list past runs")
  .argument("[folder]", "where they are kept", "runs")
  .option("--json", "print the list as JSON")
  .option(...MARKDOWN)
  .action(async (path, flags) => (await import("./runs.ts")).runsCommand(path, flags));
program
  .command("schema")
  .description("print the JSON Schema of scenario files, for an editor")
  .action(async () => print(true, (await import("../../scenario/json-schema.ts")).buildJsonSchema(), String));

const data = program.command("data").description("inspect, convert, fetch or generate readings");
const isOfFiles = (name: string, group?: string): boolean =>
  group === "Data" && !["filled", "device", "target", "holidays", "temperature", "temperatureForecast"].includes(name);
const NATIVE = { interval: "native" };
const isOfInspect = (name: string, group?: string): boolean =>
  isOfFiles(name, group) || [...ADMISSION_OPTIONS, "json", "markdown"].includes(name);
const OUT = [
  "--out <file>",
  "where to write; never overwritten, and gzipped if it ends in .gz (default: standard output)",
] as const;
addFlags(data.command("inspect"), isOfInspect, NATIVE)
  .description("show what is understood of files, each meter's gaps and faults, and whether a run would take it")
  .argument("[files...]", `${FILES} (default: synthetic)`)
  .action(async (files, flags) => (await import("./data.ts")).inspectCommand(withFiles(files, flags)));
addFlags(data.command("convert"), isOfFiles, NATIVE)
  .description("write files as one clean CSV, with a column for each meter")
  .argument("<files...>", FILES)
  .option(...OUT)
  .action(async (files, flags) => (await import("./data.ts")).convertCommand(withFiles(files, flags)));
addFlags(data.command("generate"), (name) => ["meters", "from", "to", "interval"].includes(name), NATIVE)
  .description("write the synthetic fleet as CSV")
  .option(...OUT)
  .action(async (flags) => (await import("./data.ts")).convertCommand(flags));
data
  .command("fetch")
  .description("download a public data set, and check its hash")
  .argument("<set>", "bdg2, ett or appliances")
  .option("--mirror <url>", "an address that has the set's files under their own names")
  .action(async (set, { mirror }) => (await import("./data.ts")).fetchCommand(set, mirror));

try {
  await program.parseAsync().catch((error) => (error.exitCode === 0 ? write(help) : Promise.reject(error)));
} catch (error) {
  process.exitCode = reportError(error);
}
