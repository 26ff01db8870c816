// These settings say which readings are taken, and how. They are part of the table in options.ts.

import { attempt } from "../../../common/errors.ts";
import { parseRule } from "../../../datasets/rules.ts";
import { parseHolidaySources } from "./holiday-sources.ts";
import { inGroup } from "./option.ts";
import { parseDuration, parseEnd, parseZone } from "./units.ts";
import { date, duration, oneOf, patterns, share, span, text, whole } from "./value-types.ts";

export const DATA_OPTIONS = inGroup("Data", {
  meters: { about: "take the first n meters, or make a synthetic fleet of n", ...whole(1, 100_000) },
  columns: { about: "the columns to use, comma-separated; * matches any text", ...patterns },
  drop: { about: "the columns to leave out", ...patterns },
  metadata: { about: "a file that gives each meter's site, use and area", ...text, placeholder: "file" },
  select: {
    about: "choose meters by their gaps: fleet, site:NAME, site:NAME:15 or site:NAME:worst15",
    placeholder: "rule",
    expects: "fleet, site:NAME, site:NAME:15 or site:NAME:worst15",
    parse: parseRule,
    nearest: (written: string) => (written.includes(":") ? written.replace(/^[^:]*/, "site") : "fleet"),
  },
  from: { about: "the first date or time to use", ...date },
  to: { about: "the last date or time to use, which is included", ...date, parse: parseEnd },
  interval: {
    about: "gather finer readings into this interval; native keeps the file's",
    placeholder: "duration",
    expects: "a duration such as 15min, 1h or 1d, or native",
    parse: (written: string) => (written === "native" ? ("native" as const) : parseDuration(written)),
    nearest: (written: string) => (/\d/.test(written) ? span.nearest(written) : "native"),
    fallback: "1h",
  },
  gatherShare: {
    about: "the share of an interval's finer readings that its sum needs; the sum is scaled up for the rest",
    ...share,
    fallback: "75%",
  },
  readings: {
    about: "what they are; energy (the default) is summed, power averaged, cumulative differenced",
    ...oneOf(["energy", "power", "cumulative"]),
  },
  timezone: {
    about: "the zone of times that are local clock times (default: times are taken as UTC)",
    placeholder: "zone",
    expects: "a time zone such as Europe/Brussels",
    parse: parseZone,
    nearest: (written: string) => oneOf(Intl.supportedValuesOf("timeZone")).nearest!(written),
  },
  dates: {
    about: "how to read 01/02/2024, where no date settles it",
    ...oneOf(["day-first", "month-first", "year-first"]),
  },
  times: {
    about: "which end of its interval a time marks (default: as the file shows, else the start)",
    ...oneOf(["start", "end"]),
  },
  decimal: { about: "the decimal mark, where no number settles it", ...oneOf(["point", "comma"]) },
  encoding: {
    about: "the encoding of text files (default: UTF-8)",
    placeholder: "name",
    expects: "an encoding such as windows-1252, utf-16le or shift_jis",
    parse: (written: string) => attempt(() => new TextDecoder(written).encoding),
  },
  sheet: { about: "the sheet of a workbook that holds the readings", ...text },
  timeColumn: { about: "the column that holds the times", ...text },
  idColumn: { about: "the column that names each row's meter", ...text },
  valueColumn: { about: "the column that holds the readings", ...text },
  layout: { about: "take every column of numbers for a meter, whatever its name", ...oneOf(["wide"]) },
  step: { about: "the spacing of rows, for a file with no time column", ...duration },
  estimates: {
    about: "what to make of readings that NEM12 or Green Button flags as estimates (default: missing)",
    ...oneOf(["missing", "real"]),
  },
  filled: {
    about: "how filled gaps and stuck readings are trained on and scored",
    ...oneOf(["missing", "real"]),
    fallback: "missing",
  },
  device: { about: "what shares one model", ...oneOf(["meter", "site", "file"]), fallback: "meter" },
  holidays: {
    about: "a region or a file of dates, then any exceptions by site, as in US,Robin=GB-ENG; or none",
    placeholder: "region",
    expects: "a region or a file of dates, then at most one exception for each site, as in US,Robin=GB-ENG",
    parse: parseHolidaySources,
  },
  temperature: {
    about: "observed °C, with a column for each site or one for all; a device sees only its past",
    ...text,
    placeholder: "file",
  },
  temperatureForecast: { about: "°C as they were forecast, which a device knows ahead", ...text, placeholder: "file" },
});
