// This file joins the stretches of a meter whose interval changes within one file.
import { InputError, quote } from "../../common/errors.ts";
import { groupBy } from "../../common/statistics.ts";
import { formatDuration, timeAt } from "../../common/time.ts";
import type { Table } from "../table.ts";
import { crop } from "./crop.ts";
import { type Gathering, gather } from "./gather.ts";
import { merge } from "./merge.ts";

/** Steps of 10 and 15 minutes meet every 30, but steps of 7 and 60 meet too seldom to be of use. */
const MOST_TIMES_COARSER = 4;

const greatestDivisor = (a: number, b: number): number => (b === 0 ? a : greatestDivisor(b, a % b));

/** The tables have the same meters. They are gathered into the shortest interval that each of theirs divides. */
function joinStretches(tables: Table[], how: Gathering): Table {
  const intervals = [...new Set(tables.map(({ axis }) => axis.interval))].sort((a, b) => a - b);
  const common = intervals.reduce((a, b) => (a / greatestDivisor(a, b)) * b);
  if (common > MOST_TIMES_COARSER * intervals.at(-1)!)
    throw new InputError(
      `${tables[0].name}: ${quote(tables[0].meters[0].id)} has readings every ${intervals.map(formatDuration).join(" and every ")}, which fit no common interval. Take one stretch with --from and --to.`,
    );
  const gathered = tables.map((table) => gather(table, common, how)).sort((a, b) => a.axis.start - b.axis.start);
  // A step that two stretches share is whole in neither, and goes to the earlier one.
  const parts = gathered.map((table, at) => {
    const earlier = gathered[at - 1];
    const isShared = earlier?.gatheredFrom && timeAt(earlier.axis, earlier.axis.length - 1) === table.axis.start;
    return isShared ? crop(table, table.axis.start + common, Number.POSITIVE_INFINITY) : table;
  });
  return { ...merge(parts), name: tables[0].name, gatheredFrom: intervals.filter((interval) => interval < common) };
}

/** Takes the tables of one file, and returns ones in which no meter occurs twice. */
export function joinIntervals(tables: Table[], how: Gathering): Table[] {
  if (tables.length < 2) return tables;
  const entries = tables.flatMap(({ meters }, place) => meters.map((meter) => ({ meter, place })));
  const byId = Map.groupBy(entries, ({ meter }) => meter.id);
  // Meters that are in the very same tables stay together.
  return groupBy(entries, ({ meter }) => `${byId.get(meter.id)!.map(({ place }) => place)}`).map((together) => {
    const byPlace = [...Map.groupBy(together, ({ place }) => place)];
    const stretches = byPlace.map(([place, held]) => ({ ...tables[place], meters: held.map(({ meter }) => meter) }));
    return stretches.length > 1 ? joinStretches(stretches, how) : stretches[0];
  });
}
