// What a reader must know before trusting a table.
import { countOf, fewDigits } from "../../../common/format.ts";
import { mean, median } from "../../../common/statistics.ts";
import type { DeviceResult } from "../../../reports/results.ts";
import type { ArmSummary, Commissioning, Screening } from "../../../reports/summary.ts";
import { keptInPhase } from "../../../simulator/commissioning/warmup.ts";
import type { Commissioned } from "../deploy/deploy.ts";
import type { Fleet } from "../fleet/fleet.ts";

const MOST_ARMS_NAMED = 6;

function noteOn({ deployment, warmup, tuning }: Commissioned): string | undefined {
  if (deployment.level === "undeployable") return `cannot be deployed, and scored as naive: ${deployment.reason}`;
  if (deployment.level === "static") return `left static, since no way of adapting fits: ${deployment.reason}`;
  if (warmup?.together?.kept === 0)
    return "warmed up alone, since too few updates got through to train the fleet's model";
  if (warmup?.together?.refused)
    return `commissioned in rounds that refused ${countOf(warmup.together.refused, "update")} as not finite`;
  if (warmup && !warmup.canTune) {
    const given =
      warmup.steps === 0
        ? "the model's usual constants"
        : `${warmup.together ? "" : `${warmup.steps} warmup steps and `}the shared rate`;
    return `not tuned, for want of 10 real validation windows: given ${given}`;
  }
  if (tuning?.chosen === null && tuning.operations === 0)
    return "not tuned, since rehearsal is shorter than one period between updates: given the shared rate";
  if (tuning?.chosen === null) return "not tuned, since every rate diverged in rehearsal: given the shared rate";
  return undefined;
}

/** Answers for a run in which no device adapted, with what one of them needs against what it has. */
export function explainNoAdapting(devices: Commissioned[]): string {
  const held = devices.map(({ deployment }) => deployment).find((deployment) => deployment.level !== "adaptive");
  if (!held) return "No device adapted in this run.";
  return held.level === "static"
    ? `No device adapted, since no way of adapting fits: ${held.reason}.`
    : `No device adapted, since the model does not fit: ${held.reason}. A device with no model is scored as the naive forecast, which repeats the last day.`;
}

/** One note for all the arms that have some of a count. */
function byArm(arms: ArmSummary[], count: (arm: ArmSummary) => number, lead: string): string[] {
  const counted = arms.filter((arm) => count(arm) > 0).map((arm) => `${fewDigits(count(arm))} in ${arm.name}`);
  const more =
    counted.length > MOST_ARMS_NAMED ? `, and some in ${countOf(counted.length - MOST_ARMS_NAMED, "other arm")}` : "";
  return counted.length > 0 ? [`${lead}: ${counted.slice(0, MOST_ARMS_NAMED).join(", ")}${more}.`] : [];
}

/** For an arm that needs more memory than the rest: the devices that therefore run less than they do in `usual`. */
export function squeezed(arm: DeviceResult[], usual: DeviceResult[], why: string): string[] {
  const less = arm.filter(
    ({ subset, optimizer }, at) => subset !== usual[at].subset || optimizer !== usual[at].optimizer,
  );
  const count = new Set(less.map(({ data, device }) => `${data}\n${device}`)).size;
  const frozen = less.some(({ runs }) => runs !== "adaptive") ? ", or not at all" : "";
  return count > 0
    ? [
        `To make room for ${why}, ${countOf(count, "device")} in ${arm[0].arm} adapt in a lesser way than in ${usual[0].arm}${frozen}.`,
      ]
    : [];
}

/** A model that could not be validated is far from its best, and adapting gains by that with no drift at all. */
export function warnOfShortHistory(devices: Commissioned[]): string[] {
  const warmups = devices.flatMap(({ warmup }) => warmup ?? []);
  const unfinished = warmups.filter(({ canTune, together }) => !canTune && !together?.kept);
  if (2 * unfinished.length <= warmups.length) return [];
  return [
    "Most devices had too little history to validate a model or teach it the issue hour, so much of any gain is from finishing its training, and not from drift.",
  ];
}

export function notesOnZeroLoad(results: DeviceResult[]): string[] {
  const count = new Set(results.flatMap(({ data, device, cvRmse }) => (cvRmse === null ? `${data}\n${device}` : [])))
    .size;
  return count > 0
    ? [`CV-RMSE and NMBE leave out ${countOf(count, "device")} whose readings in the test are all zero.`]
    : [];
}

export function notesOnScreening(screening: Screening | null): string[] {
  if (!screening) return [];
  const { before, unscored, screened, devices, newLevels, beforeGathering } = screening;
  return [
    beforeGathering > 0 && `Error codes taken as gaps before the readings were gathered: ${beforeGathering}.`,
    devices > 0 &&
      `Wild readings on ${countOf(devices, "device")} were taken as gaps: ${before} before the drift start, and ${unscored} after it, which are not scored. The devices themselves screened ${countOf(screened, "reading")} during the test. --screen off keeps them all.`,
    newLevels > 0 &&
      `${countOf(newLevels, "device")} moved to a new level and rescaled. Errors stay in the unit of the history, so a level that really grew can dominate a mean.`,
  ].filter((note) => note !== false);
}

export function writeNotes(fleets: Fleet[], devices: Commissioned[], arms: ArmSummary[], where?: string): string[] {
  const counts = new Map<string, number>();
  for (const note of devices.map(noteOn)) if (note) counts.set(note, (counts.get(note) ?? 0) + 1);
  const scope = fleets.length > 1 ? `Over ${fleets.length} cells, ` : "";
  return [
    ...[...counts].map(([note, count]) => `${scope}${countOf(count, "device")} ${where ? `${where} ` : ""}${note}.`),
    ...byArm(arms, ({ blownUp }) => blownUp, "Devices with over 10 times their static error, which dominate a mean"),
    ...byArm(arms, ({ rounds }) => rounds?.refused ?? 0, "Updates refused in rounds during the test, as not finite"),
    ...byArm(arms, ({ resets }) => resets, "Times that a device diverged and returned to its checkpoint"),
    ...byArm(
      arms,
      ({ ratesAtEdge }) => ratesAtEdge,
      "Devices whose rate is at an edge of the grid, beyond which a better one may lie (widen --rates)",
    ),
    ...(fleets[0].scenario.preset
      ? ["The paper's tables use --device file, which trains one model on all of a file's meters."]
      : []),
  ];
}

/** `peaks` are those of the arms, which may commission more than `devices` did. */
export function summarizeCommissioning(devices: Commissioned[], peaks: number[]): Commissioning | null {
  const warmups = devices.flatMap(({ warmup }) => warmup ?? []);
  if (warmups.length === 0) return null;
  return {
    medianWarmupSteps: median(warmups.map(({ steps }) => steps)),
    medianStepsInPhase: median(warmups.map((warmup) => keptInPhase(warmup)?.steps ?? 0)),
    meanStepsRun: mean(warmups.map(({ curve }) => curve[curve.length - 1].steps)),
    cannotTune: warmups.filter(({ canTune }) => !canTune).length,
    peakBytes: [...warmups.map(({ peakBytes }) => peakBytes), ...peaks].reduce((a, b) => Math.max(a, b)),
    together: [...new Set(warmups.flatMap(({ together }) => together ?? []))],
  };
}
