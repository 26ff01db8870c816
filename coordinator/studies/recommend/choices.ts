// This file lists what `recommend` may put on a device.

import { formatSchedule } from "../../../common/format.ts";
import {
  buildAdaptive,
  hasPrior,
  isSolved,
  listAdaptations,
  partsOf,
  settingOf,
  tunerOf,
  withGuard,
} from "../../../meter-agent/firmware.ts";
import { isOtherModel } from "../../../meter-agent/learners/guard.ts";
import { sumFootprint } from "../../../meter-agent/program/budget.ts";
import { models } from "../../../meter-agent/registry.ts";
import type { Adaptation } from "../../../meter-agent/targets/trainer.ts";
import { firmwareShortfall } from "../../../simulator/commissioning/deployment.ts";
import { boundYearlyJoules } from "../../../simulator/costs/running.ts";
import { designUnder, stepsInDay } from "../../../simulator/protocol.ts";
import { fallbackOf } from "../../pipeline/commission/commission.ts";
import { hasSubset, requestedAdaptation } from "../../pipeline/deploy/deploy.ts";
import type { Device } from "../../pipeline/fleet/devices.ts";
import type { Fleet } from "../../pipeline/fleet/fleet.ts";
import { countSteps, takesInterval } from "../../scenario/resolve-protocol.ts";
import { SettingError } from "../../scenario/setting-error.ts";
import { admitFamily, type Choice } from "./families.ts";

/** These lie about a day and a week. A model trained by steps needs a warmup for each, so it has fewer. */
const LOOKBACK_DAYS = { solved: [1, 2, 3, 5, 6, 7, 8, 14], stepped: [1, 7] };

function listLookbacks({ scenario, protocol }: Fleet, model: string): number[] {
  // Such a model keeps profiles, and reads no window of readings.
  if (hasPrior(model)) return takesInterval(model, protocol) ? [protocol.lookback] : [];
  const days = LOOKBACK_DAYS[isSolved(model) ? "solved" : "stepped"];
  const steps = scenario.lookbacks?.map((span) => countSteps(span, "lookbacks", protocol.interval)) ?? [
    protocol.lookback,
    ...days.map((count) => count * stepsInDay(protocol)),
  ];
  const longest = models[model].solved?.longestLookback ?? Number.POSITIVE_INFINITY;
  return [...new Set(steps)]
    .filter((count) => count >= models[model].shortestLookback && count <= longest)
    .sort((a, b) => a - b);
}

/** Says whether the choice is within the device's memory, and within any limit on a year's energy. */
export function fits({ lookback, firmware }: Choice, fleet: Fleet, { ref, hardware }: Device): boolean {
  const { energy } = fleet.scenario;
  const device = { protocol: { ...fleet.protocol, lookback }, channels: ref.channels };
  if (firmwareShortfall(firmware, { ...device, budget: hardware.budget })) return false;
  const testSteps = fleet.table.axis.length - fleet.driftStart;
  return energy === undefined || boundYearlyJoules({ ...device, firmware }, testSteps, hardware.profile) <= energy;
}

function listWays(fleet: Fleet, model: string): Adaptation[] {
  const isPossible = hasSubset({ ...fleet, scenario: { ...fleet.scenario, model } });
  return isPossible ? listAdaptations(model, requestedAdaptation(fleet)) : [];
}

function subsetOf({ firmware }: Choice): string | undefined {
  return partsOf(firmware).adaptive?.adaptation.subset;
}

/**
 * Lists each model at each lookback: frozen, and in each way of adapting at each setting, on the first schedule that
 * fits. Each takes the guard of `baseline` if it has room. A model with a prior is drawn toward that and needs no guard,
 * and it is listed in its largest size that fits.
 */
export function listChoices(baseline: Fleet, device: Device): Choice[] {
  const { scenario } = baseline;
  const fallback = fallbackOf(baseline);
  return scenario.models!.flatMap((model) =>
    listLookbacks(baseline, model).flatMap((lookback) => {
      const adapting = listWays(baseline, model).flatMap((adaptation) =>
        tunerOf(model)
          .grid(adaptation.optimizer, scenario.rates)
          .map((setting) =>
            scenario.schedules!.map((schedule) => buildAdaptive({ model, adaptation, schedule }, setting)),
          ),
      );
      const choices = [[{ learner: "frozen" as const, model }], ...adapting].flatMap((inners) => {
        const isGuard = inners[0].learner === "frozen" && !isOtherModel(fallback, model, lookback);
        const forms = [
          ...(isGuard || hasPrior(model) ? [] : inners.map((inner) => withGuard(inner, fallback))),
          ...inners,
        ];
        return forms.map((firmware) => ({ lookback, firmware })).find((choice) => fits(choice, baseline, device)) ?? [];
      });
      const largest = choices.map(subsetOf).find(Boolean);
      return choices.filter((choice) => !hasPrior(model) || (subsetOf(choice) ?? largest) === largest);
    }),
  );
}

/** With no trials to go by, adapting comes first, at the baseline's lookback and the shared setting. Seasonal leads, since it needs the least history. */
export function usualOrder(choices: Choice[], { scenario, protocol }: Fleet): Choice[] {
  const rank = ({ lookback, firmware }: Choice): number =>
    (partsOf(firmware).adaptive ? 0 : 4) +
    (lookback === protocol.lookback ? 0 : 2) +
    (partsOf(firmware).model === "seasonal" ? 0 : 1);
  return choices
    .toSorted((a, b) => rank(a) - rank(b))
    .map(({ lookback, firmware }) => {
      const { inner, model, adaptive, fallback } = partsOf(firmware);
      const shared = adaptive && buildAdaptive(adaptive, tunerOf(model).usual(scenario.sharedRate));
      return { lookback, firmware: withGuard(shared ?? inner, fallback) };
    });
}

/** Lists the same choice without its guard, on each other schedule, and in each smaller size. */
export function listVariations({ lookback, firmware }: Choice, fleet: Fleet): Choice[] {
  const { scenario } = fleet;
  const { inner, model, adaptive, fallback } = partsOf(firmware);
  const sizes = adaptive && hasPrior(model) ? listWays(fleet, model) : [];
  const smaller = sizes
    .slice(sizes.findIndex(({ subset }) => subset === adaptive!.adaptation.subset) + 1)
    .map((adaptation) => buildAdaptive({ ...adaptive!, adaptation }, settingOf(adaptive!)));
  const rescheduled = adaptive
    ? scenario
        .schedules!.filter((schedule) => formatSchedule(schedule) !== formatSchedule(adaptive.schedule))
        .map((schedule) => withGuard(buildAdaptive({ ...adaptive, schedule }, settingOf(adaptive)), fallback))
    : [];
  return [...(fallback ? [inner] : []), ...rescheduled, ...smaller].map((varied) => ({ lookback, firmware: varied }));
}

/** Gives what choices are compared by when their errors cannot be told apart: bytes of RAM and flash, and then a year's joules. */
export function measureCosts({ lookback, firmware }: Choice, fleet: Fleet, { ref, hardware }: Device): number[] {
  const device = { protocol: { ...fleet.protocol, lookback }, channels: ref.channels };
  const { ramBytes, flashBytes } = sumFootprint(designUnder(device.protocol, firmware, ref.channels).needs);
  return [
    ramBytes + flashBytes,
    boundYearlyJoules({ ...device, firmware }, 365 * stepsInDay(fleet.protocol), hardware.profile),
  ];
}

/** A lookback that the user named must suit some model and some device. */
export function checkLookbacks(baseline: Fleet): void {
  const { scenario, protocol } = baseline;
  for (const span of scenario.lookbacks ?? []) {
    const steps = countSteps(span, "lookbacks", protocol.interval);
    const model = scenario.models!.find((name) => listLookbacks(baseline, name).includes(steps));
    if (!model)
      throw new SettingError(
        ["lookbacks"],
        `has ${steps} steps, which is too short or too long for ${scenario.models!.join(" and ")}.`,
      );
    if (!admitFamily(baseline, model, steps))
      throw new SettingError(["lookbacks"], `has ${steps} steps, and no meter has the history to train that.`);
  }
}
