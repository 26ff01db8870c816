// Runs a whole device, with any firmware, over the end of its history, as the test will run it over the rest.

import { meanError, type Sums } from "../../meter-agent/device/loss.ts";
import { windowSpan } from "../../meter-agent/device/windows.ts";
import { type Firmware, isSolved, type ModelFirmware, partsOf, periodWindows } from "../../meter-agent/firmware.ts";
import type { Stored } from "../../meter-agent/learners/learner.ts";
import { UNLIMITED } from "../../meter-agent/program/budget.ts";
import { moveStart, type Protocol, rehearsalOrigins, shapeFor } from "../protocol.ts";
import { Playback, type Watcher } from "../replay/replay.ts";
import { findFitted, fitUpTo, usualFit } from "./fitting.ts";
import { FEWEST_VALIDATION_WINDOWS, type Prepared, realValidationWindows } from "./prepare.ts";
import type { RehearsalResult } from "./rehearsal.ts";

export type TrialSpec<Tried = ModelFirmware> = { protocol: Protocol; firmware: Tried };

/**
 * `halves` are the errors on the earlier and the later windows. Those before the first is complete are not scored: a guard starts blind, and that
 * would weigh far more in a few weeks than it does over a test. A device that cannot tune has no errors, nor has one whose period outlasts them.
 */
export type TrialResult = RehearsalResult & { halves: (number | null)[]; peakBytes: number };

function errorBetween(before: Sums, after: Sums): number | null {
  const error = meanError({ squared: after.squared - before.squared, count: after.count - before.count });
  return Number.isFinite(error) ? error : null;
}

/**
 * Starts a device at step `first` of its history. A fit on the whole history has seen the windows from there, so a
 * learner is fitted anew on those before them, which takes the `operations`.
 */
export function startTrial(
  first: number,
  device: Prepared & { id: string },
  stored: Partial<Stored>,
  { protocol: ofTest, firmware }: TrialSpec<Firmware>,
  onForecast?: Watcher,
): { playback: Playback; operations: number } {
  const { scales, readings, surroundings, series } = device;
  const protocol = moveStart(ofTest, first - series.length);
  const { model } = partsOf(firmware);
  const settings = findFitted(firmware) ?? (model && isSolved(model) && usualFit(model));
  const { operations = 0, ...fitted } = settings ? fitUpTo(first, device, { protocol, settings }, stored.weights) : {};
  const playback = new Playback(
    {
      channels: readings,
      surroundings,
      real: series.real,
      length: series.length,
      driftStart: first,
      scales,
      wild: { before: 0, unscored: 0 },
    },
    {
      shape: shapeFor(model, protocol, scales.length),
      scales,
      weights: stored.weights!,
      guard: stored.guard,
      id: device.id,
      ...fitted,
    },
    { protocol, firmware, budget: UNLIMITED, order: "clean", newestTrained: 0 },
    onForecast,
  );
  return { playback, operations };
}

export function runTrial(device: Prepared & { id: string }, stored: Partial<Stored>, spec: TrialSpec): TrialResult {
  const [{ series }, { protocol, firmware }] = [device, spec];
  const origins = rehearsalOrigins(series.length, protocol);
  const seesNoPeriod = origins.length <= periodWindows(firmware) + 1;
  if (seesNoPeriod || realValidationWindows(series, protocol) < FEWEST_VALIDATION_WINDOWS)
    return { error: null, halves: [null, null], updates: 0, operations: 0, peakBytes: 0 };
  const { playback, operations } = startTrial(origins[0], device, stored, spec);
  try {
    const [opening, middle, end] = [origins[0] + windowSpan(protocol), origins[origins.length >> 1], series.length].map(
      (step) => {
        while (playback.origin < step && !playback.ended) playback.step();
        return playback.scorer.sums();
      },
    );
    const { windows, updates, updateOperations, operationsEach, footprint } = playback.costs();
    return {
      error: errorBetween(opening, end),
      halves: [errorBetween(opening, middle), errorBetween(middle, end)],
      updates,
      peakBytes: footprint.ramBytes + series.values.byteLength + series.real.byteLength,
      operations: operations + updateOperations + windows * operationsEach.forecast,
    };
  } finally {
    playback.release();
  }
}
