// A place is the surroundings that some devices have in common: one clock, one calendar and one weather.
import { InputError, quote } from "../../../../common/errors.ts";
import { DAY, formatTime, MINUTE, timeAt } from "../../../../common/time.ts";
import { Zone } from "../../../../common/zone.ts";
import type { Days } from "../../../../datasets/surroundings/holidays.ts";
import { resample } from "../../../../datasets/surroundings/temperature.ts";
import type { Table } from "../../../../datasets/table.ts";
import type { Protocol } from "../../../../simulator/protocol.ts";
import type { Surroundings } from "../../../../simulator/surroundings.ts";
import { encodeSurroundings, type Readings } from "../../../execution/tasks/readings.ts";
import { type Hash, sha256 } from "../../../execution/tasks/task.ts";
import type { Scenario } from "../../../scenario/scenario.ts";
import { loadCalendars } from "./calendars.ts";
import { type Column, type Kind, loadWeather } from "./weather.ts";

export type Place = {
  /** These reach past the table's end, as far as they are known. */
  holidays?: Days;
  /**
   * Returns the table's steps from `from` and before `to`, which may lie past its end. Nothing has been observed there,
   * whatever the file of temperatures holds.
   */
  surround(from: number, to: number): Surroundings;
  /** Registers those steps as a blob, and returns its hash. */
  offer(from: number, to: number): Hash;
};

export type Inputs = Pick<Protocol, "holidays" | "temperature" | "expected">;

export type Places = {
  /** The fleet has the `inputs`. The user gave those that are `given`, and the rest are the synthetic fleet's own. */
  inputs: Inputs;
  given: (keyof Inputs)[];
  /** These grow as places are found. */
  notices: string[];
  find(id: string, site: string | null): Place;
};

type Sources = { days?: Days } & Partial<Record<Kind, Column>>;

const KINDS: Kind[] = ["temperature", "expected"];
/** A column that covers less of the readings than this gets a notice. */
const USUAL_COVERAGE = 0.9;

function buildSurroundings(
  { days, ...columns }: Sources,
  { axis }: Table,
  zone: Zone,
  from: number,
  to: number,
): Surroundings {
  const steps = { ...axis, start: timeAt(axis, from), length: to - from };
  const surroundings: Surroundings = { minutes: new Float64Array(to - from), holidays: new Float64Array(to - from) };
  for (let step = 0; step < steps.length; step++) {
    // Daily readings are named by their local dates already.
    const wall = axis.interval >= DAY ? timeAt(steps, step) : zone.wallTime(timeAt(steps, step));
    surroundings.minutes[step] = wall / MINUTE;
    if (days?.has(Math.floor(wall / DAY))) surroundings.holidays[step] = 1;
  }
  for (const kind of KINDS) {
    const column = columns[kind];
    if (column) surroundings[kind] = resample(column.values, column.axis, steps, zone, kind);
  }
  surroundings.temperature?.fill(Number.NaN, Math.max(0, axis.length - from));
  return surroundings;
}

function checkCoverage({ name, source, axis }: Column, values: Float64Array, readings: Table): string[] {
  const share = values.filter((degrees) => !Number.isNaN(degrees)).length / values.length;
  const [own, needed] = [axis, readings.axis].map(
    (span) => `from ${formatTime(span.start)} to ${formatTime(timeAt(span, span.length - 1))}`,
  );
  const spans = `It runs ${own}, and the readings ${needed}.`;
  if (share === 0) throw new InputError(`${source}: ${quote(name)} has no temperature at any reading's time. ${spans}`);
  const percent = Math.floor(100 * share);
  return share < USUAL_COVERAGE
    ? [`${source}: ${quote(name)} has a temperature for ${percent}% of the steps. ${spans}`]
    : [];
}

function checkWeather(sources: Sources, place: Place, table: Table): string[] {
  const given = KINDS.filter((kind) => sources[kind]?.isGiven);
  if (given.length === 0) return [];
  const surroundings = place.surround(0, table.axis.length);
  const notices = given.flatMap((kind) => checkCoverage(sources[kind]!, surroundings[kind]!, table));
  const { temperature, expected } = surroundings;
  if (temperature && expected?.every((degrees, step) => !(Math.abs(degrees - temperature[step]) > 0)))
    notices.push(
      "The temperatures that were forecast are those observed. No real forecast is that good, so errors will be too low.",
    );
  return notices;
}

export async function loadPlaces(scenario: Scenario, table: Table, blobs: Readings): Promise<Places> {
  const notices: string[] = [];
  const calendars = await loadCalendars(scenario, table, notices);
  const temperature = await loadWeather("temperature", scenario, table, notices);
  const expected = await loadWeather("expected", scenario, table, notices);
  const zone = new Zone(scenario.timezone ?? "UTC");

  function makePlace(sources: Sources): Place {
    const hashes = new Map<string, Hash>();
    const place: Place = {
      holidays: sources.days,
      surround: (from, to) => buildSurroundings(sources, table, zone, from, to),
      offer: (from, to) =>
        hashes.getOrInsertComputed(`${from} ${to}`, () => {
          const encode = (): Uint8Array => encodeSurroundings(place.surround(from, to));
          const hash = sha256(encode());
          blobs.set(hash, encode);
          return hash;
        }),
    };
    notices.push(...checkWeather(sources, place, table));
    return place;
  }

  const places = new Map<Days | undefined, Map<string, Place>>();
  const hasFiles = scenario.files.length > 0;
  const isGiven = {
    holidays: calendars && scenario.holidays,
    temperature: temperature && (scenario.temperature || hasFiles),
    expected,
  };
  return {
    inputs: { holidays: calendars && true, temperature: temperature && true, expected: expected && true },
    given: (["holidays", ...KINDS] as const).filter((input) => isGiven[input]),
    notices,
    find(id, site) {
      const sources = { days: calendars?.(site), temperature: temperature?.(id, site), expected: expected?.(id, site) };
      const key = JSON.stringify(KINDS.map((kind) => sources[kind]?.name));
      return places
        .getOrInsertComputed(sources.days, () => new Map())
        .getOrInsertComputed(key, () => makePlace(sources));
    },
  };
}
