// This file normalizes settings whose paths are relative to another folder.
import { isAbsolute, join } from "node:path";
import { isPublished } from "../../datasets/published.ts";
import { IN_MEMORY } from "../../datasets/series.ts";
import { mapHolidayPaths } from "./options/holiday-sources.ts";

/** Keys may be written as flags are, without the dashes in front. */
export function keyOf(written: unknown): string {
  return String(written).replace(/-([a-z])/g, (_, letter) => letter.toUpperCase());
}

/** Renames keys, and takes paths as relative to `folder`. Anything of the wrong form is left for the schema to refuse. */
export function normalize(value: unknown, folder: string, key = ""): unknown {
  const placed = (path: unknown): unknown =>
    typeof path === "string" &&
    !isAbsolute(path) &&
    !(key === "files" && (path === IN_MEMORY || isPublished(path, join(folder, path))))
      ? join(folder, path)
      : path;
  if (key === "files" || key === "plugin") return [value].flat().map(placed);
  if (key === "metadata" || key === "out" || key === "against") return placed(value);
  if (key === "temperature" || key === "temperatureForecast") return value === "none" ? value : placed(value);
  if (key === "holidays" && (typeof value === "string" || Array.isArray(value)))
    return mapHolidayPaths(`${value}`, placed);
  if (Array.isArray(value))
    return value.map((item) => normalize(key === "data" && typeof item === "string" ? { files: item } : item, folder));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, inner]) => [keyOf(name), normalize(inner, folder, keyOf(name))]),
  );
}
