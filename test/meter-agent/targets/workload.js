// This work runs every kernel at sizes that fit no vector, and hashes all that comes of it.
import { createHash } from "node:crypto";
import { Density } from "../../../meter-agent/device/memory/density.ts";
import { LEARNERS } from "../../../meter-agent/firmware.ts";
import { UNLIMITED } from "../../../meter-agent/program/budget.ts";
import { compilePlan } from "../../../meter-agent/program/plan.ts";
import { models, optimizers } from "../../../meter-agent/registry.ts";
import { Arena, arenaWithSeries } from "../../../meter-agent/targets/wasm/arena.ts";
import { Network } from "../../../meter-agent/targets/wasm/network.ts";
import { example, oddModel } from "../../support/training.js";

/** Between them these leave most counts of lanes over, and of rows in a tile. */
const SHAPES = [
  { lookback: 96, horizon: 24, channels: 1 },
  { lookback: 50, horizon: 7, channels: 3 },
  { lookback: 23, horizon: 1, channels: 2 },
  { lookback: 157, horizon: 77, channels: 1 },
];

function train(model, shape, rows, optimizer, objective) {
  const { weights, series, origins } = example(model, shape, rows + 2);
  const plan = compilePlan({ model, shape, adaptation: { subset: "full", optimizer }, rows, objective });
  const [arena, inArena] = arenaWithSeries(plan.needs, series);
  const network = new Network(plan, arena, weights);
  for (let update = 0; update < 2; update++) {
    network.backward(inArena, origins, origins.length, 1 / origins.length);
    network.update(1e-3);
  }
  const results = [network.weights(), Float64Array.of(network.score(inArena, origins).squared, network.isFinite())];
  arena.release();
  return results;
}

function fitRidge(shape) {
  const { series, origins } = example("ridge", shape, 9);
  const { weights, state } = LEARNERS.ridge.fit({ discount: 0.99, penalty: 10 }, { series, origins, shape });
  return [weights, state];
}

function fitSeasonal(shape, subset) {
  const { series } = example("ridge", shape, 9);
  const { length } = series;
  const surroundings = {
    minutes: Float64Array.from({ length }, (_, step) => 60 * step),
    holidays: Float64Array.from({ length }, (_, step) => Number(step % 120 < 24)),
    temperature: Float64Array.from({ length }, (_, step) => 5 + (step % 29)),
  };
  const origins = Int32Array.from({ length: Math.floor(length / shape.horizon) - 1 }, (_, at) => at * shape.horizon);
  const history = { series, origins, surroundings, end: length };
  const told = { ...shape, stepMinutes: 60, holidays: 1, temperature: 1 };
  const settings = { model: "seasonal", adaptation: { subset }, rate: 0.15 };
  const { state } = LEARNERS.seasonal.fit(settings, { ...history, shape: told });
  // A bin that has had no reading is NaN, whose bits may differ between targets.
  return [state.map((value) => value || 0)];
}

function estimateDensity(points) {
  const arena = new Arena(Density.needs(points + 3, points), UNLIMITED);
  const density = new Density(arena);
  density.features.set(Array.from(density.features, (_, at) => ((at * at) % 17) / 7));
  const out = new Float64Array(points + 3);
  density.at(points, 0.4, out);
  arena.release();
  return [out];
}

/** An optimizer of a plug-in may use any operation. */
const everyOperation = {
  state: [],
  coefficients: (rate) => ({ rate }),
  update: ({ add, sub, mul, div, min, max, sqrt, abs, sign }, { weight, gradient, rate }) => ({
    weight: sub(weight, mul(rate, add(mul(sign(gradient), sqrt(abs(weight))), div(max(weight, 0), min(-1, weight))))),
  }),
};

function listCases() {
  const trained = Object.keys(models).filter((model) => !models[model].solved);
  return [
    ...trained.flatMap((model) =>
      SHAPES.map((shape, at) => [
        `${model} at ${shape.lookback}`,
        () => train(model, shape, [13, 1, 6, 7][at], "adam"),
      ]),
    ),
    ...Object.keys(optimizers).map((optimizer) => [optimizer, () => train("mlp", SHAPES[1], 3, optimizer)]),
    ["absolute loss", () => train("dlinear", SHAPES[1], 5, "sgd", { loss: "absolute" })],
    ...SHAPES.map((shape) => [`ridge at ${shape.lookback}`, () => fitRidge(shape)]),
    ...["full", "quarter"].map((subset, at) => [`seasonal, ${subset}`, () => fitSeasonal(SHAPES[at], subset)]),
    ...[3, 37].map((points) => [`density of ${points}`, () => estimateDensity(points)]),
  ];
}

/** Returns a digest for each case, from the kernels that are in use. */
export function digestWorkload() {
  models.odd = oddModel;
  optimizers.everyOperation = everyOperation;
  try {
    const digests = listCases().map(([name, work]) => {
      const hash = createHash("sha256");
      for (const values of work()) {
        if (!values.every(Number.isFinite)) throw new Error(`The results of ${name} are not finite.`);
        hash.update(values);
      }
      return [name, hash.digest("hex")];
    });
    return Object.fromEntries(digests);
  } finally {
    delete models.odd;
    delete optimizers.everyOperation;
  }
}
