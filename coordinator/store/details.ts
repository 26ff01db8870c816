// A run's report is made from its details.json.gz, which this file handles.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import Papa from "papaparse";
import { InputError } from "../../common/errors.ts";
import { hashFile } from "../../common/file-hash.ts";
import { readText } from "../../datasets/text.ts";
import { buildDetails, type Details } from "../../reports/details.ts";
import type { Row } from "../../reports/summary.ts";
import { DamagedRun } from "./damaged-run.ts";
import { readRunDocument } from "./documents.ts";
import type { RunFolder } from "./folder.ts";

export const DEVICES = "devices.csv";
const LATE_DEVICES = "late-devices.csv";
const DETAILS = "details.json.gz";
const NAMES = ["device", "arm", "data", "site", "task"];
const MOST_CHARACTERS = 500_000_000;

export function writeDetails(folder: RunFolder, details: Details): Promise<void> {
  return folder.writeResult(DETAILS, gzipSync(JSON.stringify(details), { level: 1 }));
}

/** A run in which no device joined late has no such rows. */
export async function readLateRows(folder: string): Promise<Row[]> {
  const { hashes = {} } = await readRunDocument(folder);
  return LATE_DEVICES in hashes ? readDeviceRows(folder, LATE_DEVICES) : [];
}

export async function readDeviceRows(folder: string, name = DEVICES): Promise<Row[]> {
  const path = join(folder, name);
  // A CSV file that is cut still parses, and would pass for a smaller fleet.
  const { hashes } = await readRunDocument(folder);
  if (hashes && hashes[name] !== (await hashFile(path)))
    throw new DamagedRun(folder, `${name} is missing, cut or changed`);
  const { data } = Papa.parse<Row>(await readText(path, MOST_CHARACTERS), {
    header: true,
    skipEmptyLines: true,
    dynamicTyping: (field) => !NAMES.includes(`${field}`),
    transform: (cell) => cell.replace(/^'(?=[=+\-@])/, ""),
  });
  return data.map((row) => ({ ...row, site: row.site || null }));
}

/** In format 1 a portrait names no arm, and only its record of updates tells how long the test was. */
function migrateDetails(stored: Details): Details {
  if (stored.format > 1) return stored;
  const portraits = stored.portraits.map((detail) => ({
    ...detail,
    arm: stored.portrayed!,
    testSteps: detail.updated!.length * detail.horizon,
    fits: Object.keys(detail.bytes).length > 0,
  }));
  return { ...stored, portraits };
}

export async function readDetails(folder: string): Promise<Details> {
  const path = join(folder, DETAILS);
  try {
    return migrateDetails(JSON.parse(gunzipSync(await readFile(path)).toString()));
  } catch (error) {
    // A run that kept no such file has everything but the device details in devices.csv.
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return buildDetails(await readDeviceRows(folder));
    throw new InputError(
      `Cannot read ${path}: ${(error as Error).message}. Delete it for a report without each meter's charts.`,
    );
  }
}
