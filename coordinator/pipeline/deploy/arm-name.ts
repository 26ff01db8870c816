// An arm is a record of what it varies. Its name is made from that record, for people, and only its description is read back from it.

import { formatSchedule } from "../../../common/format.ts";
import type { Schedule } from "../../../meter-agent/device/schedules.ts";

/** `kind` says how its devices operate, such as "static" or "tuned". `at` is its point in a sweep of rates or warmup steps. */
export type Varies = {
  history?: string;
  links?: string;
  selection?: string;
  filled?: string;
  model?: string;
  subset?: string;
  optimizer?: string;
  schedule?: Schedule;
  strategy?: string;
  kind?: string;
  rounds?: true;
  at?: number | string;
};

/** An arm that varies only its kind may be given by that word. */
export type ArmKey = Varies | string;

export function toVaries(key: ArmKey): Varies {
  return typeof key === "string" ? { kind: key } : key;
}

/** Gives a name such as "tuned", "adam@0.001" or "short/poor/fedavg+rounds". */
export function nameArm(key: ArmKey): string {
  const { history, links, selection, filled, model, subset, optimizer, schedule, strategy, kind, rounds, at } =
    toVaries(key);
  const conditions = [history, links, selection, filled && `filled-${filled}`];
  const firmware = [model, subset, optimizer, schedule && formatSchedule(schedule), strategy, kind];
  return `${[...conditions, ...firmware].filter(Boolean).join("/")}${rounds ? "+rounds" : ""}${at === undefined ? "" : `@${at}`}`;
}

type Constants = Partial<Record<"rate" | "discount" | "penalty", number | null> & { settings: string | null }>;

/** Gives a rate as "0.001", a discount and a penalty as "0.995/30", and a plug-in's settings as "gain=0.1". */
export function nameSetting({ rate, discount, penalty, settings }: Constants): string {
  return settings ?? (rate ? `${rate}` : `${discount}/${penalty}`);
}
