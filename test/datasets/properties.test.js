import * as fc from "fast-check";
import { expect, test } from "vitest";
import { InputError } from "../../common/errors.ts";
import { loadTable } from "../../datasets/load.ts";
import { scanLine } from "../../datasets/reader/numbers.ts";
import { CLOCKS, DATES, exportOf, INSTANTS } from "../support/exports.js";
import { scratch } from "../support/meters.js";
import { HOUR } from "../support/numbers.js";

const { write } = scratch();
const SEED = Number(process.env.PROPERTY_SEED ?? 1);
const oneOf = fc.constantFrom;

const styles = fc.record({
  layout: oneOf("wide", "long", "day-per-row"),
  times: oneOf("one", "two", "numbered", "instant"),
  date: oneOf(...Object.keys(DATES)),
  clock: oneOf(...Object.keys(CLOCKS)),
  instant: oneOf(...Object.keys(INSTANTS)),
  idName: oneOf("meter", "METER_ID", "unique_id"),
  separator: oneOf(",", ";", "\t", "|"),
  decimalComma: fc.boolean(),
  missing: oneOf("", "NA", "n/a", "NaN", "null", "-"),
  quoted: fc.boolean(),
  padding: oneOf("", " "),
  order: oneOf("rising", "falling", "repeated"),
  titles: fc.boolean(),
  blanks: fc.boolean(),
  lineEnd: oneOf("\n", "\r\n"),
  mark: fc.boolean(),
});

/** A fleet spans two or three whole days after the 12th of a month, so that its dates say which part is the day. */
const fleets = fc
  .record({
    year: fc.integer({ min: 1995, max: 2040 }),
    month: fc.nat(11),
    days: oneOf(2, 3),
    perHour: oneOf(1, 2, 4),
    count: oneOf(1, 2, 3),
  })
  .chain(({ year, month, days, perHour, count }) => {
    const reading = fc
      .integer({ min: -5000, max: 500_000 })
      .map((hundredths) => (hundredths % 11 === 1 ? Number.NaN : hundredths / 100));
    const length = days * 24 * perHour;
    // The first and last days are whole, since a day-per-row file has no other way to show its span.
    const series = fc
      .array(reading, { minLength: length, maxLength: length })
      .map((readings) => readings.with(0, 1.25).with(1, 2).with(-1, 0.5));
    return fc.array(series, { minLength: count, maxLength: count }).map((all) => ({
      start: Date.UTC(year, month, 13),
      interval: HOUR / perHour,
      meters: Object.fromEntries(all.map((readings, at) => [["north", "süd 2", "3rd"][at], readings])),
    }));
  });

async function read(file) {
  const { axis, meters } = await loadTable({ files: [file], interval: "native", readings: "energy" });
  return {
    start: axis.start,
    interval: axis.interval,
    meters: Object.fromEntries(meters.map((one) => [one.id, [...one.read()]])),
  };
}

test("any valid layout gives back its readings", () =>
  fc.assert(
    fc.asyncProperty(fleets, styles, async (fleet, style) => {
      expect(await read(write(exportOf(fleet, style), "any.csv"))).toEqual(fleet);
    }),
    { seed: SEED, numRuns: 400, endOnFailure: true },
  ));

async function expectResultOrMessage(content, name) {
  const file = write(content, name);
  const outcome = await read(file).catch((error) => error);
  if (outcome instanceof Error) {
    expect(outcome, outcome.stack).toBeInstanceOf(InputError);
    expect(outcome.message, outcome.stack).toContain(file);
  } else {
    const readings = Object.values(outcome.meters).flat();
    expect(readings.filter((reading) => Math.abs(reading) > 1e30)).toEqual([]);
  }
}

test("any bytes give a result or a message that names the file", () =>
  fc.assert(
    fc.asyncProperty(
      fc.oneof(
        fc.uint8Array({ maxLength: 300 }),
        fc.string({ unit: oneOf(...'012,;:-/." \n\nTa'), maxLength: 200, size: "max" }),
      ),
      oneOf("any.csv", "any.csv.gz", "any.xlsx", "any.parquet"),
      expectResultOrMessage,
    ),
    { seed: SEED, numRuns: 300 },
  ));

test("so does a valid file with parts cut out or put in", () => {
  const edits = fc.array(
    fc.tuple(fc.nat(), fc.nat(40), oneOf("", '"', ",", ";", "\n", "9", "x", "-", "e9", "\0", "24:00")),
    { minLength: 1, maxLength: 4 },
  );
  return fc.assert(
    fc.asyncProperty(fleets, styles, edits, fc.boolean(), (fleet, style, changes, early) => {
      const edit = (text, [where, cut, put]) => {
        const at = where % (early ? 200 : text.length);
        return text.slice(0, at) + put + text.slice(at + cut);
      };
      return expectResultOrMessage(changes.reduce(edit, exportOf(fleet, style)), "any.csv");
    }),
    { seed: SEED, numRuns: 500, endOnFailure: true },
  );
});

test("the quick way to read a plain number gives exactly what the language's own does", () =>
  fc.assert(
    fc.property(fc.stringMatching(/^\d{1,9}\.\d{0,5}$|^\d\.\d{0,13}$|^\d{1,15}$/), (cell) => {
      const numbers = new Float64Array(2);
      scanLine(`${cell};`, 0, ";", "point", numbers, () => -1);
      expect([...numbers]).toEqual([Number(cell), Number.NaN]);
    }),
    { seed: SEED, numRuns: 5000 },
  ));
