// One device's files in an export. docs/export.md describes them.

import { timeAt } from "../../../common/time.ts";
import { designDevice, partsOf } from "../../../meter-agent/firmware.ts";
import { isCounted } from "../../../meter-agent/program/budget.ts";
import { encodeSnapshot } from "../../../meter-agent/snapshot.ts";
import { toCsv } from "../../../reports/tables/csv.ts";
import { screenReadings } from "../../../simulator/wild-readings.ts";
import type { Blobs } from "../../execution/tasks/task.ts";
import { firmwareColumns } from "../../pipeline/results/device-rows.ts";
import { issueTimeOf } from "../../pipeline/results/summarize.ts";
import type { Deployed } from "./deployed.ts";
import { type DeviceFiles, printDevice } from "./firmware-files.ts";
import { freshDevice } from "./fresh-device.ts";
import { buildScenes } from "./vectors.ts";

const json = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

/** `label` says whether it was scored, and on what. */
export async function buildDeviceFiles(
  { row, fleet, device, stream }: Deployed,
  label: { scored: boolean; synthetic: boolean },
  plugins: string,
  blobs: Blobs,
): Promise<DeviceFiles> {
  const { agent, start, description, readings } = await freshDevice(stream, fleet, device, plugins, blobs);
  const { id, shape, firmware, intervalMinutes, stuckAfter, safeguards = {} } = description;
  const { needs, history } = designDevice(firmware, shape, safeguards);
  const { model = null, fallback } = partsOf(firmware);
  const ends = { RAM: 0, flash: 0 };
  const map = needs
    .filter((need) => isCounted(need) && need.bytes > 0)
    .map(({ name, kind, bytes }) => {
      const region = kind === "flash" ? "flash" : "RAM";
      ends[region] += bytes;
      return { name, kind, region, offset: ends[region] - bytes, bytes };
    });
  const settings = {
    device: id,
    ...label,
    score: label.scored ? { mse: row.mse, benefit: row.benefit } : null,
    model,
    intervalMinutes,
    lookback: shape.lookback,
    horizon: shape.horizon,
    lead: agent.lead,
    issueEvery: agent.issueEvery,
    ...issueTimeOf(fleet),
    firstIssue: new Date(timeAt(fleet.table.axis, fleet.driftStart)).toISOString(),
    firstIssueStep: description.clock!.first,
    uses: agent.uses,
    history,
    stuckAfter,
    levelAfter: safeguards.levelAfter ?? null,
    rollback: safeguards.rollsBack ?? false,
    coverage: agent.coverage,
    normalization: start.scales.map((scale, channel) => ({ meter: device.meters[channel], ...scale })),
    ...firmwareColumns({ firmware, deployed: true }),
    guard: fallback ? { model: fallback.model, lookback: fallback.lookback } : null,
    ramBytes: ends.RAM,
    flashBytes: ends.flash,
  };
  const tame = readings.map((channel) => screenReadings(channel, stream.spec.protocol).readings);
  try {
    const scenes = buildScenes(start, description, tame);
    const [{ readings: first, contexts, forecasts }, ...further] = scenes;
    const printed = printDevice(start, description, scenes);
    const files = {
      "settings.json": json(settings),
      ...(model && { "weights.safetensors": encodeSnapshot({ ...start, model }) }),
      ...(stream.guard && { "guard.safetensors": await blobs.get(stream.guard) }),
      "memory.csv": toCsv({ name: "memory", rows: map }),
      "agent.safetensors": agent.save(),
      "vectors.json": `${JSON.stringify({ readings: first, contexts, forecasts, further })}\n`,
      ...printed.files,
    };
    return { files, firmware: printed.firmware };
  } finally {
    agent.release();
  }
}
