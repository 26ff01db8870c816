// This learner wraps a whole firmware, and puts a range around its forecast. rules/range.ts describes the range.
import { records } from "#built";
import {
  forecastKeepingWidths,
  observeRange,
  type RangeState,
  type UsualMiss,
  writeRange,
} from "../device/rules/range.ts";
import type { Channel } from "../device/rules/records.ts";
import type { Allocation } from "../program/budget.ts";
import { wire } from "../program/wiring.ts";
import { addWork, extendWork, repeatWork } from "../program/work.ts";
import type { Arena } from "../targets/wasm/arena.ts";
import type { DeviceContext, Program } from "./learner.ts";

const [STATES, MISSES, ISSUED] = ["range.states", "range.misses", "range.issued"];

/** A device that has seen no miss expects this one, in deviations. */
const FIRST_MISS = 0.4;
/** Each step of a forecast takes five operations to give it a range, and fifteen to adjust that. */
const OPERATIONS_EACH = 20;

/** Returns all that a device's range has learned, as float32 values. */
export function saveRange(arena: Arena): number[] {
  return [STATES, MISSES].flatMap((name) => [...arena.floats(name)]);
}

/** With nothing saved, the multiplier is the one that suits Laplace's distribution. */
function startRange(arena: Arena, coverage: number, saved: number[] | undefined): void {
  const [states, misses] = [arena.floats(STATES), arena.floats(MISSES)];
  if (saved) {
    states.set(saved.slice(0, states.length));
    misses.set(saved.slice(states.length));
    return;
  }
  misses.fill(FIRST_MISS);
  for (const state of arena.records<RangeState>(STATES, "RangeState"))
    Object.assign(state, { multiplier: -Math.log(1 - coverage), recentMiss: FIRST_MISS });
}

/** Returns the program as it is, unless the device is to have a range. */
export function withRange(inner: Program, { shape, safeguards, windows }: Omit<DeviceContext, "programOf">): Program {
  const { coverage } = safeguards;
  if (!coverage) return inner;
  const steps = shape.channels * shape.horizon;
  const keepsWidths = windows.slots > 1;
  const buffer = (name: string, bytes: number): Allocation => ({ name, kind: "buffers", bytes });
  const widening = { call: shape.channels, sum: steps, division: 4 * shape.channels };
  return {
    ...inner,
    needs: [
      ...inner.needs,
      buffer(STATES, records.RangeState.bytes * shape.channels),
      buffer(MISSES, records.UsualMiss.bytes * steps),
      buffer(ISSUED, keepsWidths ? 4 * steps * windows.slots : 0),
    ],
    forecastOperations: inner.forecastOperations + OPERATIONS_EACH * steps,
    work: extendWork(inner.work, {
      forecast: addWork(
        widening,
        repeatWork(steps, { issue: 1, arithmetic: 2, choice: 1 }),
        keepsWidths ? addWork(widening, { arithmetic: 2 * steps }) : {},
      ),
      window: addWork(widening, repeatWork(steps, { score: 1, term: 10, division: 2, comparison: 4 })),
    }),
    start(device, stored) {
      const { arena, recent, sizes } = device;
      const learner = inner.start(device, stored);
      startRange(arena, coverage, stored.range);
      const channels = arena.records<Channel>("conditioner", "Channel");
      const states = arena.records<RangeState>(STATES, "RangeState");
      const misses = arena.records<UsualMiss>(MISSES, "UsualMiss");
      const issued = keepsWidths ? arena.floats(ISSUED) : null;
      const [forecasts, observe] = [arena.floats("forecast"), learner.observe ?? null];
      return {
        ...learner,
        forecast: issued
          ? wire(forecastKeepingWidths, learner.forecast, sizes, states, misses, issued)
          : learner.forecast,
        observe: wire(
          observeRange,
          observe,
          sizes,
          channels,
          states,
          misses,
          issued,
          forecasts,
          recent.values,
          recent.real,
          coverage,
        ),
        range: wire(writeRange, sizes, channels, states, misses),
      };
    },
  };
}
