import { mkdirSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { InputError } from "../../common/errors.ts";
import { loadTable } from "../../datasets/load.ts";
import { csvOf, meter, START, scratch } from "../support/meters.js";
import { HOUR } from "../support/numbers.js";

const _ = Number.NaN;
const { write, path } = scratch();

async function load(files, request = {}) {
  const { axis, meters } = await loadTable({ files: [files].flat(), interval: HOUR, ...request });
  return { axis, meters: Object.fromEntries(meters.map((one) => [one.id, [...one.read()]])) };
}

const CLEAN = "time,a,b\n2021-01-01 00:00,1.5,0\n2021-01-01 01:00,,-2\n2021-01-01 03:00,3,4e1\n";
const READ = { axis: { start: START, interval: HOUR, length: 4 }, meters: { a: [1.5, _, _, 3], b: [0, -2, _, 40] } };
const [HEADER, ...ROWS] = CLEAN.trim().split("\n");

describe("a wide file reads the same", () => {
  test.each([
    ["as it is", CLEAN],
    ["with a byte order mark and CRLF", `\uFEFF${CLEAN.replaceAll("\n", "\r\n")}`],
    ["with mixed line ends", CLEAN.replace("\n", "\r\n").replace("0\n", "0\r")],
    ["with semicolons", CLEAN.replaceAll(",", ";")],
    ["with tabs", CLEAN.replaceAll(",", "\t")],
    ["quoted and padded", CLEAN.replace(/[^,\n]+/g, '" $& "')],
    ["with empty rows and trailing commas", `\n${CLEAN.replaceAll("\n", ",\n,,,\n")}`],
    ["with no name for the time", CLEAN.replace("time", "")],
    ["newest first", [HEADER, ...ROWS.toReversed()].join("\n")],
    ["with rows repeated", [HEADER, ...ROWS, ...ROWS].join("\n")],
    ["with NA", CLEAN.replace(",,", ",NA,")],
    ["with a blank of spaces", CLEAN.replace(",,", ",  ,")],
    ["with slashes and short numbers", CLEAN.replaceAll("2021-01-01 0", "2021/1/1 ")],
    [
      "with offsets",
      CLEAN.replace("2021-01-01 00:00", "2020-12-31T19:00:00-05:00").replace(" 01:00", "T01:00:00.000Z"),
    ],
  ])("%s", async (_, text) => expect(await load(write(text))).toEqual(READ));

  test("gzipped", async () => expect(await load(write(gzipSync(CLEAN), "clean.csv.gz"))).toEqual(READ));

  test("with quoted line breaks across many chunks", async () => {
    const readings = [...meter("a", 3000)];
    const text = csvOf({ a: readings, note: readings.map(() => `"${"é\r\n".repeat(60)}"`) });
    expect((await load(write(text))).meters).toEqual({ a: readings });
  });

  test("with characters that lie across the ends of chunks", async () => {
    const readings = [...meter("a", 600)];
    const text = csvOf({ a: readings, note: readings.map(() => "€".repeat(700)) });
    expect((await load(write(text))).meters).toEqual({ a: readings });
  });

  test("across many chunks", async () => {
    const columns = Object.fromEntries(
      Array.from({ length: 40 }, (_, at) => [`zähler ${at}`, [...meter(`${at}`, 3000)]]),
    );
    expect((await load(write(csvOf(columns).replaceAll("\n", "\r\n")))).meters).toEqual(columns);
  });
});

describe("a file is refused, with the cause", () => {
  test.each([
    ["is empty", ""],
    ["a header and no readings", `${HEADER}\n`],
    ["there is no header", ROWS.join("\n")],
    ['line 3, column "b": "broken" is not a number', CLEAN.replace("-2", "broken")],
    ["too large", CLEAN.replace("-2", "3.4e38")],
    ["does not name", CLEAN.replace("1.5", "1,5")],
    ["cut short", CLEAN.replace(",4e1\n", "")],
    ["not closed", CLEAN.replace("1.5", '"1.5')],
    ['two columns are called "a"', CLEAN.replace(",b", ",a")],
    ["is not a time", CLEAN.replace("2021-01-01", "2021-02-30")],
    ["occurs twice", `${CLEAN}2021-01-01 03:00,5,40\n`],
    ["evenly spaced", `${CLEAN}2021-01-01 04:00,5,40\n2021-01-01 05:10,5,40\n`],
    ["year mistyped", `${CLEAN}2121-01-01 04:00,5,40\n`],
    ["not UTF-8", Buffer.from(`\uFEFF${CLEAN}`, "utf16le")],
    ["Git LFS pointer", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"],
    ["--readings cumulative", csvOf({ a: Array.from({ length: 60 }, (_, t) => t * t) })],
  ])("%s", async (cause, content) => {
    const error = await load(write(content)).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toContain(cause);
  });

  test("if it is missing, an empty folder, or bad gzip", async () => {
    await expect(load(path("absent.csv"))).rejects.toThrow("no such file");
    await expect(load(path("absent.csv.gz"))).rejects.toThrow("no such file");
    mkdirSync(path("empty"));
    await expect(load(path("empty"))).rejects.toThrow("a folder with no");
    await expect(load(write(CLEAN, "plain.gz"))).rejects.toThrow("not gzipped");
    await expect(load(write(gzipSync(CLEAN).subarray(0, 30), "short.gz"))).rejects.toThrow("cut short");
  });
});

describe("finer readings", () => {
  const quarters = write(csvOf({ a: [9, 1, 2, 3, 4, 5, _, 7, 9, 2] }, { start: START - HOUR / 4, interval: HOUR / 4 }));

  test("are summed as energy, where the hour is whole", async () => {
    expect(await load(quarters)).toEqual({
      axis: { start: START - HOUR, interval: HOUR, length: 4 },
      meters: { a: [_, 10, _, _] },
    });
  });

  test("are averaged as power", async () =>
    expect((await load(quarters, { readings: "power" })).meters.a).toEqual([9, 2.5, 7, 2]));

  test("add up as decimals do", async () =>
    expect((await load(write(csvOf({ a: [0.2, 0.1] }, { interval: HOUR / 2 })))).meters.a).toEqual([0.3]));

  test("can be kept", async () => expect((await load(quarters, { interval: "native" })).axis.interval).toBe(HOUR / 4));

  test("must divide the interval", () =>
    expect(load(quarters, { interval: HOUR / 3 })).rejects.toThrow("does not divide"));
});

test("coarser readings stay as they are", async () => {
  expect((await load(write(csvOf({ a: [2, 1] }, { interval: 24 * HOUR })))).axis.interval).toBe(24 * HOUR);
});

test("a register is differenced without rounding noise, and a reset is missing", async () => {
  const file = write(csvOf({ a: [91_000_000, 91_000_000.1, 91_000_000.2, 91_000_000.3, 5, 7.25] }));
  expect((await load(file, { readings: "cumulative" })).meters.a).toEqual([0.1, 0.1, 0.1, _, 2.25]);
});

describe("several files", () => {
  const early = write(csvOf({ a: [3, 2], b: [6, 5] }));

  test("share one axis, and a meter in two is joined", async () => {
    const late = write(csvOf({ b: [5, 4], c: [8, 7] }, { start: START + HOUR }));
    expect((await load([early, late])).meters).toEqual({ a: [3, 2, _], b: [6, 5, 4], c: [_, 8, 7] });
  });

  test("must agree on readings, interval and phase", async () => {
    await expect(load([early, write(csvOf({ b: [6, 1] }))])).rejects.toThrow('"b" reads 1');
    await expect(load([early, write(csvOf({ c: [2, 1] }, { interval: 24 * HOUR }))])).rejects.toThrow("--interval");
    await expect(load([early, write(csvOf({ c: [2, 1] }, { start: START + HOUR / 2 }))])).rejects.toThrow(
      "fall between",
    );
  });
});

describe("selection", () => {
  const file = write(csvOf({ "a.1": [3, 2, 1], "a.2": [3, 2, 1], ax3: [3, 2, 1], note: ["x", "y", "z"] }));
  const ids = async (request) => Object.keys((await load(file, request)).meters);

  test("takes columns by pattern and count, and never parses the others", async () => {
    expect(await ids({ columns: ["a.*"] })).toEqual(["a.1", "a.2"]);
    expect(await ids({ drop: ["note", "*1"], meters: 1 })).toEqual(["a.2"]);
  });

  test("refuses a pattern that matches nothing", () =>
    expect(ids({ columns: ["a.1", "b*"] })).rejects.toThrow('--columns "b*"'));

  test("takes dates", async () => {
    expect((await load(file, { meters: 1, from: START + HOUR, to: START + 2 * HOUR })).meters).toEqual({ "a.1": [2] });
    await expect(load(file, { meters: 1, from: START + 9 * HOUR })).rejects.toThrow("leave no readings");
  });
});

describe("a register", () => {
  const used = Array.from({ length: 40 }, (_, hour) => 1 + (hour % 3));
  const countFrom = (first) => used.map((_, hour) => used.slice(0, hour).reduce((sum, kwh) => sum + kwh, first));

  test.each([
    ["of 40 steps from zero", countFrom(0)],
    ["of 8 steps that are small beside its count", countFrom(5200).slice(0, 8)],
  ])("is refused as energy, even one %s", (_, a) => expect(load(write(csvOf({ a })))).rejects.toThrow("never falls"));

  test("is not seen in a morning's rise", async () =>
    expect((await load(write(csvOf({ a: [3, 4, 6, 9, 12, 14, 15] })))).meters.a).toEqual([3, 4, 6, 9, 12, 14, 15]));

  test("is differenced only once the usage beside it is left out", async () => {
    const file = write(csvOf({ index: countFrom(900), used }));
    await expect(load(file, { readings: "cumulative" })).rejects.toThrow(/"used" falls .* --drop/);
    expect((await load(file, { readings: "cumulative", drop: ["used"] })).meters).toEqual({ index: used.slice(0, -1) });
  });
});

test("a quoted name keeps its own spaces, whatever commas and quotes it has", async () => {
  const { meters } = await load(write(CLEAN.replace(",a,b", ', "a, ""north""; east", "b, "')));
  expect(Object.keys(meters)).toEqual(['a, "north"; east', "b,"]);
});
