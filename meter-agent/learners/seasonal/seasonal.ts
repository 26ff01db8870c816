// This learner keeps running profiles of the day and the week, and corrects them by a small regression.
import { DAY_MINUTES } from "../../device/seasonal/records.ts";
import { learningStride } from "../../device/windows.ts";
import type { Shape } from "../../models/model.ts";
import type { Adapting, Learner, Program } from "../learner.ts";
import { fitSeasonal } from "./fit.ts";
import { type Layout, layOut, listNeeds } from "./layout.ts";
import { type Learning, startSeasonal } from "./running.ts";
import { countOperations, countReadingWork, countWork } from "./work.ts";

/** The weekly profile moves toward each new reading by `rate`. The adaptation's subset names the learner's size. */
export type Seasonal = Adapting & { learner: "seasonal"; rate: number };

export const USUAL_RATE = 0.15;
const RATES = [0.015, 0.05, USUAL_RATE, 0.3];
/** The regression forgets this much in a day, or in a window if those are rarer. */
const DAILY_DISCOUNT = 0.995;
/** The learner reads no reading twice. A device still holds this many minutes of them, so that some may come late. */
const [HELD_MINUTES, MOST_HELD_STEPS] = [720, 24];

function chooseLearning(rate: number, shape: Shape): Learning {
  return { rate, discount: DAILY_DISCOUNT ** Math.min(1, (learningStride(shape) * shape.stepMinutes!) / DAY_MINUTES) };
}

function buildProgram(layout: Layout, learning: Learning | null, slots: number): Program {
  const { forecast, row, solve } = countOperations(layout);
  const window = layout.sizes.channels * layout.sizes.rows * row;
  return {
    needs: listNeeds(layout, slots),
    history: Math.min(MOST_HELD_STEPS, Math.ceil(HELD_MINUTES / layout.sizes.stepMinutes)),
    forecastOperations: forecast,
    updateOperations: learning ? window + solve : 0,
    windowOperations: learning ? window : undefined,
    work: countWork(layout, learning !== null),
    readingWork: countReadingWork(layout, learning !== null),
    start: (device, stored) => startSeasonal(layout, learning, device, stored),
  };
}

export const seasonal: Learner<Seasonal> = {
  program: ({ model, adaptation, rate }, { shape, windows }) =>
    buildProgram(layOut(model, adaptation.subset, shape), chooseLearning(rate, shape), windows.slots),
  freeze: ({ model }, { shape }) => buildProgram(layOut(model, "full", shape), null, 0),
  fit: ({ model, adaptation, rate }, history) =>
    fitSeasonal(layOut(model, adaptation.subset, history.shape), chooseLearning(rate, history.shape), history),
  grid: () => RATES.map((rate) => ({ rate })),
  usual: () => ({ rate: USUAL_RATE }),
  frozenSetting: { rate: 0 },
};
