// These cases time every command, study and library call, and every model in several shapes, each beside its limit.
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { commission, exportRun, forecast, loadAgent, run } from "../../dist/index.js";
import { HAS_ARM_TOOLS } from "../support/programs.js";
import { meterfleet, round, timed } from "./contenders.js";
import { operationsIn, productSpeed } from "./limit.js";

const STUDIES = [
  "budget",
  "tuning",
  "warmup",
  "optimizer",
  "leakage",
  "schedule",
  "selection",
  "federation",
  "forgetting",
];
const COMMANDS = [
  "run",
  "run --device file",
  "run --commission fleet --round-every 7d",
  "run --memory dmshm",
  "run --model seasonal --coverage 80% --save-forecasts",
  "run --commission fleet --privacy 8 --radio nb-iot",
  "recommend",
  ...STUDIES.map((name) => `study ${name}`),
  "study frontier --models dlinear,ridge",
];
const FEDERATES = /fleet|federation|recommend/;

export function benchCommands({ folder, otherFile }) {
  const best = productSpeed();
  console.log(`\nThe best product runs at ${round(best / 1e9)} GFLOP/s on a core.`);
  const rows = {};
  for (const meters of [1, 15]) {
    const data = [otherFile, "--meters", `${meters}`];
    function note(name, seconds, more) {
      rows[name] = { ...rows[name], [`${meters}: seconds`]: round(seconds), ...more };
    }
    const outs = COMMANDS.map((command) => {
      const { seconds, out } = meterfleet(folder, data, command.split(" "));
      const limit = operationsIn(out) / best / availableParallelism();
      note(command, seconds, meters > 1 && !FEDERATES.test(command) && { "15: limit": round(limit) });
      return out;
    });
    const others = {
      "resume, done": ["resume", outs[0]],
      report: ["report", outs[0]],
      "report A B": ["report", outs[0], outs[2], "--out", join(outs[0], "both.html")],
      export: ["export", outs[0]],
      "export --final": ["export", outs[0], "--final"],
      ...(HAS_ARM_TOOLS && { measure: ["measure", join(outs[0], "export-tuned")] }),
      forecast: ["forecast", ...data, "--no-cache"],
      "forecast --from-run": ["forecast", "--from-run", outs[COMMANDS.indexOf("recommend")]],
      runs: ["runs", folder],
      "data inspect": ["data", "inspect", ...data],
      "data convert": ["data", "convert", ...data],
      "data generate": ["data", "generate", ...data.slice(1)],
    };
    for (const [name, words] of Object.entries(others)) note(name, timed(words).seconds);
  }
  console.table(rows);
}

export async function benchLibrary({ folder, otherFile }) {
  const rows = {};
  async function time(name, work, calls = 1) {
    const began = performance.now();
    const result = await work();
    rows[name] = { milliseconds: Number(((performance.now() - began) / calls).toPrecision(3)) };
    return result;
  }
  const settings = { files: [otherFile], meters: 1, noCache: true };
  const summary = await time("run, 1 meter", () => run({ ...settings, out: join(folder, "library") }));
  await time("exportRun", () => exportRun(summary.folder));
  await time("forecast", () => forecast(settings));
  const agent = await time("commission", () => commission(settings));
  const windows = 5000;
  const [day] = agent.forecast();
  function feed() {
    for (let window = 0; window < windows; window++) {
      agent.forecast();
      for (const [step, value] of day.entries()) agent.push(value + Math.sin(window + step));
    }
  }
  await time("a forecast, its 24 readings and an update", feed, windows);
  const saved = await time("save", () => agent.save());
  await time("loadAgent", () => loadAgent(saved));
  console.table(rows);
}

/** Steps are scaled so that each shape takes a few seconds. The first shape is the one that was tuned to. */
const SHAPES = {
  dlinear: {
    steps: 200_000,
    shapes: [96, 192, 50].flatMap((lookback) => [24, 96, 7].map((horizon) => [lookback, horizon])),
  },
  ...Object.fromEntries(
    Object.entries({ mlp: 100_000, patchtst: 800, lstm: 1000 }).map(([model, steps]) => [
      model,
      {
        steps,
        shapes: [
          [96, 24],
          [192, 96],
          [50, 7],
        ],
      },
    ]),
  ),
};

export function benchShapes({ folder, otherFile, fleetFile }) {
  const rows = [];
  function measure(model, [lookback, horizon], words, kind) {
    const shape = ["--model", model, "--lookback", `${lookback}`, "--horizon", `${horizon}`];
    const { out, stageSeconds } = meterfleet(folder, ["--preset", "paper", "--no-report", ...shape, ...words]);
    const speed = operationsIn(out, [kind]) / stageSeconds[kind] / 1e9;
    const first = rows.find((row) => row.model === model)?.["GFLOP/s"] ?? speed;
    rows.push({
      model,
      lookback,
      horizon,
      stage: kind,
      "GFLOP/s": round(speed),
      "share of the first": round(speed / first),
    });
  }
  for (const [model, { steps, shapes }] of Object.entries(SHAPES)) {
    for (const [lookback, horizon] of shapes) {
      const warmupMax = `${Math.round((steps * 96 * (model === "dlinear" ? 24 / horizon : 1)) / lookback)}`;
      measure(
        model,
        [lookback, horizon],
        [otherFile, "--meters", "2", "--arms", "static", "--warmup-max", warmupMax],
        "warmup",
      );
    }
  }
  for (const shape of SHAPES.mlp.shapes)
    measure("ridge", shape, [fleetFile, "--meters", "100", "--arms", "tuned"], "trial");
  console.table(rows);
}
