// Green Button is the North American XML of interval readings. It is an Atom feed, whose links lead from each block of
// readings to its MeterReading, and from that to its ReadingType and its UsagePoint.
import { XMLParser } from "fast-xml-parser";
import { InputError, quote } from "../../../common/errors.ts";
import { DAY, HOUR } from "../../../common/time.ts";
import { Zone } from "../../../common/zone.ts";
import { readText } from "../../text.ts";
import { damaged } from "../formats/damaged.ts";
import type { FileRequest } from "../hints.ts";
import { parseReading } from "../numbers.ts";
import { type Channels, parseUnit, type Unit } from "./channels.ts";

/** The whole document is held while it is parsed. */
const MOST_CHARACTERS = 100_000_000;

const LAST_TIME = Date.UTC(9999, 0);

// The codes are those of the standard's schema, ESPI.
const ELECTRIC_UNITS: Record<string, string> = { 38: "W", 61: "VA", 63: "var", 71: "VAh", 72: "Wh", 73: "varh" };
const OTHER_AMOUNTS: Record<string, string> = {
  31: "J",
  42: "m³",
  119: "ft³",
  128: "gal",
  132: "BTU",
  134: "L",
  169: "therm",
};
const DIRECTIONS: Record<string, string> = { 4: " net", 19: " received" };
/** These codes mean edited by hand, estimated in two ways, questionable, projected, and normalized for the weather. */
const ESTIMATES = ["7", "8", "9", "10", "12", "15"];

type Fields = Record<string, string | undefined>;
type IntervalReading = { value?: string; timePeriod?: Fields; ReadingQuality?: Fields[] };
type Content = Partial<Record<"UsagePoint" | "MeterReading" | "ReadingType" | "LocalTimeParameters", Fields>> & {
  IntervalBlock?: { IntervalReading?: IntervalReading[] }[];
};
type Entry = { title?: unknown; link?: Fields[]; content?: Content };
type Series = { point?: Entry; reading?: Entry; type: Fields; blocks: Entry[] };

const LISTS = new Set(["entry", "link", "IntervalBlock", "IntervalReading", "ReadingQuality"]);

async function parseEntries(path: string, encoding = "utf-8"): Promise<Entry[]> {
  const text = await readText(path, MOST_CHARACTERS, encoding);
  const parser = new XMLParser({
    removeNSPrefix: true,
    ignoreAttributes: (name) => name !== "rel" && name !== "href",
    attributeNamePrefix: "",
    parseTagValue: false,
    isArray: (name) => LISTS.has(name),
  });
  try {
    const document = parser.parse(text, true);
    return document.feed?.entry ?? document.entry ?? [];
  } catch (error) {
    return damaged(path, "XML")(error as Error);
  }
}

function links({ link = [] }: Entry, ...relations: string[]): string[] {
  return link.filter(({ rel = "" }) => relations.includes(rel)).map(({ href = "" }) => href);
}

/** Returns a way to find the entry of this kind that another is linked to. Where there is only one, it needs no link. */
function indexEntries(entries: Entry[], kind: keyof Content): (hrefs: string[]) => Entry | undefined {
  const ofKind = entries.filter(({ content }) => content?.[kind] !== undefined);
  const byHref = new Map(
    ["related", "self"].flatMap((relation) =>
      ofKind.flatMap((entry) => links(entry, relation).map((href) => [href, entry])),
    ),
  );
  return (hrefs) =>
    hrefs.map((href) => byHref.get(href)).find(Boolean) ?? (ofKind.length === 1 ? ofKind[0] : undefined);
}

/** Lists the addresses of the collection that an entry is in, and of what owns that. */
function listParents(entry: Entry): string[] {
  const above = (href: string): string => href.replace(/\/[^/]*\/?$/, "");
  const collections = [...links(entry, "up"), ...links(entry, "self").map(above)];
  return [...collections, ...collections.map(above)];
}

function findSeries(entries: Entry[], path: string): Series[] {
  const [findReading, findType, findPoint] = (["MeterReading", "ReadingType", "UsagePoint"] as const).map((kind) =>
    indexEntries(entries, kind),
  );
  const found = new Map<Entry | undefined, Series>();
  for (const block of entries.filter(({ content }) => content?.IntervalBlock)) {
    const reading = findReading(listParents(block));
    const type = findType(reading ? links(reading, "related") : [])?.content?.ReadingType;
    if (!type) throw new InputError(`${path} does not link its readings to a ReadingType, so their unit is not known.`);
    if (!found.has(reading))
      found.set(reading, { point: findPoint(reading ? listParents(reading) : []), reading, type, blocks: [] });
    found.get(reading)!.blocks.push(block);
  }
  return [...found.values()];
}

function findUnit({ uom = "", powerOfTenMultiplier }: Fields): Unit {
  const unit: Unit = Object.hasOwn(OTHER_AMOUNTS, uom)
    ? { name: OTHER_AMOUNTS[uom], power: 0, kind: "amount" }
    : parseUnit(Object.hasOwn(ELECTRIC_UNITS, uom) ? ELECTRIC_UNITS[uom] : `unit ${uom}`.trim());
  return { ...unit, power: unit.power + Number(powerOfTenMultiplier || 0) };
}

/** A series is named by its usage point. Those that would share a name and a unit are told apart by their addresses. */
function nameSeries(all: Series[]): string[] {
  const tail = (entry?: Entry): string => (entry && links(entry, "self")[0]?.split("/").at(-1)) ?? "";
  const names = all.map(({ point, type }) => {
    const title = (typeof point?.title === "string" && point.title) || tail(point) || "meter";
    return title + (Object.hasOwn(DIRECTIONS, type.flowDirection ?? "") ? DIRECTIONS[type.flowDirection!] : "");
  });
  const keys = all.map(({ type }, at) => `${names[at]} ${type.uom}`);
  const identities = all.map(({ point, type }) => JSON.stringify([point && links(point, "self"), type]));
  const sharers = Map.groupBy([...all.keys()], (at) => keys[at]);
  const isShared = (at: number): boolean => sharers.get(keys[at])!.some((one) => identities[one] !== identities[at]);
  return names.map((name, at) => (isShared(at) ? `${name} ${tail(all[at].point)}/${tail(all[at].reading)}` : name));
}

export async function readGreenButton({ path, hints }: FileRequest, channels: Channels): Promise<string[]> {
  const entries = await parseEntries(path, hints.encoding);
  const all = findSeries(entries, path);
  if (all.length === 0)
    throw new InputError(`${path} is XML with no IntervalBlock, so it holds no Green Button readings.`);
  const names = nameSeries(all);
  const declared = entries.find(({ content }) => content?.LocalTimeParameters)?.content?.LocalTimeParameters?.tzOffset;
  const zone = new Zone(hints.timezone ?? "UTC");
  const notes = new Set(["Green Button"]);
  for (const [at, { type, blocks }] of all.entries()) {
    const add = channels.open(names[at], findUnit(type));
    const readings = blocks.flatMap(({ content }) =>
      content!.IntervalBlock!.flatMap((block) => block.IntervalReading ?? []),
    );
    for (const [place, { value: written = "", timePeriod, ReadingQuality }] of add ? readings.entries() : []) {
      const [start, length] = [timePeriod?.start, timePeriod?.duration ?? type.intervalLength].map(
        (seconds) => 1000 * Number(seconds || Number.NaN),
      );
      const value = parseReading(`${written}`, "point");
      if (!(Math.abs(start) < LAST_TIME && length >= 0) || value === undefined)
        throw new InputError(
          `${path}: reading ${place + 1} of ${quote(names[at])} needs a start, a duration and a number.`,
        );
      if (length > DAY + HOUR) notes.add("periods longer than a day passed over");
      if (length > DAY + HOUR || length === 0) continue;
      const qualities = ReadingQuality?.map(({ quality }) => quality) ?? [type.defaultQuality];
      const isEstimate = qualities.some((quality) => ESTIMATES.includes(quality ?? ""));
      // Days keep their local dates, and are 23 to 25 hours long.
      const date = (): number =>
        DAY * Math.round((start + (declared ? 1000 * Number(declared) : zone.offsetAt(start))) / DAY);
      add!(
        length >= DAY - HOUR
          ? { start: date(), interval: DAY, value, isEstimate }
          : { start, interval: length, value, isEstimate },
      );
    }
  }
  return [...notes];
}
