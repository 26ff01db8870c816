// This file writes a report's opening sentences, which say what was done.
import { countOf, flagOf, formatBytes } from "../common/format.ts";
import { groupBy } from "../common/statistics.ts";
import type { Commissioning, Outline, Period, Setup, Summary } from "./summary.ts";

const YEAR_DAYS = 365;
const DAY_MINUTES = 1440;

function formatMinutes(minutes: number): string {
  return minutes % 60 === 0 ? `${minutes / 60} h` : `${Number(minutes.toFixed(3))} min`;
}

function formatPeriod({ from, to, days }: Period, { clockOffsetMinutes }: Setup): string {
  const formatDate = (time: string): string =>
    new Date(Date.parse(time) + 60_000 * clockOffsetMinutes).toISOString().slice(0, 10);
  // Rows that have no times are laid out from the start of 1970.
  if (from.startsWith("1970-"))
    return `${Number(days.toFixed(1))} days with no dates${days < YEAR_DAYS ? " (less than a year)" : ""}`;
  return `${formatDate(from)} to ${formatDate(to)}${days < YEAR_DAYS ? ` (${Math.floor(days)} days: less than a year)` : ""}`;
}

/** A length of time is in days if the readings are daily or coarser. */
function formatSteps(steps: number, { intervalMinutes }: Setup): string {
  const minutes = steps * intervalMinutes;
  return intervalMinutes % DAY_MINUTES === 0 ? countOf(minutes / DAY_MINUTES, "day") : formatMinutes(minutes);
}

function describeSpacing(setup: Setup): string {
  const finer = setup.gatheredFromMinutes.map(formatMinutes).join(" or ");
  return `every ${formatSteps(1, setup)}${finer && `, gathered from readings every ${finer}`}`;
}

function describeIssues(setup: Setup): string {
  const { issueAt, timezone, horizon, issueEvery, intervalMinutes } = setup;
  if (intervalMinutes >= DAY_MINUTES)
    return issueEvery === horizon ? "" : ` Forecasts are issued every ${formatSteps(issueEvery, setup)}.`;
  const time = `${issueAt} ${timezone ? `${timezone} standard time` : "UTC"}`;
  return issueEvery * intervalMinutes === DAY_MINUTES
    ? ` Forecasts are issued daily at ${time}.`
    : ` Forecasts are issued every ${formatSteps(issueEvery, setup)}, the first at ${time}.`;
}

const PARTS = ["data", "task", "dates", "conditions"] as const;

function describePeriods(setup: Setup, source: string, forecast: string): Record<"data" | "task" | "dates", string> {
  const { model, target, lookback, periods, training } = setup;
  const spacing = describeSpacing(setup);
  return {
    data: target
      ? `${source.replace(/meters?/, (word) => word.replace("meter", "column"))}. One row ${spacing}.`
      : `${source}. One reading ${spacing}.`,
    task: `${target ? `${model} estimates ${JSON.stringify(target)} from ${countOf(lookback, "other column")}` : forecast}, from new weights and with no budget.`,
    dates: `Learned in ${periods} periods over ${formatPeriod(training, setup)}, and tested on a tenth of each that is held out.`,
  };
}

/** Writes the lines that say what was done in one cell. */
function describe(setup: Setup, varied: string[], isPlan: boolean): Record<(typeof PARTS)[number], string> {
  const { meters, devices, excludedMeters, files, budget, classes } = setup;
  const source =
    files.length === 0
      ? `${countOf(meters, "synthetic meter")} (not real data)`
      : `${countOf(meters, "meter")} from ${files.join(", ")}`;
  const limit = varied.includes("budget")
    ? "a range of budgets"
    : budget.bytes === null
      ? "no limit on RAM"
      : `${formatBytes(budget.bytes)} of ${budget.counts === "ram" ? "RAM" : "state"}`;
  const horizon = formatSteps(setup.horizon, setup);
  const ahead =
    setup.lead > 0 ? `${horizon}, beginning ${formatSteps(setup.lead, setup)} after the issue,` : `the next ${horizon}`;
  const terms = [
    isPlan
      ? `Each device forecasts ${ahead.replace(/,$/, "")}`
      : `${setup.model} forecasts ${ahead}${setup.model.startsWith("seasonal") ? " from its profiles" : ` from the last ${formatSteps(setup.lookback, setup)}`}`,
    `with ${classes.length > 0 ? `the hardware classes ${classes.join(", ")}` : limit}${budget.flashBytes === null ? "" : ` and ${formatBytes(budget.flashBytes)} of flash`}`,
    ...(setup.rules === "paper" ? ["under the paper's rules"] : []),
    ...(setup.screen === "off" && setup.rules !== "paper" ? ["keeping wild readings"] : []),
    ...(setup.filled === "real" && !varied.includes("filled") ? ["taking filled readings as real"] : []),
  ];
  const flags = Object.entries(setup.conditions)
    .filter(([name]) => !varied.includes(name))
    .map(([name, value]) => `${flagOf(name)} ${value}`);
  const conditions = flags.length > 0 ? `With ${flags.join(", ")}.` : "";
  const late = setup.lateMeters ? `; ${setup.lateMeters} more joined late` : "";
  const leftOut = excludedMeters > 0 ? `; ${excludedMeters} more ${excludedMeters > 1 ? "were" : "was"} left out` : "";
  if (setup.periods) return { ...describePeriods(setup, `${source}${leftOut}`, terms[0]), conditions };
  return {
    data: `${source}${devices < meters ? `, on ${countOf(devices, "device")}` : ""}${late}${leftOut}. One reading ${describeSpacing(setup)}.`,
    task: `${terms.join(", ")}.`,
    dates: `Trained on ${formatPeriod(setup.training, setup)}; tested on ${formatPeriod(setup.test, setup)}.${describeIssues(setup)}`,
    conditions,
  };
}

const EITHER = new Intl.ListFormat("en-GB", { type: "disjunction" });

/** Lines that differ only in the count that they begin with become one, as in "15, 85 or 92 meters". */
function mergeCounts(lines: string[]): string[] {
  const parted = lines.map((line) => /^(\d*)(.*)/s.exec(line)!);
  return groupBy(parted, ([, , rest]) => rest).map(
    (alike) => `${EITHER.format(new Set(alike.map(([, count]) => count)))}${alike[0][2]}`,
  );
}

export function opening({ setup, cells, variants, varied, study }: Outline & { study?: string }): string[] {
  const setups = [variants, cells, [setup]].find(({ length }) => length > 0)!;
  const byData = groupBy(setups, ({ data }) => data).map((ofData) =>
    ofData.map((cell) => describe(cell, varied, study === "recommend")),
  );
  const lines = byData.flatMap((ofData) =>
    PARTS.flatMap((part) => mergeCounts(ofData.map((one) => one[part]).filter(Boolean))),
  );
  const seeds = new Set(cells.map(({ seed }) => seed)).size;
  const pooled = `Figures pool ${cells.length} cells, with ${countOf(seeds, "seed")}; a count of devices is a mean over its cells. cells.csv has each apart.`;
  return cells.length > 0 && !setup.periods ? [...lines, pooled] : lines;
}

/** Private rounds are fixed beforehand, and no validation chooses among them. */
function describeCommissioning(commissioning: Commissioning, isPrivate: boolean): string {
  const { peakBytes, medianWarmupSteps, medianStepsInPhase } = commissioning;
  const together = isPrivate ? [] : commissioning.together;
  const held = together.map(
    ({ kept, rounds, used, asked }) =>
      `${kept} of ${rounds} rounds, which used ${used} of the ${asked} updates asked for`,
  );
  const length =
    together.length === 1
      ? ` Validation kept ${held[0]}.`
      : together.length > 0
        ? ` Validation kept ${Math.min(...together.map(({ kept }) => kept))} to ${Math.max(...together.map(({ kept }) => kept))} rounds.`
        : medianWarmupSteps > 0 && !isPrivate
          ? ` Warmup kept a median of ${medianWarmupSteps} steps.`
          : "";
  const inPhase = medianStepsInPhase > 0 ? ` A median of ${medianStepsInPhase} more steps learned the issue hour.` : "";
  return `Commissioning is off the budget, and needs up to ${formatBytes(peakBytes)}.${length}${inPhase}`;
}

export function footnotes({ commissioning, engine, notes, setup }: Summary): string[] {
  return [
    ...(commissioning ? [describeCommissioning(commissioning, "privacy" in (setup.conditions ?? {}))] : []),
    ...(engine.backend ? [`Commissioned on TensorFlow.js, back end ${engine.backend}, device ${engine.device}.`] : []),
    ...notes,
  ];
}
