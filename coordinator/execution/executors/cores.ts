// This file counts the cores that the process may use. Node's own count misses a container's quota on some hosts, such
// as those that mount version 1's `cpu` controller alone.
import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { attempt } from "../../../common/errors.ts";

/** A system without control groups has none of these files, and so no quota. */
function readIfThere(path: string): string {
  return attempt(() => readFileSync(path, "utf8")) ?? "";
}

/** Gives the cores that one control group allows, in either version's files. "max" and -1 mean no limit. */
function readQuota(group: string): number {
  const [quota, period] = ["cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"]
    .map((name) => readIfThere(join(group, name)))
    .join("")
    .split(/\s/)
    .map(Number);
  return quota > 0 ? quota / period : Infinity;
}

/**
 * Takes the tightest quota of the process's control group and those above it. A container that is shown only its own
 * group has that at the top. `root` is the file system's.
 */
export function countCores(root = "/", hostCores = availableParallelism()): number {
  // A line is ID:CONTROLLERS:PATH, and version 2 names no controller.
  const lines = readIfThere(join(root, "proc/self/cgroup")).matchAll(/^\d+:(|(?:\w+,)*cpu(?:,\w+)*):(.*)$/gm);
  const quotas = [...lines].flatMap(([, controllers, path]) =>
    path
      .split("/")
      .map((_, at, parts) => readQuota(join(root, "sys/fs/cgroup", controllers && "cpu", ...parts.slice(0, at + 1)))),
  );
  return Math.max(1, Math.floor(Math.min(hostCores, ...quotas)));
}
