// This file gives LightGBM a fleet as the simulator reads it, and scores its forecasts with the simulator's own scorer.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DAY, timeAt } from "../../common/time.ts";
import { readTruth } from "../../coordinator/execution/tasks/readings.ts";
import { loadFleets } from "../../coordinator/pipeline/fleet/fleet.ts";
import { expandCells } from "../../coordinator/scenario/cells.ts";
import { parseScenario } from "../../coordinator/scenario/scenario.ts";
import { ROOT } from "../../scripts/stamp.js";
import { Scorer } from "../../simulator/replay/scorer.ts";
import { baseline } from "./contenders.js";

const SCRIPT = "lightgbm_head_end.py";
const KEPT = join(ROOT, "node_modules/.cache/lightgbm-forecasts");
const HOURS = 24;
/** A reading travels as a float32, as it does to the federation study's head end. */
const READING_BYTES = 4;

/** Returns each file that the script reads, by name. Its days begin at the hour of the drift start. */
function packFleet({ devices, protocol, table: { axis }, driftStart }, truths) {
  const first = driftStart % HOURS;
  const days = Math.floor((axis.length - first) / HOURS);
  function pack(read) {
    const table = new Float32Array(truths.length * days * HOURS).fill(Number.NaN);
    for (const [meter, truth] of truths.entries()) {
      // A device's own steps count from its first reading.
      const shift = first + truth.driftStart - driftStart;
      for (let step = Math.max(0, -shift); step < days * HOURS; step++)
        table[meter * days * HOURS + step] = read(truth, step + shift);
    }
    return table;
  }
  const dates = Array.from({ length: days }, (_, day) => new Date(timeAt(axis, first + day * HOURS)));
  const sites = [...new Set(devices.map(({ site }) => site))];
  return {
    "fleet.json": JSON.stringify({
      sites: devices.map(({ site }) => sites.indexOf(site)),
      weekdays: dates.map((date) => (date.getUTCDay() + 6) % 7),
      daysOfYear: dates.map((date) => Math.floor((date - Date.UTC(date.getUTCFullYear())) / DAY)),
      firstTestDay: (driftStart - first) / HOURS,
    }),
    "load.f32": pack(({ channels: [readings], real, scales: [{ mean, deviation }] }, step) =>
      real[step] ? (readings[step] - mean) / deviation : Number.NaN,
    ),
    ...(protocol.holidays && { "holidays.f32": pack(({ surroundings }, step) => surroundings.holidays[step]) }),
    ...(protocol.temperature && {
      "temperature.f32": pack(({ surroundings }, step) => surroundings.temperature[step]),
    }),
  };
}

/** The script takes many minutes, so its forecasts and its timing are kept for the same script and input. */
function forecastOnce(python, folder, files, isTimed) {
  const hash = createHash("sha256").update(readFileSync(join(import.meta.dirname, SCRIPT)));
  for (const content of Object.values(files)) hash.update(content);
  const kept = join(KEPT, hash.digest("hex"));
  if (!isTimed && existsSync(`${kept}.json`))
    console.log(`LightGBM's forecasts and time are those of an earlier run, in ${KEPT}.`);
  else {
    const input = mkdtempSync(join(folder, "head-end-"));
    for (const [name, content] of Object.entries(files)) writeFileSync(join(input, name), content);
    const timing = baseline(python, [input], SCRIPT);
    mkdirSync(KEPT, { recursive: true });
    writeFileSync(kept, readFileSync(join(input, "forecasts")));
    writeFileSync(`${kept}.json`, JSON.stringify(timing));
  }
  const forecasts = new Float32Array(Uint8Array.from(readFileSync(kept)).buffer);
  return { forecasts, ...JSON.parse(readFileSync(`${kept}.json`, "utf8")) };
}

/**
 * `settings` give an hourly fleet. Each of the `rows` is one meter's, with the fields that devices.csv has. A run that
 * `isTimed` takes nothing from an earlier one.
 */
export async function runHeadEnd({ python, folder }, settings, { isTimed } = {}) {
  const { fleets, readings } = await loadFleets(expandCells(parseScenario(settings)));
  const [fleet] = fleets;
  const blobs = { get: async (hash) => readings.get(hash)() };
  const truths = [];
  for (const { ref, future, futureSurroundings } of fleet.devices)
    truths.push(await readTruth(ref, future, fleet.protocol, blobs, futureSurroundings));
  const { forecasts, ...timing } = forecastOnce(python, folder, packFleet(fleet, truths), isTimed);
  const steps = forecasts.length / truths.length;
  const rows = truths.map((truth, meter) => {
    const [{ mean, deviation }] = truth.scales;
    const scorer = new Scorer(truth, fleet.protocol);
    for (let step = 0; step < steps; step += HOURS) {
      const day = forecasts.subarray(meter * steps + step, meter * steps + step + HOURS);
      scorer.add(
        truth.driftStart + step,
        Float64Array.from(day, (value) => mean + value * deviation),
      );
    }
    const { ref, site } = fleet.devices[meter];
    const bytesUp = READING_BYTES * truth.channels[0].filter(Number.isFinite).length;
    return { device: ref.id, site, mse: scorer.accuracy().mse, bytesUp, bytesDown: 0 };
  });
  return { rows, ...timing };
}
