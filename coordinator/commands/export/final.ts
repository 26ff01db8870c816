// `export --final`: each checkpoint made again as it was, but from all the readings.

import { InputError } from "../../../common/errors.ts";
import { groupBy } from "../../../common/statistics.ts";
import { issueStride } from "../../../meter-agent/device/windows.ts";
import { findFitted } from "../../../simulator/commissioning/fitting.ts";
import { moveStart, type Protocol } from "../../../simulator/protocol.ts";
import type { RunTasks } from "../../execution/run-tasks.ts";
import { decodeReadings, encodeReadings } from "../../execution/tasks/readings.ts";
import { type DeviceRef, type Hash, type Stream, sha256 } from "../../execution/tasks/task.ts";
import { fitDevice, runWarmups, snapshotOf } from "../../pipeline/commission/commission.ts";
import { migrateFit } from "../../store/migrations.ts";
import type { PreparedRun } from "../prepare-run.ts";
import type { CheckpointSource, Deployed } from "./deployed.ts";

/** A model learns the hour at which its history ends, so the test is joined to the history only up to its last issue time. */
function lengthened({ row, fleet, device, stream }: Deployed, { readings }: PreparedRun): Deployed {
  const stride = issueStride(stream.spec.protocol);
  const steps = stride * Math.floor((fleet.table.axis.length - fleet.driftStart) / stride);
  const { history, channels } = stream.device;
  function whole(): Uint8Array {
    const [before, after] = [history, stream.future].map((hash) => decodeReadings(readings.get(hash)!(), channels));
    return encodeReadings(
      before.map((early, channel) => Float64Array.from([...early, ...after[channel].subarray(0, steps)])),
    );
  }
  const surroundings = stream.device.surroundings && device.place.offer(0, fleet.driftStart + steps);
  const ref = { ...stream.device, history: sha256(whole()), surroundings };
  readings.set(ref.history, whole);
  const protocol = { ...moveStart(stream.spec.protocol, steps), history: undefined };
  return {
    row,
    fleet: { ...fleet, driftStart: fleet.driftStart + steps, elders: undefined },
    device: { ...device, ref },
    stream: { ...stream, device: ref, spec: { ...stream.spec, protocol } },
  };
}

/** A checkpoint is made again at its own lookback, under the protocol of its device's next forecast, from all its history. */
function retime({ lookback }: Protocol, next: Protocol): Protocol {
  return { ...next, lookback, history: undefined };
}

export function commissionAgain(
  scored: Deployed[],
  origins: Map<Hash, CheckpointSource>,
  ready: PreparedRun,
  run: RunTasks,
): Promise<Deployed[]> {
  if (ready.scenario.privacy !== undefined)
    throw new InputError(
      "--final would hold the rounds again on the same readings, and so spend more privacy than the run states.",
    );
  return remakeCheckpoints(
    scored.map((device) => lengthened(device, ready)),
    origins,
    run,
    ready.name,
  );
}

/** Each stream has its new history and protocol, and the checkpoints that the `study` made for it. */
export async function remakeCheckpoints(
  deployed: Deployed[],
  origins: Map<Hash, CheckpointSource>,
  run: RunTasks,
  study?: string,
): Promise<Deployed[]> {
  const taskOf = (hash: Hash | null | undefined): CheckpointSource["task"] | undefined => origins.get(hash ?? "")?.task;
  /** Returns the warmed-up checkpoint behind a snapshot. A solved model has one only if it starts from the fleet's prior. */
  function warmedOf(hash: Hash | null | undefined): Hash | undefined {
    const task = taskOf(hash);
    return task?.kind === "fit" ? task.snapshot : (hash ?? undefined);
  }
  // Devices that were sent one model are commissioned together again.
  const together = new Map<string, Promise<Hash>>();
  const members = deployed.flatMap((device) =>
    [device.stream.snapshot, device.stream.guard].flatMap((hash) => {
      const task = taskOf(warmedOf(hash));
      return task?.kind === "install" ? [{ ...device, spec: task.spec }] : [];
    }),
  );
  if (members.length > 0 && study === "federation")
    throw new InputError(
      "--final cannot commission an arm of the federation study again. Give run that arm's options, and export from there.",
    );
  for (const group of groupBy(members, ({ spec }) => spec.shared)) {
    const [{ fleet, spec, stream }] = group;
    const lengthenedFleet = {
      ...fleet,
      scenario: { ...fleet.scenario, model: spec.model, commission: "fleet" as const },
      protocol: retime(spec.protocol, stream.spec.protocol),
    };
    const warming = runWarmups(
      lengthenedFleet,
      group.map(({ device }) => device),
      run,
    );
    for (const [at, { device }] of group.entries())
      together.set(
        spec.shared + device.ref.id,
        warming.then((warmups) => snapshotOf(warmups[at])),
      );
  }

  async function warmAgain(
    scoredHash: Hash | null | undefined,
    device: DeviceRef,
    timing: Protocol,
  ): Promise<Hash | undefined> {
    const { task, steps = 0, stepsInPhase = 0 } = origins.get(warmedOf(scoredHash) ?? "") ?? {};
    if (task?.kind === "install") return together.get(task.spec.shared + device.id);
    if (task?.kind !== "warmup") return undefined;
    const protocol = retime(task.spec.protocol, timing);
    const spec = { ...task.spec, protocol, milestones: [steps], keep: "best" as const, whole: { stepsInPhase } };
    return snapshotOf((await run("warmup", [{ kind: "warmup", device, spec }]))[0]);
  }

  async function remake({ device, spec, ...stream }: Stream): Promise<Pick<Stream, "snapshot" | "guard" | "spec">> {
    const { protocol, firmware } = spec;
    const [warmed, guard] = await Promise.all(
      [stream.snapshot, stream.guard].map((hash) => warmAgain(hash, device, protocol)),
    );
    const source = taskOf(stream.snapshot);
    // A model that was solved and then frozen keeps the constants of its fit.
    const settings = findFitted(firmware) ?? (source?.kind === "fit" && migrateFit(source.spec));
    const fitted = settings && (await fitDevice(device, { protocol, settings }, run, warmed));
    const snapshot = fitted ? snapshotOf(fitted) : (warmed ?? null);
    const [calibration] = protocol.coverage
      ? await run("calibrate", [
          { kind: "calibrate", device, spec: { protocol, firmware }, snapshot: warmed ?? snapshot, guard },
        ])
      : [];
    return { snapshot, guard, spec: { ...spec, range: calibration?.range } };
  }
  return Promise.all(
    deployed.map(async (one) => ({ ...one, stream: { ...one.stream, ...(await remake(one.stream)) } })),
  );
}
