// What the report shows of one device, and of a fleet's errors through time.

import { groupBy, mean, sum } from "../../../common/statistics.ts";
import { timeAt } from "../../../common/time.ts";
import { learningStride } from "../../../meter-agent/device/windows.ts";
import { type Firmware, partsOf } from "../../../meter-agent/firmware.ts";
import type { Setting } from "../../../meter-agent/learners/learner.ts";
import { isCounted } from "../../../meter-agent/program/budget.ts";
import type { DeviceDetail, DeviceDetails } from "../../../reports/charts/device-detail.ts";
import type { DeviceResult } from "../../../reports/results.ts";
import { designUnder } from "../../../simulator/protocol.ts";
import type { Outcomes } from "../../execution/tasks/task.ts";
import { nameSetting } from "../deploy/arm-name.ts";
import type { Arm, Assignment } from "../deploy/assignments.ts";

export function buildDeviceDetail(
  { device, firmware, protocol, deployed }: Assignment,
  { fleet, runs }: Arm,
  stream: Outcomes["stream"],
  baseline: Outcomes["stream"],
): Omit<DeviceDetail, "arm"> {
  const { warmup, tuning, hardware } = device;
  // A device on which nothing fits shows what the frozen model would need.
  const sized: Firmware = deployed || runs === "naive" ? firmware : { learner: "frozen", model: fleet.scenario.model };
  const { needs } = designUnder(protocol, sized, device.ref.channels);
  const { model, adaptive } = partsOf(firmware);
  const label = (setting: Setting): number | string => ("rate" in setting ? setting.rate : nameSetting(setting));
  return {
    data: fleet.scenario.data,
    device: device.ref.id,
    meter: device.meters[0],
    start: timeAt(fleet.table.axis, fleet.driftStart),
    interval: protocol.interval,
    horizon: learningStride(protocol),
    testSteps: fleet.table.axis.length - fleet.driftStart,
    ...stream.portrait,
    stretch: stream.timeline.steps,
    errors: { adapted: stream.timeline.errors, baseline: baseline.timeline.errors },
    warmup: ((model && warmup?.curve) || []).flatMap(({ steps, error }) =>
      error === null || steps === 0 ? [] : [[steps, error] as [number, number]],
    ),
    warmupSteps: warmup?.steps ?? null,
    rehearsal: ((adaptive && tuning?.errors) || []).flatMap((error, at) =>
      error === null ? [] : [[label(tuning!.grid[at]), error] as [number | string, number]],
    ),
    setting: adaptive ? label(adaptive) : null,
    fits: deployed,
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
  results: DeviceResult[];
  streams: Outcomes["stream"][];
  portray?(device: number): Omit<DeviceDetail, "arm">;
  hasExcerpts?: boolean;
};

/** The arms besides the portrayed one share this many details, which keeps a report's size in bounds. */
const MOST_OTHER_DETAILS = 3000;
const FEWEST_FOR_AN_ARM = 3;

/** Gives the details of the `count` devices that gained least. The week that an arm gained most in is not kept. */
function portrayWorst({ name, results, portray }: Shown, count: number): DeviceDetail[] {
  return [...results.keys()]
    .sort((a, b) => results[a].benefit - results[b].benefit)
    .slice(0, count)
    .map((at) => ({ ...portray!(at), arm: name, best: undefined }));
}

/** Gives the details of each device that has excerpts. Where some have none, it adds the `count` that gained least. */
function portrayExcerpted(arm: Shown, count: number): DeviceDetail[] {
  const { name, streams, portray } = arm;
  const excerpted = streams.flatMap(({ portrait }, at) => (portrait ? { ...portray!(at), arm: name } : []));
  if (excerpted.length === streams.length) return excerpted;
  const devices = new Set(excerpted.map(({ device }) => device));
  return [...excerpted, ...portrayWorst(arm, count).filter(({ device }) => !devices.has(device))];
}

/**
 * The portrayed arm is the last whose devices have excerpts, oracles aside. The fleet's errors are those of the
 * first cell.
 */
export function collectDeviceDetails(cells: Shown[][]): DeviceDetails {
  const detailed = cells.flatMap(
    (arms) => arms.findLast(({ hasExcerpts, results }) => hasExcerpts && !results[0].oracle) ?? [],
  );
  const others = cells.flat().filter((arm) => arm.portray && !detailed.includes(arm));
  const count = Math.max(FEWEST_FOR_AN_ARM, Math.floor(MOST_OTHER_DETAILS / Math.max(1, others.length)));
  const portraits = [
    ...detailed.flatMap((arm) => portrayExcerpted(arm, count)),
    ...others.flatMap((arm) => portrayWorst(arm, count)),
  ];
  const timelines = cells[0].map(({ name, streams }) => ({
    arm: name,
    errors: streams[0].timeline.errors.map((_, at) => {
      const known = streams.flatMap(({ timeline }) => timeline.errors[at] ?? []);
      return known.length > 0 ? mean(known) : null;
    }),
  }));
  return {
    portrayed: detailed[0]?.name ?? null,
    // One device's details have much in common, and compress well side by side.
    portraits: groupBy(portraits, ({ data, device }) => `${data}\n${device}`).flat(),
    timelines,
  };
}
