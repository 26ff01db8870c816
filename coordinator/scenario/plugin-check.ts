// This file tries a plug-in's parts before any work starts, so that a mistake in one is told as its author's.
import { z } from "zod";
import { InputError } from "../../common/errors.ts";
import type { Optimizer } from "../../meter-agent/device/optimizers.ts";
import type { ScheduleRule } from "../../meter-agent/device/schedules.ts";
import { listGrid, nameSettings, type PluginLearner, withChecks } from "../../meter-agent/learners/plugin/contract.ts";
import { makeArithmetic } from "../../meter-agent/program/arithmetic.ts";
import { updateFormula } from "../../meter-agent/program/optimizer-step.ts";
import { models, optimizers, schedules } from "../../meter-agent/registry.ts";
import { type Strategy, strategies } from "../../simulator/federation/strategies.ts";

const method = z.custom((value) => typeof value === "function", "should be a function");
const names = z.array(z.string()).refine((all) => new Set(all).size === all.length, "should not repeat a name");

function named(taken: object, part: z.ZodType): z.ZodType {
  return z
    .record(z.string(), part)
    .superRefine((parts, context) => {
      for (const name of Object.keys(parts)) {
        const free = /^[a-z][\w-]*$/i.test(name) && name !== "auto" && !(name in taken);
        if (!free)
          context.addIssue({
            code: "custom",
            path: [name],
            message: "needs a name of letters and digits that is not taken",
          });
      }
    })
    .optional();
}

/** Runs `trial` on a part that has the right form, and makes an issue of what it throws. */
function tried<Part>(form: z.ZodType, trial: (part: Part) => void): z.ZodType {
  return form.superRefine(
    (part, context) => {
      try {
        trial(part as Part);
      } catch (error) {
        context.addIssue((error as Error).message);
      }
    },
    { when: ({ issues }) => issues.length === 0 },
  );
}

function tryOptimizer(optimizer: Optimizer): void {
  const { rowState = [], columnState = [], coefficients, update } = optimizer;
  const state = [...optimizer.state, ...rowState, ...columnState];
  const [first, second] = [coefficients(0.001, 1), coefficients(0.001, 2)];
  if (`${Object.keys(first)}` !== `${Object.keys(second)}` || !Object.values(first).every(Number.isFinite)) {
    throw new Error("coefficients should return finite numbers, under the same names at every step");
  }
  const given = ["weight", "gradient", ...state, ...Object.keys(first)];
  if (new Set(given).size < given.length)
    throw new Error("weight, gradient, the state and the coefficients need different names");
  const term = Symbol();
  const math = makeArithmetic<symbol>((name) => (...operands) => {
    if (operands.every((operand) => operand === term || Number.isFinite(operand))) return term;
    throw new Error(`update gives ${name} something that is neither a number nor from its arguments`);
  });
  const next = update(math, Object.fromEntries(given.map((name) => [name, term])));
  const absent = ["weight", ...state].find((name) => next?.[name] !== term);
  if (absent) throw new Error(`update should return the next ${absent}`);
  updateFormula(optimizer);
}

function tryStrategy({ parameter, state, buffer, step }: Strategy): void {
  if (buffer && !(buffer(parameter, 8) > 0)) throw new Error("buffer should return a positive number");
  const updates = [{ change: Float32Array.of(1), count: 1, staleness: 0 }];
  const model = new Float32Array(1);
  const arrays = Object.fromEntries(state.map((name) => [name, new Float64Array(1)]));
  const result: unknown = step(model, updates, parameter, arrays);
  if (result !== undefined && model[0] === 0)
    throw new Error("step should change the model that it is given, and not return another");
}

function trySchedule({ state, due }: ScheduleRule): void {
  if (typeof due(new Float64Array(state.length), 1, 1) !== "boolean")
    throw new Error("due should return true or false");
}

/** Tries each entry of the grid on one small window. */
function tryLearner(given: PluginLearner): void {
  const [learner, shape] = [withChecks(given), { lookback: 96, horizon: 24, channels: 1 }];
  const makeWave = (length: number): Float32Array => Float32Array.from({ length }, (_, step) => Math.sin(step));
  const wrapped = Object.fromEntries(Object.keys(given.wraps ?? {}).map((name) => [name, makeWave(shape.horizon)]));
  learner.operations(shape);
  for (const settings of listGrid(learner)) {
    const state = Object.freeze(learner.state(shape, settings));
    const asked = { channel: 0, horizon: shape.horizon, input: makeWave(shape.lookback), settings, wrapped };
    learner.forecast(state, asked);
    learner.learn(state, { ...asked, target: makeWave(shape.horizon) });
  }
}

function describeLearner(): z.ZodType {
  const wrapped = z.discriminatedUnion(
    "model",
    [
      z.strictObject({ model: z.literal("naive"), period: z.int().positive().max(10_000) }),
      z.strictObject({
        model: z.literal("ridge"),
        discount: z.number().gt(0).max(1).optional(),
        penalty: z.number().positive().optional(),
      }),
    ],
    "should be naive or ridge, which need no warmup and are told nothing but readings",
  );
  const grid = z
    .array(z.record(z.string(), z.number()))
    .min(1)
    .refine((all) => new Set(all.map(nameSettings)).size === all.length, "should not repeat an entry");
  const functions = { state: method, operations: method, forecast: method, learn: method, fit: method.optional() };
  return z.object({ ...functions, grid: grid.optional(), wraps: z.record(z.string(), wrapped).optional() });
}

export function checkPlugin(path: string, parts: unknown): void {
  const subsets = z
    .record(z.string(), z.array(z.string()).min(1))
    .refine(({ full }) => `${full}` === "", 'should start with full: [""]');
  const rates = z.array(z.number().positive()).min(1).optional();
  const stepping = { state: names, rowState: names.optional(), columnState: names.optional(), rates };
  const optimizer = z.object({ ...stepping, coefficients: method, update: method });
  const strategy = z.object({
    parameter: z.number().positive(),
    state: names,
    buffer: method.optional(),
    step: method,
  });
  const plugin = z.strictObject({
    models: named(models, z.object({ build: method, subsets, shortestLookback: z.int().positive() })),
    learners: named({ ...models, ...(parts as { models?: object })?.models }, tried(describeLearner(), tryLearner)),
    optimizers: named(optimizers, tried(optimizer, tryOptimizer)),
    schedules: named(schedules, tried(z.object({ state: names, due: method }), trySchedule)),
    strategies: named(strategies, tried(strategy, tryStrategy)),
  });
  const { error } = plugin.safeParse(parts);
  if (!error) return;
  const [{ path: where, message }] = error.issues;
  throw new InputError(
    `The plug-in ${path} is wrong in ${where.join(".") || "its default export, which holds models, learners, optimizers, schedules or strategies"}: ${message}.`,
  );
}
