// This file finds each site's temperatures, and checks that they are degrees Celsius.
import { InputError, quote } from "../../../../common/errors.ts";
import { countOf } from "../../../../common/format.ts";
import { type Axis, formatTime, timeAt } from "../../../../common/time.ts";
import { listNames, splitWords } from "../../../../datasets/reader/columns/names.ts";
import { readTemperatures } from "../../../../datasets/surroundings/temperature.ts";
import type { Meter, Table } from "../../../../datasets/table.ts";
import { isErrorCode } from "../../../../meter-agent/device/rules/screen.ts";
import type { Scenario } from "../../../scenario/scenario.ts";

export type Kind = "temperature" | "expected";

/** `source` names its file, and `isGiven` is false for the synthetic fleet's own weather. */
export type Column = { name: string; source: string; isGiven: boolean; axis: Axis; values: Float64Array };

/** Finds a device's temperatures by its site, or by its own id. */
export type Weather = (id: string, site: string | null) => Column;

export const WEATHER_OPTIONS = { temperature: "temperature", expected: "temperatureForecast" } as const;

/** No air on Earth has been measured outside these. */
export const [COLDEST, HOTTEST] = [-90, 60];
const HOTTEST_FAHRENHEIT = 140;
const KELVIN = [180, 340];
/** Weather services write these for "no reading", with either sign, besides the codes of meters. */
const SHORT_CODES = [99, 99.9, 99.99];
const OTHER_UNIT = /[°º] ?f\b|℉|\bdeg(rees?)? ?f\b|fahrenheit|kelvin|[[(][fk][\])]|\btemp\w* f$|^tmpf$/;

function nameUnit(degrees: number): string {
  if (degrees > HOTTEST && degrees <= HOTTEST_FAHRENHEIT) return " If these are Fahrenheit, convert them.";
  return degrees > KELVIN[0] && degrees < KELVIN[1] ? " If these are kelvins, convert them." : "";
}

/** Makes a gap of each error code, and refuses whatever else is no air temperature. */
function readColumn(meter: Meter, { name: source, axis }: Table, notices: string[]): Float64Array {
  const where = `${source}: ${quote(meter.id)}`;
  if (OTHER_UNIT.test(splitWords(meter.id)))
    throw new InputError(`${where} is not in °C. Convert its temperatures, and rename the column.`);
  const values = meter.read();
  let codes = 0;
  for (let step = 0; step < values.length; step++) {
    const degrees = values[step];
    if (!(degrees < COLDEST || degrees > HOTTEST)) continue;
    if (!isErrorCode(degrees) && !SHORT_CODES.includes(Math.abs(degrees)))
      throw new InputError(
        `${where} is ${degrees} at ${formatTime(timeAt(axis, step))}, and an air temperature lies between ${COLDEST} and ${HOTTEST} °C.${nameUnit(degrees)} Leave a cell empty where there is none.`,
      );
    values[step] = Number.NaN;
    codes++;
  }
  if (codes > 0) notices.push(`${where} has ${countOf(codes, "error code")}, taken as gaps.`);
  return values;
}

/** Returns nothing if the fleet has no temperatures of this kind. */
export async function loadWeather(
  kind: Kind,
  scenario: Scenario,
  readings: Table,
  notices: string[],
): Promise<Weather | undefined> {
  const path = scenario[WEATHER_OPTIONS[kind]];
  const own = readings[kind];
  if (path === "none" || !(path || own)) return undefined;
  const tables = path ? await readTemperatures(path, scenario) : [own!];
  const isGiven = Boolean(path) || scenario.files.length > 0;
  const found = new Map(tables.flatMap((table) => table.meters.map((meter) => [meter.id, { meter, table }] as const)));
  const names = [...found.keys()];
  // A lone column that is named after one site is not the others' weather.
  const servesAll = names.length === 1 && !readings.meters.some(({ site }) => site === names[0]);
  const columns = new Map<string, Column>();
  return (id, site) => {
    // A device that spans the synthetic fleet's sites takes the first one's weather, since the user gave none.
    const fallback = isGiven ? undefined : names[0];
    const name = servesAll ? names[0] : ([id, site].find((one) => one !== null && found.has(one)) ?? fallback);
    if (!name) {
      const lack =
        site === null ? `${quote(id)} has no site. Give the sites with --metadata` : `none for the site ${quote(site)}`;
      throw new InputError(
        `${tables[0].name} should have one column of temperatures for all meters, or one for each site. It has ${listNames(names)}, and ${lack}.`,
      );
    }
    const { meter, table } = found.get(name)!;
    return columns.getOrInsertComputed(name, () => ({
      name,
      source: table.name,
      isGiven,
      axis: table.axis,
      values: readColumn(meter, table, notices),
    }));
  };
}
