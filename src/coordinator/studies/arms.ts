// Replays a fleet under some arms, and gives a row of results for each device and arm.
import { timeAt } from "../../datasets/time.ts";
import { UNLIMITED } from "../../meter-agent/budget.ts";
import type { Firmware } from "../../meter-agent/firmware.ts";
import type { Schedule } from "../../meter-agent/schedules.ts";
import { benefitOf, type DeviceResult } from "../../reports/results.ts";
import { firmwareShortfall } from "../../simulator/deployment.ts";
import type { Order } from "../../simulator/drivers.ts";
import { joulesOf, millisecondsOf } from "../../simulator/profiles.ts";
import { shapeOf, stepsInDay } from "../../simulator/protocol.ts";
import type { Outcomes, TaskOf } from "../jobs/task.ts";
import type { Fleet } from "../run/fleet.ts";
import type { Run } from "../run/study.ts";
import type { Commissioned } from "./commission.ts";

/**
 * One way to operate a fleet's devices. `runs` is a fixed rate, or `tuned` for each device's own (the shared rate where
 * it has none). The schedule is the scenario's unless one is given.
 */
export type Arm = {
  name: string;
  fleet: Fleet;
  devices: Commissioned[];
  runs: "naive" | "static" | "tuned" | number;
  schedule?: Schedule;
  order?: Order;
  keepForecasts?: boolean;
};

/** Makes arms of one set of devices. */
export function armsOf(
  fleet: Fleet,
  devices: Commissioned[],
): (name: string, runs: Arm["runs"], more?: Partial<Arm>) => Arm {
  return (name, runs, more) => ({ name, fleet, devices, runs, ...more });
}

/** A device that cannot hold its firmware is not deployed: it is scored as naive, and holds nothing. */
type Posting = { device: Commissioned; firmware: Firmware; deployed: boolean };

function post(
  device: Commissioned,
  { fleet: { scenario, protocol }, runs, schedule = scenario.schedule }: Arm,
): Posting {
  const { model } = scenario;
  const { deployment, tuning } = device;
  if (runs === "naive" || deployment.level === "undeployable") {
    const firmware: Firmware = { kind: "naive", period: stepsInDay(protocol) };
    const fits = !firmwareShortfall(firmware, shapeOf(protocol, device.ref.channels), device.hardware.budget);
    return { device, firmware, deployed: runs === "naive" && fits };
  }
  if (runs === "static" || deployment.level !== "adaptive")
    return { device, firmware: { kind: "static", model }, deployed: true };
  const rate = runs === "tuned" ? (tuning?.rate ?? scenario.sharedRate) : runs;
  return {
    device,
    firmware: { kind: "adaptive", model, adaptation: deployment.adaptation, rate, schedule },
    deployed: true,
  };
}

function taskOf(
  { device, firmware, deployed }: Posting,
  { fleet, order = "clean", keepForecasts = false }: Arm,
): TaskOf<"stream"> {
  const warmup = firmware.kind === "naive" ? undefined : device.warmup;
  const budget = deployed ? device.hardware.budget : UNLIMITED;
  const spec = { protocol: fleet.protocol, firmware, budget, order, newestTrained: warmup?.newestTrained ?? 0 };
  return {
    kind: "stream",
    device: device.ref,
    spec,
    snapshot: warmup?.snapshots[warmup.steps] ?? null,
    future: device.future,
    keepForecasts,
  };
}

function resultOf(
  { device, firmware, deployed }: Posting,
  arm: Arm,
  stream: Outcomes["stream"],
  staticMse: number,
): DeviceResult {
  const { scenario, protocol, table, driftStart } = arm.fleet;
  const { profile } = device.hardware;
  const adaptive = firmware.kind === "adaptive" ? firmware : undefined;
  const warmup = firmware.kind === "naive" ? undefined : device.warmup;
  const tuning = arm.runs === "tuned" ? device.tuning : undefined;
  const picked = tuning?.rate ? tuning : undefined;
  return {
    device: device.ref.id,
    arm: arm.name,
    mse: stream.mse,
    staticMse,
    benefit: benefitOf(stream.mse, staticMse),
    data: scenario.data,
    synthetic: scenario.files.length === 0,
    model: scenario.model,
    lookback: protocol.lookback,
    horizon: protocol.horizon,
    driftStart: new Date(timeAt(table.axis, driftStart)).toISOString(),
    seed: scenario.seed,
    site: device.site,
    class: device.hardware.name,
    meters: device.meters.length,
    runs: deployed ? firmware.kind : "undeployable",
    subset: adaptive?.adaptation.subset ?? null,
    optimizer: adaptive?.adaptation.optimizer ?? null,
    rate: adaptive?.rate ?? null,
    rateFrom: picked?.from ?? (adaptive ? "fixed" : null),
    rateAtEdge: picked ? isAtEdge(picked.rate, picked.rates) : false,
    oracle: false,
    warmupSteps: warmup?.steps ?? null,
    cvRmse: stream.cvRmse,
    nmbe: stream.nmbe,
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
    commissioningEnergyJoules: joulesOf((warmup?.curve.at(-1)?.operations ?? 0) + (tuning?.operations ?? 0), profile),
  };
}

/** A better rate may lie beyond such a pick. */
function isAtEdge(rate: number | null, rates: number[]): boolean {
  return new Set(rates).size > 1 && (rate === Math.min(...rates) || rate === Math.max(...rates));
}

/** Both lists are in the order of the devices. */
export type Replayed = { name: string; results: DeviceResult[]; streams: Outcomes["stream"][] };

/** Each arm's benefit is against `baseline`, which has the same devices. */
export async function replayArms(baseline: Arm, arms: Arm[], run: Run): Promise<Replayed[]> {
  const [base, ...played] = await Promise.all(
    [baseline, ...arms].map(async (arm) => {
      const postings = arm.devices.map((device) => post(device, arm));
      return {
        arm,
        postings,
        streams: await run(
          "stream",
          postings.map((posting) => taskOf(posting, arm)),
        ),
      };
    }),
  );
  return played.map(({ arm, postings, streams }) => ({
    name: arm.name,
    results: postings.map((posting, index) => resultOf(posting, arm, streams[index], base.streams[index].mse)),
    streams,
  }));
}

/** For each device, whichever of `among` has the lowest `score`, and the earliest of a tie. */
export function pickEach(
  name: string,
  among: Replayed[],
  score: (result: DeviceResult, device: number) => number,
  marks: Partial<DeviceResult>,
): Replayed {
  const picks = among[0].results.map((_, device) =>
    among.reduce((best, next) =>
      score(next.results[device], device) < score(best.results[device], device) ? next : best,
    ),
  );
  return {
    name,
    results: picks.map(({ results }, device) => ({ ...results[device], arm: name, ...marks })),
    streams: picks.map(({ streams }, device) => streams[device]),
  };
}

/** Each device at the rate that turned out best on its test half. `sweep` has an arm for each rate. */
export function oracleRate(name: string, sweep: Replayed[]): Replayed {
  const oracle = pickEach(name, sweep, ({ mse }) => mse, { oracle: true });
  const results = oracle.results.map((result, device): DeviceResult => {
    const rates = sweep.map((arm) => arm.results[device].rate ?? 0);
    return result.rate === null ? result : { ...result, rateFrom: "test", rateAtEdge: isAtEdge(result.rate, rates) };
  });
  return { ...oracle, results };
}
