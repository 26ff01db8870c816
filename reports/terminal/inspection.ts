// This file writes the output of `data inspect`. docs/data.md explains each field.
import { countOf, printable } from "../../common/format.ts";
import { chooseStyle } from "./text-table.ts";

type Counts =
  "intervalMinutes" | "readings" | "missing" | "gaps" | "longestGap" | "stuck" | "stuckRuns" | "spikes" | "total";

export type Inspection = {
  synthetic: boolean;
  files: { path: string; understood: string[] }[];
  meters: ({ id: string; squareMetres: number | null } & Record<Counts, number> &
    Record<"start" | "end" | "site" | "use" | "excluded", string | null>)[];
  /** This says why `run` would not take the data as it is. */
  refusal: string | null;
};

const MOST_FILES_SHOWN = 10;

export function renderInspection({ synthetic, files, meters, refusal }: Inspection, markdown?: boolean): string {
  const { wrap, renderTable } = chooseStyle(markdown);
  const known = (field: "site" | "use"): boolean => meters.some((meter) => meter[field] !== null);
  const rows = meters.map(({ id, site, use, start, end, intervalMinutes, squareMetres, excluded, ...counts }) => ({
    meter: id,
    ...(known("site") && { site }),
    ...(known("use") && { use }),
    from: start,
    to: end,
    minutes: intervalMinutes,
    ...counts,
  }));
  const excluded = meters.filter((meter) => meter.excluded !== null);
  const hidden = files.length - MOST_FILES_SHOWN;
  return printable(
    [
      ...(synthetic ? ["Synthetic meters (not real data)."] : []),
      ...files.slice(0, MOST_FILES_SHOWN).map(({ path, understood }) => wrap(`${path}: ${understood.join("; ")}.`)),
      ...(hidden > 0 ? [`--json describes the other ${countOf(hidden, "file")}.`] : []),
      "",
      renderTable({
        name: "",
        title: "Times are in UTC, or as written. Missing, the longest gap and stuck count steps within a meter's span.",
        rows,
      }),
      "",
      wrap(
        refusal
          ? `A run would stop: ${refusal}`
          : `A run would take ${meters.length - excluded.length} of ${countOf(meters.length, "meter")}.`,
      ),
      ...excluded.map(({ id, excluded: reason }) => wrap(`Excluded ${JSON.stringify(id)}: ${reason}.`)),
    ].join("\n"),
  );
}
