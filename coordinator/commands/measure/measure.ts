// `meterfleet measure`: builds each device of an export for a chip, runs its self-test, and counts what it took.
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import pLimit from "p-limit";
import { z } from "zod";
import { InputError, quote } from "../../../common/errors.ts";
import { median } from "../../../common/statistics.ts";
import { explained } from "../../../datasets/text.ts";
import { CHIPS, type Chip, timeInstructions, USUAL_CHIP } from "../../../simulator/costs/chips.ts";
import { countCores } from "../../execution/executors/cores.ts";
import type { RunObserver } from "../../execution/runtime.ts";
import { parseScenario } from "../../scenario/scenario.ts";
import { type Probe, Toolchain } from "./toolchain.ts";

export type MeasureSettings = { profile?: string; workers?: number | string };

/** Instructions are medians over the self-test, and an update is the whole push that makes it. A frozen device has 0. */
export type MeasuredDevice = {
  id: string;
  passed: boolean;
  ramBytes: number;
  stackBytes: number;
  flashBytes: number;
  forecastInstructions: number;
  updateInstructions: number;
  /** This is a push of ordinary readings that makes no update. */
  pushInstructions: number;
  forecastMilliseconds: number;
  updateMilliseconds: number;
  /** This says whether the chip has the flash, and the RAM with the stack. */
  fits: boolean;
  /** The self-test printed this. */
  output: string;
};

/** `skipped` are the devices that have no C. */
export type Measurement = { profile: string; devices: MeasuredDevice[]; skipped: { id: string; reason: string }[] };

/** The self-test tells `probe_end` which call has ended. */
const CALLS = { forecast: 0, update: 1, push: 2 };

const FOLDER = z.string().regex(/^[\w-]+(\/[\w-]+)*$/);
const MANIFEST = z.object({
  devices: z.array(
    z.object({ id: z.string(), folder: FOLDER, firmware: FOLDER.optional(), whyNoC: z.string().optional() }),
  ),
});

type Listed = z.infer<typeof MANIFEST>["devices"][number];

async function readDevices(path: string): Promise<Listed[]> {
  const file = join(path, "export.json");
  const text = await readFile(file, "utf8").catch((error) => {
    if (!["ENOENT", "ENOTDIR"].includes(error.code)) throw explained(error, file);
    throw new InputError(`${path} has no export.json. Give the folder that \`export\` wrote.`);
  });
  try {
    return MANIFEST.parse(JSON.parse(text)).devices;
  } catch {
    throw new InputError(`${file} is not as \`export\` wrote it. Export the run again.`);
  }
}

type Counts = Omit<MeasuredDevice, "id" | "passed" | "ramBytes" | "flashBytes" | "fits" | "output">;

function summarizeProbes(probes: Probe[], chip: Chip): Counts {
  const listCounts = (call: number, among = probes): number[] =>
    among.filter(({ what }) => what === call).map(({ instructions }) => instructions);
  const [forecasts, updates] = [listCounts(CALLS.forecast), listCounts(CALLS.update)];
  // Most of the later readings are spoiled, to reach the rules for gaps and wild readings. Those before the first forecast
  // are history, which seasonal passes over, so they count only if every push after them is an update.
  const [first, second] = probes.flatMap(({ what }, at) => (what === CALLS.forecast ? at : []));
  const fresh = listCounts(CALLS.push, probes.slice(first, second));
  const pushes = fresh.length > 0 ? fresh : listCounts(CALLS.push, probes.slice(0, first));
  const typical = (counts: number[]): number => (counts.length > 0 ? Math.round(median(counts)) : 0);
  return {
    stackBytes: probes.reduce((most, { stackBytes }) => Math.max(most, stackBytes), 0),
    forecastInstructions: typical(forecasts),
    updateInstructions: typical(updates),
    pushInstructions: typical(pushes),
    forecastMilliseconds: timeInstructions(typical(forecasts), chip),
    updateMilliseconds: timeInstructions(typical(updates), chip),
  };
}

/** Returns a function that measures a device of the export at `path`. Devices with one firmware share its build. */
function makeMeasurer(path: string, chip: Chip, toolchain: Toolchain): (device: Listed) => Promise<MeasuredDevice> {
  const builds = new Map<string, Promise<string[]>>();
  async function compile(folder: string, names: string[], firmware: string): Promise<string[]> {
    const objects: string[] = [];
    for (const name of names)
      objects.push(
        await toolchain.compile(resolve(path, folder, name), ["-DMETER_PROBE", "-I", resolve(path, firmware)]),
      );
    return objects;
  }

  return async ({ id, folder, firmware = "" }) => {
    if (!builds.has(firmware)) builds.set(firmware, compile(firmware, ["meter.c", "selftest.c"], firmware));
    const [library, selfTest] = await builds.get(firmware)!;
    const [start, vectors] = await compile(folder, ["start.c", "vectors.c"], firmware);
    const program = await toolchain.linkProgram([library, selfTest, start, vectors]);
    // The self-test, its vectors and the printing that it needs are no part of the device.
    const { flashBytes, ...alone } = await toolchain.measureSizes([library, start]);
    const ramBytes = alone.ramBytes + (await toolchain.measureVariable(program, "meter"));
    const { passed, output, probes } = await toolchain.emulate(program);
    await toolchain.remove([start, vectors, program]);
    const counts = summarizeProbes(probes, chip);
    const fits = ramBytes + counts.stackBytes <= chip.ramBytes && flashBytes <= chip.flashBytes;
    return { id, passed, ramBytes, flashBytes, ...counts, fits, output };
  };
}

export async function measureExport(
  path: string,
  { profile = USUAL_CHIP, workers }: MeasureSettings,
  { onEvent, signal }: RunObserver = {},
): Promise<Measurement> {
  if (!Object.hasOwn(CHIPS, profile))
    throw new InputError(
      `--profile should be a chip, which is one of ${Object.keys(CHIPS).join(", ")}, not ${quote(profile)}.`,
    );
  const limit = pLimit(parseScenario(workers === undefined ? {} : { workers }).workers ?? countCores());
  const listed = await readDevices(path);
  const printed = listed.filter(({ firmware }) => firmware);
  const skipped = listed
    .filter(({ firmware }) => !firmware)
    .map(({ id, whyNoC = "An earlier version wrote it, so export the run again." }) => ({ id, reason: whyNoC }));
  if (printed.length === 0)
    throw new InputError(`${path} has no C to measure. ${skipped[0]?.reason ?? "It has no devices."}`);

  const folder = await mkdtemp(join(tmpdir(), "meterfleet-measure-"));
  const stopping = new AbortController();
  const stop = AbortSignal.any([stopping.signal, ...(signal ? [signal] : [])]);
  const toolchain = new Toolchain(CHIPS[profile].core, folder, stop);
  let measuring: Promise<MeasuredDevice>[] = [];
  try {
    await toolchain.check();
    onEvent?.({ type: "stage", name: "Measuring", tasks: printed.length });
    const measure = makeMeasurer(path, CHIPS[profile], toolchain);
    measuring = printed.map(async (device) => {
      const measured = await limit(measure, device);
      onEvent?.({ type: "done", keys: [device.folder] });
      return measured;
    });
    return { profile, devices: await Promise.all(measuring), skipped };
  } finally {
    // One device's error stops the others, whose tools must end before their folder goes.
    stopping.abort();
    await Promise.allSettled(measuring);
    await rm(folder, { recursive: true, force: true });
  }
}
