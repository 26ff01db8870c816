// A task is remembered by all that it names, so one whose models ignore their surroundings must not name them.
import { models } from "../../../meter-agent/registry.ts";
import type { Task } from "./task.ts";

/** These keys name a device's surroundings, or are the protocol's flags for them. */
const NAMING = new Set(["surroundings", "futureSurroundings", "holidays", "temperature", "expected"]);

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

function namesUser(value: unknown): boolean {
  if (!isRecord(value)) return false;
  if (typeof value.model === "string" && models[value.model]?.usesSurroundings) return true;
  return Object.values(value).some(namesUser);
}

function omitNaming(value: unknown, name: string): unknown {
  if (Array.isArray(value)) return value.map((item) => omitNaming(item, name));
  // A learner's own settings may have any keys.
  if (!isRecord(value) || name === "firmware" || name === "settings") return value;
  const kept = Object.entries(value).filter(([key]) => !NAMING.has(key));
  return Object.fromEntries(kept.map(([key, inner]) => [key, omitNaming(inner, key)]));
}

/** A task keeps its surroundings if it names, at any depth, a `model` that uses them. */
export function dropUnusedSurroundings<T extends Task>(task: T): T {
  return namesUser(task) ? task : (omitNaming(task, "") as T);
}
