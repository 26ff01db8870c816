// One device as it leaves commissioning.

import { MINUTE } from "../../../common/time.ts";
import type { Start } from "../../../meter-agent/device/agent.ts";
import { partsOf } from "../../../meter-agent/firmware.ts";
import { findFitted, fit } from "../../../simulator/commissioning/fitting.ts";
import { type History, safeguardsOf, shapeFor, stuckAfter } from "../../../simulator/protocol.ts";
import { readPrepared } from "../../execution/tasks/readings.ts";
import type { Blobs, Stream } from "../../execution/tasks/task.ts";
import { startReader } from "../../execution/tasks/task-context.ts";
import type { Device } from "../../pipeline/fleet/devices.ts";
import type { Fleet } from "../../pipeline/fleet/fleet.ts";
import { type AgentDescription, startAgent } from "./live-agent.ts";
import type { LiveAgent } from "./live-agent-type.ts";
import { describeLocalTime } from "./local-time.ts";

/** `agent` has had no reading yet. `readings` are those of its history that it was given. */
export type Fresh = {
  agent: LiveAgent;
  start: Start;
  description: AgentDescription;
  readings: History;
};

export async function freshDevice(
  stream: Stream,
  fleet: Fleet,
  { meters, place }: Device,
  plugins: string,
  blobs: Blobs,
): Promise<Fresh> {
  const {
    device,
    snapshot,
    spec: { protocol, firmware, range },
  } = stream;
  const prepared = await readPrepared(device, protocol, blobs);
  const { scales, readings } = prepared;
  const shape = shapeFor(partsOf(firmware).model, protocol, device.channels);
  const start: Start = snapshot
    ? await startReader(blobs)({ ...stream, snapshot })
    : { shape, scales, weights: new Float32Array(0) };
  start.range = range;
  // A run of 0.2.0 stored no fitted state, and fitted each device as it started.
  const settings = findFitted(firmware);
  if (settings && !start.state)
    Object.assign(start, fit({ id: device.id, ...prepared }, { protocol, settings }, start.weights).checkpoint);
  const description = {
    id: device.id,
    meters,
    intervalMinutes: protocol.interval / MINUTE,
    shape,
    firmware,
    stuckAfter: stuckAfter(protocol),
    safeguards: safeguardsOf(protocol),
    clock: describeLocalTime(fleet, protocol.localStart ?? 0, shape.stepMinutes ? place : undefined),
    lastReading: shape.stepMinutes && readings[0].at(-1),
    plugins,
  };
  return { agent: startAgent(start, description), start, description, readings };
}
