// `study forgetting` asks what each way of learning period by period forgets, beside retraining on all history.

import { compact, countOf, formatInterval, rounded, tenths } from "../../../common/format.ts";
import { groupBy, type Mean, mean } from "../../../common/statistics.ts";
import { ERROR, type Figure } from "../../../reports/charts/figure.ts";
import type { ForgettingArm, Row, Table } from "../../../reports/summary.ts";
import { intervalOf } from "../../../reports/tables/breakdowns.ts";
import type { Study } from "../study.ts";
import { checkContinualRuns, chooseFallbacks, IN_PERIODS, RETRAIN, runMethods } from "./continual-runs.ts";
import {
  type Attempt,
  collectAttempts,
  ERRORS,
  type ErrorName,
  errorOver,
  excess,
  periodsIn,
  summarize,
} from "./measures.ts";
import { notesOnInputs, notesOnSamples, notesOnWildReadings } from "./notes.ts";

function writeAnswer(byArm: Attempt[][], arms: ForgettingArm[], seeds: number): string {
  const [lead] = arms;
  const find = (name: string): number => arms.findIndex((arm) => arm.name === name);
  const [finetune, retrain] = [arms[find("finetune")], arms[find(RETRAIN)]];
  const lowest = (error: ErrorName): string =>
    arms.filter((arm) => arm !== retrain).reduce((best, arm) => (arm[error] < best[error] ? arm : best)).name;
  function without(name: string, part: string): string {
    if (lead.name !== "dmshm" || find(name) < 0) return "";
    const { mean: median, ...interval } = excess(byArm[find(name)], byArm[0], "forgettingError");
    const range = formatInterval(interval);
    return `Without ${part}, dmshm's forgetting error changes by ${median > 0 ? "+" : ""}${tenths(median)}%${range ? ` (95% interval ${range})` : ""}.`;
  }
  return compact([
    `${lead.name}'s forgetting error, which is its error on the first period as it learns the rest, is ${rounded(lead.forgettingError)}${finetune && finetune !== lead ? `, or ${rounded(lead.forgettingError / finetune.forgettingError)} times that of fine-tuning, which keeps no past samples` : ""}.`,
    `Its prediction error on all the periods, ${rounded(lead.predictionError)}, is ${rounded(lead.predictionError / retrain.predictionError)} times that of retraining on everything, for ${tenths((100 * lead.energyJoules) / retrain.energyJoules)}% of its modelled energy.`,
    arms.length > 2 &&
      `Retraining aside, ${lowest("forgettingError")} had the lowest forgetting error, and ${lowest("predictionError")} the lowest prediction error.`,
    without("reservoir", "density selection"),
    without("no-hint", "hints on new samples"),
    seeds > 1
      ? `Intervals are over ${countOf(seeds, "seed")}.`
      : "This is one seed, and small gaps are luck: give --seeds 5 for intervals.",
  ]).join(" ");
}

function buildTables(byArm: Attempt[][], arms: ForgettingArm[]): Table[] {
  const periodRows = (which: "first" | "all"): Row[] =>
    byArm[0][0].periods.map((_, period) => {
      const average = (ofArm: Attempt[]): number => mean(ofArm.map(({ periods }) => periods[period][which]!));
      return {
        period: period + 1,
        ...Object.fromEntries(byArm.map((ofArm) => [`${ofArm[0].arm}Error`, average(ofArm)])),
      };
    });
  return [
    {
      name: "forgetting",
      title:
        "Forgetting error is on the first period, averaged over all; prediction error is on all, after the last. The replay buffer is what is carried between periods. Energy is modelled.",
      rows: arms.map((arm) => ({
        arm: arm.name,
        ...Object.assign(
          {},
          ...ERRORS.map((error) => intervalOf(error, { mean: arm[error], ...arm.intervals[error] })),
        ),
        memoryBytes: arm.memoryBytes,
        periodsKept: arm.periodsInMemory,
        trainingJoules: arm.energyJoules,
      })),
    },
    {
      name: "paired",
      title: `How far each error is above ${arms[0].name}'s, seed by seed.`,
      rows: byArm.slice(1).map((ofArm) => ({
        arm: ofArm[0].arm,
        ...intervalOf("forgettingPercent", excess(ofArm, byArm[0], "forgettingError")),
        ...intervalOf("predictionPercent", excess(ofArm, byArm[0], "predictionError")),
      })),
    },
    { name: "first-period", title: "The error on the first period, after each.", rows: periodRows("first") },
    {
      name: "all-periods",
      title: "The error on all the periods, after each. periods.csv has both with intervals.",
      rows: periodRows("all"),
    },
  ];
}

function tabulatePeriods(ofArm: Attempt[]): Row[] {
  return ofArm[0].periods.map((_, period) => {
    const estimate = (which: "first" | "all"): Mean => errorOver(ofArm, ({ periods }) => periods[period][which]!);
    return {
      arm: ofArm[0].arm,
      period: period + 1,
      ...intervalOf("firstPeriodError", estimate("first")),
      ...intervalOf("allPeriodsError", estimate("all")),
      samplesTrained: mean(ofArm.map(({ samples }) => samples.trained[period])),
      samplesKept: mean(ofArm.map(({ kept }) => kept[period])),
    };
  });
}

function buildFigures(periods: Row[]): Figure[] {
  const titles = {
    firstPeriodError: "Forgetting: the error on the first period",
    allPeriodsError: "The error on all the periods",
  };
  return Object.entries(titles).map(([name, title]) => ({
    name,
    title,
    caption: "Means over devices and seeds. periods.csv has their intervals.",
    kind: "lines",
    x: { label: "Periods learned" },
    y: { ...ERROR, log: true },
    points: periods.map((row) => ({ x: row.period as number, y: row[name] as number, series: row.arm as string })),
  }));
}

export const forgettingStudy: Study = {
  fallbacks: chooseFallbacks,
  admission: IN_PERIODS,
  check: checkContinualRuns,
  async run(fleets, run) {
    const cells = await Promise.all(
      fleets.map(async (fleet) =>
        (await runMethods(fleet, run)).flatMap(({ name, results }) => collectAttempts(fleet, name, results)),
      ),
    );
    const attempts = cells.flat();
    const byArm = groupBy(attempts, ({ arm }) => arm);
    const arms = byArm.map(summarize);
    const { data, model, files } = fleets[0].scenario;
    const synthetic = files.length === 0;
    const devices = attempts.map((attempt): Row => {
      const { device, arm, seed, forgettingError, predictionError, memoryBytes, energyJoules } = attempt;
      const errors = { mse: predictionError, forgettingError, predictionError };
      const costs = { periodsInMemory: periodsIn(attempt), memoryBytes, energyJoules };
      return { device, arm, ...errors, data, synthetic, model, seed, ...costs };
    });
    const periods = byArm.flatMap(tabulatePeriods).map((row) => ({ ...row, synthetic }));
    return {
      headline: { arm: arms[0].name, sentence: "" },
      answer: writeAnswer(byArm, arms, fleets.length),
      notes: [
        ...notesOnInputs(fleets[0]),
        ...notesOnSamples(byArm[0]),
        ...notesOnWildReadings(byArm[0].filter(({ seed }) => seed === byArm[0][0].seed)),
      ],
      arms,
      comparisons: [],
      commissioning: null,
      screening: null,
      tables: buildTables(byArm, arms),
      figures: buildFigures(periods),
      records: [
        { name: "devices", rows: devices },
        { name: "periods", rows: periods },
      ],
      measuredUpdates: [],
    };
  },
};
