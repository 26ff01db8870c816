// This table defines every setting of a run. The command line's options, its help and validation all come from it.
import { models, optimizers } from "../../../meter-agent/registry.ts";
import { USUAL_CHIP } from "../../../simulator/costs/chips.ts";
import { PROFILES } from "../../../simulator/costs/profiles.ts";
import { DATA_OPTIONS } from "./data-options.ts";
import { fieldOptions } from "./field-options.ts";
import { MEMORY_OPTIONS } from "./memory-options.ts";
import type { Group, Option } from "./option.ts";
import { RUNNING_OPTIONS } from "./running-options.ts";
import { parseCoverage, parseDriftStart, parseEnergy, parseIssueTime, parseProfile } from "./units.ts";
import { bytes, listOf, oneOf, orAuto, positive, schedule, span, text, whole } from "./value-types.ts";

export const USUAL_ARMS = ["naive", "static", "shared", "pooled", "tuned", "guarded", "weekly"] as const;
const ARMS = [...USUAL_ARMS, "last-week", "federated"] as const;
export type ArmName = (typeof ARMS)[number];

/** Presets change fallbacks only, so any option still overrides them. */
export const PRESETS = {
  paper: {
    interval: "native",
    lookback: "96",
    horizon: "24",
    issueAt: "any",
    phaseMax: "0",
    screen: "off",
    rollback: "off",
    filled: "real",
    budget: "none",
    budgetCounts: "state",
    profile: "paper",
    arms: "static,shared,tuned",
  },
};

/** Besides the settings of the data, these decide whether a run takes a meter. */
export const ADMISSION_OPTIONS = [
  "lookback",
  "horizon",
  "lead",
  "driftStart",
  "issueAt",
  "issueEvery",
  "screen",
  "history",
  "joinAfter",
  "preset",
];

/** The table is made when it is asked for, since plug-ins add to the choices. */
export function optionTable() {
  const model = oneOf(Object.keys(models));
  const subsets = [...new Set(Object.values(models).flatMap((one) => Object.keys(one.subsets)))];
  return {
    ...DATA_OPTIONS,

    model: { group: "Forecast", about: "the forecaster", ...model, fallback: "dlinear" },
    models: {
      group: "Forecast",
      about:
        "the models to compare, if --model names none (default: all; in recommend, dlinear and those that are solved)",
      ...listOf("names", model),
      only: ["frontier", "recommend"],
    },
    lookback: {
      group: "Forecast",
      about:
        "the input: steps, or a duration such as 7d; auto is 96 steps, or for steps over an hour 4 days and at least 28",
      ...orAuto(span),
      fallback: "auto",
    },
    lookbacks: {
      group: "Forecast",
      about: "the lookbacks to choose among, if --lookback gives none (default: from 1d to 14d)",
      ...listOf("spans", span),
      only: ["recommend"],
    },
    horizon: {
      group: "Forecast",
      about: "the forecast: steps, or a duration; auto is 24 steps, or for steps over an hour one day",
      ...orAuto(span),
      fallback: "auto",
    },
    lead: {
      group: "Forecast",
      about: "from the issue to the first step forecast; noon for tomorrow is --issue-at 12:00 --lead 12h",
      ...span,
      parse: (text: string) => (/^0+(min|[hdw])?$/.test(text.trim()) ? { steps: 0 } : span.parse(text)),
      fallback: "0",
    },
    driftStart: {
      group: "Forecast",
      about:
        "where commissioning ends and the test begins: a date, or a fraction of the typical meter's span (default: 0.5)",
      placeholder: "when",
      expects: "a date such as 2017-01-01, or a fraction between 0 and 1",
      parse: parseDriftStart,
      nearest: (written: string) => `${Number.parseFloat(written) / 100}`,
    },
    issueAt: {
      group: "Forecast",
      about:
        "when forecasts are issued, in the standard time of any --timezone; auto is midnight or the time of --drift-start, and any is wherever the drift start falls",
      placeholder: "hh:mm",
      expects: "a time of day such as 12:00, auto or any",
      parse: parseIssueTime,
      nearest: (written: string) => `${Number.parseInt(written, 10) % 24}:00`,
      fallback: "auto",
    },
    issueEvery: {
      group: "Forecast",
      about: "how often a forecast is issued; forecasts may overlap (default: the horizon)",
      ...span,
    },
    coverage: {
      group: "Forecast",
      about:
        "put a range around each forecast, to hold this share of the readings (default: 80% in recommend and forecast; else none)",
      placeholder: "share",
      expects: "a share from 10% to 99%, or none",
      parse: parseCoverage,
      nearest: (written: string) => (/\d/.test(written) ? `${Number.parseFloat(written)}%` : "none"),
    },
    screen: {
      group: "Forecast",
      about: "whether wild readings, such as -9999, are gaps on the device and in the score",
      ...oneOf(["on", "off"]),
      fallback: "on",
    },
    joinAfter: {
      group: "Forecast",
      about: "a meter with too little history at the drift start joins once it has this much, or never (default: 14d)",
      ...span,
      expects: `${span.expects}, or never`,
      parse: (text: string) => (text === "never" ? ("never" as const) : span.parse(text)),
      only: ["run", "recommend"],
    },
    history: {
      group: "Forecast",
      about: "give devices only this much from before the drift start (default: all)",
      ...span,
    },

    budget: { group: "Device", about: "RAM for each device, or none", ...bytes, fallback: "192kB" },
    budgets: {
      group: "Device",
      about: "the budgets to sweep (default: 0, each need, 192kB and past them all)",
      ...listOf("sizes", bytes),
      only: ["budget"],
    },
    budgetCounts: {
      group: "Device",
      about: "all of RAM, or only gradients and optimizer state",
      ...oneOf(["ram", "state"]),
      fallback: "ram",
    },
    flash: { group: "Device", about: "flash for each device's checkpoint, or none", ...bytes, fallback: "none" },
    profile: {
      group: "Device",
      about: `${Object.keys(PROFILES).join(", ")}, or your own power, speed and radio cost, as 30mW,20MFLOPS,50uJ/B; a chip that you name also limits the budgets`,
      placeholder: "profile",
      expects: `${Object.keys(PROFILES).join(", ")}, or a power, a speed and perhaps a radio cost, such as 30mW,20MFLOPS,50uJ/B`,
      parse: parseProfile,
      nearest: (written: string) => (/\d/.test(written) ? "" : oneOf(Object.keys(PROFILES)).nearest!(written)),
      fallback: USUAL_CHIP,
    },
    energy: {
      group: "Device",
      about: "the most that a device's forecasts and updates may take in a year (default: no limit)",
      placeholder: "joules",
      expects: "an energy such as 5J or 200mJ",
      parse: parseEnergy,
      only: ["recommend"],
    },
    adapt: {
      group: "Device",
      about: "the weights that adapt; auto takes the most that fit",
      ...oneOf(["auto", ...subsets]),
      fallback: "auto",
    },
    optimizer: {
      group: "Device",
      about: "the optimizer; auto takes the first that fits",
      ...oneOf(["auto", ...Object.keys(optimizers)]),
      fallback: "auto",
    },
    schedule: {
      group: "Device",
      about:
        "when to update: every:K on each Kth window; batch:K then, on all K windows; drift:T when the error passes T times its average",
      ...schedule(),
      fallback: "every:1",
    },
    rollback: {
      group: "Device",
      about: "whether a model whose forecast lies far outside the recent readings returns to its checkpoint",
      ...oneOf(["on", "off"]),
      fallback: "on",
    },
    schedules: {
      group: "Device",
      about: "the schedules to choose among, if --schedule gives none (default: every:1, every:7 and drift:1.3)",
      ...listOf("schedules", schedule()),
      only: ["recommend"],
    },

    ...MEMORY_OPTIONS,
    ...fieldOptions(subsets),

    preset: {
      group: "Experiment",
      about: "the rules of Fujimoto and Nishi's paper; other options override it",
      ...oneOf(["paper"]),
    },
    arms: {
      group: "Experiment",
      about: "the ways of operating the fleet to compare; --round-every adds federated",
      ...listOf("names", oneOf(ARMS)),
      fallback: USUAL_ARMS.join(),
      only: ["run"],
    },
    against: {
      group: "Experiment",
      about: "your own forecasts, in the layout of forecasts.csv, to score as the arm yours",
      ...text,
      placeholder: "file",
      only: ["run", "recommend"],
    },
    againstColumn: {
      group: "Experiment",
      about: "the column that holds them (default: the only one, or else yours, forecast, yhat, recommended or tuned)",
      ...text,
      only: ["run", "recommend"],
    },
    rates: {
      group: "Experiment",
      about: "the learning rates to rehearse (default: 3e-6, 1e-5, 3e-5 and so on to 0.1)",
      ...listOf("rates", positive),
    },
    sharedRate: { group: "Experiment", about: "the learning rate of the shared arm", ...positive, fallback: "0.001" },
    warmupMax: {
      group: "Experiment",
      about: "the most warmup steps; with --commission fleet, of rounds times local steps",
      ...whole(1, 10_000_000),
      fallback: "20000",
    },
    phaseMax: {
      group: "Experiment",
      about: "the most steps after warmup on windows that begin at the test's issue times; never over --warmup-max",
      ...whole(0, 100_000),
      fallback: "1000",
    },
    seed: {
      group: "Experiment",
      about: "seeds initial weights, batches, cohorts and what goes wrong",
      ...whole(0, 2_000_000_000),
      fallback: "0",
    },
    seeds: {
      group: "Experiment",
      about: "repeat with n seeds, counting up from --seed",
      ...whole(1, 1000),
      fallback: "1",
    },
    splits: {
      group: "Experiment",
      about: "repeat at n drift starts, from 30% to 70% of the data",
      ...whole(1, 100),
      fallback: "1",
    },

    ...RUNNING_OPTIONS,
  } satisfies Record<string, Option<unknown>>;
}

export type OptionTable = ReturnType<typeof optionTable>;
export type OptionName = keyof OptionTable;

/** These settings are on or off. */
export const SWITCHES = {
  saveForecasts: { about: "write every forecast to forecasts.csv and forecasts.parquet", only: ["run", "recommend"] },
  live: { about: "serve a page on this machine that shows the run as it goes" },
  noReport: { about: "write no report.html, which holds two weeks of each meter's readings" },
  noCache: { about: "share no work with other runs" },
  json: { about: "print only the summary, as JSON" },
  details: { about: "print every measure and note" },
  markdown: { about: "print every table, as Markdown" },
} satisfies Record<string, Pick<Option<unknown>, "about" | "only">>;

/** A study declares in this form the settings that it does not take. */
export type UnusedSettings = {
  /** The study varies these itself. */
  varies?: OptionName[];
  /** These settings, or whole groups of them, have no meaning in the study. */
  ignores?: (OptionName | Group)[];
};

/** Lists the settings that a study has no use for: those that it declares, and those of other studies. */
export function unusedBy(study: string, { varies = [], ignores = [] }: UnusedSettings): string[] {
  const table: Record<string, Partial<Option<unknown>>> = { ...optionTable(), ...SWITCHES };
  const left: (string | undefined)[] = [...varies, ...ignores];
  return Object.entries(table)
    .filter(([name, { group, only = [study] }]) => left.includes(name) || left.includes(group) || !only.includes(study))
    .map(([name]) => name);
}
