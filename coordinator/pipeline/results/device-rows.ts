// One device's row of results under one arm.

import { formatSchedule } from "../../../common/format.ts";
import { sum } from "../../../common/statistics.ts";
import { timeAt } from "../../../common/time.ts";
import { nameOfMethod } from "../../../meter-agent/device/memory/methods.ts";
import { issueStride } from "../../../meter-agent/device/windows.ts";
import { isSolved, partsOf } from "../../../meter-agent/firmware.ts";
import type { Setting } from "../../../meter-agent/learners/learner.ts";
import { placesOnDevice } from "../../../meter-agent/learners/memory.ts";
import { benefitOf, type DeviceResult } from "../../../reports/results.ts";
import type { Measures } from "../../../reports/summary.ts";
import { estimateTraining } from "../../../simulator/costs/estimates.ts";
import { joulesOf, millisecondsOf, toMilliampHours } from "../../../simulator/costs/profiles.ts";
import { countRadioJoules, RADIOS } from "../../../simulator/costs/radios.ts";
import { countRunning, countYearlyJoules } from "../../../simulator/costs/running.ts";
import { addMessages, sumTraffic, type Traffic } from "../../../simulator/costs/traffic.ts";
import { shapeFor } from "../../../simulator/protocol.ts";
import { drawFaultKind } from "../../../simulator/replay/field-faults.ts";
import type { Accuracy } from "../../../simulator/replay/scorer.ts";
import { fieldOf } from "../../scenario/conditions.ts";
import { operationsOf } from "../commission/commission.ts";
import type { Arm, Assignment } from "../deploy/assignments.ts";
import type { Tuning, Warmup } from "../deploy/deploy.ts";
import type { KeyedStream } from "../replay/streams.ts";

/** A better rate may lie beyond such a pick. A solved model's constants have no such flag, since no option widens their grid. */
export function isAtEdge(chosen: Setting, grid: Setting[]): boolean {
  const rates = grid.flatMap((setting) => ("rate" in setting ? setting.rate : []));
  return (
    "rate" in chosen &&
    new Set(rates).size > 1 &&
    (chosen.rate === Math.min(...rates) || chosen.rate === Math.max(...rates))
  );
}

type Firmwares = Pick<
  DeviceResult,
  | "runs"
  | "subset"
  | "optimizer"
  | "rate"
  | "discount"
  | "penalty"
  | "settings"
  | "schedule"
  | "guarded"
  | "memory"
  | "memorySamples"
>;

type RunningColumns = Pick<
  DeviceResult,
  `${"update" | "forecast"}Milliseconds` | `${"energy" | "forecastEnergy" | "yearly"}Joules` | "yearlyMilliampHours"
>;

export function firmwareColumns({ firmware, deployed }: Pick<Assignment, "firmware" | "deployed">): Firmwares {
  const { inner, adaptive, fallback } = partsOf(firmware);
  const memory = inner.learner === "memory" ? inner.memory : undefined;
  const runs = "model" in inner ? (adaptive ? "adaptive" : "static") : inner.learner;
  const { rate = null, discount = null, penalty = null, settings = null } = (adaptive ?? {}) as Partial<Firmwares>;
  return {
    runs: deployed ? runs : "undeployable",
    subset: adaptive?.adaptation.subset ?? null,
    optimizer: adaptive?.adaptation.optimizer ?? null,
    rate,
    discount,
    penalty,
    settings,
    schedule: adaptive ? formatSchedule(adaptive.schedule) : null,
    memory: memory ? nameOfMethod(memory.method) : null,
    memorySamples: memory ? placesOnDevice(memory) : 0,
    guarded: fallback !== undefined,
  };
}

/** The commissioning that this arm's device did itself. */
function workOf({ device, firmware }: Assignment, { runs }: Arm): { warmups: Warmup[]; tuning?: Tuning } {
  const { model, fallback } = partsOf(firmware);
  if (!model || runs === "head-end") return { warmups: [] };
  const guard = fallback && device.guard;
  return {
    warmups: [device.warmup!, ...(guard ? [guard] : [])],
    tuning: runs === "tuned" || Array.isArray(runs) ? device.tuning : undefined,
  };
}

export function peakBytesOf(assignment: Assignment, arm: Arm): number {
  const { warmups, tuning } = workOf(assignment, arm);
  return Math.max(tuning?.peakBytes ?? 0, ...warmups.map(({ peakBytes }) => peakBytes));
}

/** A device that is not deployed runs nothing. */
function modelRunning(
  { device, protocol, firmware, deployed }: Assignment,
  { order }: Arm,
  stream: KeyedStream,
): RunningColumns {
  const { profile } = device.hardware;
  const running = { firmware, protocol, channels: device.ref.channels, order };
  const costs = countRunning(running, stream);
  const share = Number(deployed);
  const yearlyJoules = share * countYearlyJoules(costs, stream.windows, running, profile);
  return {
    updateMilliseconds: share * millisecondsOf(costs.update, profile),
    forecastMilliseconds: share * millisecondsOf(costs.forecast, profile),
    energyJoules: share * joulesOf(costs.learning, profile),
    forecastEnergyJoules: share * joulesOf(costs.forecasting, profile),
    yearlyJoules,
    yearlyMilliampHours: toMilliampHours(yearlyJoules, profile),
  };
}

/** Returns joules. A warmup learns from batches, and a rehearsal from one window at a time. */
function modelCommissioning(assignment: Assignment, arm: Arm): number {
  const { device, protocol, firmware, calibration } = assignment;
  const { model, fallback } = partsOf(firmware);
  const { warmups, tuning } = workOf(assignment, arm);
  const shape = shapeFor(model, protocol, device.ref.channels);
  const [own, guard] = warmups.map(operationsOf);
  const costs = [
    ...(own ? [estimateTraining(own, model!, shape)] : []),
    ...(guard ? [estimateTraining(guard, fallback!.model, { ...shape, lookback: fallback!.lookback })] : []),
    ...(tuning ? [estimateTraining(tuning.operations, model!, shape, 1)] : []),
    ...(calibration && model ? [estimateTraining(calibration.operations, model, shape, 1)] : []),
  ];
  return sum(costs.map((cost) => joulesOf(cost, device.hardware.profile)));
}

export function measuresOf({
  mae,
  rmse,
  mase,
  peakError,
  peakHours,
  cvRmse,
  nmbe,
  rangeScores,
}: Accuracy & Pick<KeyedStream, "rangeScores">): Measures {
  const { coverage = null, intervalScore = null } = rangeScores ?? {};
  return { mae, rmse, mase, peakError, peakHours, cvRmse, nmbe, coverage, intervalScore };
}

/** Those of the history come as one message. During the test, temperatures come in one message for each forecast. */
function listSurroundingsTraffic({ protocol }: Assignment, { surroundingsBytes, windows }: KeyedStream): Traffic[] {
  const { before = 0, after = 0 } = surroundingsBytes ?? {};
  const during = { bytesUp: 0, bytesDown: 0 };
  if (protocol.temperature || protocol.expected) addMessages(during, "bytesDown", Math.floor(after / windows), windows);
  return [
    { bytesUp: 0, bytesDown: before },
    { ...during, bytesDown: after },
  ];
}

export function buildDeviceRow(assignment: Assignment, arm: Arm, stream: KeyedStream, staticMse: number): DeviceResult {
  const { device, protocol, firmware, deployed } = assignment;
  const { scenario, table, driftStart } = arm.fleet;
  const { model, adaptive } = partsOf(firmware);
  const { profile } = device.hardware;
  const { warmups, tuning } = workOf(assignment, arm);
  const field = fieldOf(scenario, device.ref.id);
  const [toldBefore, toldAfter] = listSurroundingsTraffic(assignment, stream);
  const before = sumTraffic([...warmups.map(({ traffic }) => traffic), stream.radio?.commissioning, toldBefore]);
  const traffic = sumTraffic([before, stream.radio, toldAfter]);
  return {
    device: device.ref.id,
    arm: arm.name,
    mse: stream.mse,
    staticMse,
    benefit: benefitOf(stream.mse, staticMse),
    data: scenario.data,
    synthetic: scenario.files.length === 0,
    model: model ?? scenario.model,
    lookback: protocol.lookback,
    horizon: protocol.horizon,
    lead: protocol.lead ?? 0,
    issueEvery: issueStride(protocol),
    driftStart: new Date(timeAt(table.axis, driftStart)).toISOString(),
    seed: scenario.seed,
    site: device.site,
    use: device.use,
    squareMetres: device.squareMetres,
    class: device.hardware.name,
    meters: device.meters.length,
    fault: field ? drawFaultKind(field) : null,
    ...firmwareColumns(assignment),
    rateFrom: !adaptive ? null : tuning?.chosen ? tuning.from : "fixed",
    rateAtEdge: adaptive && !isSolved(adaptive.model) && tuning?.chosen ? isAtEdge(tuning.chosen, tuning.grid) : false,
    oracle: false,
    warmupSteps: model ? device.warmup!.steps : null,
    ...measuresOf(stream),
    ...(deployed ? stream.footprint : { stateBytes: 0, ramBytes: 0, flashBytes: 0 }),
    windows: stream.windows,
    wildBefore: stream.wild.before,
    wildUnscored: stream.wild.unscored,
    wildScreened: stream.wild.screened,
    newLevel: stream.wild.endsAtNewLevel,
    updates: stream.updates,
    resets: stream.resets,
    stalenessHours: stream.staleness.meanHours,
    stalenessP95Hours: stream.staleness.p95Hours,
    firstGapHours: stream.staleness.firstGapHours,
    ...modelRunning(assignment, arm, stream),
    commissioningEnergyJoules: modelCommissioning(assignment, arm),
    bytesUp: traffic.bytesUp,
    bytesDown: traffic.bytesDown,
    commissioningBytes: before.bytesUp + before.bytesDown,
    radioEnergyJoules: countRadioJoules(traffic, profile, scenario.radio && RADIOS[scenario.radio]),
    modelStalenessHours: stream.radio?.modelStalenessHours ?? null,
    task: stream.key,
  };
}
