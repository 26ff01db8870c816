// `--holidays` names a source for the whole fleet, and then exceptions by site. A source is a region, a file or none.
import { isRegion } from "../../../datasets/surroundings/holidays.ts";

export type HolidaySources = { usual: string; exceptions: [site: string, source: string][] };

export function parseHolidaySources(text: string): HolidaySources | undefined {
  const [usual, ...rest] = text.split(",").map((entry) => entry.trim());
  const exceptions = rest.map((entry): [string, string] => {
    const [, site = "", source = ""] = /^(.*?)\s*=\s*(.*)$/.exec(entry) ?? [];
    return [site, source];
  });
  const isException = /^[^/\\]*=/.test(usual);
  const hasRepeat = new Set(exceptions.map(([site]) => site)).size < exceptions.length;
  return usual && !isException && !hasRepeat && exceptions.flat().every(Boolean) ? { usual, exceptions } : undefined;
}

/** Returns the text with each path changed. Text of the wrong form is left for the schema to refuse. */
export function mapHolidayPaths(text: string, change: (path: string) => unknown): string {
  const sources = parseHolidaySources(text);
  if (!sources) return text;
  const place = (source: string): unknown => (source === "none" || isRegion(source) ? source : change(source));
  return [place(sources.usual), ...sources.exceptions.map(([site, source]) => `${site}=${place(source)}`)].join();
}
