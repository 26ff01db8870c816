// This file plays a device's test scenes through the simulator's own agent, and records its forecasts.
import type { Agent, Start } from "../../../meter-agent/device/agent.ts";
import { driveByContexts } from "../../../meter-agent/device/context.ts";
import type { Channel } from "../../../meter-agent/device/rules/records.ts";
import { issueStride, windowSpan } from "../../../meter-agent/device/windows.ts";
import { designDevice, type Firmware, isSolved, partsOf } from "../../../meter-agent/firmware.ts";
import type { Expected, Scene, Spoil } from "../../../meter-agent/targets/firmware/self-test.ts";
import type { History } from "../../../simulator/protocol.ts";
import { type AgentDescription, makeAgent } from "./live-agent.ts";
import { openCalendar } from "./local-time.ts";
import { SILENT, tellTruly, tellUnsteadily, writeClockScene } from "./scene-contexts.ts";
import {
  Script,
  type Stage,
  writeDivergenceScene,
  writeFailureScene,
  writeFieldScene,
  writeLearningScene,
  writeLevelScene,
} from "./scenes.ts";

/** A port may miss by this share of a channel's deviation, or of the forecast's distance from the mean if that is more. */
const TOLERANCE = 1e-3;
/** A wrong rule of learning shows only if updates move a forecast by many tolerances. */
const VISIBLE_TOLERANCES = 100;
const TEST_RATES = [1e-5, 1e-4, 1e-3, 1e-2];

/** Takes a channel's newest real readings, and repeats them if a scene needs more. The last of them come first, for `turn` steps. */
function followReadings(readings: Float64Array, steps: number, turn: number): (step: number) => number {
  const real = readings.filter(Number.isFinite).slice(-steps);
  return (step) => real.at((step - turn) % real.length)!;
}

function withRate(firmware: Firmware, rate: number): Firmware {
  if (firmware.learner === "guard")
    return { ...firmware, inner: withRate(firmware.inner, rate) as typeof firmware.inner };
  return "rate" in firmware ? { ...firmware, rate } : firmware;
}

function spoilTensors({ arena }: Agent, { kind, factor }: Spoil): void {
  for (const { name } of arena.listAllocations().filter((allocation) => allocation.kind === kind)) {
    const values = arena.floats(name);
    for (let at = 0; at < values.length; at++) values[at] *= factor ?? Number.NaN;
  }
}

function recordForecast(
  agent: Agent,
  horizon: number,
  forecast: (out: Float64Array) => void,
): Pick<Expected, "tolerance" | "values" | "low" | "high"> {
  const channels = agent.arena.records<Channel>("conditioner", "Channel");
  const out = new Float64Array(channels.length * horizon);
  forecast(out);
  const split = (all: Float64Array): number[][] =>
    channels.map((_, at) => [...all.subarray(at * horizon, (at + 1) * horizon)]);
  const values = split(out);
  const [low, high] = [out.slice(), out.slice()];
  agent.entries.range?.(out, low, high);
  const highs = split(high);
  const tolerance = channels.map(({ mean, deviation }, at) => {
    const furthest = [...values[at], ...highs[at]].reduce(
      (most, value) => Math.max(most, Math.abs(value - mean)),
      deviation,
    );
    return Number((TOLERANCE * furthest).toPrecision(3));
  });
  return { tolerance, values, ...(agent.entries.range && { low: split(low), high: highs }) };
}

/** The first scene forecasts whenever that is due, and any live agent can repeat it. `history` has no wild readings. */
export function buildScenes(start: Start, description: AgentDescription, history: History): Scene[] {
  const { shape, firmware, stuckAfter, safeguards = {}, clock } = description;
  const { adaptive } = partsOf(firmware);
  const stage: Stage = {
    scale: start.scales[0],
    history: designDevice(firmware, shape, safeguards).history,
    lookback: shape.lookback,
    lead: shape.lead ?? 0,
    horizon: shape.horizon,
    cycle: Math.max(windowSpan(shape), issueStride(shape)),
    stuckAfter: stuckAfter ?? 0,
    levelAfter: safeguards.levelAfter ?? 0,
    period: Math.ceil(adaptive?.schedule.parameter ?? 0),
  };
  const calendar = openCalendar(clock!, description.intervalMinutes);
  const isTimed = shape.stepMinutes !== undefined;
  // A device that keeps the time is first given the true end of its history, and then readings of whole weeks before.
  const turn = isTimed ? stage.history : 0;
  const truths = history.map((readings) => followReadings(readings, stage.history - turn + 28 * stage.cycle, turn));

  function play(name: string, write: (script: Script, given: Stage) => void, rate?: number, teller = SILENT): Scene {
    const script = new Script(truths[0]);
    write(script, stage);
    const readings = script.readings.map((first, step) => truths.map((truth, at) => (at === 0 ? first : truth(step))));
    const agent = makeAgent(start, {
      ...description,
      firmware: rate === undefined ? firmware : withRate(firmware, rate),
    });
    const driven = driveByContexts(agent, shape.stepMinutes, calendar.epoch);
    const contexts = readings.map((_, step) => teller.atPush(step + 1 - stage.history));
    const forecasts: Expected[] = [];
    let updates = 0;
    for (const [step, reading] of readings.entries()) {
      updates += Number(
        driven.take(
          reading.map((value) => value ?? Number.NaN),
          contexts[step],
        ),
      );
      const after = step + 1;
      const isDue = after >= stage.history && agent.stepsToForecast === 0;
      if (script.asks.size > 0 ? !script.asks.has(after) : !isDue) continue;
      const spoil = script.asks.get(after);
      if (spoil) spoilTensors(agent, spoil);
      const context = teller.atForecast(after - stage.history);
      forecasts.push({
        after,
        updates,
        spoil,
        ...(isTimed && { context }),
        ...recordForecast(agent, shape.horizon, (out) => driven.forecast(out, context)),
      });
    }
    agent.release();
    const { after: steps } = forecasts.at(-1)!;
    const told = teller === SILENT ? undefined : contexts.slice(0, steps);
    return { name, rate, readings: readings.slice(0, steps), contexts: told, forecasts };
  }

  /** Plays the learning scene at the lowest test rate whose updates are visible. */
  function playVisibly(): Scene {
    const unmoved = play("learning", writeLearningScene, 0).forecasts;
    const isVisible = ({ values: [values], tolerance }: Expected, at: number): boolean =>
      values.some((value, step) => Math.abs(value - unmoved[at].values[0][step]) > VISIBLE_TOLERANCES * tolerance[0]);
    for (let at = 0; ; at++) {
      const scene = play("learning", writeLearningScene, TEST_RATES[at]);
      if (at === TEST_RATES.length - 1 || scene.forecasts.some(isVisible)) return scene;
    }
  }

  // A solved model's rate moves no weight by a gradient, so it cannot diverge.
  const hasRate = adaptive !== undefined && "rate" in adaptive && !isSolved(adaptive.model);
  const truly = isTimed ? tellTruly(calendar, shape) : SILENT;
  const learning = hasRate ? playVisibly() : play("learning", writeLearningScene, undefined, truly);
  const scenes = [play("field", writeFieldScene, undefined, truly), learning];
  if (isTimed) scenes.push(play("clock", writeClockScene, undefined, tellUnsteadily(calendar, shape, stage)));
  // Learning from wild readings would magnify rounding. So a rate is zero there, and a model with none fails every solve.
  function writeLevelsFrozen(script: Script): void {
    writeLevelScene(script, stage);
    if (adaptive && !hasRate)
      for (const after of script.asks.keys()) script.asks.set(after, { kind: "state", factor: null });
  }
  if (stage.levelAfter > 0) scenes.push(play("levels", writeLevelsFrozen, hasRate ? 0 : undefined));
  // A memory's state holds more than floats.
  if (adaptive && adaptive.learner !== "memory") {
    if (hasRate && safeguards.rollsBack) scenes.push(play("divergence", writeDivergenceScene, learning.rate));
    for (const kind of hasRate ? (["weights", "state"] as const) : (["state"] as const))
      scenes.push(play(`${kind} not finite`, (script) => writeFailureScene(script, stage, kind), learning.rate));
  }
  return scenes;
}
