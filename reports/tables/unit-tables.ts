// These tables are in the meters' own unit, for those who buy power by the forecasts.
import { type Summary, type Table, type Total, YOURS } from "../summary.ts";
import { errorsInUnit } from "./breakdowns.ts";

const MOST_SITES = 12;

/** Lists the fleet under every arm, and the largest sites under the leading one. */
function tabulateTotals(totals: Total[], lead: string): Table {
  const first = totals.filter(({ cell }) => cell === totals[0].cell);
  const sites = first.filter(({ site, arm }) => site !== null && arm === lead);
  const largest = sites.toSorted((a, b) => Math.abs(b.meanLoad) - Math.abs(a.meanLoad)).slice(0, MOST_SITES);
  const rows = [...first.filter(({ site }) => site === null), ...largest].map((total) => ({
    sumOf: total.site ?? "the fleet",
    arm: total.arm,
    meters: total.meters,
    meanLoad: total.meanLoad,
    ...errorsInUnit(total),
    cvRmsePercent: total.cvRmse,
    nmbePercent: total.nmbe,
  }));
  const title = `The summed forecast against the summed readings${totals.some(({ arm }) => arm === YOURS) ? ", where yours has a forecast" : ""}${totals[0]?.cell ? ", in the first cell" : ""}.`;
  return { name: "totals", title: rows.length < totals.length ? `${title} totals.csv has the rest.` : title, rows };
}

/** A run of 0.2.0 has none. */
export function unitTables({ totals = [], ...summary }: Pick<Summary, "arms" | "totals" | "headline">): Table[] {
  const arms = summary.arms.filter((arm) => "benefit" in arm).filter(({ mae }) => mae !== null);
  const errors = {
    name: "errors",
    title:
      "Errors in the meters' own unit, as means over devices. The peak is each day's. MASE is a median, and is 1 for the error that repeating the day before had in the history.",
    rows: arms.map((arm) => ({ arm: arm.name, ...errorsInUnit(arm), mase: arm.mase })),
  };
  return [errors, tabulateTotals(totals, summary.headline.arm)].filter(({ rows }) => rows.length > 0);
}
