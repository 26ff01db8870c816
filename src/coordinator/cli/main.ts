// The command line. What is slow to load is imported only by the command that needs it.
import { Command, CommanderError, Option as Flag } from "commander";
import { version } from "#built";
import { InputError } from "../../datasets/input-error.ts";
import { printable } from "../../reports/format.ts";
import { flagOf, OPTIONS, type Option } from "../scenario/options.ts";

const BAD_INPUT = 2;
const FAILED = 1;

const program = new Command("meterfleet")
  .description("Simulates fleets of smart meters that learn on the device.")
  .version(version)
  .configureOutput({ outputError: (message, write) => write(printable(message)) })
  .exitOverride();

const run = program
  .command("run")
  .description("commission each meter on its early readings, replay the rest, and compare ways of adapting")
  .argument(
    "[files...]",
    "wide CSV, plain or .gz: a time column, then one column for each meter (default: a synthetic fleet)",
  )
  .action(async (files, options) => (await import("./run.ts")).runCommand(files, options));

for (const [name, { group, placeholder, about, fallback }] of Object.entries<Option<unknown>>(OPTIONS)) {
  const choices = placeholder.includes("|") ? `: ${placeholder.replaceAll("|", ", ")}` : "";
  const help = `${about}${choices}${fallback ? ` (default: ${fallback})` : ""}`;
  run.addOption(new Flag(`${flagOf(name)} <${choices ? "name" : placeholder}>`, help).helpGroup(`${group}:`));
}
run
  .optionsGroup("Running:")
  .option("--out <folder>", "where to keep the run; never overwritten (default: a new folder in runs/)")
  .option("--no-cache", "share no work with other runs")
  .option("--json", "print only the summary, as JSON")
  .helpOption("-h, --help", "show this help");

// A reader such as `head` may leave before the output ends.
process.stdout.on("error", (error) => {
  if (error.code !== "EPIPE") throw error;
});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : BAD_INPUT;
  } else {
    const { name, message, stack, syscall } = error as NodeJS.ErrnoException;
    const expected = error instanceof InputError || syscall !== undefined;
    console.error(name === "AbortError" ? "Interrupted." : printable(`error: ${expected ? message : stack}`));
    process.exitCode = error instanceof InputError ? BAD_INPUT : FAILED;
  }
}
