// These are the paper's rules for choosing meters by how complete they are.
import { InputError, NobodyLeft, quote } from "../common/errors.ts";
import type { Table } from "./table.ts";

/** A rule takes the `most` least-missing meters (most-missing if `worst`) of each site or of one; `*` pools sites. */
export type SelectionRule = { site?: string; most?: number; worst: boolean };

const FLEET_METERS_FOR_A_SITE = 15;
const LEAST_COVERAGE = 0.5;

export function parseRule(text: string): SelectionRule | undefined {
  if (text === "fleet") return { most: FLEET_METERS_FOR_A_SITE, worst: false };
  const [, site, worst, most] = /^site:(.+?)(?::(worst)?([1-9]\d*))?$/.exec(text) ?? [];
  return site === undefined ? undefined : { site, most: most ? Number(most) : undefined, worst: Boolean(worst) };
}

/** Repeats break ties, since they are what gaps become in a file that was filled beforehand. */
function countGaps(readings: Float64Array): { missing: number; repeats: number } {
  const counts = { missing: 0, repeats: 0 };
  for (let step = 0, previous = Number.NaN; step < readings.length; previous = readings[step++]) {
    if (readings[step] === previous) counts.repeats++;
    else if (Number.isNaN(readings[step])) counts.missing++;
  }
  return counts;
}

export function applyRule(table: Table, { site, most, worst }: SelectionRule): Table {
  const sites = Map.groupBy(table.meters, (meter) => meter.site);
  const groups = site === undefined ? [...sites.values()] : [site === "*" ? table.meters : (sites.get(site) ?? [])];
  if (groups[0].length === 0) {
    const known = [...sites.keys()].filter((name) => name !== null);
    throw new InputError(
      `--select names the site ${quote(site ?? "")}, and ${known.length ? `the sites are ${known.join(", ")}` : "no meter has a site: give --metadata"}.`,
    );
  }
  const chosen = new Set(
    groups.flatMap((meters) => {
      const ranked = meters
        .map((meter) => ({ meter, ...countGaps(meter.read()) }))
        .filter(({ missing }) => missing <= (1 - LEAST_COVERAGE) * table.axis.length)
        .sort((a, b) => a.missing - b.missing || a.repeats - b.repeats || (a.meter.id < b.meter.id ? -1 : 1));
      return (worst ? ranked.reverse() : ranked).slice(0, most).map(({ meter }) => meter);
    }),
  );
  if (chosen.size === 0) throw new NobodyLeft("No meter that the selection rule could take has half of its readings.");
  return { ...table, meters: table.meters.filter((meter) => chosen.has(meter)) };
}
