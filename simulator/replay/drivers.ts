// How the replay loop reaches a device: as a real one is reached, or in the two ways that the leakage study compares.

import { Agent, type Start } from "../../meter-agent/device/agent.ts";
import { condition, type Scale } from "../../meter-agent/device/conditioner.ts";
import { isCollapsed } from "../../meter-agent/device/rules/screen.ts";
import { readProspect } from "../../meter-agent/device/surroundings.ts";
import { issueStride, listSizes, windowSpan } from "../../meter-agent/device/windows.ts";
import { designDevice, type Firmware } from "../../meter-agent/firmware.ts";
import type { UpdateCost } from "../../meter-agent/learners/learner.ts";
import type { Budget } from "../../meter-agent/program/budget.ts";
import { arenaWithSeries } from "../../meter-agent/targets/wasm/arena.ts";
import { designUnder, firstGiven, learningOrigins, type Protocol, safeguardsOf, stuckAfter } from "../protocol.ts";
import { drawFault, drawWindowFaults, type Field, JUMP, reported } from "./field-faults.ts";
import type { Range } from "./range-scorer.ts";
import { realOnly, type Truth } from "./scorer.ts";

/**
 * `clean` follows the schedule of issues. The others move one step at a time: `leaky` trains on the window just scored,
 * whose target the next forecasts overlap, and `delayed` on the one that ended at the origin.
 */
export type Order = "clean" | "leaky" | "delayed";

/** `range` is what a device's range learned in commissioning. */
export type DriverSpec = {
  protocol: Protocol;
  firmware: Firmware;
  budget: Budget;
  order: Order;
  field?: Field;
  range?: number[];
};

export interface Driver {
  /** The device itself, in a clean stream. */
  agent?: Agent;
  /** This counts the steps from one origin to the next. */
  stride: number;
  /** Forecasts before this step come from a model that no window of the test could have updated. */
  firstUpdate: number;
  /** A device that has a range writes that too. */
  forecast(origin: number, out: Float64Array, range?: Range): void;
  /**
   * Lets time pass from `origin` to the next one, and returns the step before which every reading has come. `onComplete`
   * hears of each window that is ready meanwhile, and of how many of its steps have come. It must call `learn`.
   */
  wait(origin: number, onComplete: (origin: number, arrivedSteps: number) => void): number;
  learn(origin: number): UpdateCost;
  resets(): number;
  /** Returns how many readings of the test the device has taken for wild. */
  screened(): number;
  release(): void;
}

function areOrdinary(readings: Float64Array, { range, mean, deviation }: Scale): boolean {
  for (let step = 0; range && step < readings.length; step++) {
    const reading = readings[step];
    if (reading < range.low || reading > range.high || isCollapsed(reading, mean, deviation)) return false;
  }
  return true;
}

function cleanDriver(truth: Truth, start: Start, { protocol, firmware, budget, field }: DriverSpec): Driver {
  const safeguards = safeguardsOf(protocol);
  const agent = new Agent(start, { firmware, budget, stuckAfter: stuckAfter(protocol), safeguards });
  const { jumpAt } = drawFault(truth, field);
  const channels = reported(truth, field);
  const drawFaults = drawWindowFaults(field, protocol);
  const { history } = designDevice(firmware, start.shape, safeguards);
  const first = firstGiven(
    channels.map((channel) => channel.subarray(0, truth.driftStart)),
    protocol,
  );
  // A reading that is neither a gap nor a repeat resets the conditioner, so what came before it need not be delivered.
  const resets = (step: number): boolean =>
    channels.every((channel) => Number.isFinite(channel[step]) && channel[step] !== channel[step - 1]);
  // A screen's state follows only from readings that are not ordinary.
  const isOrdinary = start.scales.every((scale, channel) =>
    areOrdinary(channels[channel].subarray(first, truth.driftStart), scale),
  );
  let delivered = isOrdinary ? Math.max(first, truth.driftStart - history) : first;
  while (delivered > first && !resets(delivered)) delivered--;
  function deliverUpTo(end: number): void {
    agent.push(channels, delivered, end, truth.surroundings);
    delivered = end;
  }
  deliverUpTo(truth.driftStart);
  const screenedBefore = agent.screened;
  const [stride, span] = [issueStride(protocol), windowSpan(protocol)];
  const clockOffset = (protocol.localStart ?? 0) - truth.driftStart;
  let now = truth.driftStart;
  /** Readings from step `late` on do not come yet. */
  function waitUntil(end: number, late: number): void {
    deliverUpTo(Math.min(end, late));
    for (now = Math.max(now, delivered); now < end; now++) agent.pass();
  }
  const [firstLearned = truth.driftStart] = learningOrigins(now, Math.min(truth.length, now + 3 * span), now, protocol);
  return {
    agent,
    stride,
    firstUpdate: firstLearned + span,
    forecast(origin, out, range) {
      agent.forecast(
        out,
        origin + clockOffset,
        agent.entries.lookAhead && readProspect(truth.surroundings, origin, protocol),
      );
      if (range) agent.entries.range!(out, range.low, range.high);
      // A device that has followed a jump forecasts in the new unit, and the scorer keeps the true one.
      for (let at = 0; delivered > jumpAt && at < out.length; at++)
        if (agent.isAtNewLevel(Math.floor(at / protocol.horizon)))
          for (const values of range ? [out, range.low, range.high] : [out]) values[at] /= JUMP;
    },
    wait(origin, onComplete) {
      const { reboots, lateSteps } = drawFaults();
      const next = Math.min(truth.length, origin + stride);
      const late = Math.max(origin, next - Math.min(history, lateSteps));
      const complete = (): void => onComplete(now - span, span - (now - delivered));
      while (now + agent.stepsToLearn < next) {
        waitUntil(now + agent.stepsToLearn, late);
        complete();
      }
      waitUntil(next, late);
      if (reboots) agent.reboot();
      if (agent.stepsToLearn === 0) complete();
      return delivered;
    },
    learn: () => agent.learn(),
    resets: () => agent.resets,
    screened: () => agent.screened - screenedBefore,
    release: () => agent.release(),
  };
}

/** An agent cannot leak, so this hands the whole series to a bare learner, which updates at every step. */
function overlappingDriver(truth: Truth, { shape, scales, weights }: Start, spec: DriverSpec): Driver {
  const design = designUnder(spec.protocol, spec.firmware, shape.channels);
  const whole = condition(realOnly(truth), scales, null);
  const [arena, series] = arenaWithSeries(design.needs, whole);
  const tally = { operations: 0, resets: 0 };
  const sizes = listSizes(shape, design.history, series.length, 1);
  const learner = design.start({ arena, recent: series, sizes, tally }, { weights });
  const normalized = new Float32Array(shape.channels * shape.horizon);
  const span = windowSpan(shape);
  return {
    stride: 1,
    firstUpdate: truth.driftStart + 1,
    forecast(origin, out) {
      learner.forecast(origin, normalized, 0);
      for (let at = 0; at < out.length; at++) {
        const { mean, deviation } = scales[Math.floor(at / shape.horizon)];
        out[at] = mean + normalized[at] * deviation;
      }
    },
    wait(origin, onComplete) {
      onComplete(spec.order === "delayed" ? origin - span : origin, span);
      return origin + 1;
    },
    learn(origin) {
      learner.observe?.(origin, 0);
      const updated = learner.learn?.(origin) ?? false;
      const { operations } = tally;
      tally.operations = 0;
      return { operations, updated };
    },
    resets: () => tally.resets,
    screened: () => 0,
    release: () => arena.release(),
  };
}

export function createDriver(truth: Truth, start: Start, spec: DriverSpec): Driver {
  return (spec.order === "clean" ? cleanDriver : overlappingDriver)(truth, { ...start, range: spec.range }, spec);
}
