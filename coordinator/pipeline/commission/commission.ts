// Warmup and rehearsal for a fleet, as studies ask for them.

import { groupBy, sum } from "../../../common/statistics.ts";
import { type AdaptationRequest, buildAdaptive, hasPrior, isSolved, tunerOf } from "../../../meter-agent/firmware.ts";
import { type Fallback, isOtherModel } from "../../../meter-agent/learners/guard.ts";
import type { Setting } from "../../../meter-agent/learners/learner.ts";
import { models } from "../../../meter-agent/registry.ts";
import { pickBest, pooledBest } from "../../../simulator/commissioning/choose-setting.ts";
import { type FitSpec, usualFit } from "../../../simulator/commissioning/fitting.ts";
import type { RehearsalResult } from "../../../simulator/commissioning/rehearsal.ts";
import { keptInPhase } from "../../../simulator/commissioning/warmup.ts";
import type { RunTasks } from "../../execution/run-tasks.ts";
import type { DeviceRef, Hash } from "../../execution/tasks/task.ts";
import { type Commissioned, deployFleet, learningOf, type Warmup } from "../deploy/deploy.ts";
import type { Device } from "../fleet/devices.ts";
import type { Fleet } from "../fleet/fleet.ts";
import { warmUpInRounds } from "./federated-warmup.ts";
import { findInheritance, inheritModel } from "./fleet-model.ts";
import { warmUpFromSums } from "./fleet-prior.ts";
import { type Lengths, warmUpAlone } from "./local-warmup.ts";

export function snapshotOf({ snapshots, steps }: Warmup): Hash {
  return snapshots[steps];
}

/** Returns all that the warmup took, steps past the kept checkpoint included. */
export function operationsOf(warmup: Warmup): number {
  return warmup.curve.at(-1)!.operations + (keptInPhase(warmup)?.operations ?? 0);
}

/** `snapshot` is the warmed-up model that the fit starts from, if there is one. */
export async function fitDevice(device: DeviceRef, spec: FitSpec, run: RunTasks, snapshot?: Hash): Promise<Warmup> {
  return (await run("fit", [{ kind: "fit", device, spec, snapshot }]))[0];
}

/** Makes each device's first model, however the scenario makes it. `lengths` are for a warmup alone. */
export function runWarmups(fleet: Fleet, devices: Device[], run: RunTasks, lengths?: Lengths): Promise<Warmup[]> {
  const { model, commission } = fleet.scenario;
  const inherited = commission === "fleet" && findInheritance(fleet, run);
  if (inherited) return inheritModel(fleet, devices, inherited, run);
  // A late device whose elders have no model to give is on its own.
  const isTogether = commission === "fleet" && !fleet.elders && devices.length > 0;
  if (isTogether && hasPrior(model)) return warmUpFromSums(fleet, devices, run);
  if (isSolved(model))
    return Promise.all(
      devices.map(({ ref }) => fitDevice(ref, { protocol: fleet.protocol, settings: usualFit(model) }, run)),
    );
  if (isTogether) return warmUpInRounds(fleet, devices, run);
  return warmUpAlone(fleet, devices, run, lengths);
}

export async function warmUpFleet(
  fleet: Fleet,
  devices: Commissioned[],
  run: RunTasks,
  lengths?: Lengths,
): Promise<Commissioned[]> {
  const deployable = devices.filter(({ deployment }) => deployment.level !== "undeployable");
  const outcomes = await runWarmups(fleet, deployable, run, lengths);
  const warmups = new Map(deployable.map((device, index) => [device, outcomes[index]]));
  return devices.map((device) => ({ ...device, warmup: warmups.get(device) }));
}

/** Gives the devices as if warmup had simply stopped at `steps`, which must be a checkpoint that it kept. */
export function stoppedAt(steps: number, devices: Commissioned[]): Commissioned[] {
  return devices.map(({ warmup, ...device }) => ({
    ...device,
    warmup: warmup && { ...warmup, steps, curve: warmup.curve.filter((point) => point.steps <= steps) },
  }));
}

/**
 * Rehearsal is of the learner alone, with no guard and no rounds. Nor does it roll back, or a rate that diverged at every
 * update would score as well as the checkpoint. Plain steps run on the engine, and the rest as trials.
 */
export function tuneFleet(fleet: Fleet, devices: Commissioned[], run: RunTasks): Promise<Commissioned[]> {
  const { scenario, protocol } = fleet;
  const { model } = scenario;
  const { schedule } = learningOf(fleet);
  return Promise.all(
    devices.map(async (device): Promise<Commissioned> => {
      const { ref, deployment, warmup } = device;
      if (deployment.level !== "adaptive" || !warmup) return device;
      const { adaptation, memory } = deployment;
      const snapshot = snapshotOf(warmup);
      const grid = tunerOf(model).grid(adaptation.optimizer, scenario.rates);
      function rehearse(setting: Setting): Promise<(RehearsalResult & { peakBytes?: number })[]> {
        const firmware = buildAdaptive({ model, adaptation, schedule, memory }, setting);
        const task = { device: ref, snapshot };
        return firmware.learner === "gradient"
          ? run("rehearse", [
              { kind: "rehearse", ...task, spec: { protocol, model, adaptation, schedule }, rate: firmware.rate },
            ])
          : run("trial", [
              { kind: "trial", ...task, spec: { protocol: { ...protocol, rollsBack: undefined }, firmware } },
            ]);
      }
      const tried = (await Promise.all(warmup.canTune ? grid.map(rehearse) : [])).flat();
      const errors = tried.map(({ error }) => error);
      const operations = sum(tried.map((outcome) => outcome.operations));
      const peakBytes = Math.max(0, ...tried.map((outcome) => outcome.peakBytes ?? 0));
      return {
        ...device,
        tuning: { from: "rehearsal", grid, errors, chosen: pickBest(grid, errors), operations, peakBytes },
      };
    }),
  );
}

/** Warms up, and then rehearses. */
export async function commission(fleet: Fleet, run: RunTasks): Promise<Commissioned[]> {
  return tuneFleet(fleet, await warmUpFleet(fleet, deployFleet(fleet), run), run);
}

/** A model is guarded by its own checkpoint, unless it is solved. */
export function fallbackOf({ scenario: { model }, protocol: { lookback } }: Fleet): Fallback {
  return { learner: "frozen", model: models[model].solved?.guardModel ?? model, lookback };
}

/** Gives each warmed device the first way of adapting that fits beside a guard, and rehearses that. */
export async function guardFleet(
  fleet: Fleet,
  warmed: Commissioned[],
  run: RunTasks,
  request?: AdaptationRequest,
): Promise<Commissioned[]> {
  const fallback = fallbackOf(fleet);
  const devices = deployFleet(fleet, warmed, request, { fallback });
  const needing = isOtherModel(fallback, fleet.scenario.model, fleet.protocol.lookback)
    ? devices.filter(({ deployment }) => deployment.level === "adaptive")
    : [];
  // Rounds for a guard would spend privacy that is not accounted for, so a private fleet's guards warm up alone.
  const commission = fleet.scenario.privacy === undefined ? fleet.scenario.commission : "local";
  const warmups =
    needing.length > 0 ? await runWarmups(fleet.vary({ model: fallback.model, commission }), needing, run) : [];
  const guards = new Map(needing.map((device, at) => [device, warmups[at]]));
  return tuneFleet(
    fleet,
    devices.map((device) => ({ ...device, guard: guards.get(device) })),
    run,
  );
}

/** Gives each late device the setting that was pooled among the `elders` who adapt as it does. */
export function inheritRates(devices: Commissioned[], elders: Commissioned[]): Commissioned[] {
  const picks = new Map(
    poolRates(elders).map(({ deployment, tuning }) => [JSON.stringify(deployment), tuning?.chosen]),
  );
  return devices.map((device) => ({
    ...device,
    tuning: device.tuning && {
      ...device.tuning,
      from: "pool",
      chosen: picks.get(JSON.stringify(device.deployment)) ?? null,
    },
  }));
}

/** Picks one setting for each group, from the rehearsal errors that its devices reported. Only devices that adapt alike pool. */
export function poolRates(
  devices: Commissioned[],
  groupOf: (device: Commissioned) => string | null = () => null,
): Commissioned[] {
  const picks = new Map<Commissioned, Setting | null>();
  const tuned = devices.filter(({ tuning }) => tuning);
  for (const pool of groupBy(tuned, (device) => JSON.stringify([groupOf(device), device.deployment]))) {
    const chosen = pooledBest(
      pool[0].tuning!.grid,
      pool.map(({ tuning }) => tuning!.errors),
    );
    for (const device of pool) picks.set(device, chosen);
  }
  return devices.map((device) => ({
    ...device,
    tuning: device.tuning && { ...device.tuning, from: "pool", chosen: picks.get(device)! },
  }));
}
