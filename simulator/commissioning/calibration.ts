// A range is sized in commissioning, by running the whole device over the end of its history.
import type { Firmware } from "../../meter-agent/firmware.ts";
import type { Stored } from "../../meter-agent/learners/learner.ts";
import { saveRange } from "../../meter-agent/learners/range.ts";
import { rehearsalOrigins } from "../protocol.ts";
import type { Watcher } from "../replay/replay.ts";
import type { Prepared } from "./prepare.ts";
import { startTrial, type TrialSpec } from "./trial.ts";

/** `range` is what the device's range starts the test from. A history too short for one window gives none. */
export type Calibration = { range?: number[]; operations: number };

export function calibrateRange(
  device: Prepared & { id: string },
  stored: Partial<Stored>,
  spec: TrialSpec<Firmware>,
  onForecast?: Watcher,
): Calibration {
  const [first] = rehearsalOrigins(device.series.length, spec.protocol);
  if (first === undefined) return { operations: 0 };
  const { playback, operations } = startTrial(first, device, stored, spec, onForecast);
  try {
    while (!playback.ended) playback.step();
    const { windows, updateOperations, operationsEach } = playback.costs();
    return {
      range: saveRange(playback.agent.arena),
      operations: operations + updateOperations + windows * operationsEach.forecast,
    };
  } finally {
    playback.release();
  }
}
