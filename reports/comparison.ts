// This file compares two runs, meter by meter.

import { compact, countOf, tenths } from "../common/format.ts";
import { addHolm, testSigns } from "../common/significance.ts";
import { type Estimate, estimateMedian, mean, type Source } from "../common/statistics.ts";
import { ERROR, type Figure } from "./charts/figure.ts";
import { siteSpread, spreadFigure, summarizeSpread } from "./charts/fleet-figures.ts";
import { opening } from "./opening.ts";
import { haveSameReadings, type Pair, type PairedRun, pairMeters } from "./pairing.ts";
import { armLabel, certainty } from "./phrases.ts";
import { type Recipe, type Report, reproduction, splitAnswer } from "./report.ts";
import { HARM_PERCENT, TIE_POINTS } from "./results.ts";
import type { Setup, Summary, Table } from "./summary.ts";
import { intervalOf } from "./tables/breakdowns.ts";

export type Compared = PairedRun & { recipe: Recipe };

export type RunComparison = { answer: string; notes: string[]; arms: Table; meters: Pair[] };

/** Runs that differ in these settings have errors that cannot be compared. */
const UNLIKE: Record<string, (setup: Setup) => unknown> = {
  interval: ({ intervalMinutes }) => intervalMinutes,
  horizon: ({ horizon }) => horizon,
  lead: ({ lead }) => lead,
  "time between forecasts": ({ issueEvery, horizon }) => issueEvery / horizon,
  "test dates": ({ test }) => `${test.from} ${test.to}`,
  "scoring of filled readings": ({ filled }) => filled,
  "screening of wild readings": ({ screen }) => screen,
  "kind of study": ({ periods }) => periods,
};

function listDistinct({ setup, cells }: Summary, name: string): string {
  return JSON.stringify([...new Set([setup, ...cells].map(UNLIKE[name]))].sort());
}

/** Compares the arms in `lead`, and then each arm that both runs have. Returns undefined if they share no meter. */
export function compare(
  a: Compared,
  b: Compared,
  lead: string[],
  resampling: () => () => number,
): RunComparison | undefined {
  const common = a.summary.arms
    .map(({ name }) => name)
    .filter((name) => b.summary.arms.some((arm) => arm.name === name));
  const labelsOf = (names: string[]): string[] =>
    [a, b].map(({ summary }, at) => armLabel(summary.arms.find(({ name }) => name === names[at])!));
  const incomparable = new Set<string>();
  const others = common.filter((name) => lead.some((leadName) => leadName !== name)).map((name) => [name, name]);
  const groups = [lead, ...others].map((arms) =>
    pairMeters(a, b, arms, [...new Set(labelsOf(arms))].join(" to "), incomparable),
  );
  const [pairs] = groups;
  if (pairs.length === 0) return undefined;
  const listSources = (armPairs: Pair[]): Source[] =>
    armPairs.map(({ meter, site }) => ({ device: meter, site: site as string | null }));
  const estimateCut = (armPairs: Pair[]): Estimate =>
    estimateMedian(
      armPairs.map(({ benefit }) => benefit),
      listSources(armPairs),
      resampling(),
    );
  const rows = groups
    .filter(({ length }) => length > 0)
    .map((armPairs) => ({
      arm: armPairs[0].arm,
      meters: armPairs.length,
      aError: mean(armPairs.map(({ aError }) => aError)),
      bError: mean(armPairs.map(({ bError }) => bError)),
      ...intervalOf("benefit", estimateCut(armPairs)),
      better: armPairs.filter(({ benefit }) => benefit > -HARM_PERCENT).length,
      worse: armPairs.filter(({ benefit }) => benefit < HARM_PERCENT).length,
      p: testSigns(
        armPairs.map(({ benefit }) => benefit),
        listSources(armPairs),
        TIE_POINTS,
      ),
    }));
  const cut = estimateCut(pairs);
  const unlike = Object.keys(UNLIKE).filter((name) => listDistinct(a.summary, name) !== listDistinct(b.summary, name));
  // Other dates or scoring give other hashes too, and are the plainer cause to name.
  const changed = unlike.length > 0 ? 0 : pairs.filter(({ meter }) => !haveSameReadings(a, b, meter, "test")).length;
  if (unlike.length > 0 && a.summary.setup.data !== b.summary.setup.data) unlike.unshift("data");
  const alone = [a, b].map(
    ({ details }, at) => details.meters.filter(({ arm }) => arm === lead[at]).length - pairs.length - incomparable.size,
  );
  const labels = labelsOf(lead);
  return {
    answer: compact([
      `From A (${a.summary.folder}, ${labels[0]}) to B (${b.summary.folder}, ${labels[1]}), the median cut in a meter's error is ${tenths(cut.median)}% (${certainty(cut)}).`,
      `Of ${countOf(pairs.length, "meter")}, B is over 1% better on ${rows[0].better}, and over 1% worse on ${rows[0].worse}.`,
      unlike.length > 0 &&
        `The runs differ in their ${unlike.join(", ")}, so their errors may not measure the same thing.`,
      changed > 0 &&
        `The runs differ in their data: ${countOf(changed, "meter")} had other readings in the test, so the errors do not measure the same thing.`,
      ...[a, b].flatMap(({ summary: { cells } }, at) =>
        cells.length > 0 ? [`A meter's error in ${"AB"[at]} is its mean over that run's ${cells.length} cells.`] : [],
      ),
    ]).join(" "),
    notes: compact([
      ...alone.map(
        (count, at) =>
          count > 0 &&
          `${countOf(count, "meter")} of ${"AB"[at]} ${count === 1 ? "is" : "are"} not in the other, and left out.`,
      ),
      incomparable.size > 0 &&
        `Left out, since the runs normalized them differently and give no error in a common unit: ${countOf(incomparable.size, "meter")}.`,
    ]),
    arms: {
      name: "comparison",
      title: "Benefit is the median cut in a meter's error from A to B. Both errors are in A's unit.",
      rows: addHolm(rows),
    },
    meters: groups.flat(),
  };
}

export function comparisonReport(a: Compared, b: Compared, { answer, notes, arms, meters }: RunComparison): Report {
  const names = arms.rows.map(({ arm }) => arm as string);
  const pairs = meters.filter(({ arm }) => arm === names[0]);
  const errors: Figure = {
    name: "errors",
    title: `Each meter's change against its error in A, for ${names[0]}`,
    subject: { arm: names[0] },
    caption: "B is better below the line. Point at a meter, or tap it, for its name.",
    kind: "dots",
    x: { label: `A's ${ERROR.label.toLowerCase()}`, log: true },
    y: { label: "B's error ÷ A's", log: true },
    points: pairs.map(({ meter, aError, bError }) => ({ x: aError, y: bError / aError, name: meter })),
    rules: [{ y: 1, label: "no change" }],
  };
  const benefitsUnder = (name: string): number[] => meters.flatMap(({ arm, benefit }) => (arm === name ? benefit : []));
  const spread = names.map((name) => summarizeSpread(name, benefitsUnder(name)));
  const figures = [
    errors,
    spreadFigure("spread", "From A to B, for each arm", "Arm", spread),
    siteSpread(pairs, `From A to B by site, for ${names[0]}`),
  ];
  return {
    title: "Two runs, meter by meter",
    synthetic: a.summary.synthetic || b.summary.synthetic,
    answer: [...splitAnswer(answer), ...notes],
    done: [a, b].map(({ summary }, at) => `${"AB"[at]}: ${opening(summary).join(" ")}\n`),
    before: [{ title: "The fleet", figures: figures.filter(({ points }) => points.length > 0), tables: [arms] }],
    meters: {
      about: "The worst are first.",
      arms: names.map((name) => ({ name, label: name, about: "", baseline: "A" })),
      arm: names[0],
      rows: meters,
      portrayed: null,
      portraits: [],
    },
    after: [a, b].map(({ summary, recipe }, at) => reproduction(summary, recipe, `To reproduce ${"AB"[at]}`)),
  };
}
