// Replays a fleet under some arms, and gives a row of results for each device and arm.
import { UNLIMITED } from "../../meter-agent/budget.ts";
import type { Firmware } from "../../meter-agent/firmware.ts";
import type { Schedule } from "../../meter-agent/schedules.ts";
import type { DeviceResult } from "../../reports/results.ts";
import { firmwareShortfall } from "../../simulator/deployment.ts";
import { joulesOf, millisecondsOf } from "../../simulator/profiles.ts";
import { shapeOf, stepsInDay } from "../../simulator/protocol.ts";
import type { Outcomes, TaskOf } from "../jobs/task.ts";
import type { Fleet } from "../run/fleet.ts";
import type { Run } from "../run/study.ts";
import { budgetOf } from "../scenario/resolve.ts";
import type { Commissioned } from "./commission.ts";

/** One way to operate the fleet. A tuned arm takes each device's rehearsed rate, and `rate` where there is none. */
export type Arm = { name: string } & (
  | { runs: "naive" | "static" }
  | { runs: "adaptive"; tuned: boolean; rate: number; schedule: Schedule }
);

/** A device that cannot hold its firmware is not deployed: it is scored as naive, and holds nothing. */
type Posting = { device: Commissioned; arm: Arm; firmware: Firmware; deployed: boolean };

function post(device: Commissioned, arm: Arm, { scenario, protocol }: Fleet): Posting {
  const { model } = scenario;
  const { deployment, tuning } = device;
  if (arm.runs === "naive" || deployment.level === "undeployable") {
    const firmware: Firmware = { kind: "naive", period: stepsInDay(protocol) };
    const fits = !firmwareShortfall(firmware, shapeOf(protocol, device.ref.channels), budgetOf(scenario));
    return { device, arm, firmware, deployed: arm.runs === "naive" && fits };
  }
  if (arm.runs !== "adaptive" || deployment.level !== "adaptive")
    return { device, arm, firmware: { kind: "static", model }, deployed: true };
  const rate = (arm.tuned ? tuning?.rate : null) ?? arm.rate;
  return {
    device,
    arm,
    firmware: { kind: "adaptive", model, adaptation: deployment.adaptation, rate, schedule: arm.schedule },
    deployed: true,
  };
}

function taskOf({ device, firmware, deployed }: Posting, { scenario, protocol }: Fleet): TaskOf<"stream"> {
  const warmup = firmware.kind === "naive" ? undefined : device.warmup;
  const spec = {
    protocol,
    firmware,
    budget: deployed ? budgetOf(scenario) : UNLIMITED,
    newestTrained: warmup?.newestTrained ?? 0,
  };
  return { kind: "stream", device: device.ref, spec, snapshot: warmup?.snapshot ?? null, future: device.future };
}

function resultOf(
  { device, arm, firmware, deployed }: Posting,
  stream: Outcomes["stream"],
  { scenario: { profile, files } }: Fleet,
): DeviceResult {
  const adaptive = firmware.kind === "adaptive" ? firmware : undefined;
  const warmup = firmware.kind === "naive" ? undefined : device.warmup;
  const tuning = arm.runs === "adaptive" && arm.tuned ? device.tuning : undefined;
  return {
    device: device.ref.id,
    arm: arm.name,
    site: device.site,
    meters: device.meters.length,
    synthetic: files.length === 0,
    runs: deployed ? firmware.kind : "undeployable",
    mse: stream.mse,
    cvRmse: stream.cvRmse,
    nmbe: stream.nmbe,
    subset: adaptive?.adaptation.subset ?? null,
    optimizer: adaptive?.adaptation.optimizer ?? null,
    rate: adaptive?.rate ?? null,
    rateRehearsed: typeof tuning?.rate === "number",
    warmupSteps: warmup?.steps ?? null,
    ...(deployed ? stream.footprint : { stateBytes: 0, ramBytes: 0, flashBytes: 0 }),
    windows: stream.windows,
    updates: stream.updates,
    resets: stream.resets,
    stalenessHours: stream.staleness.meanHours,
    stalenessP95Hours: stream.staleness.p95Hours,
    firstGapHours: stream.staleness.firstGapHours,
    updateMilliseconds: millisecondsOf(stream.operationsEach.update, profile),
    forecastMilliseconds: millisecondsOf(stream.operationsEach.forecast, profile),
    energyJoules: joulesOf(stream.updateOperations, profile),
    forecastEnergyJoules: joulesOf(stream.windows * stream.operationsEach.forecast, profile),
    commissioningEnergyJoules: joulesOf((warmup?.operations ?? 0) + (tuning?.operations ?? 0), profile),
  };
}

/** `results` are in the order of the devices; `updateSeconds` is this machine's measured time over them all. */
export type Replayed = { arm: Arm; results: DeviceResult[]; updateSeconds: number };

export async function replayArms(fleet: Fleet, devices: Commissioned[], arms: Arm[], run: Run): Promise<Replayed[]> {
  // A device's arms stand together, so that its readings travel to a worker once.
  const postings = devices.flatMap((device) => arms.map((arm) => post(device, arm, fleet)));
  const outcomes = await run(
    "stream",
    postings.map((posting) => taskOf(posting, fleet)),
  );
  return arms.map((arm, offset) => {
    const own = devices.map((_, index) => index * arms.length + offset);
    return {
      arm,
      results: own.map((at) => resultOf(postings[at], outcomes[at], fleet)),
      updateSeconds: own.reduce((sum, at) => sum + outcomes[at].updateSeconds, 0),
    };
  });
}
