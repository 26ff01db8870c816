// Latency and energy are models: a plan's operations at a profile's speed and power.

export type Profile = { watts: number; operationsPerSecond: number };

export const PROFILES: Record<string, Profile> = {
  /** The first paper's 5 W, at an assumed speed. */
  paper: { watts: 5, operationsPerSecond: 1e9 },
  /** An example of an 80 MHz part with a floating-point unit. It is measured on no device. */
  microcontroller: { watts: 0.03, operationsPerSecond: 2e7 },
};

export function millisecondsOf(operations: number, { operationsPerSecond }: Profile): number {
  return (1000 * operations) / operationsPerSecond;
}

export function joulesOf(operations: number, { watts, operationsPerSecond }: Profile): number {
  return (watts * operations) / operationsPerSecond;
}
