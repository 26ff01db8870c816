// The settings that can be settled only once the data's axis is known.

import { InputError } from "../../common/errors.ts";
import { type Axis, DAY, formatDuration, MINUTE } from "../../common/time.ts";
import { hasPrior } from "../../meter-agent/firmware.ts";
import { type Graph, tensorsIn, traceModel } from "../../meter-agent/models/graph.ts";
import { models } from "../../meter-agent/registry.ts";
import { type Protocol, shapeOf, stepsInDay } from "../../simulator/protocol.ts";
import type { Span } from "./options/units.ts";
import type { Scenario } from "./scenario.ts";
import { SettingError } from "./setting-error.ts";

const LONGEST_SPAN_STEPS = 10_000;
const MOST_PARAMETERS = 16_000_000;
const USUAL_LOOKBACK_DAYS = 4;
/** At a daily interval, this many steps hold each weekday four times. */
const SHORTEST_USUAL_LOOKBACK = 28;

/** `name` is the setting that it is from. */
export function countSteps(span: Span, name: string, interval: number, most = LONGEST_SPAN_STEPS): number {
  const steps = "steps" in span ? span.steps : span.duration / interval;
  if (!Number.isInteger(steps))
    throw new SettingError([name], `is not a whole number of the data's ${formatDuration(interval)} steps.`);
  if (steps > most) throw new SettingError([name], `is ${steps} steps, and the limit is ${most}.`);
  return steps;
}

/** A model that keeps profiles cuts a day into bins, by a clock of minutes. */
export function takesInterval(name: string, { interval }: Protocol): boolean {
  return !hasPrior(name) || (interval % MINUTE === 0 && interval <= DAY);
}

/** A plug-in's model is first built here, so its mistakes are the user's. */
function checkModel(name: string, protocol: Protocol): void {
  const model = models[name];
  if (protocol.lookback < model.shortestLookback) {
    throw new SettingError(["lookback"], `must be at least ${model.shortestLookback} steps for ${name}.`);
  }
  const longest = model.solved?.longestLookback ?? Number.POSITIVE_INFINITY;
  if (protocol.lookback > longest)
    throw new SettingError(
      ["lookback"],
      `must be at most ${longest} steps for ${name}, whose solve grows with its cube.`,
    );
  if (!takesInterval(name, protocol))
    throw new SettingError(
      ["model"],
      `${name} needs readings that are whole minutes apart, and at most a day. These are ${formatDuration(protocol.interval)} apart.`,
    );
  if (!model.build || model.rowWidth) return;
  let graph: Graph;
  try {
    graph = traceModel(model, shapeOf(protocol, 1));
  } catch (error) {
    throw new InputError(`The model ${name} cannot be built: ${(error as Error).message}`);
  }
  for (const [subset, prefixes] of Object.entries(model.subsets)) {
    if (tensorsIn(graph, prefixes).length === 0)
      throw new InputError(`The subset ${subset} of ${name} matches none of its tensors.`);
  }
  if (graph.parameters > MOST_PARAMETERS) {
    throw new SettingError(
      ["lookback"],
      `and the horizon give ${name} ${graph.parameters} parameters, and the limit is ${MOST_PARAMETERS}.`,
    );
  }
}

/** Readings finer than hourly keep the hourly numbers of steps, since a model of their whole day would fit no meter. */
function usualSteps(interval: number): Pick<Protocol, "lookback" | "horizon"> {
  const day = Math.min(24, stepsInDay({ interval }));
  return { lookback: Math.max(SHORTEST_USUAL_LOOKBACK, USUAL_LOOKBACK_DAYS * day), horizon: day };
}

export function resolveProtocol(scenario: Scenario, { interval }: Axis): Protocol {
  const [lookback, horizon] = (["lookback", "horizon"] as const).map((name) =>
    scenario[name] === "auto" ? usualSteps(interval)[name] : countSteps(scenario[name], name, interval),
  );
  const issueEvery = scenario.issueEvery ? countSteps(scenario.issueEvery, "issueEvery", interval) : horizon;
  const protocol: Protocol = {
    rules: scenario.preset ?? "default",
    filled: scenario.filled,
    ...(scenario.privacy !== undefined && hasPrior(scenario.model) && { noisyPrior: true }),
    interval,
    lookback,
    horizon,
    lead: countSteps(scenario.lead, "lead", interval) || undefined,
    issueEvery: issueEvery === horizon ? undefined : issueEvery,
    history: scenario.history && countSteps(scenario.history, "history", interval, Number.POSITIVE_INFINITY),
    phaseSteps: scenario.phaseMax || undefined,
    rollsBack: scenario.rollback === "on" || undefined,
    coverage: scenario.coverage || undefined,
    screens: scenario.screen === "on" || undefined,
  };
  checkModel(scenario.model, protocol);
  return protocol;
}
