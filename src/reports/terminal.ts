// A summary as text for a terminal.
import TextTable from "cli-table3";
import { countOf, formatBytes, formatInterval, printable, rounded, tenths } from "./format.ts";
import type { ArmSummary, Period, Summary } from "./summary.ts";

const WIDTH = 100;
const YEAR_DAYS = 365;
const MOST_EXCLUSIONS_SHOWN = 10;

type Column = [heading: string, cell: (arm: ArmSummary) => string];

const percent = (value: number | null): string => (value === null ? "-" : `${tenths(value)}%`);

const ACCURACY: Column[] = [
  ["error", ({ mse }) => rounded(mse)],
  ["benefit", ({ benefit }) => percent(benefit.median)],
  ["95% interval", ({ benefit }) => formatInterval(benefit) ?? "-"],
  ["pooled", ({ benefit }) => percent(benefit.pooled)],
  ["worst", ({ benefit }) => percent(benefit.worst)],
  ["harmed", ({ harmed }) => `${harmed}`],
  ["CV-RMSE", ({ cvRmse }) => percent(cvRmse)],
  ["NMBE", ({ nmbe }) => percent(nmbe)],
];

const DEVICE: Column[] = [
  ["runs", ({ firmware }) => Object.keys(firmware).join(", ")],
  ["RAM", ({ ramBytes }) => formatBytes(ramBytes)],
  ["state", ({ stateBytes }) => formatBytes(stateBytes)],
  ["flash", ({ flashBytes }) => formatBytes(flashBytes)],
  ["updates", ({ updates, updateShare }) => `${updates.toFixed(0)} (${(100 * updateShare).toFixed(0)}%)`],
  ["staleness", ({ stalenessHours }) => `${rounded(stalenessHours)} h`],
  ["95th pct", ({ stalenessP95Hours }) => `${rounded(stalenessP95Hours)} h`],
  ["first gap", ({ firstGapHours }) => `${rounded(firstGapHours)} h`],
];

const COSTS: Column[] = [
  ["update latency", ({ updateMilliseconds }) => `${rounded(updateMilliseconds)} ms`],
  ["forecast latency", ({ forecastMilliseconds }) => `${rounded(forecastMilliseconds)} ms`],
  ["update energy", ({ energyJoules }) => `${rounded(energyJoules)} J`],
  ["forecast energy", ({ forecastEnergyJoules }) => `${rounded(forecastEnergyJoules)} J`],
  ["commissioning", ({ commissioningEnergyJoules }) => `${rounded(commissioningEnergyJoules)} J`],
];

const BORDERS =
  "top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid middle";

function table(title: string, columns: Column[], arms: ArmSummary[]): string {
  const text = new TextTable({
    head: ["arm", ...columns.map(([heading]) => heading)],
    colAligns: ["left", ...columns.map(() => "right" as const)],
    chars: Object.fromEntries(BORDERS.split(" ").map((name) => [name, ""])),
    style: { head: [], border: [], "padding-left": 2, "padding-right": 0 },
  });
  text.push(...arms.map((arm) => [arm.name, ...columns.map(([, cell]) => cell(arm))]));
  return `${wrap(title)}\n${text.toString()}`;
}

function wrap(text: string): string {
  return text.replace(new RegExp(`(?=.{${WIDTH + 1}})(.{1,${WIDTH}}) `, "g"), "$1\n");
}

function formatMinutes(minutes: number): string {
  return minutes % 60 === 0 ? `${minutes / 60} h` : `${Number(minutes.toFixed(3))} min`;
}

function formatPeriod({ from, to, days }: Period): string {
  return `${from.slice(0, 10)} to ${to.slice(0, 10)}${days < YEAR_DAYS ? ` (${Math.floor(days)} days: less than a year)` : ""}`;
}

function describe({ setup, devices, excluded, synthetic }: Summary): string[] {
  const { meters, intervalMinutes, budget } = setup;
  const source = synthetic
    ? `${countOf(meters, "synthetic meter")} (not real data)`
    : `${countOf(meters, "meter")} from ${setup.files.join(", ")}`;
  const limit =
    budget.bytes === null
      ? "no memory budget"
      : `${formatBytes(budget.bytes)} of ${budget.counts === "ram" ? "RAM" : "state"}`;
  const flash = budget.flashBytes === null ? "" : ` and ${formatBytes(budget.flashBytes)} of flash`;
  return [
    `${source}${devices < meters ? `, on ${countOf(devices, "device")}` : ""}${excluded.length ? `; ${excluded.length} more excluded` : ""}. One reading every ${formatMinutes(intervalMinutes)}.`,
    `${setup.model} forecasts the next ${formatMinutes(setup.horizon * intervalMinutes)} from the last ${formatMinutes(setup.lookback * intervalMinutes)}, with ${limit}${flash}${setup.rules === "paper" ? ", under the paper's rules" : ""}.`,
    `Trained on ${formatPeriod(setup.training)}; tested on ${formatPeriod(setup.test)}.`,
  ];
}

function footnotes({ commissioning, engine, notes, arms, excluded }: Summary): string[] {
  const hidden = excluded.length - MOST_EXCLUSIONS_SHOWN;
  return [
    ...(commissioning
      ? [
          `Commissioning is off the budget, and needs up to ${formatBytes(commissioning.peakBytes)}. Warmup kept a median of ${commissioning.medianWarmupSteps} steps.`,
        ]
      : []),
    ...(engine.backend ? [`Commissioned on TensorFlow.js, back end ${engine.backend}, device ${engine.device}.`] : []),
    ...notes,
    ...arms
      .filter(({ resets }) => resets > 0)
      .map(
        ({ name, resets }) =>
          `In ${name}, a device diverged and returned to its checkpoint ${countOf(resets, "time")}.`,
      ),
    ...excluded.slice(0, MOST_EXCLUSIONS_SHOWN).map(({ id, reason }) => `Excluded ${JSON.stringify(id)}: ${reason}.`),
    ...(hidden > 0 ? [`summary.json lists the other ${hidden} excluded.`] : []),
  ];
}

export function renderSummary(summary: Summary): string {
  const { arms, setup, timing } = summary;
  const { watts, operationsPerSecond } = setup.profile;
  const cached = timing.cachedWarmups > 0 ? `, with ${countOf(timing.cachedWarmups, "warmup")} from the cache` : "";
  return printable(
    [
      describe(summary).map(wrap).join("\n"),
      wrap(summary.answer),
      table(
        "Accuracy. Benefit is the median cut in a device's squared error against static; harmed is over 1% worse.",
        ACCURACY,
        arms,
      ),
      table("On a device: the largest memory, and mean updates and staleness.", DEVICE, arms),
      table(
        `Modelled, not measured: one device over the test, at ${watts} W and ${operationsPerSecond / 1e6} MFLOP/s.`,
        COSTS,
        arms,
      ),
      [
        ...footnotes(summary).map(wrap),
        `Done in ${timing.seconds.toFixed(1)} s${cached}. Results are in ${summary.folder}`,
      ].join("\n"),
    ].join("\n\n"),
  );
}
