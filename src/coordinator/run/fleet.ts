// Turns a scenario's data into devices, and says who was left out and why.
import { basename } from "node:path";
import { InputError, quote } from "../../datasets/input-error.ts";
import { loadTable } from "../../datasets/load.ts";
import type { Meter } from "../../datasets/table.ts";
import { type Axis, formatDuration, formatTime } from "../../datasets/time.ts";
import type { Exclusion } from "../../reports/summary.ts";
import { cutAtDrift, exclusionOf } from "../../simulator/admission.ts";
import type { Protocol } from "../../simulator/protocol.ts";
import { encodeReadings } from "../jobs/readings.ts";
import { type DeviceRef, type Hash, hashOf } from "../jobs/task.ts";
import { driftStartOf, protocolOf } from "../scenario/resolve.ts";
import type { Scenario } from "../scenario/scenario.ts";

export type Device = { ref: DeviceRef; future: Hash; site: string | null; meters: string[] };

export type Fleet = {
  scenario: Scenario;
  protocol: Protocol;
  axis: Axis;
  driftStart: number;
  /** In order of id. */
  devices: Device[];
  excluded: Exclusion[];
  /** Makes each blob of readings when it is asked for, so that the fleet is never held twice. */
  readings: Map<Hash, () => Uint8Array>;
};

function deviceIdOf(meter: Meter, { device, files }: Scenario): string {
  if (device === "meter") return meter.id;
  if (device === "file") {
    // The id seeds the device, so it leaves out the folder unless that is needed to tell files apart.
    const name = basename(meter.source);
    return files.some((file) => file !== meter.source && basename(file) === name) ? meter.source : name;
  }
  if (meter.site !== null) return meter.site;
  throw new InputError(
    `--device site needs each meter's site, and ${quote(meter.id)} does not name one as Rat_office_Adele does. Give each site a file, and use --device file.`,
  );
}

function nobodyLeft(excluded: Exclusion[], axis: Axis, driftStart: number): InputError {
  const examples = excluded.slice(0, 3).map(({ id, reason }) => `${quote(id)} has ${reason}`);
  const rest = excluded.length - examples.length;
  return new InputError(
    `No meter can be simulated: ${examples.join("; ")}${rest ? `; and ${rest} more` : ""}. The data has ${axis.length} steps of ${formatDuration(axis.interval)} from ${formatTime(axis.start)}, and ${driftStart} are before the drift start. Give more readings, a shorter --lookback or --horizon, or another --drift-start.`,
  );
}

function byId(a: { id: string }, b: { id: string }): number {
  return a.id < b.id ? -1 : 1;
}

export async function enrol(scenario: Scenario): Promise<Fleet> {
  const { axis, meters } = await loadTable(scenario);
  const protocol = protocolOf(scenario, axis);
  const driftStart = driftStartOf(scenario, axis);
  const groups = new Map<string, Meter[]>();
  for (const meter of meters.toSorted(byId)) {
    const id = deviceIdOf(meter, scenario);
    if (!groups.get(id)?.push(meter)) groups.set(id, [meter]);
  }

  const fleet: Fleet = { scenario, protocol, axis, driftStart, devices: [], excluded: [], readings: new Map() };
  for (const [id, group] of groups) {
    const admitted: Meter[] = [];
    const channels: Float64Array[] = [];
    for (const meter of group) {
      const readings = meter.read();
      const reason = exclusionOf(readings, driftStart, protocol);
      if (reason) {
        fleet.excluded.push({ id: meter.id, reason });
        continue;
      }
      admitted.push(meter);
      channels.push(readings);
    }
    if (admitted.length === 0) continue;

    const cut = cutAtDrift(channels, driftStart, protocol);
    const history = hashOf(encodeReadings(cut.history));
    const future = hashOf(encodeReadings(cut.future));
    fleet.readings.set(history, rereader(admitted, "history", fleet)).set(future, rereader(admitted, "future", fleet));
    const site = admitted.every((meter) => meter.site === admitted[0].site) ? admitted[0].site : null;
    fleet.devices.push({
      ref: { id, channels: admitted.length, history },
      future,
      site,
      meters: admitted.map((meter) => meter.id),
    });
  }
  fleet.devices.sort((a, b) => byId(a.ref, b.ref));
  if (fleet.devices.length === 0) throw nobodyLeft(fleet.excluded, axis, driftStart);
  return fleet;
}

function rereader(meters: Meter[], part: "history" | "future", { driftStart, protocol }: Fleet): () => Uint8Array {
  return () =>
    encodeReadings(
      cutAtDrift(
        meters.map((meter) => meter.read()),
        driftStart,
        protocol,
      )[part],
    );
}
