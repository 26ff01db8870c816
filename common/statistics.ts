import { studentt } from "./student-t.ts";

/** This is a median over devices. Its 95% interval is null where there are too few devices. */
export type Estimate = { median: number; low: number | null; high: number | null };

/** This is a mean over devices and seeds. Its 95% interval is over seeds, and is null if there is only one. */
export type Mean = { mean: number; low: number | null; high: number | null };

const RESAMPLES = 2000;
/** With fewer devices, even the smallest and largest value hold the median less than 95% of the time. */
const FEWEST_DEVICES = 6;
const FEWEST_SITES = 8;

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function mean(values: number[]): number {
  return sum(values) / values.length;
}

/** Returns Pearson's correlation, which is NaN if either list is constant. */
export function correlation(xs: number[], ys: number[]): number {
  const [a, b] = [xs, ys].map((values) => {
    const centre = mean(values);
    return values.map((value) => value - centre);
  });
  const meanProduct = (one: number[], other: number[]): number => mean(one.map((value, at) => value * other[at]));
  return meanProduct(a, b) / Math.sqrt(meanProduct(a, a) * meanProduct(b, b));
}

/** Interpolates between the nearest two values. */
export function quantile(sorted: Float64Array, share: number): number {
  const place = share * (sorted.length - 1);
  const below = Math.floor(place);
  return sorted[below] + (place - below) * (sorted[Math.ceil(place)] - sorted[below]);
}

export function median(values: number[]): number {
  return quantile(Float64Array.from(values).sort(), 0.5);
}

/** Returns the median of `sorted`, with each value taken as often as its cluster was drawn. */
function resampledMedian(sorted: Float64Array, clusters: Int32Array, draws: Int32Array): number {
  let total = 0;
  for (let at = 0; at < clusters.length; at++) total += draws[clusters[at]];
  let at = 0;
  let seen = draws[clusters[0]];
  while (2 * seen < total) seen += draws[clusters[++at]];
  const lower = sorted[at];
  while (2 * seen <= total) seen += draws[clusters[++at]];
  return (lower + sorted[at]) / 2;
}

/** This says where a value is from. */
export type Source = { device: string; site: string | null };

/**
 * Names the independent cluster of each value, or returns undefined if there are too few devices. Devices of one site
 * share weather and schedules, so clusters are whole sites where there are enough, and else whole devices.
 */
export function nameClusters(sources: Source[]): string[] | undefined {
  if (new Set(sources.map(({ device }) => device)).size < FEWEST_DEVICES) return undefined;
  const bySite = new Set(sources.flatMap(({ site }) => site ?? [])).size >= FEWEST_SITES;
  return sources.map(({ device, site }) => (bySite && site !== null ? `site ${site}` : `device ${device}`));
}

/** Returns the median with a 95% percentile bootstrap interval, which resamples whole clusters. */
export function estimateMedian(values: number[], sources: Source[], random: () => number): Estimate {
  const names = nameClusters(sources);
  if (!names) return { median: median(values), low: null, high: null };
  const numbers = new Map([...new Set(names)].map((name, number) => [name, number]));
  const order = values.map((_, index) => index).sort((a, b) => values[a] - values[b]);
  const sorted = Float64Array.from(order, (index) => values[index]);
  const clusters = Int32Array.from(order, (index) => numbers.get(names[index])!);

  const draws = new Int32Array(numbers.size);
  const medians = Float64Array.from({ length: RESAMPLES }, () => {
    draws.fill(0);
    for (let draw = 0; draw < draws.length; draw++) draws[Math.floor(random() * draws.length)]++;
    return resampledMedian(sorted, clusters, draws);
  }).sort();
  return { median: quantile(sorted, 0.5), low: quantile(medians, 0.025), high: quantile(medians, 0.975) };
}

/** Returns the mean of independent repeats, with its 95% interval. */
export function estimateMean(values: number[]): Mean {
  const centre = mean(values);
  const freedom = values.length - 1;
  if (freedom === 0) return { mean: centre, low: null, high: null };
  const reach =
    studentt.inv(0.975, freedom) *
    Math.sqrt(mean(values.map((value) => (value - centre) * (value - centre))) / freedom);
  return { mean: centre, low: centre - reach, high: centre + reach };
}

/** Groups are in the order that their keys first appear. */
export function groupBy<Item>(items: Item[], keyOf: (item: Item) => unknown): Item[][] {
  return [...Map.groupBy(items, keyOf).values()];
}

/** Evaluates the line through `points` of [x, y], in any order, at `x`. It is flat past either end. */
export function interpolate(points: number[][], x: number): number {
  const sorted = points.toSorted(([a], [b]) => a - b);
  const next = sorted.findIndex(([at]) => at >= x);
  if (next <= 0) return sorted.at(next)![1];
  const [[x0, y0], [x1, y1]] = [sorted[next - 1], sorted[next]];
  return x === x1 ? y1 : y0 + ((y1 - y0) * (x - x0)) / (x1 - x0);
}

/** Returns the items that no other beats on one cost while being as low on all the rest. */
export function undominated<Item>(items: Item[], costsOf: (item: Item) => number[]): Set<Item> {
  const beats = (a: number[], b: number[]): boolean =>
    a.every((cost, at) => cost <= b[at]) && a.some((cost, at) => cost < b[at]);
  return new Set(items.filter((item) => !items.some((other) => beats(costsOf(other), costsOf(item)))));
}
