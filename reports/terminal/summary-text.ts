// This file writes a summary as text for a terminal.

import { countOf, printable } from "../../common/format.ts";
import { footnotes, opening } from "../opening.ts";
import type { Summary, Table } from "../summary.ts";
import { armTables, comparisonTables } from "../tables/arm-tables.ts";
import { tabulateOverview } from "../tables/overview.ts";
import { unitTables } from "../tables/unit-tables.ts";
import { chooseStyle } from "./text-table.ts";

const MOST_EXCLUSIONS_SHOWN = 10;

function exclusions({ excluded }: Summary): string[] {
  const hidden = excluded.length - MOST_EXCLUSIONS_SHOWN;
  return [
    ...excluded.slice(0, MOST_EXCLUSIONS_SHOWN).map(({ id, reason }) => `Excluded ${JSON.stringify(id)}: ${reason}.`),
    ...(hidden > 0 ? [`summary.json lists the other ${hidden} excluded.`] : []),
  ];
}

/** `usual` is what a command prints unasked, `details` has every measure and note, and `markdown` is that as Markdown. */
export type Form = "usual" | "details" | "markdown";

/** These commands are a newcomer's first, and print at most so many lines besides any table that an option asks for. */
const BRIEF = { studies: ["run", "recommend"], lines: 30 };
/** The overview or the opening lines stand for these. */
const LEFT_TO_DETAILS = ["recommend", "finalists", "late", "ages"];

function listTables(summary: Summary, form: Form): Table[] {
  if (form !== "usual") return [...armTables(summary), ...summary.tables];
  if (BRIEF.studies.includes(summary.study))
    return [tabulateOverview(summary), ...summary.tables.filter(({ name }) => !LEFT_TO_DETAILS.includes(name))];
  return [
    ...summary.tables,
    ...(summary.comparisons.length > 1 ? comparisonTables(summary) : []),
    ...(summary.totals ? unitTables(summary) : []),
  ];
}

function countLines(texts: string[]): number {
  return texts.reduce((count, text) => count + text.split("\n").length, 0);
}

/** Keeps the first notes that fit in so many lines. The weightiest come first. */
function fitNotes(notes: string[], lines: number): string[] {
  return notes.filter((_, at) => countLines(notes.slice(0, at + 1)) <= lines);
}

export function renderSummary(summary: Summary, form: Form = "usual"): string {
  const { wrap, renderTable } = chooseStyle(form === "markdown");
  const { timing, study } = summary;
  const cached = timing.cachedWarmups > 0 ? `, with ${countOf(timing.cachedWarmups, "warmup")} from the cache` : "";
  const resumed =
    timing.resumedTasks > 0 ? `, after ${countOf(timing.resumedTasks, "task")} done before it was resumed` : "";
  const done = `Done in ${timing.seconds.toFixed(1)} s${cached}${resumed}. Results are in ${form === "markdown" ? wrap(summary.folder) : summary.folder}`;
  const lead = [opening(summary).map(wrap).join("\n"), wrap(summary.answer)];
  // A plan is what its reader came for.
  if (study === "recommend") lead.reverse();
  const tables = listTables(summary, form)
    .filter(({ rows }) => rows.length > 0)
    .map(renderTable);
  const notes = [...footnotes(summary), ...exclusions(summary)].map(wrap);
  if (form !== "usual" || !BRIEF.studies.includes(study))
    return printable([...lead, ...tables, [...notes, done].join("\n")].join("\n\n"));

  // Three blank lines divide the parts, and two lines end them.
  const room = BRIEF.lines - countLines([...lead, tables[0]]) - 5;
  const excluded = exclusions(summary);
  const shown = fitNotes(
    [...excluded.slice(0, 1), ...footnotes({ ...summary, commissioning: null }), ...excluded.slice(1)].map(wrap),
    room,
  );
  const hidden = notes.length - shown.length;
  const more = `--details prints every measure${hidden > 0 ? `, and ${countOf(hidden, "more note")}` : ""}; so does \`meterfleet report FOLDER --details\`.`;
  return printable([...lead, ...tables, [...shown, more, done].join("\n")].join("\n\n"));
}
