// This Rényi accountant gives the (ε, δ) of Gaussian noise on clipped sums. Neighbouring fleets differ by adding or
// removing all that one device contributes.

/**
 * A sum is released `count` times, and each device is in each by an independent draw with the chance `sampling`. It may
 * have only a `share` of the noise that the other releases have.
 */
export type Release = { sampling: number; count: number; share?: number };

/** These orders rise from 1.05 to about 16,000, each 5% further from 1 than the last. */
const ORDERS = Array.from({ length: 260 }, (_, at) => 1 + 0.05 * 1.05 ** at);
/** The integrand is negligible this many deviations beyond its two peaks. */
const TAIL_DEVIATIONS = 12;
const POINTS_IN_A_BEND = 4;
const NOISE_BETWEEN = [0.01, 1e6];
const HALVINGS = 32;

function addLogs(a: number, b: number): number {
  return Math.max(a, b) + Math.log1p(Math.exp(-Math.abs(a - b)));
}

/**
 * Returns the Rényi divergence of one release, whose noise has `noise` times the clipping bound for its deviation. It
 * integrates the moment that Mironov, Talwar and Zhang (2019) show to be the worse of the two directions.
 */
export function computeDivergence(order: number, sampling: number, noise: number): number {
  const variance = noise * noise;
  if (sampling === 1) return order / (2 * variance);
  const step = Math.min(noise, variance) / POINTS_IN_A_BEND;
  const [first, last] = [Math.floor((-TAIL_DEVIATIONS * noise) / step), (order + TAIL_DEVIATIONS * noise) / step];
  let logMoment = Number.NEGATIVE_INFINITY;
  for (let point = first; point <= last; point++) {
    const x = point * step;
    const logRatio = addLogs(Math.log1p(-sampling), Math.log(sampling) + (2 * x - 1) / (2 * variance));
    logMoment = addLogs(logMoment, order * logRatio - (x * x) / (2 * variance));
  }
  return Math.max(0, logMoment + Math.log(step / Math.sqrt(2 * Math.PI * variance))) / (order - 1);
}

/** Composes the releases, and converts as Canonne, Kamath and Steinke (2020) do. Every order gives a valid bound. */
export function computeEpsilon(releases: Release[], noise: number, delta: number): number {
  let least = Number.POSITIVE_INFINITY;
  for (const order of ORDERS) {
    const divergence = releases.reduce(
      (sum, { sampling, count, share = 1 }) => sum + count * computeDivergence(order, sampling, share * noise),
      0,
    );
    const epsilon = divergence + Math.log1p(-1 / order) - Math.log(delta * order) / (order - 1);
    if (epsilon > least) break;
    least = epsilon;
  }
  return Math.max(0, least);
}

/** Returns the least noise, to four digits and rounded up, that keeps all the releases within (ε, δ). */
export function findNoise(releases: Release[], epsilon: number, delta: number): number {
  let [tooLittle, enough] = NOISE_BETWEEN;
  for (let halving = 0; halving < HALVINGS; halving++) {
    const middle = Math.sqrt(tooLittle * enough);
    if (computeEpsilon(releases, middle, delta) > epsilon) tooLittle = middle;
    else enough = middle;
  }
  const unit = 10 ** (Math.floor(Math.log10(enough)) - 3);
  return Number((Math.ceil(enough / unit) * unit).toPrecision(4));
}
