// This file scores the summed forecast of each site, and of the fleet, against the summed readings.
import { sum } from "../../../common/statistics.ts";
import type { Total } from "../../../reports/summary.ts";
import type { Protocol } from "../../../simulator/protocol.ts";
import { Scorer } from "../../../simulator/replay/scorer.ts";
import type { Fleet } from "../fleet/fleet.ts";
import { measuresOf } from "./device-rows.ts";
import { type Kept, listTargets, takeChannel, takeReadings } from "./kept-forecasts.ts";

/** All the arrays have a row for each window and step. A meter counts in a row if it has a reading and every arm's forecast there. */
class RunningSum {
  meters = 0;
  readonly #readings: Float64Array;
  readonly #counts: Int32Array;
  readonly #forecasts: Float64Array[];

  constructor(rows: number, arms: number) {
    this.#readings = new Float64Array(rows);
    this.#counts = new Int32Array(rows);
    this.#forecasts = Array.from({ length: arms }, () => new Float64Array(rows));
  }

  add(readings: Float64Array, forecasts: Float64Array[]): void {
    let isCounted = false;
    for (let row = 0; row < readings.length; row++) {
      let isWhole = !Number.isNaN(readings[row]);
      for (let arm = 0; arm < forecasts.length; arm++) isWhole &&= !Number.isNaN(forecasts[arm][row]);
      if (!isWhole) continue;
      isCounted = true;
      this.#counts[row]++;
      this.#readings[row] += readings[row];
      for (let arm = 0; arm < forecasts.length; arm++) this.#forecasts[arm][row] += forecasts[arm][row];
    }
    this.meters += Number(isCounted);
  }

  /** The sum is scored as one more meter. */
  score(site: string | null, arms: string[], targets: Int32Array, protocol: Protocol): Total[] {
    if (this.meters === 0) return [];
    const length = targets.at(-1)! + 1;
    const summed = this.#readings.map((reading, row) => (this.#counts[row] > 0 ? reading : Number.NaN));
    const scored = [...summed].filter((reading) => !Number.isNaN(reading));
    return arms.map((arm, at) => {
      const readings = new Float64Array(length);
      const real = new Float32Array(length).fill(1);
      const scales = [{ mean: 0, deviation: 1 }];
      const scorer = new Scorer({ channels: [readings], real, length, driftStart: 0, scales }, protocol);
      for (let row = 0; row < targets.length; row += protocol.horizon) {
        const [read, forecast] = [summed, this.#forecasts[at]].map((rows) =>
          rows.subarray(row, row + protocol.horizon),
        );
        // Two forecasts of one step may be sums over different meters.
        for (const [step, reading] of read.entries())
          if (!Number.isNaN(reading)) readings[targets[row] + step] = reading;
        scorer.add(targets[row], forecast, read);
      }
      const { mase, coverage, intervalScore, ...measures } = measuresOf(scorer.accuracy());
      return { arm, site, meters: this.meters, meanLoad: sum(scored) / scored.length, ...measures };
    });
  }
}

/** Gives the fleet's totals and then each site's. Devices are read site by site, so few sums are held at once. */
export async function scoreTotals(
  fleet: Fleet,
  arms: string[],
  read: (device: number) => Promise<Kept>,
): Promise<Total[]> {
  const { devices, protocol, table } = fleet;
  const targets = listTargets(fleet);
  const startSum = (): RunningSum => new RunningSum(targets.length, arms.length);
  const siteOf = new Map(table.meters.map(({ id, site }) => [id, site]));
  const order = [...Map.groupBy(devices.keys(), (at) => devices[at].site).values()].flat();
  const lastOfSite = new Map(order.flatMap((at) => devices[at].meters.map((id) => [siteOf.get(id)!, id] as const)));
  const [whole, open, totals] = [startSum(), new Map<string, RunningSum>(), [] as Total[]];
  for (const device of order) {
    const { scored, forecasts } = await read(device);
    const { meters } = devices[device];
    for (const [channel, id] of meters.entries()) {
      const readings = takeReadings(scored[channel], targets);
      const ofMeter = forecasts.map((ofArm) => takeChannel(ofArm, channel, meters.length, protocol));
      whole.add(readings, ofMeter);
      const site = siteOf.get(id)!;
      if (site === null) continue;
      const ofSite = open.get(site) ?? startSum();
      open.set(site, ofSite);
      ofSite.add(readings, ofMeter);
      if (lastOfSite.get(site) !== id) continue;
      totals.push(...ofSite.score(site, arms, targets, protocol));
      open.delete(site);
    }
  }
  return [...whole.score(null, arms, targets, protocol), ...totals];
}
