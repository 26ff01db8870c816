// `--against`: this file scores the user's own forecasts as one more arm, and every arm on the steps that those cover.

import { quote } from "../../../common/errors.ts";
import { compact, countOf, fewDigits, tenths } from "../../../common/format.ts";
import { addHolm } from "../../../common/significance.ts";
import { mean, sum } from "../../../common/statistics.ts";
import { issueStride } from "../../../meter-agent/device/windows.ts";
import { gained } from "../../../reports/phrases.ts";
import {
  benefitOf,
  countDevices,
  type DeviceResult,
  estimateOver,
  summarizeArm,
  summarizeMeasures,
  TIE_POINTS,
  testOver,
} from "../../../reports/results.ts";
import { type Against, type Costs, type Findings, YOURS } from "../../../reports/summary.ts";
import { cellsTable, errorsInUnit, intervalOf } from "../../../reports/tables/breakdowns.ts";
import { type Accuracy, Scorer, type Truth } from "../../../simulator/replay/scorer.ts";
import { readTruth } from "../../execution/tasks/readings.ts";
import type { Blobs } from "../../execution/tasks/task.ts";
import { countWindows, type Fleet } from "../fleet/fleet.ts";
import type { YourForecasts } from "../fleet/your-forecasts.ts";
import type { Replayed } from "../replay/replay-arms.ts";
import { measuresOf } from "./device-rows.ts";
import { listTargets, readKept, takeReadings } from "./kept-forecasts.ts";
import { startResampling } from "./study-results.ts";

export type CellWithYours = { fleet: Fleet; arms: Replayed[]; yours: YourForecasts };

/** `row` is of the user's forecasts, and `arms` has the others' errors on the same steps. */
type Scored = { row: DeviceResult; arms: Accuracy[] };

/** Forecasts that are made elsewhere cost a device nothing, and their staleness is not known. */
const NO_COSTS: Costs = {
  stateBytes: 0,
  ramBytes: 0,
  flashBytes: 0,
  memorySamples: 0,
  updates: 0,
  resets: 0,
  updateMilliseconds: 0,
  forecastMilliseconds: 0,
  yearlyJoules: 0,
  yearlyMilliampHours: 0,
  energyJoules: 0,
  forecastEnergyJoules: 0,
  commissioningEnergyJoules: 0,
  radioEnergyJoules: 0,
  bytesUp: 0,
  bytesDown: 0,
  commissioningBytes: 0,
  modelStalenessHours: null,
  stalenessHours: Number.NaN,
  stalenessP95Hours: Number.NaN,
  firstGapHours: Number.NaN,
};

const NO_FIRMWARE = {
  subset: null,
  optimizer: null,
  rate: null,
  discount: null,
  penalty: null,
  settings: null,
  schedule: null,
  memory: null,
  guarded: false,
  rateFrom: null,
  rateAtEdge: false,
  warmupSteps: null,
  wildScreened: 0,
  newLevel: false,
};

/** Gives the user's forecasts for one device as [windows, channels, horizon], as a replay keeps its own. */
export function takeYours({ fleet, yours }: Omit<CellWithYours, "arms">, device: number): Float64Array {
  const [{ meters }, { horizon }] = [fleet.devices[device], fleet.protocol];
  const channels = meters.map((id) => yours.meters.get(id));
  return new Float64Array(countWindows(fleet) * meters.length * horizon).map((_, at) => {
    const row = Math.floor(at / horizon);
    return channels[row % meters.length]?.[Math.floor(row / meters.length) * horizon + (at % horizon)] ?? Number.NaN;
  });
}

function scoreBeside(truth: Truth, forecasts: Float64Array, yours: Float64Array, { protocol }: Fleet): Scorer {
  const scorer = new Scorer(truth, protocol);
  const size = truth.channels.length * protocol.horizon;
  for (let window = 0; window * size < yours.length; window++) {
    const [ofArm, beside] = [forecasts, yours].map((all) => all.subarray(window * size, (window + 1) * size));
    scorer.add(truth.driftStart + window * issueStride(protocol) + (protocol.lead ?? 0), ofArm, beside);
  }
  return scorer;
}

/** A device that has none of the user's forecasts on a real step is left out. */
async function scoreCell(
  cell: CellWithYours,
  blobs: Blobs,
): Promise<{ devices: Scored[]; steps: number; lacked: number }> {
  const { fleet, arms } = cell;
  const targets = listTargets(fleet);
  const scored = { devices: [] as Scored[], steps: 0, lacked: 0 };
  for (const [device, { ref, future }] of fleet.devices.entries()) {
    const truth = await readTruth(ref, future, fleet.protocol, blobs);
    const kept = await readKept(fleet, [{ streams: arms[0].statics! }, ...arms], device, blobs);
    const yours = takeYours(cell, device);
    const scorers = [yours, ...kept.forecasts].map((ofArm) => scoreBeside(truth, ofArm, yours, fleet));
    const { count } = scorers[0].sums();
    const real = kept.scored.map((readings) => takeReadings(readings, targets).filter(Number.isFinite).length);
    scored.steps += count;
    scored.lacked += sum(real) - count;
    if (count === 0) continue;
    const [accuracy, { mse: staticMse }, ...others] = scorers.map((scorer) => scorer.accuracy());
    const row: DeviceResult = {
      ...arms[0].results[device],
      ...NO_COSTS,
      ...NO_FIRMWARE,
      ...measuresOf(accuracy),
      arm: YOURS,
      runs: YOURS,
      model: YOURS,
      task: "",
      mse: accuracy.mse,
      staticMse,
      benefit: benefitOf(accuracy.mse, staticMse),
    };
    scored.devices.push({ row, arms: others });
  }
  return scored;
}

function describeLack({ steps, lacked, lackedDevices }: Against): string {
  if (lacked === 0) return `Yours lacked none of the ${steps} steps that the run scores.`;
  const wholly = lackedDevices > 0 ? `, with all those of ${countOf(lackedDevices, "device")}` : "";
  return `Yours lacked ${lacked} of the ${steps + lacked} steps that the run scores (${tenths((100 * lacked) / (steps + lacked))}%)${wholly}, so set it beside the other arms only where they are scored on the same steps.`;
}

export async function addYours(findings: Findings, cells: CellWithYours[], blobs: Blobs): Promise<Findings> {
  const scored = [];
  for (const cell of cells) scored.push(await scoreCell(cell, blobs));
  const devices = scored.flatMap((cell) => cell.devices);
  const [{ fleet, arms, yours }] = cells;
  if (devices.length === 0)
    return { ...findings, answer: `${findings.answer} No forecast in ${yours.path} is of a step with a real reading.` };
  const rows = devices.map(({ row }) => row);
  const arm = summarizeArm(rows, startResampling(fleet));
  const lead = findings.arms.find(({ name }) => name === findings.headline.arm)!;
  const against: Against = {
    file: yours.path,
    column: yours.column,
    steps: sum(scored.map(({ steps }) => steps)),
    lacked: sum(scored.map(({ lacked }) => lacked)),
    lackedDevices: lead.devices - arm.devices,
  };
  const beside = arms.map(({ name }, at) => {
    const accuracies = devices.map((device) => device.arms[at]);
    const cuts = accuracies.map(({ mse }, device) => benefitOf(mse, rows[device].mse));
    const cut = estimateOver(rows, cuts, startResampling(fleet));
    const better = countDevices(
      rows,
      cuts.map((percent) => percent > TIE_POINTS),
    );
    const error = mean(accuracies.map(({ mse }) => mse));
    const row = {
      arm: name,
      error,
      ...errorsInUnit(summarizeMeasures(accuracies.map(measuresOf))),
      ...intervalOf("benefit", cut),
      better,
      p: testOver(rows, cuts),
    };
    return { name, cut, better, row };
  });
  const { cut, better } = beside.find(({ name }) => name === lead.name)!;
  const answer = compact([
    findings.answer,
    `Against your forecasts (${quote(yours.column)} in ${yours.path}), on the same steps, ${lead.name} ${gained({ benefit: cut })}, and was better on ${fewDigits(better)} of ${countOf(arm.devices, "device")}.`,
    describeLack(against),
    !yours.hasCutoffs &&
      "That file has no column cutoff, so nothing shows that its forecasts were made as early as ours.",
  ]);
  const added = {
    devices: rows,
    cells: cellsTable(compact(scored.map((cell) => cell.devices.length > 0 && cell.devices.map(({ row }) => row))))
      .rows,
  };
  return {
    ...findings,
    answer: answer.join(" "),
    arms: [...findings.arms, arm],
    against,
    tables: [
      ...findings.tables,
      {
        name: "against",
        title:
          "On the steps that your forecasts cover. Benefit is the median cut in a device's squared error against yours.",
        rows: [{ arm: YOURS, error: arm.mse, ...errorsInUnit(arm) }, ...addHolm(beside.map(({ row }) => row))],
      },
    ],
    records: findings.records.map(({ name, rows: kept }) => ({
      name,
      rows: name === "devices" || name === "cells" ? [...kept, ...added[name]] : kept,
    })),
  };
}
