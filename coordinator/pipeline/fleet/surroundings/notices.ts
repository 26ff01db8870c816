// This file tells the user what became of the holidays and temperatures that they gave.
import { flagOf } from "../../../../common/format.ts";
import { models } from "../../../../meter-agent/registry.ts";
import type { Fleet } from "../fleet.ts";
import { WEATHER_OPTIONS } from "./weather.ts";

const OPTIONS = { holidays: "holidays", ...WEATHER_OPTIONS };

/** `fleets` are all those that a run simulates. */
export function writeSurroundingsNotices(fleets: Fleet[]): string[] {
  const notices = new Set(fleets.flatMap(({ places }) => places.notices));
  const given = new Set(fleets.flatMap(({ places }) => places.given.map((input) => flagOf(OPTIONS[input]))));
  const used = new Set(fleets.flatMap(({ scenario }) => [scenario.model, ...(scenario.models ?? [])]));
  const able = Object.keys(models).filter((name) => models[name].usesSurroundings);
  if (given.size === 0 || able.some((name) => used.has(name))) return [...notices];
  const [names, flags] = [used, given].map((items) => new Intl.ListFormat("en-GB").format(items));
  const advice = able.length > 0 ? ` --model ${able[0]} can.` : "";
  return [...notices, `${names} cannot use ${flags}, so the results are from the readings alone.${advice}`];
}
