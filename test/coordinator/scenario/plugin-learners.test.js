// The learners here are those of docs/plugins.md.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { InputError } from "../../../common/errors.ts";
import { commission, exportRun, loadAgent } from "../../../coordinator/commands/library/index.ts";
import { loadGivenPlugins } from "../../../coordinator/scenario/plugins.ts";
import { UNLIMITED } from "../../../meter-agent/program/budget.ts";
import { fit, usualFit } from "../../../simulator/commissioning/fitting.ts";
import { prepare } from "../../../simulator/commissioning/prepare.ts";
import { replay } from "../../../simulator/replay/replay.ts";
import { buildTruth } from "../../../simulator/replay/scorer.ts";
import { ROOT } from "../../support/command.js";
import { csvOf, meter, PROTOCOL, scratch } from "../../support/meters.js";
import { expectRelative } from "../../support/numbers.js";
import { armOf, runIn } from "../../support/runs.js";

const { path, write } = scratch();
const FILE = write(csvOf({ a: meter("a"), b: meter("b").fill(Number.NaN, 1600, 1700) }));
const [RLS, ENSEMBLE] = readFileSync(join(ROOT, "docs/plugins.md"), "utf8")
  .matchAll(/```js\n(.*?)```/gs)
  .map(([, code]) => code)
  .filter((code) => code.includes("learners:"));
let plugins = 0;
const plugin = (code) => [write(code, `plugin${++plugins}.js`)];
const BRIEF = { files: [FILE], lookback: 24, warmupMax: 50, phaseMax: 0 };
const run = (code, written) => runIn(path(), { ...BRIEF, plugin: plugin(code), ...written });

/** Fits the firmware on the first half of the readings, and gives its forecasts of the rest. */
function forecastWith(firmware, readings, timing = {}, { frozen = false } = {}) {
  const protocol = { ...PROTOCOL, lookback: 48, ...timing };
  const [history, future] = [[readings.slice(0, 1500)], [readings.slice(1500)]];
  const { checkpoint } = fit({ id: "a", ...prepare(history, protocol) }, { protocol, settings: firmware });
  const running = frozen ? { learner: "frozen", model: firmware.model } : firmware;
  const spec = { protocol, firmware: running, budget: UNLIMITED, order: "clean", newestTrained: 0 };
  const forecasts = [];
  const { result } = replay(buildTruth(history, future, protocol), checkpoint, spec, (_, one) =>
    forecasts.push(...one),
  );
  return { forecasts, ...result };
}

const largestGap = (a, b) => Math.max(...a.forecasts.map((value, at) => Math.abs(value - b.forecasts[at])));

describe("the manual's recursive least squares", () => {
  test.each([{}, { lead: 12 }, { issueEvery: 6 }])(
    "gives ridge's forecasts if neither forgets, under %o",
    async (timing) => {
      await loadGivenPlugins({ plugin: plugin(RLS) });
      const [rls, ridge] = [
        { ...usualFit("rls"), settings: "discount=1 penalty=30" },
        { ...usualFit("ridge"), discount: 1 },
      ];
      const [theirs, ours] = [rls, ridge].map((firmware) => forecastWith(firmware, meter("a"), timing));
      expect(largestGap(theirs, ours)).toBeLessThan(0.001);
      expect(theirs.updates).toBe(ours.updates);
      const [still, stillRidge] = [rls, ridge].map((firmware) =>
        forecastWith(firmware, meter("a"), timing, { frozen: true }),
      );
      expect(largestGap(still, stillRidge)).toBeLessThan(0.001);
      expect(largestGap(still, theirs)).toBeGreaterThan(1);
    },
  );

  test("sees no reading before its time", async () => {
    await loadGivenPlugins({ plugin: plugin(RLS) });
    const [usual, changed] = [meter("a"), meter("a").map((load, step) => load + (step >= 1980 ? 9 : 0))].map(
      (readings) => forecastWith(usualFit("rls"), readings).forecasts,
    );
    expect(usual.findIndex((value, at) => value !== changed[at])).toBe(1980 - 1500 + 24);
  });

  const STATE_BYTES = 8 * (25 * 25 + 24 * 25 + 25);

  test("is tuned on its grid in run, and exported with no C", async () => {
    const result = await run(RLS, { model: "rls" });
    expect(result.summary.arms.map(({ name }) => name).join()).toBe("naive,static,shared,pooled,tuned,guarded");
    expect(armOf(result, "tuned")).toMatchObject({ stateBytes: STATE_BYTES, flashBytes: STATE_BYTES + 4 });
    expect(armOf(result, "tuned").benefit.median).toBeGreaterThan(10);
    expect(result.rows.find(({ arm }) => arm === "shared").settings).toBe("discount=0.999 penalty=30");
    const tried = result.outcomes.flatMap(({ kind, spec }) => (kind === "trial" ? spec.firmware.settings : []));
    expect(new Set(tried).size).toBe(3);
    const { devices } = await exportRun(result.summary.folder, { final: true });
    expect(devices[0].whyNoC).toContain("No C can be printed");
  });

  test("is held to each budget in the budget study", async () => {
    const { rows } = await run(RLS, { study: "budget", model: "rls", budgets: [STATE_BYTES, "16kB"] });
    const runs = (isWanted) => [...new Set(rows.filter(({ arm }) => isWanted(arm)).map((row) => row.runs))];
    expect(runs((arm) => arm.includes("10"))).toEqual(["undeployable"]);
    expect(runs((arm) => arm.includes("16"))).toEqual(["adaptive"]);
  });

  test("is planned by recommend, at a lookback that fits", async () => {
    const search = { study: "recommend", models: "rls", lookbacks: "1d,7d", budget: "32kB" };
    const { table, summary } = await run(RLS, search);
    expect(table("plan")).toMatchObject([0, 1].map(() => ({ model: "rls", lookback: 24 })));
    expect(summary.answer).toContain("rls");
  });

  test("is a live agent that goes on alike after it is saved", async () => {
    const settings = { plugin: plugin(RLS), model: "rls", lookback: 24, noCache: true };
    const agent = await commission({ ...settings, files: [FILE], columns: "a" });
    const copy = await loadAgent(agent.save(), { plugin: settings.plugin });
    const play = (live) => {
      live.forecast();
      for (const reading of meter("c", 24)) live.push(reading);
      return live.forecast();
    };
    expect(play(copy)).toEqual(play(agent));
    expect(copy.updates).toBe(1);
  });
});

describe("a learner that wraps others", () => {
  const only = (share) => ENSEMBLE.replace(/const share = .*/, `const share = ${share};`);

  test.each([{}, { lead: 30, issueEvery: 6 }])("can give just what either gives, under %o", async (timing) => {
    const readings = meter("a").fill(Number.NaN, 2000, 2010);
    const forecastsOf = (model) => forecastWith(usualFit(model), readings, timing).forecasts;
    await loadGivenPlugins({ plugin: plugin(only(1)) });
    expect(forecastsOf("ensemble")).toEqual(forecastsOf("ridge"));
    await loadGivenPlugins({ plugin: plugin(only(0)) });
    expectRelative(forecastsOf("ensemble")[0], readings[1500 + (timing.lead ?? 0) - 168], 1e-6);
  });

  test("pays for their memory, and learns from the forecasts that they made in time", async () => {
    const strict = ENSEMBLE.replace(
      "errors: Float32Array.of(1, 1)",
      "errors: Float32Array.of(1, 1), last: new Float32Array(1)",
    )
      .replace(
        "forecast({ errors }, { wrapped: { solved, week } }) {",
        "forecast({ errors, last }, { wrapped: { solved, week } }) { last[0] = solved[3];",
      )
      .replace(
        /learn\(\{ errors \}(.*)\) \{/,
        'learn({ errors, last }$1) { if (last[0] !== solved[3]) throw new Error("other");',
      );
    const [ensemble, ridge] = [
      await run(strict, { model: "ensemble", arms: "shared" }),
      await run(strict, { model: "ridge", arms: "shared" }),
    ];
    expect(armOf(ensemble, "shared").stateBytes).toBe(armOf(ridge, "shared").stateBytes + 12);
    expect(armOf(ensemble, "shared").mse).toBeLessThan(armOf(ridge, "shared").mse);
  });
});

const MEAN = `export default { learners: { mean: {
  state: () => ({ level: new Float64Array(1) }),
  operations: () => ({ forecast: 0, learn: 1 }),
  fit({ level }, windows) { level[0] = windows.length; },
  forecast: ({ level }, { horizon }) => new Float32Array(horizon).fill(level[0]),
  learn({ level }) { level[0] += 1; },
} } };`;

test("a learner's own fit is given the history's windows, in place of its learn", async () => {
  await loadGivenPlugins({ plugin: plugin(MEAN.replace("level[0] += 1", "level[0] += 0.5")) });
  const readings = Float64Array.from({ length: 1600 }, (_, step) => (step % 2 ? 1 : -1));
  const { forecasts } = forecastWith(usualFit("mean"), readings);
  // The origins are 60, 84 and so on to 1476.
  expect([forecasts[0], forecasts[24]]).toEqual([60, 60.5]);
});

test("a learner whose forecast is not finite returns to its checkpoint", async () => {
  await loadGivenPlugins({ plugin: plugin(MEAN.replace("level[0] += 1", "level[0] /= 0")) });
  const { forecasts, resets, windows } = forecastWith(usualFit("mean"), meter("a"));
  expect([new Set(forecasts).size, resets]).toEqual([1, windows - 1]);
});

test.each([
  ["learners.mean.operations", MEAN.replace("operations", "costs")],
  ["not taken", MEAN.replace("mean:", "ridge:")],
  ["Float32Array, Float64Array or Int32Array", MEAN.replace("new Float64Array(1)", "[0]")],
  ["an array of 24 numbers", MEAN.replace("Float32Array(horizon)", "Float32Array(3)")],
  ["not extensible", MEAN.replace("learn({ level }) {", "learn(state) { state.more = []; const { level } = state;")],
  [
    "the same sizes",
    RLS.replace("{ penalty }", "{ penalty, discount }").replace("Float64Array(n) ", "Float64Array(n * discount) "),
  ],
  ["should be naive or ridge", ENSEMBLE.replace('"ridge"', '"dlinear"')],
  ["should be naive or ridge", ENSEMBLE.replace('"ridge"', '"seasonal"')],
  [".js failed: late", MEAN.replace("level[0] += 1", 'if (level[0] > 0) throw new Error("late")')],
  ["one window at a time", MEAN, { schedule: "batch:7" }],
])("a faulty learner is refused, with the cause: %s", async (cause, code, written = {}) => {
  const error = await run(code, { model: "mean", arms: "shared", ...written }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toContain(cause);
});
