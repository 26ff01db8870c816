// A replay says which readings it left unscored, so that whoever uses its forecasts need not screen them again.
import type { Truth } from "./scorer.ts";

/** These are readings in a row of one channel. Its steps count from the drift start, and leave out `end`. */
export type Unscored = [channel: number, start: number, end: number];

/** Lists the readings of the test that are there but are not scored, since they are stuck or wild. */
export function listUnscored({ channels, real, length, driftStart }: Truth): Unscored[] {
  const runs: Unscored[] = [];
  for (const [channel, readings] of channels.entries()) {
    let open: Unscored | undefined;
    for (let step = driftStart; step < length; step++) {
      if (real[channel * length + step]) open = undefined;
      else if (!Number.isNaN(readings[step])) {
        open ??= runs[runs.push([channel, step - driftStart, 0]) - 1];
        open[2] = step + 1 - driftStart;
      }
    }
  }
  return runs;
}

/** Copies the readings of the test, with a gap for each one that is not scored. */
export function dropUnscored(test: Float64Array[], runs: Unscored[]): Float64Array[] {
  const scored = test.map((readings) => readings.slice());
  for (const [channel, start, end] of runs) scored[channel].fill(Number.NaN, start, end);
  return scored;
}
