// A task is remembered by all that it names, so it must not name what has no bearing on its outcome.
import { models } from "../../../meter-agent/registry.ts";
import type { TaskKind } from "./task.ts";

/** These keys name a device's surroundings, or are the protocol's flags for them. */
const SURROUNDINGS = ["surroundings", "futureSurroundings", "holidays", "temperature", "expected"];
/** A range changes no forecast, so only these kinds need one. */
const WITH_A_RANGE: unknown[] = ["calibrate", "stream", "rounds"] satisfies TaskKind[];

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

function namesUser(value: unknown): boolean {
  if (!isRecord(value)) return false;
  if (typeof value.model === "string" && models[value.model]?.usesSurroundings) return true;
  return Object.values(value).some(namesUser);
}

function omitKeys(value: unknown, keys: string[], name = ""): unknown {
  if (Array.isArray(value)) return value.map((item) => omitKeys(item, keys, name));
  // A learner's own settings may have any keys.
  if (!isRecord(value) || name === "firmware" || name === "settings") return value;
  const kept = Object.entries(value).filter(([key]) => !keys.includes(key));
  return Object.fromEntries(kept.map(([key, inner]) => [key, omitKeys(inner, keys, key)]));
}

/** A task, or the inputs of other work, keeps its surroundings if it names, at any depth, a `model` that uses them. */
export function dropUnusedInputs<T extends object>(task: T): T {
  const unused = [
    ...(namesUser(task) ? [] : SURROUNDINGS),
    ...(WITH_A_RANGE.includes("kind" in task && task.kind) ? [] : ["coverage"]),
  ];
  return omitKeys(task, unused) as T;
}
