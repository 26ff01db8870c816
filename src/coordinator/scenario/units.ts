// Quantities as people write them. Each parser gives undefined for text that it does not understand.
import { DAY, DURATION_UNITS, parseTime } from "../../datasets/time.ts";
import { PROFILES, type Profile } from "../../simulator/profiles.ts";

const DECIMAL = String.raw`(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?`;

function quantity(text: string, units: Record<string, number>): number | undefined {
  const [, amount, written] = new RegExp(`^\\s*(${DECIMAL})\\s*([a-z/]*)\\s*$`, "i").exec(text) ?? [];
  const unit = Object.keys(units).find((name) => name.toLowerCase() === written?.toLowerCase());
  // 1.005 · 1000 is not quite 1005.
  const value = unit === undefined ? Number.NaN : Number((Number(amount) * units[unit]).toPrecision(15));
  return Number.isFinite(value) ? value : undefined;
}

export function parsePositive(text: string): number | undefined {
  return quantity(text, { "": 1 }) || undefined;
}

export function parseWhole(text: string, least: number, most: number): number | undefined {
  const value = quantity(text, { "": 1 });
  return value !== undefined && Number.isInteger(value) && value >= least && value <= most ? value : undefined;
}

export const BYTE_UNITS = {
  "": 1,
  B: 1,
  kB: 1e3,
  KiB: 1024,
  MB: 1e6,
  MiB: 1024 * 1024,
  GB: 1e9,
  GiB: 1024 * 1024 * 1024,
};

/** Null for "none". */
export function parseBytes(text: string): number | null | undefined {
  if (text === "none") return null;
  const bytes = quantity(text, BYTE_UNITS);
  return bytes && Math.floor(bytes);
}

/** Whole milliseconds. */
export function parseDuration(text: string): number | undefined {
  const duration = quantity(text, { ...DURATION_UNITS, m: DURATION_UNITS.min });
  return duration && Number.isInteger(duration) ? duration : undefined;
}

export type Span = { steps: number } | { duration: number };

export function parseSpan(text: string): Span | undefined {
  const steps = parseWhole(text, 1, Number.MAX_SAFE_INTEGER);
  const duration = parseDuration(text);
  return steps ? { steps } : duration ? { duration } : undefined;
}

export function parseDate(text: string): number | undefined {
  const time = parseTime(text);
  return Number.isNaN(time) ? undefined : time;
}

/** The first time after `text`: a date alone takes in its whole day. */
export function parseEnd(text: string): number | undefined {
  const time = parseDate(text);
  return time === undefined ? undefined : time + (text.includes(":") ? 1 : DAY);
}

export type DriftStart = { fraction: number } | { time: number };

export function parseDriftStart(text: string): DriftStart | undefined {
  const fraction = parsePositive(text);
  const time = parseDate(text);
  return fraction && fraction < 1 ? { fraction } : time === undefined ? undefined : { time };
}

const SPEED_UNITS = Object.fromEntries(
  Object.entries({ "": 1, k: 1e3, M: 1e6, G: 1e9 }).flatMap(([prefix, size]) => [
    [`${prefix}FLOPS`, size],
    [`${prefix}FLOP/s`, size],
  ]),
);

export function parseProfile(text: string): Profile | undefined {
  if (Object.hasOwn(PROFILES, text)) return PROFILES[text];
  const [power, speed = "", ...more] = text.split(",");
  const watts = quantity(power, { W: 1, mW: 1e-3 });
  const operationsPerSecond = quantity(speed, SPEED_UNITS);
  return watts && operationsPerSecond && more.length === 0 ? { watts, operationsPerSecond } : undefined;
}

/** Comma-separated, with no repeats. */
export function parseList<Item>(text: string, parse: (item: string) => Item | undefined): Item[] | undefined {
  const items = text.split(",").map((item) => parse(item.trim()));
  return items.includes(undefined) ? undefined : ([...new Set(items)] as Item[]);
}
