// For `recommend`, a panel of devices tries every choice, all the devices try the best few, and each device's
// pick is shrunk toward the fleet's. Every trial is on readings from before the drift start.

import { randomStream } from "../../../common/random.ts";
import { groupBy, sum } from "../../../common/statistics.ts";
import { hasPrior, isSolved, partsOf, startsFromWarmup } from "../../../meter-agent/firmware.ts";
import { isOtherModel } from "../../../meter-agent/learners/guard.ts";
import { pooledScores } from "../../../simulator/commissioning/choose-setting.ts";
import { chooseWithShrinkage } from "../../../simulator/commissioning/shrinkage.ts";
import type { TrialResult } from "../../../simulator/commissioning/trial.ts";
import { sumTraffic, type Traffic } from "../../../simulator/costs/traffic.ts";
import type { RunTasks } from "../../execution/run-tasks.ts";
import type { TaskOf } from "../../execution/tasks/task.ts";
import { operationsOf, snapshotOf } from "../../pipeline/commission/commission.ts";
import type { Commissioned, Warmup } from "../../pipeline/deploy/deploy.ts";
import type { Device } from "../../pipeline/fleet/devices.ts";
import type { Fleet } from "../../pipeline/fleet/fleet.ts";
import { fits, listChoices, listVariations, measureCosts, usualOrder } from "./choices.ts";
import { type Choice, type Families, familyKey, modelOf } from "./families.ts";

const PANEL_DEVICES = 24;
const FINALISTS = 6;
const FINALISTS_OF_A_FAMILY = 3;
/** A choice whose pooled score is further than this from the best is no finalist. */
const FINALIST_MARGIN = 0.05;

/** A checkpoint looks better than it is on the windows that chose it, so its errors there count for this much more. */
const CHECKPOINT_HANDICAP = 1.05;

/** The same choices fit these devices. A finalist's `score` is from their trials, and is 1 for the best everywhere. */
export type DeviceGroup = {
  devices: Commissioned[];
  finalists: (Choice & { score: number | null; trust: number })[];
  /** This is the place of the finalist that the group as a whole took. */
  chosen: number;
};

/** `picked` and `common` are undefined for a device that nothing fits. `operations` are all that the search cost it. */
export type DeviceChoice = Work & {
  picked?: Choice;
  common?: Choice;
  /** This is false if no device of its kind had the windows to try a choice on. */
  tried: boolean;
  validationError: number | null;
  /** These are the bytes of every prior and network that the device helped to make, chosen or not. */
  traffic?: Traffic;
};

type Ranked = { choice: Choice; score: number };
type Work = { operations: number; peakBytes: number };

/** A trial is too short to show all that adapting gains, or the rare failure that a guard is for. So neither is given up to save bytes. */
function describeKind(choice: Choice): string {
  const { model, adaptive, fallback } = partsOf(choice.firmware);
  if (!adaptive) return "frozen";
  return fallback || hasPrior(model) ? "protected" : "bare";
}

/** Returns the trials of `choices` as they are ranked. A solved model is fitted without the windows of its trial. */
function withHandicaps(trials: (TrialResult | undefined)[], choices: Choice[]): (TrialResult | undefined)[] {
  return trials.map((trial, at) => {
    if (!trial || isSolved(modelOf(choices[at]))) return trial;
    const raise = (error: number | null): number | null => error && CHECKPOINT_HANDICAP * error;
    return { ...trial, error: raise(trial.error), halves: trial.halves.map(raise) };
  });
}

export class Search {
  readonly baseline: Fleet;
  readonly run: RunTasks;
  readonly families: Families;
  /** This has each trial and warmup that a device has run. Work that is asked for twice counts once. */
  readonly #spent = new Map<Device, Map<object, Work>>();

  /** The frozen model of `baseline` is the guard of every choice that has one. */
  constructor(baseline: Fleet, families: Families, run: RunTasks) {
    this.baseline = baseline;
    this.families = families;
    this.run = run;
  }

  /** `devices` have the baseline's warmups. */
  async choose(devices: Commissioned[]): Promise<{ groups: DeviceGroup[]; deviceChoices: DeviceChoice[] }> {
    const choicesFor = (device: Device): Choice[] =>
      listChoices(this.baseline, device).filter((choice) => this.families.find(choice));
    const byHardware = groupBy(devices, ({ ref, hardware }) =>
      JSON.stringify([ref.channels, hardware.budget, hardware.profile]),
    );
    const alike = byHardware.map((members) => ({ members, choices: choicesFor(members[0]) }));
    const deviceChoices = new Map<Device, DeviceChoice>();
    const groups = await Promise.all(
      groupBy(alike, ({ choices }) => JSON.stringify(choices)).map(async (same) => {
        let left = same.flatMap(({ members }) => members);
        const [{ choices }] = same;
        const screened = await this.#screen(left, choices);
        const ranked = screened ?? usualOrder(choices, this.baseline).map((choice, at) => ({ choice, score: at }));
        const held: Promise<DeviceGroup>[] = [];
        // Devices whose history is too short for every finalist have a contest of their own.
        while (left.length > 0) {
          const finalists = this.#finalists(ranked, left);
          const takes = (device: Device): boolean =>
            finalists.length === 0 || finalists.some((choice) => this.#isOpen(choice, device));
          held.push(this.#decide(left.filter(takes), finalists, screened !== undefined, deviceChoices));
          left = left.filter((device) => !takes(device));
        }
        return Promise.all(held);
      }),
    );
    return { groups: groups.flat(), deviceChoices: devices.map((device) => deviceChoices.get(device)!) };
  }

  #isOpen(choice: Choice, device: Device): boolean {
    return this.families.find(choice)!.isOpenTo(device);
  }

  /** Ranks the choices from best to worst on a panel of the devices, or returns undefined if it has no errors to go by. */
  async #screen(devices: Commissioned[], choices: Choice[]): Promise<Ranked[] | undefined> {
    const { seed } = this.baseline.scenario;
    const families = groupBy(choices, familyKey).map(([first]) => first);
    // Devices that can tune, and can take every choice, come first.
    const drawOf = (device: Commissioned): number =>
      randomStream(seed, device.ref.id, "panel")() +
      families.filter((choice) => !device.warmup?.canTune || !this.#isOpen(choice, device)).length;
    const panel = devices
      .map((device) => ({ device, draw: drawOf(device) }))
      .sort((a, b) => a.draw - b.draw)
      .slice(0, PANEL_DEVICES);
    const trials = await Promise.all(panel.map(({ device }) => this.#try(device, choices)));
    const scores = pooledScores(
      trials.map((ofDevice) => withHandicaps(ofDevice, choices).map((trial) => trial?.error ?? null)),
    );
    if (scores.length === 0) return undefined;
    return choices.map((choice, at) => ({ choice, score: scores[at] })).sort((a, b) => a.score - b.score);
  }

  #finalists(ranked: Ranked[], devices: Device[]): Choice[] {
    const open = ranked.filter(({ choice }) => devices.some((device) => this.#isOpen(choice, device)));
    if (open.length === 0) return [];
    const [best] = open;
    // Any other family would need a warmup on every device, which costs more than all the trials together.
    const { scenario, protocol } = this.baseline;
    const frozen: Choice = { lookback: protocol.lookback, firmware: { learner: "frozen", model: scenario.model } };
    const warm = [best.choice, frozen].map(familyKey);
    const leaders = groupBy(open, ({ choice }) => familyKey(choice))
      .filter(([{ choice }]) => isSolved(modelOf(choice)) || warm.includes(familyKey(choice)))
      .flatMap((ofFamily) => ofFamily.slice(0, FINALISTS_OF_A_FAMILY))
      .filter(({ score }) => score <= best.score + FINALIST_MARGIN)
      .sort((a, b) => a.score - b.score)
      .slice(0, FINALISTS);
    const varied = listVariations(best.choice, this.baseline).filter((choice) =>
      devices.every((device) => fits(choice, this.baseline, device)),
    );
    return [...leaders.map(({ choice }) => choice), ...varied];
  }

  async #decide(
    devices: Commissioned[],
    finalists: Choice[],
    tried: boolean,
    deviceChoices: Map<Device, DeviceChoice>,
  ): Promise<DeviceGroup> {
    const trials = await Promise.all(devices.map((device) => this.#try(device, finalists)));
    const traits = finalists.map((choice) => ({
      kind: describeKind(choice),
      costs: measureCosts(choice, this.baseline, devices[0]),
    }));
    const { scores, trust, chosen, common, each } = chooseWithShrinkage(
      trials.map((ofDevice) => withHandicaps(ofDevice, finalists)),
      traits,
    );
    for (const [at, device] of devices.entries()) {
      const spent = this.#spent.get(device)!;
      const shared = await this.families.listShared(device);
      for (const warmup of shared) spent.set(warmup, { ...warmup, operations: operationsOf(warmup) });
      const work = [...spent.values()];
      deviceChoices.set(device, {
        tried,
        traffic: shared.length > 0 ? sumTraffic(shared.map(({ traffic }) => traffic)) : undefined,
        picked: finalists[each[at]],
        common: finalists[common[at]],
        validationError: trials[at][each[at]]?.error ?? null,
        operations: sum(work.map(({ operations }) => operations)),
        peakBytes: Math.max(0, ...work.map(({ peakBytes }) => peakBytes)),
      });
    }
    return {
      devices,
      chosen,
      finalists: finalists.map((choice, at) => ({ ...choice, score: scores[at] ?? null, trust: trust[at] })),
    };
  }

  /** Returns a trial for each choice, or undefined for one that is not open to the device. */
  async #try(device: Commissioned, choices: Choice[]): Promise<(TrialResult | undefined)[]> {
    const spent = this.#spent.get(device) ?? new Map<object, Work>();
    this.#spent.set(device, spent);
    const open = choices.filter((choice) => this.#isOpen(choice, device));
    const warmups = new Map<string, Warmup>();
    const warming = groupBy(open, familyKey).filter(([first]) => startsFromWarmup(modelOf(first)));
    await Promise.all(
      warming.map(async ([first]) => warmups.set(familyKey(first), await this.families.warmUp(first, device))),
    );
    for (const warmup of [device.warmup ?? [], ...warmups.values()].flat())
      spent.set(warmup, { ...warmup, operations: operationsOf(warmup) });

    const tasks = open.map((choice): TaskOf<"trial"> => {
      const { firmware, lookback } = choice;
      const warmup = warmups.get(familyKey(choice));
      return {
        kind: "trial",
        device: device.ref,
        spec: { protocol: this.families.find(choice)!.fleet.protocol, firmware },
        snapshot: warmup ? snapshotOf(warmup) : null,
        guard: isOtherModel(partsOf(firmware).fallback, modelOf(choice), lookback)
          ? snapshotOf(device.warmup!)
          : undefined,
      };
    });
    const results = await this.run("trial", tasks);
    for (const result of results) spent.set(result, result);
    const byChoice = new Map(open.map((choice, at) => [choice, results[at]]));
    return choices.map((choice) => byChoice.get(choice));
  }
}
