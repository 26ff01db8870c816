// This seeded fleet behaves like buildings. A meter depends on the seed and its own number alone.
import { between, noise, type Random, randomStream } from "../common/random.ts";
import { DAY, HOUR } from "../common/time.ts";
import type { Meter, Table } from "./table.ts";

export const SYNTHETIC_METERS = 240;
const SITES = 12;
const DAYS = 730;
const HOURS = 24 * DAYS;
const START = Date.UTC(2022, 0, 1);
const NAME = "synthetic fleet";

/** These are days of the year. */
const HOLIDAYS = [0, 1, 104, 107, 149, 184, 247, 327, 328, 357, 358, 359, 364];
const SUMMER_BREAK = [172, 236];

/** `closed` is the activity on a day off, as a share of a working day's. */
const USES = [
  { name: "office", opens: 7.5, closes: 18, closed: 0.1, breaks: false },
  { name: "school", opens: 7, closes: 16, closed: 0.05, breaks: true },
  { name: "shop", opens: 9, closes: 20.5, closed: 0.85, breaks: false },
  { name: "lodging", opens: 16, closes: 23, closed: 1.1, breaks: false },
];

/** Draws °C for each hour from the season, the time of day, and spells of weather that last some days. */
function drawWeather(random: Random): Float32Array {
  const mean = between(random, 8, 20);
  const swing = between(random, 5, 13);
  let spell = 0;
  return Float32Array.from({ length: HOURS }, (_, hour) => {
    spell = 0.99 * spell + 0.45 * noise(random);
    return (
      mean -
      swing * Math.cos((2 * Math.PI * (hour / 24 - 20)) / 365) -
      4 * Math.cos((2 * Math.PI * (hour - 4)) / 24) +
      spell
    );
  });
}

/** Returns occupancy for each hour of a day, with a ramp at either end. */
function dayShape(opens: number, closes: number): number[] {
  const ramp = (hours: number): number => Math.min(1, Math.max(0, 0.5 + hours / 3));
  return Array.from({ length: 24 }, (_, hour) => ramp(hour - opens) * ramp(closes - hour));
}

function drawLoad(use: (typeof USES)[number], weather: Float32Array, random: Random): Float64Array {
  const size = 10 + 600 * random() * random();
  const base = between(random, 0.3, 1.2);
  const cooling = between(random, 0, 0.05);
  const heating = between(random, 0, 0.025);
  const jitter = between(random, 0.015, 0.07);
  const newHours = (): number[] =>
    dayShape(use.opens + between(random, -2, 2), use.closes + between(random, -2.5, 2.5));
  let shape = newHours();
  let level = 1;
  let wander = 0;

  const readings = new Float64Array(HOURS);
  for (let day = 0; day < DAYS; day++) {
    if (random() < 1 / 400) level *= between(random, 0.7, 1.35);
    if (random() < 1 / 500) shape = newHours();
    const dayOfYear = day % 365;
    const weekend = new Date(START + day * DAY).getUTCDay() % 6 === 0;
    const onBreak = use.breaks && dayOfYear >= SUMMER_BREAK[0] && dayOfYear < SUMMER_BREAK[1];
    const activity =
      (weekend || HOLIDAYS.includes(dayOfYear) ? use.closed : onBreak ? 0.35 : 1) * (1 + 0.06 * noise(random));
    for (let hour = 24 * day; hour < 24 * (day + 1); hour++) {
      const occupancy = activity * shape[hour % 24];
      const climate = cooling * Math.max(0, weather[hour] - 18) + heating * Math.max(0, 12 - weather[hour]);
      wander = 0.8 * wander + 0.6 * jitter * noise(random);
      const load = size * level * (base + occupancy + climate * (0.5 + occupancy)) * (1 + wander);
      readings[hour] = Math.round(100 * Math.max(0, load)) / 100;
    }
  }
  return readings;
}

/** Adds short gaps, now and then a long outage or a late start, and runs stuck at zero or at the last reading. */
function addFaults(readings: Float64Array, random: Random): Float64Array {
  function spoil(chance: number, shortest: number, longest: number, value: (at: number) => number): void {
    if (random() >= chance) return;
    const at = Math.floor(random() * HOURS);
    readings.fill(value(at), at, at + Math.floor(between(random, shortest, longest)));
  }
  for (let gap = 0; gap < 12; gap++) spoil(0.4, 1, 12, () => Number.NaN);
  spoil(0.25, 48, 500, () => Number.NaN);
  spoil(0.15, 48, 300, () => 0);
  spoil(0.15, 48, 300, (at) => readings[at]);
  if (random() < 0.08) readings.fill(Number.NaN, 0, Math.floor(between(random, 200, 2500)));
  return readings;
}

export function syntheticFleet(count: number, seed: number): Table {
  const weather = new Map<string, Float32Array>();
  const weatherAt = (site: string): Float32Array =>
    weather.getOrInsertComputed(site, () => drawWeather(randomStream(seed, site, "weather")));
  const sites = Array.from({ length: SITES }, (_, index) => `site${String(index + 1).padStart(2, "0")}`);
  const meters = Array.from({ length: count }, (_, index): Meter => {
    const site = sites[index % SITES];
    const use = USES[(index + Math.floor(index / SITES)) % USES.length];
    const id = `${site}-${use.name}-${String(index + 1).padStart(4, "0")}`;
    function read(): Float64Array {
      return addFaults(
        drawLoad(use, weatherAt(site), randomStream(seed, id, "load")),
        randomStream(seed, id, "faults"),
      );
    }
    return { id, site, source: NAME, read };
  });
  const axis = { start: START, interval: HOUR, length: HOURS };
  const columns = sites.map(
    (site): Meter => ({ id: site, site, source: NAME, read: () => new Float64Array(weatherAt(site)) }),
  );
  // The calendar goes on for a year after the readings, for a forecast from their end.
  const holidays = Array.from({ length: DAYS / 365 + 1 }, (_, year) =>
    HOLIDAYS.map((day) => START / DAY + 365 * year + day),
  );
  return {
    name: NAME,
    axis,
    meters,
    holidays: new Set(holidays.flat()),
    temperature: { name: NAME, axis, meters: columns },
  };
}
