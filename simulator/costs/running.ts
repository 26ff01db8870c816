// This file gives what running its firmware costs a device: for each call, over a test, and in a year.
import { DAY } from "../../common/time.ts";
import { issueStride, learningStride, windowSpan } from "../../meter-agent/device/windows.ts";
import { type Firmware, partsOf } from "../../meter-agent/firmware.ts";
import { addWork, repeatWork } from "../../meter-agent/program/work.ts";
import { schedules } from "../../meter-agent/registry.ts";
import { designUnder, type Protocol, shapeOf } from "../protocol.ts";
import type { Order } from "../replay/drivers.ts";
import type { StreamResult } from "../replay/replay.ts";
import { estimateArithmetic, estimateTraining } from "./estimates.ts";
import { type Cost, joulesOf, type Profile } from "./profiles.ts";

export const DAYS_A_YEAR = 365;

/** A stream in an `order` other than clean forecasts at every step, and takes in a window at each. */
export type Running = { firmware: Firmware; protocol: Protocol; channels: number; order?: Order };

function listStrides({ protocol, order = "clean" }: Running): [issue: number, learning: number] {
  return order === "clean" ? [issueStride(protocol), learningStride(protocol)] : [1, 1];
}

type Counts = Pick<StreamResult, "windows" | "updates" | "updateOperations" | "operationsEach" | "radio">;

/** `forecast` and `update` are of one each. The other two are of all, and forecasting includes taking the readings. */
export type RunningCosts = Record<"forecast" | "update" | "forecasting" | "learning", Cost>;

export function countRunning(running: Running, counts: Counts): RunningCosts {
  const { firmware, protocol, channels } = running;
  const { windows, updates, updateOperations, operationsEach, radio } = counts;
  const { work, readingWork, ...design } = designUnder(protocol, firmware, channels);
  const { adaptive } = partsOf(firmware);
  const [issueSteps, learningSteps] = listStrides(running);
  const steps = windows * issueSteps;
  const observing = repeatWork(steps / learningSteps, work.window);
  const forecasting = addWork(repeatWork(windows, work.forecast), repeatWork(steps, readingWork));
  // An update whose length depends on the readings is estimated from its operations.
  const estimate = (operations: number): Cost["work"] =>
    design.updateOperations === null
      ? estimateTraining(operations, adaptive!.model, shapeOf(protocol, channels)).work
      : {};
  const learning = addWork(
    observing,
    repeatWork(updates, work.update),
    estimate(updateOperations),
    estimateArithmetic(radio?.operations ?? 0).work,
  );
  return {
    forecast: { operations: operationsEach.forecast, work: work.forecast },
    update: {
      operations: operationsEach.update,
      work: adaptive ? addWork(readingWork, work.window, work.update, estimate(operationsEach.update)) : {},
    },
    forecasting: {
      operations: windows * operationsEach.forecast,
      work: adaptive ? forecasting : addWork(forecasting, observing),
    },
    learning: { operations: updateOperations, work: adaptive ? learning : {} },
  };
}

/** Scales the energy of a test of so many forecasts to a year. */
export function countYearlyJoules(
  { forecasting, learning }: RunningCosts,
  windows: number,
  running: Running,
  profile: Profile,
): number {
  const days = (windows * listStrides(running)[0] * running.protocol.interval) / DAY;
  return ((joulesOf(forecasting, profile) + joulesOf(learning, profile)) * DAYS_A_YEAR) / days;
}

/** Returns the most that a year can take, as a test of so many steps would report it. Only a period can limit updates. */
export function boundYearlyJoules(running: Running, testSteps: number, profile: Profile): number {
  const { firmware, protocol, channels } = running;
  const { forecastOperations, updateOperations, windowOperations = 0 } = designUnder(protocol, firmware, channels);
  const schedule = partsOf(firmware).adaptive?.schedule;
  const windows = Math.max(1, Math.floor((testSteps - windowSpan(protocol)) / issueStride(protocol)) + 1);
  const learned = (windows * issueStride(protocol)) / learningStride(protocol);
  const updates = Math.ceil(learned / (schedule && schedules[schedule.name].isPeriodic ? schedule.parameter : 1));
  const update = updateOperations ?? Number.POSITIVE_INFINITY;
  const costs = countRunning(running, {
    windows,
    updates,
    updateOperations: updates * (update - windowOperations) + learned * windowOperations,
    operationsEach: { forecast: forecastOperations, update },
  });
  return countYearlyJoules(costs, windows, running, profile);
}
