// Turns a table into devices, and says who was left out and why.

import { basename } from "node:path";
import { InputError, NobodyLeft, quote } from "../../../common/errors.ts";
import { groupBy, sum } from "../../../common/statistics.ts";
import { type Axis, formatDuration, formatTime } from "../../../common/time.ts";
import type { Meter, Table } from "../../../datasets/table.ts";
import { isPlain } from "../../../meter-agent/device/windows.ts";
import type { Exclusion } from "../../../reports/summary.ts";
import { cutAtDrift, findExclusion } from "../../../simulator/commissioning/admission.ts";
import type { Protocol } from "../../../simulator/protocol.ts";
import { encodeReadings, type Readings } from "../../execution/tasks/readings.ts";
import { type DeviceRef, type Hash, sha256 } from "../../execution/tasks/task.ts";
import type { DeviceClass, Scenario } from "../../scenario/scenario.ts";
import { assignClasses, drawClass, type Hardware, hardwareOf } from "./hardware.ts";
import type { Place, Places } from "./surroundings/places.ts";

export type Device = {
  ref: DeviceRef;
  historySteps: number;
  future: Hash;
  futureSurroundings: Hash;
  place: Place;
  site: string | null;
  use: string | null;
  squareMetres: number | null;
  meters: string[];
  hardware: Hardware;
};

/** `devices` are in order of id. The `absent` ones are those whose meters are all excluded. */
export type DeviceList = { devices: Device[]; excluded: Exclusion[]; absent: { id: string; meters: Meter[] }[] };

export type Cut = {
  protocol: Protocol;
  driftStart: number;
  /** For a study that has rules of its own: why it leaves a meter out, and what to do if it leaves them all. */
  studyRule?: { objectionTo(readings: Float64Array): string | undefined; advice: string };
  /** The id of one device that takes every column. */
  together?: string;
  /** If these ids are given, only those devices are listed, and they join late. */
  joining?: string[];
};

function deviceIdOf(meter: Meter, { device }: Scenario, files: string[]): string {
  if (device === "meter") return meter.id;
  if (device === "file") {
    // The id seeds the device, so it leaves out the folder unless that is needed to tell files apart.
    const name = basename(meter.source);
    return files.some((file) => file !== meter.source && basename(file) === name) ? meter.source : name;
  }
  if (meter.site !== null) return meter.site;
  throw new InputError(
    `--device site needs each meter's site, and ${quote(meter.id)} has none. Give the sites with --metadata.`,
  );
}

function nobodyLeft(excluded: Exclusion[], axis: Axis, { driftStart, protocol, studyRule }: Cut): NobodyLeft {
  const examples = excluded.slice(0, 3).map(({ id, reason }) => `${quote(id)} has ${reason}`);
  const rest = excluded.length - examples.length;
  const advice =
    studyRule?.advice ??
    `Of those, ${driftStart} are before the drift start. Give more readings, a shorter --lookback${isPlain(protocol) ? " or --horizon" : ", --horizon, --lead or --issue-every"}, or another --drift-start${protocol.history ? " or --history" : ""}.`;
  return new NobodyLeft(
    `No meter can be simulated: ${examples.join("; ")}${rest ? `; and ${rest} more` : ""}. The data has ${axis.length} steps of ${formatDuration(axis.interval)} from ${formatTime(axis.start)}. ${advice}`,
  );
}

function common(values: (string | null | undefined)[]): string | null {
  return new Set(values).size === 1 ? (values[0] ?? null) : null;
}

function byId(a: { id: string }, b: { id: string }): number {
  return a.id < b.id ? -1 : 1;
}

type Halves = ReturnType<typeof cutAtDrift>;

/** A task asks for a device's history and then for its future, and one reading of its meters gives both. */
const lastCuts = new WeakMap<Readings, { meters: Meter[]; halves: Halves }>();

function cutAgain(meters: Meter[], { driftStart, protocol }: Cut, readings: Readings): Halves {
  if (lastCuts.get(readings)?.meters !== meters) {
    const channels = meters.map((meter) => meter.read());
    lastCuts.set(readings, { meters, halves: cutAtDrift(channels, driftStart, protocol) });
  }
  return lastCuts.get(readings)!.halves;
}

/** Registers how to make one part of a device's readings again, and returns its hash. */
function offer(meters: Meter[], part: keyof Halves, channels: Float64Array[], cut: Cut, readings: Readings): Hash {
  const hash = sha256(encodeReadings(channels));
  readings.set(hash, () => encodeReadings(cutAgain(meters, cut, readings)[part]));
  return hash;
}

export function listDevices(
  table: Table,
  scenario: Scenario,
  cut: Cut,
  places: Places,
  readings: Readings,
): DeviceList {
  const files = [...new Set(table.meters.map(({ source }) => source))];
  const idOf = (meter: Meter): string => cut.together ?? deviceIdOf(meter, scenario, files);
  const groups = new Map(groupBy(table.meters.toSorted(byId), idOf).map((group) => [idOf(group[0]), group]));

  const devices: Omit<Device, "hardware">[] = [];
  const excluded: Exclusion[] = [];
  const absent: DeviceList["absent"] = [];
  for (const id of cut.joining ?? groups.keys()) {
    const group = groups.get(id)!;
    const meters: Meter[] = [];
    const channels: Float64Array[] = [];
    for (const meter of group) {
      const meterReadings = meter.read();
      const reason = cut.studyRule
        ? cut.studyRule.objectionTo(meterReadings)
        : findExclusion(meterReadings, cut.driftStart, cut.protocol);
      if (reason) {
        excluded.push({ id: meter.id, reason });
        continue;
      }
      meters.push(meter);
      channels.push(meterReadings);
    }
    if (meters.length === 0) {
      absent.push({ id, meters: group });
      continue;
    }
    const { history, future } = cutAtDrift(channels, cut.driftStart, cut.protocol);
    const site = common(meters.map((meter) => meter.site));
    const place = places.find(id, site);
    devices.push({
      ref: {
        id,
        channels: meters.length,
        history: offer(meters, "history", history, cut, readings),
        surroundings: place.offer(0, cut.driftStart),
      },
      historySteps: history[0].length,
      future: offer(meters, "future", future, cut, readings),
      futureSurroundings: place.offer(cut.driftStart, table.axis.length),
      place,
      site,
      use: common(meters.map(({ use }) => use)),
      squareMetres: sum(meters.map(({ squareMetres }) => squareMetres ?? Number.NaN)) || null,
      meters: meters.map((meter) => meter.id),
    });
  }
  if (devices.length === 0) throw nobodyLeft(excluded, table.axis, cut);

  devices.sort((a, b) => byId(a.ref, b.ref));
  const classes = assignClasses(
    devices.map(({ ref }) => ref.id),
    [...groups.keys()],
    scenario.classes ?? [],
  );
  const classOf = (id: string): DeviceClass | undefined =>
    cut.joining ? drawClass(id, scenario.classes ?? []) : classes.get(id);
  return {
    devices: devices.map((device) => ({ ...device, hardware: hardwareOf(scenario, classOf(device.ref.id)) })),
    excluded,
    absent,
  };
}
