// Choosing a learning rate from rehearsal errors, for one device or for many. An error of null is a rate that diverged.
import { optimizers } from "../meter-agent/registry.ts";

const STANDARD_RATES = [3e-6, 1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 3e-2, 1e-1];

/** In rising order: the user's grid, else the optimizer's own, else the standard one. */
export function ratesFor(optimizer: string, given: number[] | undefined): number[] {
  return (given ?? optimizers[optimizer].rates ?? STANDARD_RATES).toSorted((a, b) => a - b);
}

function lowestOf(errors: (number | null)[]): number {
  return Math.min(...errors.map((error) => error ?? Number.POSITIVE_INFINITY));
}

/** The rate with the lowest error, and the earlier of a tie. Null if all diverged. */
export function bestRate(rates: number[], errors: (number | null)[]): number | null {
  return rates[errors.indexOf(lowestOf(errors))] ?? null;
}

/** So that no device, however odd its rehearsal, moves a rate's score by more than its one share. */
const WORST_RATIO = 2;

/** The one rate with the lowest mean, over devices, of its error ÷ that device's lowest. Null if no device has an error. */
export function pooledRate(rates: number[], devices: (number | null)[][]): number | null {
  const voters = devices.filter((errors) => errors.some((error) => error !== null));
  if (voters.length === 0) return null;
  const ratio = (error: number | null, lowest: number): number =>
    error === lowest ? 1 : Math.min(WORST_RATIO, (error ?? Number.POSITIVE_INFINITY) / lowest);
  return bestRate(
    rates,
    rates.map((_, at) => voters.reduce((sum, errors) => sum + ratio(errors[at], lowestOf(errors)), 0)),
  );
}
