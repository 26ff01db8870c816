// Every setting of a run, once. The command line's options, its help and the validation all come from this table.
import { models, optimizers } from "../../meter-agent/registry.ts";
import { PROFILES } from "../../simulator/profiles.ts";
import {
  parseBytes,
  parseDate,
  parseDriftStart,
  parseDuration,
  parseEnd,
  parseList,
  parsePositive,
  parseProfile,
  parseSchedule,
  parseSpan,
  parseWhole,
} from "./units.ts";

export type Option<Value> = {
  group: "Data" | "Forecast" | "Device" | "Experiment" | "Running";
  placeholder: string;
  about: string;
  /** What a valid value is, for the message that refuses one. */
  expects: string;
  parse(text: string): Value | undefined;
  /** As a user would write it. */
  fallback?: string;
};

export const ARMS = ["naive", "static", "shared", "tuned", "weekly"] as const;
export type ArmName = (typeof ARMS)[number];

const BACKENDS = ["webgpu", "tensorflow", "wasm"] as const;
export type BackendName = (typeof BACKENDS)[number];

const MOST_METERS = 100_000;
const MOST_WARMUP_STEPS = 10_000_000;
const MOST_WORKERS = 256;

/** Presets change fallbacks only, so any option still overrides them. */
export const PRESETS = {
  paper: { interval: "native", budget: "none", budgetCounts: "state", arms: "static,shared,tuned" },
};

type Kind<Value> = Pick<Option<Value>, "placeholder" | "expects" | "parse">;

function oneOf<const Name extends string>(names: readonly Name[]): Kind<Name> {
  return {
    placeholder: names.join("|"),
    expects: `one of ${names.join(", ")}`,
    parse: (text) => names.find((name) => name === text),
  };
}

function whole(least: number, most: number): Kind<number> {
  return {
    placeholder: "n",
    expects: `a whole number from ${least} to ${most}`,
    parse: (text) => parseWhole(text, least, most),
  };
}

const patterns = {
  placeholder: "names",
  expects: "column names, comma-separated",
  parse: (text: string) => parseList(text, (name) => name || undefined),
};
const date = {
  placeholder: "date",
  expects: "a date such as 2016-01-31, or a time such as 2016-01-31T13:00",
  parse: parseDate,
};
const span = { placeholder: "span", expects: "a number of steps, or a duration such as 12h or 7d", parse: parseSpan };
const bytes = { placeholder: "bytes", expects: "a size such as 192kB or 128KiB, or none", parse: parseBytes };
const subsets = [...new Set(Object.values(models).flatMap((model) => Object.keys(model.subsets)))];

export const OPTIONS = {
  meters: { group: "Data", about: "take the first n meters, or make a synthetic fleet of n", ...whole(1, MOST_METERS) },
  columns: { group: "Data", about: "the columns to use, comma-separated; * matches any text", ...patterns },
  drop: { group: "Data", about: "the columns to leave out", ...patterns },
  from: { group: "Data", about: "the first date to use", ...date },
  to: { group: "Data", about: "the last date to use", ...date, parse: parseEnd },
  interval: {
    group: "Data",
    about: "gather finer readings into this interval; native keeps the file's",
    placeholder: "duration",
    expects: "a duration such as 15min, 1h or 1d, or native",
    parse: (text: string) => (text === "native" ? ("native" as const) : parseDuration(text)),
    fallback: "1h",
  },
  readings: {
    group: "Data",
    about: "energy (the default) is summed, power averaged, cumulative differenced",
    ...oneOf(["energy", "power", "cumulative"]),
  },
  device: { group: "Data", about: "what shares one model", ...oneOf(["meter", "site", "file"]), fallback: "meter" },

  model: { group: "Forecast", about: "the forecaster", ...oneOf(Object.keys(models)), fallback: "dlinear" },
  lookback: { group: "Forecast", about: "the input: steps, or a duration such as 7d", ...span, fallback: "96" },
  horizon: { group: "Forecast", about: "the forecast: steps, or a duration", ...span, fallback: "24" },
  driftStart: {
    group: "Forecast",
    about: "where commissioning ends and the test begins: a date, or a fraction of the data",
    placeholder: "when",
    expects: "a date such as 2017-01-01, or a fraction between 0 and 1",
    parse: parseDriftStart,
    fallback: "0.5",
  },

  budget: { group: "Device", about: "memory for each device, or none", ...bytes, fallback: "192kB" },
  budgetCounts: {
    group: "Device",
    about: "all of RAM, or only gradients and optimizer state",
    ...oneOf(["ram", "state"]),
    fallback: "ram",
  },
  flash: { group: "Device", about: "flash for each device's checkpoint, or none", ...bytes, fallback: "none" },
  profile: {
    group: "Device",
    about: `power and speed: ${Object.keys(PROFILES).join(", ")}, or your own, as 30mW,20MFLOPS`,
    placeholder: "profile",
    expects: `${Object.keys(PROFILES).join(", ")}, or a power and a speed such as 30mW,20MFLOPS`,
    parse: parseProfile,
    fallback: "paper",
  },
  adapt: {
    group: "Device",
    about: "the weights that adapt; auto takes the most that fit",
    ...oneOf(["auto", ...subsets]),
    fallback: "auto",
  },
  optimizer: {
    group: "Device",
    about: "auto takes the first that fits",
    ...oneOf(["auto", ...Object.keys(optimizers)]),
    fallback: "auto",
  },
  schedule: {
    group: "Device",
    about: "every:K updates on each Kth window; drift:T when the error passes T times its average",
    placeholder: "schedule",
    expects: "every:K with a whole K, or drift:T with a positive T",
    parse: parseSchedule,
    fallback: "every:1",
  },

  preset: {
    group: "Experiment",
    about: "the rules of Fujimoto and Nishi's paper; other options override it",
    ...oneOf(["paper"]),
  },
  arms: {
    group: "Experiment",
    about: "the ways of operating the fleet to compare",
    placeholder: "names",
    expects: `some of ${ARMS.join(", ")}, comma-separated`,
    parse: (text: string) => parseList(text, oneOf(ARMS).parse),
    fallback: ARMS.join(),
  },
  rates: {
    group: "Experiment",
    about: "the learning rates that each device rehearses",
    placeholder: "rates",
    expects: "positive numbers, comma-separated",
    parse: (text: string) => parseList(text, parsePositive)?.sort((a, b) => a - b),
    fallback: "3e-6,1e-5,3e-5,1e-4,3e-4,1e-3,3e-3,1e-2,3e-2,1e-1",
  },
  sharedRate: {
    group: "Experiment",
    about: "the learning rate of the shared arm",
    placeholder: "rate",
    expects: "a positive number",
    parse: parsePositive,
    fallback: "0.001",
  },
  warmupMax: { group: "Experiment", about: "the most warmup steps", ...whole(1, MOST_WARMUP_STEPS), fallback: "20000" },
  seed: {
    group: "Experiment",
    about: "seeds initial weights and batches",
    ...whole(0, Number.MAX_SAFE_INTEGER),
    fallback: "0",
  },

  engine: {
    group: "Running",
    about: "what runs warmup and rehearsal; tfjs is for GPUs",
    ...oneOf(["simd", "tfjs"]),
    fallback: "simd",
  },
  backend: {
    group: "Running",
    about: "the tfjs engine's back end; auto takes the first with a GPU",
    ...oneOf(["auto", ...BACKENDS]),
    fallback: "auto",
  },
  engineMemory: {
    group: "Running",
    about: "the memory that the tfjs engine may fill (default: 60% of what is free)",
    placeholder: "bytes",
    expects: "a size such as 4GB",
    parse: (text: string) => parseBytes(text) || undefined,
  },
  workers: { group: "Running", about: "worker threads (default: one for each core)", ...whole(1, MOST_WORKERS) },
} satisfies Record<string, Option<unknown>>;

export type OptionName = keyof typeof OPTIONS;

export function flagOf(name: string): string {
  return `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}
