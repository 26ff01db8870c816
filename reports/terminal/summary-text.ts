// This file writes a summary as text for a terminal.

import { countOf, printable } from "../../common/format.ts";
import { footnotes, opening } from "../opening.ts";
import type { Summary, Table } from "../summary.ts";
import { armTables, comparisonTables } from "../tables/arm-tables.ts";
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

function listTables(summary: Summary, everyMeasure: boolean): Table[] {
  if (everyMeasure) return [...armTables(summary), ...summary.tables];
  return [
    ...summary.tables,
    ...(summary.comparisons.length > 1 ? comparisonTables(summary) : []),
    ...(summary.totals ? unitTables(summary) : []),
  ];
}

/** `everyMeasure` shows the arms in full, before the summary's own tables. */
export function renderSummary(summary: Summary, everyMeasure = summary.study === "run", markdown = false): string {
  const { wrap, renderTable } = chooseStyle(markdown);
  const { timing } = summary;
  const cached = timing.cachedWarmups > 0 ? `, with ${countOf(timing.cachedWarmups, "warmup")} from the cache` : "";
  const resumed =
    timing.resumedTasks > 0 ? `, after ${countOf(timing.resumedTasks, "task")} done before it was resumed` : "";
  return printable(
    [
      opening(summary).map(wrap).join("\n"),
      wrap(summary.answer),
      ...listTables(summary, everyMeasure)
        .filter(({ rows }) => rows.length > 0)
        .map(renderTable),
      [
        ...[...footnotes(summary), ...exclusions(summary)].map(wrap),
        `Done in ${timing.seconds.toFixed(1)} s${cached}${resumed}. Results are in ${markdown ? wrap(summary.folder) : summary.folder}`,
      ].join("\n"),
    ].join("\n\n"),
  );
}
