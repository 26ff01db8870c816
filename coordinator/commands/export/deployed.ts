// This file finds what each device of a stored run ran under one arm: its row of devices.csv, and the task that gave that row.

import { InputError, quote } from "../../../common/errors.ts";
import { printable } from "../../../common/format.ts";
import { groupBy } from "../../../common/statistics.ts";
import { type Exclusion, type Row, type Summary, YOURS } from "../../../reports/summary.ts";
import { keptInPhase } from "../../../simulator/commissioning/warmup.ts";
import type { Hash, Outcomes, Task, TaskOf } from "../../execution/tasks/task.ts";
import type { Device } from "../../pipeline/fleet/devices.ts";
import type { Fleet } from "../../pipeline/fleet/fleet.ts";
import { listLateFleets } from "../../pipeline/fleet/late-joiners.ts";
import { firmwareColumns } from "../../pipeline/results/device-rows.ts";
import type { Scope } from "../../pipeline/results/summarize.ts";
import { readDeviceRows, readLateRows } from "../../store/details.ts";
import { migrateFirmware } from "../../store/migrations.ts";
import { readOutcomes } from "../../store/outcomes.ts";

/** `stream` is all that it was started from. */
export type Deployed = { row: Row; fleet: Fleet; device: Device; stream: TaskOf<"stream"> };

/** How a checkpoint was made: its task, the warmup steps at which it was taken, and its steps in phase after those. */
export type CheckpointSource = { task: TaskOf<"warmup" | "fit" | "install">; steps: number; stepsInPhase: number };

type Line = Task & { key: Hash; outcome: Partial<Outcomes["stream"] & Outcomes["warmup"] & Outcomes["install"]> };

/** A row of 0.2.0 names no task, so it is known by its error and its firmware. A column that it lacks decides nothing. */
function gave(row: Row, { key, spec, outcome }: Line & TaskOf<"stream">): boolean {
  if ("task" in row) return row.task === key;
  const { memorySamples, ...columns } = firmwareColumns({ firmware: spec.firmware, deployed: true });
  const known = { ...columns, mse: outcome.mse, ramBytes: outcome.footprint?.ramBytes };
  return Object.entries(known).every(([name, value]) => !(name in row) || row[name] === value);
}

/** Returns the arm that was asked for, or else the run's own choice. It must be one that devices can run. */
export function chooseArm(summary: Summary, wanted: string | undefined): string {
  if (summary.arms.some((listed) => listed.name === wanted && "oracle" in listed && listed.oracle))
    throw new InputError(`--arm ${wanted} is an oracle: it chose by the test half, which no device can.`);
  const names = summary.arms
    .filter((listed) => "benefit" in listed && !listed.oracle && listed.name !== YOURS)
    .map(({ name }) => name);
  if (names.length === 0)
    throw new InputError(
      `The ${summary.study} study commissions no device, so ${summary.folder} has nothing to export.`,
    );
  const arm =
    wanted ?? ["recommended", "tuned"].find((name) => names.includes(name)) ?? (names.length === 1 ? names[0] : "");
  if (!names.includes(arm))
    throw new InputError(`--arm should be one of ${names.join(", ")}${arm ? `, not ${quote(arm)}` : ""}.`);
  return arm;
}

/** `idle` are the rows of the devices that can run nothing. */
export type StoredStreams = {
  streams: Pick<Deployed, "row" | "stream">[];
  idle: Row[];
  origins: Map<Hash, CheckpointSource>;
};

/** It takes each data set's first cell. */
export async function findStreams(folder: string, arm: string): Promise<StoredStreams> {
  const all = [...(await readDeviceRows(folder)), ...(await readLateRows(folder))].filter((row) => row.arm === arm);
  const rows = groupBy(all, ({ data, device }) => `${data}\n${device}`).map(([first]) => first);
  const wanted = new Map(groupBy(rows, ({ device }) => device).map((ofDevice) => [ofDevice[0].device, ofDevice]));
  const streams = new Map<Row, TaskOf<"stream">>();
  const origins = new Map<Hash, CheckpointSource>();
  for await (const record of readOutcomes(folder)) {
    const { key, outcome, ...task } = record as Line;
    if (task.kind === "stream") task.spec.firmware = migrateFirmware(task.spec.firmware);
    const made = { ...outcome.snapshots, ...(outcome.snapshot && { 0: outcome.snapshot }) };
    for (const [steps, hash] of Object.entries(made))
      origins.set(hash, {
        task: task as CheckpointSource["task"],
        steps: Number(steps),
        stepsInPhase: keptInPhase({ steps: Number(steps), curve: outcome.curve ?? [] })?.steps ?? 0,
      });
    if (task.kind !== "stream" || task.headEnd || task.spec.order !== "clean") continue;
    for (const row of wanted.get(printable(task.device.id)) ?? [])
      if (gave(row, { ...task, key, outcome })) streams.set(row, task);
  }

  const running = rows.filter(({ runs }) => runs !== "undeployable");
  const found = running.map((row) => {
    const stream = streams.get(row);
    if (!stream)
      throw new InputError(
        `--arm ${arm} cannot be exported: ${quote(`${row.device}`)} does not run it by itself. It needs rounds or a head end, or is only a study's instrument.`,
      );
    return { row, stream };
  });
  return { streams: found, idle: rows.filter(({ runs }) => runs === "undeployable"), origins };
}

/** `skipped` are the meters that the run left out, and the devices that can run nothing. */
export async function findDeployed(
  folder: string,
  arm: string,
  { fleets, variants }: Scope,
): Promise<{ deployed: Deployed[]; skipped: Exclusion[]; origins: Map<Hash, CheckpointSource> }> {
  const { streams, idle, origins } = await findStreams(folder, arm);
  const devices = new Map(
    [...variants, ...fleets]
      .flatMap((fleet) => [fleet, ...listLateFleets(fleet)])
      .reverse()
      .flatMap((fleet) =>
        fleet.devices.map(
          (device) => [`${device.ref.id}\n${device.ref.history}\n${device.future}`, { fleet, device }] as const,
        ),
      ),
  );
  const deployed = streams.map(({ row, stream }) => {
    const known = devices.get(`${stream.device.id}\n${stream.device.history}\n${stream.future}`);
    if (!known)
      throw new InputError(`The readings of ${quote(stream.device.id)} are not those of the run in ${folder}.`);
    return { row, stream, ...known };
  });
  const exported = new Set(deployed.flatMap(({ device }) => device.meters));
  const skipped = [
    ...idle.map(({ device }) => ({ id: `${device}`, reason: "nothing fits its budget" })),
    ...(variants.length > 0 ? variants : fleets)
      .flatMap(({ excluded }) => excluded)
      .filter(({ id }) => !exported.has(id))
      .map(({ id, reason }) => ({ id, reason: `the run left it out, since it has ${reason}` })),
  ];
  return { deployed, skipped: groupBy(skipped, ({ id }) => id).map(([first]) => first), origins };
}
