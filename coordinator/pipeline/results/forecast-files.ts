// `--save-forecasts`: the long layout, with a row for each meter, forecast and step, and a column for each arm.

import { DAY, timeAt } from "../../../common/time.ts";
import { issueStride } from "../../../meter-agent/device/windows.ts";
import { encodeLongTable, trimDigits } from "../../../reports/tables/long-table.ts";
import type { LongTable, MeterColumns } from "../../../reports/tables/long-table-type.ts";
import type { Blobs } from "../../execution/tasks/task.ts";
import type { Fleet } from "../fleet/fleet.ts";
import type { Replayed } from "../replay/replay-arms.ts";
import { listTargets, readKept, takeChannel, takeReadings } from "./kept-forecasts.ts";

/** This is a file that is no part of the digest, and may be too large to hold in memory. */
export type Export = { name: string; content(): string | AsyncIterable<string | Uint8Array> };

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
      const { truth, forecasts } = await readKept(fleet, arms, device, blobs);
      for (const [channel, id] of meters.entries()) {
        const ofMeter = forecasts.map((ofArm) => takeChannel(ofArm, channel, meters.length, protocol).map(trimDigits));
        yield { id, times, values: [takeReadings(truth, channel, targets), ...ofMeter] };
      }
    }
  }
  return {
    times: ["ds", "cutoff"],
    values: ["y", ...arms.map(({ name }) => name)],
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
