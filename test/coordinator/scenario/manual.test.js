// docs/options.md is written from the table of options. `npm test -- manual -u` writes it again.
import { expect, test } from "vitest";
import { flagOf } from "../../../common/format.ts";
import { optionTable, SWITCHES } from "../../../coordinator/scenario/options/options.ts";
import { STUDIES } from "../../../coordinator/studies/catalogue.ts";

const PAGES = {
  Data: "data",
  Forecast: "method",
  Device: "costs",
  "Replay buffer": "forgetting",
  Federation: "federation",
  Links: "field",
  Field: "field",
  Experiment: "method",
  Running: "runs",
};
const code = (text) => `\`${text}\``;
const commandOf = (study) => code(["run", "recommend"].includes(study) ? study : `study ${study}`);

function rowOf([name, { placeholder = "", about, fallback, only }]) {
  const [, meaning, described] = /^(.*?)(?: \(default: (.*)\))?$/.exec(about);
  const choices = placeholder.includes("|") || name === "layout" ? placeholder.split("|") : [];
  const studies = Object.entries(STUDIES).flatMap(([study, { fallbacks }]) =>
    fallbacks?.[name] ? `${code(fallbacks[name])} in ${commandOf(study)}` : [],
  );
  const flag = `${flagOf(name)} ${choices.length > 0 ? "NAME" : placeholder.toUpperCase()}`.trim();
  const sentence =
    `${meaning[0].toUpperCase()}${meaning.slice(1)}${choices.length > 0 ? `: ${choices.map(code).join(", ")}` : ""}`.replaceAll(
      "*",
      "`*`",
    );
  return `| ${code(flag)} | ${[described ?? (fallback && code(fallback)), ...studies].filter(Boolean).join("; ")} | ${sentence}${only ? `. Only in ${only.map(commandOf).join(" and ")}.` : ""} |`;
}

test("the manual's page of options is the schema's", async () => {
  const options = [
    ...Object.entries(optionTable()),
    ...Object.entries(SWITCHES).map(([name, option]) => [name, { group: "Running", ...option }]),
  ];
  const tables = Object.entries(PAGES).map(
    ([group, page]) =>
      `## [${group}](${page}.md)\n\n| Option | Default | Meaning |\n|---|---|---|\n${options
        .filter(([, option]) => option.group === group)
        .map(rowOf)
        .join("\n")}\n`,
  );
  await expect(`<!-- Written from the schema by test/coordinator/scenario/manual.test.js. -->
# Options

\`\`\`sh
npm start -- run [FILE…] [OPTIONS]
npm start -- recommend [FILE…] [OPTIONS]
npm start -- study NAME [FILE…] [OPTIONS]
\`\`\`

\`npm start\` alone is \`run\` with no file. Use \`npm start -s\` to keep npm's banner off standard output; progress goes to standard error. Other pages describe
[\`forecast\`](forecast.md), [\`data\`](data.md), [\`resume\` and \`runs\`](runs.md), [\`report\`](report.md), [\`export\`](export.md), [\`measure\`](export.md#on-a-chip) and [\`worker\`](runs.md#many-machines).

\`--scenario FILE\` reads any of these from a [file](scenarios.md), and \`--plugin FILE\`, which may be repeated, adds your [own](plugins.md) parts.
A share is from 0 to 1, or in percent. A duration is a number with \`s\`, \`min\`, \`h\`, \`d\` or \`w\`; there are no months. Bytes take \`B\`, \`kB\` (1,000), \`KiB\` (1,024), \`MB\`, \`MiB\`, \`GB\`
or \`GiB\`. Lists are comma-separated.

${tables.join("\n")}
## Exit status

| Status | Meaning |
|---|---|
| 0 | Done |
| 2 | Bad input or options. The message names the file, line or option. |
| 1 | Anything else, an interruption included |
`).toMatchFileSnapshot("../../../docs/options.md");
});
