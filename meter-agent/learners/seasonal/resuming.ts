// Commissioning fits a learner on the start of a history for a trial or a range, and then on all of it. The fits agree
// up to the shorter one's last forecast, so a later fit starts from there. Its result and its counted operations are the same.
import type { Allocation } from "../../program/budget.ts";
import type { Arena } from "../../targets/wasm/arena.ts";
import type { FitHistory, Stored } from "../learner.ts";

/** A fit has issued so many forecasts, has learned from so many windows, and has counted these operations for that. */
type Progress = { issued: number; observed: number; operations: number };

/** `given` are the weights, the state and the origins that led to it. */
type Pause = Progress & { given: (Float32Array | Int32Array)[]; memory: Int32Array[] };

/** Only the newest history has pauses, since a device's tasks stand together. A series is never given two surroundings. */
let pauses = new WeakMap<object, Map<string, Pause>>();

type Resuming = {
  /** Loads the memory of an earlier fit that began alike, if there was one, and returns how far that had come. */
  resume(): Progress | undefined;
  /** This is to be called just before a forecast. */
  pause(progress: Progress): void;
};

/** `settings` and `stored` are all that the fit starts from, and `needs` all the memory that it changes. */
export function startResuming(
  { series, origins }: FitHistory,
  settings: object,
  { weights, state }: Required<Pick<Stored, "weights" | "state">>,
  arena: Arena,
  needs: Allocation[],
): Resuming {
  if (!pauses.has(series)) pauses = new WeakMap([[series, new Map()]]);
  const ofHistory = pauses.get(series)!;
  const key = JSON.stringify(settings);
  const given = [weights, state, origins];
  const views = needs.map(({ name }) => arena.view(name, Int32Array));
  return {
    resume() {
      const pause = ofHistory.get(key);
      if (!pause?.given.every((earlier, part) => earlier.every((value, at) => Object.is(value, given[part][at]))))
        return undefined;
      for (const [at, view] of views.entries()) view.set(pause.memory[at]);
      return pause;
    },
    pause(progress) {
      const memory = views.map((view) => view.slice());
      ofHistory.set(key, { ...progress, given: [weights, state, origins.subarray(0, progress.issued + 1)], memory });
    },
  };
}
