// This learner wraps another in the guard, which rules/guard.ts describes.

import { records } from "#built";
import { forecastGuarded, observeGuarded, type Trust } from "../device/rules/guard.ts";
import { describeSpare } from "../device/windows.ts";
import type { Allocation } from "../program/budget.ts";
import { wire } from "../program/wiring.ts";
import { addWork, extendWork } from "../program/work.ts";
import { type Frozen, frozenPart } from "./frozen.ts";
import type { Adapting, Learner } from "./learner.ts";

/** The frozen model that a guard falls back on has a lookback of its own. */
export type Fallback = Frozen & { lookback: number };

export type Guard<Inner = { learner: string; model: string } & Partial<Adapting>> = {
  learner: "guard";
  inner: Inner;
  fallback: Fallback;
};

/** Says whether the guard needs a checkpoint besides that of the model which it guards, at `lookback`. */
export function isOtherModel(fallback: Fallback | undefined, model: string, lookback: number): boolean {
  return fallback !== undefined && (fallback.model !== model || fallback.lookback !== lookback);
}

const PREFIX = "guard.";
/** Each step of a forecast takes three operations to blend it, and five to add it to the sums. */
const OPERATIONS_EACH = 8;

export const guard: Learner<Guard> = {
  program(settings, { shape, windows, programOf }) {
    const { model, lookback } = settings.fallback;
    const inner = programOf(settings.inner);
    const beside = isOtherModel(settings.fallback, settings.inner.model, shape.lookback)
      ? undefined
      : settings.inner.adaptation?.subset;
    const frozen = frozenPart(PREFIX, model, { ...shape, lookback }, beside);
    const steps = shape.channels * shape.horizon;
    const buffer = (name: string, bytes: number): Allocation => ({ name: PREFIX + name, kind: "buffers", bytes });
    return {
      needs: [
        ...inner.needs,
        ...frozen.needs,
        buffer("base", 4 * steps * windows.slots),
        buffer("lead", 4 * steps * windows.slots),
        describeSpare(`${PREFIX}spare`, windows, 4 * steps),
        buffer("sums", records.Trust.bytes),
      ],
      history: Math.max(inner.history, lookback),
      forecastOperations: inner.forecastOperations + frozen.forecastOperations + OPERATIONS_EACH * steps,
      updateOperations: inner.updateOperations,
      windowOperations: inner.windowOperations,
      readingWork: inner.readingWork,
      work: extendWork(inner.work, {
        forecast: addWork(frozen.work.forecast, { arithmetic: 3 * steps }),
        window: { score: steps, multiplyAdd: steps },
      }),
      start(device, stored) {
        const { arena, recent, sizes } = device;
        const fallback = frozen.start(device, { weights: beside ? stored.weights : stored.guard! });
        const adapted = inner.start(device, stored);
        const [bases, shifts, spare] = ["base", "lead", "spare"].map((name) => arena.floats(PREFIX + name));
        const [trust] = arena.records<Trust>(`${PREFIX}sums`, "Trust");
        return {
          ...adapted,
          forecast: wire(forecastGuarded, fallback.forecast, adapted.forecast, bases, shifts, spare, trust, steps),
          observe: wire(
            observeGuarded,
            adapted.observe ?? null,
            bases,
            shifts,
            trust,
            recent.values,
            recent.real,
            sizes,
          ),
        };
      },
    };
  },
};
