// `--save-forecasts`: the long layout, with a row for each meter, forecast and step, and a column for each arm.

import { DAY, timeAt } from "../../../common/time.ts";
import { issueStride } from "../../../meter-agent/device/windows.ts";
import { encodeLongTable, trimDigits } from "../../../reports/tables/long-table.ts";
import type { LongTable, MeterColumns } from "../../../reports/tables/long-table-type.ts";
import { decodeReadings } from "../../execution/tasks/readings.ts";
import type { Blobs, Hash } from "../../execution/tasks/task.ts";
import type { Fleet } from "../fleet/fleet.ts";
import type { Replayed } from "../replay/replay-arms.ts";
import { listTargets, readKept, takeChannel, takeReadings } from "./kept-forecasts.ts";

/** This is a file that is no part of the digest, and may be too large to hold in memory. */
export type Export = { name: string; content(): string | AsyncIterable<string | Uint8Array> };

/** Returns the low and the high ends, each laid out like the forecasts; or nothing if there were no ranges. */
async function readRanges(hash: Hash | undefined, blobs: Blobs): Promise<Float64Array[]> {
  return hash ? decodeReadings(await blobs.get(hash), 2) : [];
}

function tabulateForecasts(fleet: Fleet, arms: Replayed[], blobs: Blobs): LongTable {
  const { devices, protocol, table, driftStart, scenario } = fleet;
  const targets = listTargets(fleet);
  const issues = targets.map((_, row) => Math.floor(row / protocol.horizon) * issueStride(protocol));
  const times = [
    Float64Array.from(targets, (step) => timeAt(table.axis, driftStart + step)),
    Float64Array.from(issues, (step) => timeAt(table.axis, driftStart + step - 1)),
  ];
  async function* listMeters(): AsyncGenerator<MeterColumns> {
    for (const [device, { meters }] of devices.entries()) {
      const { scored, forecasts } = await readKept(fleet, arms, device, blobs);
      const ends = await Promise.all(arms.map(({ streams }) => readRanges(streams[device].ranges, blobs)));
      const columns = forecasts.flatMap((ofArm, at) => [ofArm, ...ends[at]]);
      for (const [channel, id] of meters.entries()) {
        const ofMeter = columns.map((column) => takeChannel(column, channel, meters.length, protocol).map(trimDigits));
        yield { id, times, values: [takeReadings(scored[channel], targets), ...ofMeter] };
      }
    }
  }
  return {
    times: ["ds", "cutoff"],
    values: [
      "y",
      ...arms.flatMap(({ name, streams }) => (streams[0].ranges ? [name, `${name}-low`, `${name}-high`] : name)),
    ],
    // Beside `--timezone`, a time with no offset would be taken for a local one.
    timezone: scenario.timezone && protocol.interval < DAY ? "UTC" : undefined,
    meters: listMeters,
  };
}

/** With several cells, each has its own files, numbered from 1 in the order of the summary's `cells`. */
export function listForecastFiles(fleets: Fleet[], armsByCell: Replayed[][], blobs: Blobs): Export[] {
  return fleets.flatMap((fleet, cell) =>
    (fleet.scenario.saveForecasts ? fleet.scenario.saveAs : []).map((format) => ({
      name: `forecasts${fleets.length > 1 ? `-${cell + 1}` : ""}.${format}`,
      content: () => encodeLongTable(tabulateForecasts(fleet, armsByCell[cell], blobs), format),
    })),
  );
}
