// What the report shows of one device, and of a fleet's errors through time.

import { groupBy, mean, sum } from "../../../common/statistics.ts";
import { timeAt } from "../../../common/time.ts";
import { learningStride } from "../../../meter-agent/device/windows.ts";
import { partsOf } from "../../../meter-agent/firmware.ts";
import type { Setting } from "../../../meter-agent/learners/learner.ts";
import { isCounted } from "../../../meter-agent/program/budget.ts";
import type { DeviceDetail, DeviceDetails } from "../../../reports/charts/device-detail.ts";
import { designUnder } from "../../../simulator/protocol.ts";
import type { Outcomes } from "../../execution/tasks/task.ts";
import { nameSetting } from "../deploy/arm-name.ts";
import type { Arm, Assignment } from "../deploy/assignments.ts";

export function buildDeviceDetail(
  { device, firmware, protocol, deployed }: Assignment,
  { fleet }: Arm,
  stream: Outcomes["stream"],
  baseline: Outcomes["stream"],
): DeviceDetail {
  const { warmup, tuning, hardware } = device;
  const needs = deployed ? designUnder(protocol, firmware, device.ref.channels).needs : [];
  const { adaptive } = partsOf(firmware);
  const label = (setting: Setting): number | string => ("rate" in setting ? setting.rate : nameSetting(setting));
  return {
    data: fleet.scenario.data,
    device: device.ref.id,
    meter: device.meters[0],
    start: timeAt(fleet.table.axis, fleet.driftStart),
    interval: protocol.interval,
    horizon: learningStride(protocol),
    ...stream.portrait!,
    stretch: stream.timeline.steps,
    errors: { adapted: stream.timeline.errors, baseline: baseline.timeline.errors },
    warmup: (warmup?.curve ?? []).flatMap(({ steps, error }) =>
      error === null || steps === 0 ? [] : [[steps, error] as [number, number]],
    ),
    warmupSteps: warmup?.steps ?? null,
    rehearsal: (tuning?.errors ?? []).flatMap((error, at) =>
      error === null ? [] : [[label(tuning!.grid[at]), error] as [number | string, number]],
    ),
    setting: adaptive ? label(adaptive) : null,
    bytes: Object.fromEntries(
      groupBy(needs.filter(isCounted), ({ kind }) => kind).map((ofKind) => [
        ofKind[0].kind,
        sum(ofKind.map(({ bytes }) => bytes)),
      ]),
    ),
    budget: { bytes: hardware.budget.bytes, counts: hardware.budget.counts },
  };
}

type Shown = {
  name: string;
  results: { oracle: boolean }[];
  streams: Outcomes["stream"][];
  portraits?: DeviceDetail[];
};

/** Of the last arm that has portraits, oracles aside. The fleet's errors are those of the first cell. */
export function collectDeviceDetails(cells: Shown[][]): DeviceDetails {
  const detailed = cells.flatMap(
    (arms) => arms.findLast(({ portraits, results }) => portraits && !results[0].oracle) ?? [],
  );
  const timelines = cells[0].map(({ name, streams }) => ({
    arm: name,
    errors: streams[0].timeline.errors.map((_, at) => {
      const known = streams.flatMap(({ timeline }) => timeline.errors[at] ?? []);
      return known.length > 0 ? mean(known) : null;
    }),
  }));
  return {
    portrayed: detailed[0]?.name ?? null,
    portraits: detailed.flatMap(({ portraits }) => portraits!),
    timelines,
  };
}
