// `meterfleet export`: what a firmware engineer needs for each device of one arm.
import { randomUUID } from "node:crypto";
import { lstat, mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { version } from "#built";
import { InputError } from "../../../common/errors.ts";
import { renameWithRetries } from "../../../common/rename.ts";
import { printBuildFiles } from "../../../meter-agent/targets/firmware/build-files.ts";
import { hashOfPlugins } from "../../execution/choose-engine.ts";
import type { Blobs } from "../../execution/tasks/task.ts";
import { readFinished } from "../../store/documents.ts";
import { STUDIES } from "../../studies/catalogue.ts";
import { refuseDamaged } from "../find-damage.ts";
import { blobsOf } from "../prepare-run.ts";
import { type CallContext, prepareStoredRun } from "../run-and-resume.ts";
import { withTemporaryRun } from "../temporary-run.ts";
import { chooseArm, type Deployed, findDeployed } from "./deployed.ts";
import { buildDeviceFiles } from "./device-files.ts";
import { commissionAgain } from "./final.ts";

/** What export.json holds, and the `folder` that it is in. */
export type Exported = {
  format: 1;
  version: string;
  arm: string;
  /** False after `final`: no test is left to score those models on. */
  scored: boolean;
  synthetic: boolean;
  /** Of the run's results. */
  digest: string;
  /** `firmware` is the folder of a device's C library. One that has none has `whyNoC`. */
  devices: { id: string; data: string; folder: string; firmware?: string; whyNoC?: string }[];
  /** These are the meters and devices that have no folder, and the reason for each. */
  skipped: string[];
  whySkipped: Record<string, string>;
  folder: string;
};

export type ExportSettings = { arm?: string; final?: boolean; out?: string; workers?: number | string };

/** Safe on any file system, and told apart by its number where case or other characters were all that differed. */
function folderName(text: string): string {
  return text.replace(/[^\w-]+/g, "_").slice(0, 60);
}

async function writeFolder(folder: string, files: Record<string, string | Uint8Array>): Promise<void> {
  await mkdir(folder, { recursive: true });
  await Promise.all(Object.entries(files).map(([name, content]) => writeFile(join(folder, name), content)));
}

export async function exportRun(
  path: string,
  { final = false, ...settings }: ExportSettings,
  calling: CallContext = {},
): Promise<Exported> {
  const { run: stored, summary } = await readFinished(path);
  const arm = chooseArm(summary, settings.arm);
  const folder = settings.out ?? join(path, `export-${folderName(arm)}${final ? "-final" : ""}`);
  if (await lstat(folder).catch(() => undefined))
    throw new InputError(`${folder} exists, and an export is never overwritten. Choose a new folder with --out.`);

  await refuseDamaged(path, stored);

  // The run may have been made on another machine, and no result depends on the kernels.
  const changes = final
    ? {
        ...(settings.workers && { workers: settings.workers }),
        ...(stored.scenario.kernels === "native" && { kernels: "auto" }),
      }
    : { engine: "simd", kernels: "wasm", backend: "auto", engineMemory: undefined };
  const ready = await prepareStoredRun(
    path,
    stored,
    STUDIES,
    { ...changes, against: undefined, againstColumn: undefined },
    calling,
  );
  const { deployed, skipped, origins } = await findDeployed(path, arm, ready.scope);
  const label = { scored: !final, synthetic: summary.synthetic };

  async function write(all: Deployed[], blobs: Blobs): Promise<Exported> {
    const devices: Exported["devices"] = all.map(({ device: { ref }, row }, at) => ({
      id: ref.id,
      data: `${row.data}`,
      folder: `${`${at + 1}`.padStart(4, "0")}-${folderName(ref.id)}`,
    }));
    const manifest = {
      format: 1 as const,
      version,
      arm,
      ...label,
      digest: summary.digest,
      devices,
      skipped: skipped.map(({ id }) => id),
      whySkipped: Object.fromEntries(skipped.map(({ id, reason }) => [id, reason])),
    };
    await mkdir(dirname(folder), { recursive: true });
    const partial = `${resolve(folder)}.partial-${randomUUID()}`;
    await mkdir(partial);
    const libraries = new Map<string, string>();
    try {
      calling.onEvent?.({ type: "stage", name: "Exporting", tasks: all.length });
      for (const [at, device] of all.entries()) {
        calling.signal?.throwIfAborted();
        const { files, firmware } = await buildDeviceFiles(device, label, hashOfPlugins(ready.plugins), blobs);
        await writeFolder(join(partial, devices[at].folder), files);
        const text = JSON.stringify(firmware);
        if (typeof firmware !== "string" && !libraries.has(text)) {
          libraries.set(text, `firmware/${libraries.size + 1}-${folderName(`${device.row.model}`)}`);
          await writeFolder(join(partial, libraries.get(text)!), {
            ...firmware,
            ...printBuildFiles(`../../${devices[at].folder}`),
          });
        }
        Object.assign(
          devices[at],
          typeof firmware === "string" ? { whyNoC: firmware } : { firmware: libraries.get(text) },
        );
        calling.onEvent?.({ type: "done", keys: [devices[at].folder] });
      }
      await writeFile(join(partial, "export.json"), `${JSON.stringify(manifest, null, 2)}\n`);
      await renameWithRetries(partial, folder);
    } finally {
      await rm(partial, { recursive: true, force: true });
    }
    return { ...manifest, folder };
  }
  if (!final) return write(deployed, blobsOf(ready, path));
  return withTemporaryRun(ready, calling, async (run, blobs) =>
    write(await commissionAgain(deployed, origins, ready, run), blobs),
  );
}
