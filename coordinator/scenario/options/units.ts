// These parsers read quantities as people write them. Each gives undefined for text that it does not understand.

import { attempt } from "../../../common/errors.ts";
import { DAY, DURATION_UNITS, HOUR, MINUTE, parseTime } from "../../../common/time.ts";
import { PROFILES, type Profile, USUAL_JOULES_PER_BYTE } from "../../../simulator/costs/profiles.ts";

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

/** Returns null for "none". */
export function parseBytes(text: string): number | null | undefined {
  if (text === "none") return null;
  const bytes = quantity(text, BYTE_UNITS);
  return bytes && Math.floor(bytes);
}

/** A duration is whole milliseconds. A capital M is refused, since people write it for months. */
export function parseDuration(text: string): number | undefined {
  if (/M\s*$/.test(text)) return undefined;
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

/** Returns the first time after `text`: a date alone takes in its whole day. */
export function parseEnd(text: string): number | undefined {
  const time = parseDate(text);
  return time === undefined ? undefined : time + (text.includes(":") ? 1 : DAY);
}

/** `isDate` says that the time was written with no time of day. */
type DriftStart = { fraction: number } | { time: number; isDate: boolean };

export function parseDriftStart(text: string): DriftStart | undefined {
  const fraction = parsePositive(text);
  const time = parseDate(text);
  if (fraction && fraction < 1) return { fraction };
  return time === undefined ? undefined : { time, isDate: !text.includes(":") };
}

/** A time of day is in milliseconds since midnight. */
export function parseIssueTime(text: string): number | "auto" | "any" | undefined {
  if (text === "auto" || text === "any") return text;
  const [, hours, minutes] = /^\s*([01]?\d|2[0-3]):([0-5]\d)\s*$/.exec(text) ?? [];
  return hours === undefined ? undefined : Number(hours) * HOUR + Number(minutes) * MINUTE;
}

const SPEED_UNITS = Object.fromEntries(
  Object.entries({ "": 1, k: 1e3, M: 1e6, G: 1e9 }).flatMap(([prefix, size]) => [
    [`${prefix}FLOPS`, size],
    [`${prefix}FLOP/s`, size],
  ]),
);

const RADIO_UNITS = { "J/B": 1, "mJ/B": 1e-3, "uJ/B": 1e-6, "nJ/B": 1e-9 };

export function parseProfile(text: string): Profile | undefined {
  if (Object.hasOwn(PROFILES, text)) return PROFILES[text];
  const [power, speed = "", radio, ...more] = text.split(",");
  const watts = quantity(power, { W: 1, mW: 1e-3 });
  const operationsPerSecond = quantity(speed, SPEED_UNITS);
  const joulesPerByte = radio === undefined ? USUAL_JOULES_PER_BYTE : quantity(radio.replace(/[µμ]/, "u"), RADIO_UNITS);
  const whole = watts && operationsPerSecond && joulesPerByte !== undefined && more.length === 0;
  return whole ? { watts, operationsPerSecond, joulesPerByte } : undefined;
}

/** Returns joules. A capital M is refused, since MJ and mJ differ by case alone. */
export function parseEnergy(text: string): number | undefined {
  return text.includes("M") ? undefined : quantity(text, { "": 1, mJ: 1e-3, J: 1, kJ: 1e3 }) || undefined;
}

const BANDWIDTH_UNITS = { "bit/s": 1 / 8, "kbit/s": 125, "Mbit/s": 125_000, bps: 1 / 8, kbps: 125, Mbps: 125_000 };

/** Returns bytes a second, or null for "unlimited". It takes only bits, since kb/s and kB/s differ by case alone. */
export function parseBandwidth(text: string): number | null | undefined {
  return text === "unlimited" ? null : quantity(text, BANDWIDTH_UNITS) || undefined;
}

/** Parses a share from 0 to 1, written as a fraction or in percent. */
export function parseShare(text: string): number | undefined {
  const share = text.endsWith("%") ? quantity(text.slice(0, -1), { "": 0.01 }) : quantity(text, { "": 1 });
  return share !== undefined && share <= 1 ? share : undefined;
}

/** Parses a comma-separated list that has no repeats. */
export function parseList<Item>(text: string, parse: (item: string) => Item | undefined): Item[] | undefined {
  const items = text.split(",").map((item) => parse(item.trim()));
  return items.includes(undefined)
    ? undefined
    : ([...new Map(items.map((item) => [JSON.stringify(item), item])).values()] as Item[]);
}

export function parseZone(text: string): string | undefined {
  return attempt(() => new Intl.DateTimeFormat("en", { timeZone: text }).resolvedOptions().timeZone);
}

/** Port 0 means any free port. A wildcard address is refused, since a worker could not connect to it. */
export function parseHost(text: string): { hostname: string; port: number } | undefined {
  const url = /^[^/@?#]+$/.test(text) && attempt(() => new URL(`ws://${text}`));
  return url && !["0.0.0.0", "[::]"].includes(url.hostname)
    ? { hostname: url.hostname, port: Number(/:(\d+)$/.exec(text)?.[1] ?? 0) }
    : undefined;
}

/** Returns 0 for none. */
export function parseCoverage(text: string): number | undefined {
  if (text === "none") return 0;
  const share = parseShare(text);
  return share !== undefined && share >= 0.1 && share <= 0.99 ? share : undefined;
}
