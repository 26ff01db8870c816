// This file gives p-values for paired differences, and corrects them for the number of comparisons.
import { groupBy, nameClusters, type Source, sum } from "./statistics.ts";
import { studentt } from "./student-t.ts";

/** The exact count takes the square of this many steps. */
const MOST_EXACT = 5000;

/** Returns the chance that the sizes, each added or taken away by a coin's toss, come to at least `least` either way. */
function countTails(sizes: number[], least: number): number {
  const total = sum(sizes);
  // This is the chance of each sum of the sizes that were added.
  const chances = new Float64Array(total + 1);
  chances[0] = 1;
  for (const size of sizes)
    for (let added = total; added >= 0; added--)
      chances[added] = (chances[added] + (added >= size ? chances[added - size] : 0)) / 2;
  return chances.reduce((tails, chance, added) => (Math.abs(2 * added - total) >= least ? tails + chance : tails), 0);
}

/**
 * Returns the two-sided p-value of a sign test, or null if there are too few devices. The signs of one cluster are
 * flipped together, since they are not independent. A difference within `tie` of zero has no sign.
 */
export function testSigns(differences: number[], sources: Source[], tie: number): number | null {
  const names = nameClusters(sources);
  if (!names) return null;
  const signs = differences.map((difference) => (Math.abs(difference) > tie ? Math.sign(difference) : 0));
  const leads = groupBy([...signs.keys()], (at) => names[at]).map((cluster) => sum(cluster.map((at) => signs[at])));
  const [sizes, lead] = [leads.filter(Boolean).map(Math.abs), Math.abs(sum(leads))];
  if (sum(sizes) <= MOST_EXACT) return Math.min(1, countTails(sizes, lead));
  const spread = Math.sqrt(sum(sizes.map((size) => size * size)));
  return 2 * studentt.cdf(-lead / spread, sizes.length);
}

/** Adds Holm's step-down correction, over the rows that have a p-value. */
export function addHolm<Row extends { p?: number | null }>(rows: Row[]): (Row & { holmP: number | null })[] {
  const sorted = rows.flatMap(({ p }) => p ?? []).sort((a, b) => a - b);
  const corrected = new Map<number | null | undefined, number>();
  let largest = 0;
  for (const [rank, p] of sorted.entries()) {
    largest = Math.max(largest, Math.min(1, (sorted.length - rank) * p));
    corrected.set(p, largest);
  }
  return rows.map((row) => ({ ...row, holmP: corrected.get(row.p) ?? null }));
}
