// What a reader must know about commissioning before trusting a table.
import { countOf } from "../../reports/format.ts";
import { mean, median } from "../../reports/statistics.ts";
import type { Commissioning } from "../../reports/summary.ts";
import type { Commissioned } from "./commission.ts";

function noteOn({ deployment, warmup, tuning }: Commissioned): string | undefined {
  if (deployment.level === "undeployable") return `cannot be deployed, and scored as naive: ${deployment.reason}`;
  if (deployment.level === "static") return `left static, since no way of adapting fits: ${deployment.reason}`;
  if (warmup && !warmup.canTune)
    return `not tuned, for want of 10 real validation windows: given ${warmup.steps} warmup steps and the shared rate`;
  if (tuning?.rate === null) return "not tuned, since every rate diverged in rehearsal: given the shared rate";
  return undefined;
}

export function notesOn(devices: Commissioned[]): string[] {
  const counts = new Map<string, number>();
  for (const note of devices.map(noteOn)) if (note) counts.set(note, (counts.get(note) ?? 0) + 1);
  return [...counts].map(([note, count]) => `${countOf(count, "device")} ${note}.`);
}

export function commissioningOf(devices: Commissioned[]): Commissioning | null {
  const warmups = devices.flatMap(({ warmup }) => warmup ?? []);
  if (warmups.length === 0) return null;
  return {
    medianWarmupSteps: median(warmups.map(({ steps }) => steps)),
    meanStepsRun: mean(warmups.map(({ curve }) => curve[curve.length - 1].steps)),
    cannotTune: warmups.filter(({ canTune }) => !canTune).length,
    peakBytes: warmups.reduce((most, { peakBytes }) => Math.max(most, peakBytes), 0),
  };
}
