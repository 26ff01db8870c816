// A family is a model at a lookback. This file admits each one once, and makes its devices' first checkpoints.
import { NobodyLeft } from "../../../common/errors.ts";
import { hasPrior, type ModelFirmware, partsOf } from "../../../meter-agent/firmware.ts";
import type { RunTasks } from "../../execution/run-tasks.ts";
import { runWarmups } from "../../pipeline/commission/commission.ts";
import type { Warmup } from "../../pipeline/deploy/deploy.ts";
import type { Device } from "../../pipeline/fleet/devices.ts";
import type { Fleet } from "../../pipeline/fleet/fleet.ts";

export type Choice = { lookback: number; firmware: ModelFirmware };

/** A device may take a family only if a run with it would exclude none of its meters. */
export type Family = { fleet: Fleet; isOpenTo(device: Device): boolean };

export function modelOf({ firmware }: Choice): string {
  return partsOf(firmware).model;
}

export function familyKey(choice: Choice): string {
  return `${modelOf(choice)} ${choice.lookback}`;
}

/** Returns undefined if the family is open to no device. Only a model with a prior is commissioned with the fleet. */
export function admitFamily(fleet: Fleet, model: string, lookback: number): Family | undefined {
  try {
    const commission = hasPrior(model) ? fleet.scenario.commission : "local";
    const varied = fleet.vary({ model, lookback: { steps: lookback }, commission });
    const meters = new Map(varied.devices.map(({ ref }) => [ref.id, ref.history]));
    return { fleet: varied, isOpenTo: ({ ref }) => meters.get(ref.id) === ref.history };
  } catch (error) {
    if (error instanceof NobodyLeft) return undefined;
    throw error;
  }
}

export class Families {
  readonly #fleet: Fleet;
  readonly #run: RunTasks;
  readonly #admitted = new Map<string, Family | undefined>();
  readonly #together = new Map<string, Promise<Map<string, Warmup>>>();

  constructor(fleet: Fleet, run: RunTasks) {
    this.#fleet = fleet;
    this.#run = run;
  }

  find(choice: Choice): Family | undefined {
    return this.#admitted.getOrInsertComputed(familyKey(choice), () =>
      admitFamily(this.#fleet, modelOf(choice), choice.lookback),
    );
  }

  /** A family that is commissioned with the fleet is so commissioned once, on all its devices. */
  async warmUp(choice: Choice, device: Device): Promise<Warmup> {
    const { fleet } = this.find(choice)!;
    if (fleet.scenario.commission === "local") return (await runWarmups(fleet, [device], this.#run))[0];
    const warmups = await this.#together.getOrInsertComputed(familyKey(choice), async () => {
      const all = await runWarmups(fleet, fleet.devices, this.#run);
      return new Map(all.map((warmup, at) => [fleet.devices[at].ref.id, warmup]));
    });
    return warmups.get(device.ref.id)!;
  }

  /** Lists what the device has done with the fleet so far, whether or not it went on to try the result. */
  async listShared({ ref }: Device): Promise<Warmup[]> {
    return (await Promise.all(this.#together.values())).flatMap((warmups) => warmups.get(ref.id) ?? []);
  }
}
