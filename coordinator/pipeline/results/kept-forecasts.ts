// This file reads the forecasts that a replay kept, a device at a time.
import { issueStride } from "../../../meter-agent/device/windows.ts";
import type { Protocol } from "../../../simulator/protocol.ts";
import { dropUnscored } from "../../../simulator/replay/unscored.ts";
import { decodeReadings } from "../../execution/tasks/readings.ts";
import type { Blobs } from "../../execution/tasks/task.ts";
import { countWindows, type Fleet } from "../fleet/fleet.ts";
import type { Replayed } from "../replay/replay-arms.ts";

/** `scored` has each channel's readings of the test, or NaN. `forecasts` has [windows, channels, horizon] for each arm. */
export type Kept = { scored: Float64Array[]; forecasts: Float64Array[] };

export function hasKept({ streams }: Replayed): boolean {
  return streams.every(({ forecasts }) => forecasts);
}

export async function readKept(
  fleet: Fleet,
  arms: Pick<Replayed, "streams">[],
  device: number,
  blobs: Blobs,
): Promise<Kept> {
  const { ref, future } = fleet.devices[device];
  const forecasts = await Promise.all(
    arms.map(async ({ streams }) => decodeReadings(await blobs.get(streams[device].forecasts!), 1)[0]),
  );
  const unscored = arms.flatMap(({ streams }) => streams[device].unscored!);
  return { scored: dropUnscored(decodeReadings(await blobs.get(future), ref.channels), unscored), forecasts };
}

/** A meter's forecasts are rows of [windows, horizon]. This gives each row's target, in steps from the drift start. */
export function listTargets(fleet: Fleet): Int32Array {
  const [{ horizon, lead = 0 }, stride] = [fleet.protocol, issueStride(fleet.protocol)];
  return Int32Array.from(
    { length: countWindows(fleet) * horizon },
    (_, row) => Math.floor(row / horizon) * stride + lead + (row % horizon),
  );
}

/** Takes one channel's rows from a device's forecasts. */
export function takeChannel(
  forecasts: Float64Array,
  channel: number,
  channels: number,
  { horizon }: Protocol,
): Float64Array {
  if (channels === 1) return forecasts;
  return new Float64Array(forecasts.length / channels).map(
    (_, row) => forecasts[(Math.floor(row / horizon) * channels + channel) * horizon + (row % horizon)],
  );
}

/** Gives one channel's reading at each of `targets`. */
export function takeReadings(scored: Float64Array, targets: Int32Array): Float64Array {
  const readings = new Float64Array(targets.length);
  for (let row = 0; row < targets.length; row++) readings[row] = scored[targets[row]];
  return readings;
}
