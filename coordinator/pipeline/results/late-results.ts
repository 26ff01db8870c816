// This file tabulates the devices that joined late. They are in no other table, since their tests are of other days.
import { countOf } from "../../../common/format.ts";
import { groupBy, mean, median } from "../../../common/statistics.ts";
import { DAY } from "../../../common/time.ts";
import { benefitOf, type DeviceResult } from "../../../reports/results.ts";
import type { ArmSummary, Findings, Row } from "../../../reports/summary.ts";
import { accuracyOf } from "../../../reports/tables/breakdowns.ts";
import { averageBetween } from "../../../simulator/replay/timeline.ts";
import type { Fleet } from "../fleet/fleet.ts";
import { countJoinSteps } from "../fleet/late-joiners.ts";
import type { Replayed } from "../replay/replay-arms.ts";

/** These are the arms of the devices that joined at one step. */
export type LateCohort = { fleet: Fleet; arms: Replayed[] };

/** An age ends this many days after `--join-after`, and the last has no end. */
const AGE_ENDS = [28, 91, 182, 364];

type Aged = { arm: string; age: number; label: string; error: number; staticError: number };

function listAged({ fleet, arms }: LateCohort): Aged[] {
  const toSteps = (days: number): number => (days * DAY) / fleet.protocol.interval;
  const first = Math.floor(countJoinSteps(fleet)! / toSteps(1));
  const edges = [first, ...AGE_ENDS.map((days) => first + days), Number.POSITIVE_INFINITY];
  return arms.flatMap(({ name, streams, statics }) =>
    fleet.devices.flatMap(({ historySteps }, device) =>
      edges.slice(1).flatMap((to, age) => {
        const [error, staticError] = [streams, statics!].map((ofArm) =>
          averageBetween(ofArm[device].timeline, toSteps(edges[age]) - historySteps, toSteps(to) - historySteps),
        );
        const label = Number.isFinite(to) ? `${edges[age]} to ${to}` : `over ${edges[age]}`;
        return Number.isNaN(error) ? [] : { arm: name, age, label, error, staticError };
      }),
    ),
  );
}

function tabulateAges(cohorts: LateCohort[]): Row[] {
  const byAge = cohorts.flatMap(listAged).toSorted((a, b) => a.age - b.age);
  return groupBy(byAge, ({ age, arm }) => `${age} ${arm}`).map((group) => ({
    ageInDays: group[0].label,
    arm: group[0].arm,
    devices: group.length,
    error: mean(group.map(({ error }) => error)),
    benefit: median(group.map(({ error, staticError }) => benefitOf(error, staticError))),
  }));
}

export function describeLate(
  cohorts: LateCohort[],
  summarize: (results: DeviceResult[]) => ArmSummary,
): Pick<Findings, "tables" | "records"> {
  const rows = cohorts.flatMap(({ arms }) => arms.flatMap(({ results }) => results));
  if (rows.length === 0) return { tables: [], records: [] };
  const arms = groupBy(rows, ({ arm }) => arm).map(summarize);
  return {
    tables: [
      {
        name: "late",
        title: `${countOf(arms[0].devices, "device")} joined late, and no other table has them. Each one's benefit is against its own static model, and its error is in the deviation of all its readings.`,
        rows: arms.map((arm) => ({
          arm: arm.name,
          ...accuracyOf(arm),
          radioBytes: Math.round(arm.bytesUp + arm.bytesDown),
        })),
      },
      { name: "ages", title: "The late devices, by the days since their first reading.", rows: tabulateAges(cohorts) },
    ],
    records: [{ name: "late-devices", rows }],
  };
}
