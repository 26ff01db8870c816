import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { download } from "../../../datasets/download.ts";
import { LAUNCH, launcher } from "../../support/command.js";
import { csvOf, meter, scratch } from "../../support/meters.js";
import { readRun } from "../../support/runs.js";

const { folder, path, write } = scratch();
const { env, start } = launcher(folder);
const json = (...words) => JSON.parse(start(...words, "--json").stdout);
const BRIEF = ["--warmup-max", "10", "--arms", "static", "--workers", "1"];

test("inspect counts a meter's gaps, stuck runs and spikes within its span, and gives a run's own reasons", () => {
  const a = meter("a")
    .fill(Number.NaN, 0, 10)
    .fill(Number.NaN, 100, 105)
    .fill(Number.NaN, 200, 202)
    .fill(7, 300, 350)
    .with(900, 9999);
  const file = write(
    csvOf({
      a,
      late: meter("late").fill(Number.NaN, 0, 2600),
      joins: meter("joins").fill(Number.NaN, 0, 2000),
      b: a,
      c: a,
    }),
  );
  const { meters } = json("data", "inspect", file);
  const total = a.reduce((sum, reading) => sum + (reading || 0), 0);
  expect(meters[0]).toMatchObject({
    id: "a",
    start: "2021-01-01T10:00:00.000Z",
    intervalMinutes: 60,
    readings: 2983,
    missing: 7,
    gaps: 2,
    longestGap: 5,
    stuckRuns: 1,
    spikes: 1,
    total,
    excluded: null,
  });
  // A reading is stuck from the 24th of its run on.
  expect(meters[0].stuck).toBe(50 - 24);
  expect(json("run", file, ...BRIEF).excluded).toEqual([{ id: "late", reason: meters[1].excluded }]);
  expect(start("data", "inspect", file).stdout).toContain("A run would take 4 of 5 meters.");
});

test("convert writes the clean wide form, keeps names as text, and overwrites nothing", () => {
  const file = write("Title\nid;Datum;kWh\n=a;13.01.2021 00:15;1,5\n=a;13.01.2021 00:00;-2\nb;13.01.2021 00:15;3\n");
  const clean = `timestamp,"'=a",b\n2021-01-13 00:00:00,-2,\n2021-01-13 00:15:00,1.5,3\n`;
  expect(start("data", "convert", file).stdout).toBe(clean);
  const convert = () => start("data", "convert", file, "--out", "clean.csv");
  expect(convert().status).toBe(0);
  expect(convert().status).toBe(2);
  expect(readFileSync(path("clean.csv"), "utf8")).toBe(clean);
});

test("generate writes the very fleet that a run with no file takes", () => {
  const part = ["--meters", "3", "--to", "2022-04-30"];
  start("data", "generate", ...part, "--out", "made.csv.gz");
  expect(json("run", "made.csv.gz", ...BRIEF).arms[0].mse).toBe(json("run", ...part, ...BRIEF).arms[0].mse);
});

test("once BDG2 is there, its selections run by name, with site, use and area from its metadata", () => {
  expect(start("run", "bdg2:fleet").stderr).toContain('Run "data fetch bdg2" first');
  mkdirSync(path("data/bdg2"), { recursive: true });
  write(
    csvOf({ a: meter("a"), b: meter("b").fill(Number.NaN, 5, 9), c: meter("c") }),
    "data/bdg2/electricity_cleaned.csv",
  );
  write(
    "building_id,site_id,primaryspaceusage,sqm\na,Rat,Office,120.5\nb,Rat,Lodging,\nc,Fox,Office,9\n",
    "data/bdg2/metadata.csv",
  );
  const rowsOf = (name) => readRun(path(json("run", name, ...BRIEF).folder)).rows;
  expect(rowsOf("bdg2:fleet").map(({ device }) => device)).toEqual(["a", "b", "c"]);
  expect(rowsOf("bdg2:site:Rat:1")).toMatchObject([{ device: "a", site: "Rat", use: "Office", squareMetres: 120.5 }]);
  expect(rowsOf("bdg2:site:Rat:worst1")).toMatchObject([{ device: "b", squareMetres: null }]);
});

describe("a download", () => {
  const body = Buffer.alloc(300_000, "readings");
  const sha256 = createHash("sha256").update(body).digest("hex");
  const server = createServer((request, response) => {
    if (request.url === "/moved") return response.writeHead(302, { location: "/whole" }).end();
    if (request.url === "/absent") return response.writeHead(404).end();
    response.writeHead(200, { "content-length": body.length });
    if (request.url === "/cut") return response.write(body.subarray(0, 1000), () => response.destroy());
    response.end(request.url === "/whole" ? body : Buffer.from(body).reverse());
  });
  beforeAll(() => once(server.listen(0, "127.0.0.1"), "listening"));
  afterAll(() => server.close().closeAllConnections());
  const urlOf = (route) => `http://127.0.0.1:${server.address().port}/${route}`;

  test("follows redirects, tells its progress, and is not made twice", async () => {
    const [into, told] = [path(), []];
    expect(await download({ name: "f", url: urlOf("moved"), sha256 }, into, (...counts) => told.push(counts))).toBe(
      true,
    );
    expect(readFileSync(`${into}/f`)).toEqual(body);
    expect(told.at(-1)).toEqual([body.length, body.length]);
    expect(await download({ name: "f", url: urlOf("absent"), sha256 }, into, () => {})).toBe(false);
  });

  test.each([
    ["cut", "terminated"],
    ["other", `should be ${sha256}`],
    ["absent", "404"],
  ])("that is %s leaves nothing", async (route, cause) => {
    const into = path();
    await expect(download({ name: "f", url: urlOf(route), sha256 }, into, () => {})).rejects.toThrow(cause);
    expect(readdirSync(into)).toEqual([]);
  });

  test("that fails ends the command with its cause and status 1", async () => {
    const child = spawn(process.execPath, [...LAUNCH, "data", "fetch", "appliances", "--mirror", urlOf("")], { env });
    const [said, [status]] = await Promise.all([child.stderr.toArray(), once(child, "close")]);
    expect(status).toBe(1);
    expect(said.join("")).toMatch(/energydata_complete.csv: its SHA-256 is .* Nothing was kept.\n$/);
    expect(existsSync(path("data/appliances/energydata_complete.csv"))).toBe(false);
  });
});

test("by default, one-minute readings with every fiftieth row lost keep all their hours", () => {
  const minutes = Array.from({ length: 600 }, (_, minute) => (minute % 50 === 7 ? Number.NaN : 2));
  const file = write(csvOf({ a: minutes }, { interval: 60_000 }));
  expect(json("data", "inspect", file, "--interval", "1h").meters).toMatchObject([{ readings: 10, total: 1200 }]);
});
