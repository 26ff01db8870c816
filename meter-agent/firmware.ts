// What runs on a device: a tree of learners, as plain JSON, such as a guard around a model that adapts.
import { records } from "#built";
import { listConditionerNeeds } from "./device/conditioner.ts";
import { type Sharing, type SharingDesign, sharingDesign } from "./device/sharing.ts";
import {
  describeSpare,
  isPlain,
  issueStride,
  measureWindowRoom,
  type WindowRoom,
  windowSpan,
} from "./device/windows.ts";
import { type Frozen, frozen } from "./learners/frozen.ts";
import { type Gathering, gathering } from "./learners/gathering.ts";
import { type Gradient, gradient } from "./learners/gradient.ts";
import { type Fallback, type Guard, guard } from "./learners/guard.ts";
import { type LastWeek, lastWeek } from "./learners/last-week.ts";
import type { Adapting, Learner, Plugged, Program, Safeguards, Setting } from "./learners/learner.ts";
import { type Memory, memory, type Remembering } from "./learners/memory.ts";
import { type Naive, naive } from "./learners/naive.ts";
import { withRange } from "./learners/range.ts";
import { type Ridge, ridge } from "./learners/ridge.ts";
import { type Seasonal, seasonal } from "./learners/seasonal/seasonal.ts";
import type { Shape } from "./models/model.ts";
import type { Allocation } from "./program/budget.ts";
import { addWork, extendWork, type Work } from "./program/work.ts";
import { models, optimizers, schedules } from "./registry.ts";
import type { Adaptation } from "./targets/trainer.ts";

export const LEARNERS: Record<string, Learner<object>> = {
  naive,
  "last-week": lastWeek,
  frozen,
  gradient,
  gathering,
  memory,
  ridge,
  seasonal,
  guard,
};

export type Adaptive = Gradient | Gathering | Remembering | Ridge | Seasonal | Plugged;
export type ModelFirmware = Frozen | Adaptive | Guard<Frozen | Adaptive>;
export type Firmware = Naive | LastWeek | ModelFirmware;

/** An adapting device may do these things besides. */
export type Extras = { fallback?: Fallback; sharing?: Sharing; memory?: Memory };

export function isSolved(model: string): boolean {
  return models[model].solved !== undefined;
}

/** Says whether the model can start from a prior that is solved from the fleet's sums. */
export function hasPrior(model: string): boolean {
  return models[model]?.measurePrior !== undefined;
}

/** Says whether a fit needs what the model's first checkpoint holds: trained weights, or the fleet's prior. */
export function startsFromWarmup(model: string): boolean {
  return !isSolved(model) || hasPrior(model);
}

/** A solved model with a network has no way to train it alone. */
export function needsFleet(model: string): boolean {
  return models[model].rowWidth !== undefined;
}

/** A plug-in's learner takes one window at a time, and so cannot follow a schedule that gathers them. */
export function isPlugged(model: string): boolean {
  return models[model]?.solved?.learner.startsWith("plugin:") ?? false;
}

/** Returns the learner that has the settings by which the model adapts. */
export function tunerOf(model: string): Learner<object> & Required<Pick<Learner<object>, "grid" | "usual">> {
  return LEARNERS[models[model].solved?.learner ?? "gradient"] as Required<Learner<object>>;
}

/** Takes the learner that suits the model, the memory and the schedule. */
export function buildAdaptive(
  { model, adaptation, schedule, sharing, memory }: Adapting & Pick<Extras, "memory">,
  setting: Setting,
): Adaptive {
  const learner =
    models[model].solved?.learner ?? (memory ? "memory" : schedules[schedule.name].gathers ? "gathering" : "gradient");
  return { learner, model, adaptation, schedule, sharing, memory, ...setting } as Adaptive;
}

export function settingOf(adaptive: Adaptive): Setting {
  if ("settings" in adaptive) return { settings: adaptive.settings };
  return "rate" in adaptive ? { rate: adaptive.rate } : { discount: adaptive.discount, penalty: adaptive.penalty };
}

export function withGuard(inner: Frozen | Adaptive, fallback: Fallback | undefined): ModelFirmware {
  return fallback ? { learner: "guard", inner, fallback } : inner;
}

/** `inner` is the firmware without its guard. It is `adaptive` too if it learns. */
type Parts<Inner> = { inner: Inner; model?: string; adaptive?: Adaptive; fallback?: Fallback };

export function partsOf(firmware: ModelFirmware): Parts<Frozen | Adaptive> & { model: string };
export function partsOf(firmware: Firmware): Parts<Exclude<Firmware, { learner: "guard" }>>;
export function partsOf(firmware: Firmware): Parts<Firmware> {
  if (firmware.learner === "guard") return { ...partsOf(firmware.inner), fallback: firmware.fallback };
  const adaptive = "schedule" in firmware ? firmware : undefined;
  return { inner: firmware, model: "model" in firmware ? firmware.model : undefined, adaptive };
}

/** Returns the windows of a period if an update learns from all of them, and else 0. */
export function periodWindows(firmware: Firmware): number {
  const { adaptive } = partsOf(firmware);
  const isByPeriod = adaptive && (adaptive.learner === "memory" || schedules[adaptive.schedule.name].gathers);
  return isByPeriod ? adaptive.schedule.parameter : 0;
}

/** `needs` are the whole device's. `kept` is the steps of each channel that it holds, and `readingWork` is of one step. */
export type Design = Program & { readingWork: Work; kept: number; windows: WindowRoom; sharing?: SharingDesign };

/** Every built-in schedule gets the same room, so that what fits under one fits under another. */
const FEWEST_SCHEDULE_NUMBERS = 2;

export function programOf(
  node: { learner: string },
  shape: Shape,
  safeguards: Safeguards,
  windows = measureWindowRoom(shape, true, false),
): Program {
  const { model } = node as Frozen;
  const freeze = node.learner === "frozen" && LEARNERS[models[model].solved?.learner ?? "frozen"].freeze;
  return (freeze || LEARNERS[node.learner].program)(node as Frozen, {
    shape,
    safeguards,
    windows,
    programOf: (inner) => programOf(inner, shape, safeguards, windows),
  });
}

/** A design holds no state, and each replay asks for its own several times. */
const designs = new WeakMap<Firmware, Map<string, Design>>();

/** A device that may be asked at `anyStep` has room for forecasts off its schedule. */
export function designDevice(firmware: Firmware, shape: Shape, safeguards: Safeguards, anyStep = false): Design {
  return designs
    .getOrInsertComputed(firmware, () => new Map())
    .getOrInsertComputed(JSON.stringify([shape, safeguards, anyStep]), () =>
      buildDesign(firmware, shape, safeguards, anyStep),
    );
}

function buildDesign(firmware: Firmware, shape: Shape, safeguards: Safeguards, anyStep: boolean): Design {
  const { adaptive, fallback } = partsOf(firmware);
  const windows = measureWindowRoom(shape, Boolean(adaptive ?? fallback ?? safeguards.coverage), anyStep);
  const program = withRange(programOf(firmware, shape, safeguards, windows), { shape, safeguards, windows });
  const kept = program.history + (windows.slots > 0 ? windowSpan(shape) : shape.horizon);
  // Under plain timing, three counters are all that a device must remember of its clock.
  const clockKind = isPlain(shape) ? "uncounted" : "buffers";
  const forecastBytes = shape.channels * 4 * shape.horizon;
  const buffer = (name: string, bytes: number): Allocation => ({ name, kind: "buffers", bytes });
  const needs: Allocation[] = [
    ...program.needs,
    ...listConditionerNeeds(shape.channels, Boolean(safeguards.levelAfter)),
    buffer("values", shape.channels * 4 * kept),
    buffer("real", shape.channels * 4 * kept),
    buffer("forecast", windows.slots * forecastBytes),
    describeSpare("spare", windows, forecastBytes),
    { name: "clock", kind: clockKind, bytes: records.Clock.bytes },
    { name: "origins", kind: clockKind, bytes: 4 * windows.slots },
  ];
  const { channels, horizon } = shape;
  // The history moves once for each window: as it is forecast under plain timing, and else when its room is full.
  const moving = { shift: channels * program.history };
  const work = extendWork(program.work, {
    forecast: {
      call: 2,
      issue: channels * horizon,
      overlap: Number(issueStride(shape) < horizon),
      ...(isPlain(shape) && moving),
    },
    window: {
      ...(adaptive && { score: channels * horizon, choice: channels * horizon }),
      ...(!isPlain(shape) && moving),
    },
  });
  const readingWork = addWork(
    { call: 1, reading: channels, screening: safeguards.levelAfter ? channels : 0 },
    program.readingWork ?? {},
  );
  if (!adaptive) return { ...program, needs, kept, windows, work, readingWork };

  const numbers = Math.max(FEWEST_SCHEDULE_NUMBERS, schedules[adaptive.schedule.name].state.length);
  const sharing = adaptive.sharing && sharingDesign(adaptive.model, shape, adaptive.adaptation, adaptive.sharing);
  needs.push(buffer("schedule", 8 * numbers), ...(sharing?.needs ?? []));
  return { ...program, needs, kept, windows, work, readingWork, sharing };
}

/** "auto" leaves the choice to the budget. */
export type AdaptationRequest = { subset: string; optimizer: string };

/** Lists the adaptations that a request allows, in the order they are tried: each subset, widest first, with each optimizer. */
export function listAdaptations(model: string, request: AdaptationRequest): Adaptation[] {
  const allowed = (wanted: string, table: object): string[] => (wanted === "auto" ? Object.keys(table) : [wanted]);
  return allowed(request.subset, models[model].subsets).flatMap((subset) =>
    (isSolved(model) ? ["solve"] : allowed(request.optimizer, optimizers)).map((optimizer) => ({ subset, optimizer })),
  );
}
