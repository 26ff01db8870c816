// The settings that can be settled only once the data's axis is known.
import { InputError } from "../../datasets/input-error.ts";
import { type Axis, formatDuration, formatTime, timeAt } from "../../datasets/time.ts";
import type { Budget } from "../../meter-agent/budget.ts";
import { traceModel } from "../../meter-agent/models/graph.ts";
import { models } from "../../meter-agent/registry.ts";
import { type Protocol, shapeOf } from "../../simulator/protocol.ts";
import type { Scenario } from "./scenario.ts";
import type { Span } from "./units.ts";

const LONGEST_SPAN_STEPS = 10_000;
export const MOST_PARAMETERS = 16_000_000;

function stepsOf(flag: string, span: Span, interval: number): number {
  const steps = "steps" in span ? span.steps : span.duration / interval;
  if (!Number.isInteger(steps))
    throw new InputError(`${flag} is not a whole number of the data's ${formatDuration(interval)} steps.`);
  if (steps > LONGEST_SPAN_STEPS)
    throw new InputError(`${flag} is ${steps} steps, and the limit is ${LONGEST_SPAN_STEPS}.`);
  return steps;
}

export function protocolOf(scenario: Scenario, { interval }: Axis): Protocol {
  const protocol: Protocol = {
    rules: scenario.preset ?? "default",
    interval,
    lookback: stepsOf("--lookback", scenario.lookback, interval),
    horizon: stepsOf("--horizon", scenario.horizon, interval),
  };
  const model = models[scenario.model];
  if (protocol.lookback < model.shortestLookback) {
    throw new InputError(`--lookback must be at least ${model.shortestLookback} steps for ${scenario.model}.`);
  }
  const { parameters } = traceModel(model, shapeOf(protocol, 1));
  if (parameters > MOST_PARAMETERS) {
    throw new InputError(
      `This --lookback and --horizon give ${scenario.model} ${parameters} parameters, and the limit is ${MOST_PARAMETERS}.`,
    );
  }
  return protocol;
}

/** The first step of the test. */
export function driftStartOf({ driftStart }: Scenario, axis: Axis): number {
  // 0.29 · 100 is not quite 29.
  if ("fraction" in driftStart) return Math.floor(Number((driftStart.fraction * axis.length).toPrecision(15)));
  const step = Math.ceil((driftStart.time - axis.start) / axis.interval);
  if (step <= 0 || step >= axis.length) {
    throw new InputError(
      `--drift-start ${formatTime(driftStart.time)} is not inside the data, which runs from ${formatTime(axis.start)} to ${formatTime(timeAt(axis, axis.length - 1))}.`,
    );
  }
  return step;
}

export function budgetOf({ budget, budgetCounts, flash }: Scenario): Budget {
  return { bytes: budget, counts: budgetCounts, flashBytes: flash };
}
