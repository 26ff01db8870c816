import type { Estimate } from "./summary.ts";

const RESAMPLES = 2000;
/** With fewer, even the smallest and largest value hold the median less than 95% of the time. */
const FEWEST_VALUES = 6;
const FEWEST_SITES = 8;

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function mean(values: number[]): number {
  return sum(values) / values.length;
}

/** Interpolates between the nearest two. */
function quantile(sorted: Float64Array, share: number): number {
  const place = share * (sorted.length - 1);
  const below = Math.floor(place);
  return sorted[below] + (place - below) * (sorted[Math.ceil(place)] - sorted[below]);
}

export function median(values: number[]): number {
  return quantile(Float64Array.from(values).sort(), 0.5);
}

/** The median of `sorted`, with each value taken as often as its cluster was drawn. */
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

/**
 * The median with a 95% percentile bootstrap interval. Devices of one site share weather and
 * schedules, so whole sites are resampled where there are enough; a device with none stands alone.
 */
export function estimateMedian(values: number[], sites: (string | null)[], random: () => number): Estimate {
  if (values.length < FEWEST_VALUES) return { median: median(values), low: null, high: null };
  const bySite = new Set(sites.filter((site) => site !== null)).size >= FEWEST_SITES;
  const numbers = new Map<string | number, number>();
  const clusterOf = sites.map((site, index) => {
    const name = bySite && site !== null ? site : index;
    if (!numbers.has(name)) numbers.set(name, numbers.size);
    return numbers.get(name)!;
  });
  const order = values.map((_, index) => index).sort((a, b) => values[a] - values[b]);
  const sorted = Float64Array.from(order, (index) => values[index]);
  const clusters = Int32Array.from(order, (index) => clusterOf[index]);

  const draws = new Int32Array(numbers.size);
  const medians = Float64Array.from({ length: RESAMPLES }, () => {
    draws.fill(0);
    for (let draw = 0; draw < draws.length; draw++) draws[Math.floor(random() * draws.length)]++;
    return resampledMedian(sorted, clusters, draws);
  }).sort();
  return { median: quantile(sorted, 0.5), low: quantile(medians, 0.025), high: quantile(medians, 0.975) };
}
