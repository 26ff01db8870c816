// This part of `study federation` asks how many days of its own history the fleet's prior is worth to a new meter.
import { formatBytes, tenths } from "../../../common/format.ts";
import { mean } from "../../../common/statistics.ts";
import { DAY } from "../../../common/time.ts";
import { ERROR, type Figure } from "../../../reports/charts/figure.ts";
import { certainty } from "../../../reports/phrases.ts";
import { benefitOf } from "../../../reports/results.ts";
import type { Table } from "../../../reports/summary.ts";
import { intervalOf } from "../../../reports/tables/breakdowns.ts";
import { averageBetween } from "../../../simulator/replay/timeline.ts";
import type { RunTasks } from "../../execution/run-tasks.ts";
import { warmUpFleet } from "../../pipeline/commission/commission.ts";
import { inheritModel } from "../../pipeline/commission/fleet-model.ts";
import { trainPrior } from "../../pipeline/commission/fleet-prior.ts";
import type { Arm } from "../../pipeline/deploy/assignments.ts";
import { type Commissioned, deployFleet } from "../../pipeline/deploy/deploy.ts";
import type { Fleet } from "../../pipeline/fleet/fleet.ts";
import { armMaker } from "../../pipeline/replay/replay-arms.ts";
import type { StudyResults } from "../../pipeline/results/study-results.ts";
import { takesInterval } from "../../scenario/resolve-protocol.ts";

export const NEWCOMERS_MODEL = "seasonal";
const FIRST_DAYS = 28;

function withHistory(fleet: Fleet, history: number | undefined): Fleet {
  return {
    ...fleet,
    protocol: { ...fleet.protocol, history },
    scenario: { ...fleet.scenario, model: NEWCOMERS_MODEL, commission: "local", adapt: "auto", optimizer: "auto" },
  };
}

/** Each half of the devices is given the prior of the other half's whole history, so that none has a part in its own. */
async function commissionFromPrior(short: Fleet, run: RunTasks): Promise<Commissioned[]> {
  const devices = deployFleet(short);
  const halves = [0, 1].map((half) => devices.filter((_, at) => at % 2 === half));
  const warmups = await Promise.all(
    halves.map(async (newcomers, half) => {
      const { shared } = await trainPrior(withHistory(short, undefined), halves[1 - half], run);
      return inheritModel(short, newcomers, shared, run);
    }),
  );
  return devices.map((device, at) => ({ ...device, warmup: warmups[at % 2][at >> 1] }));
}

function toDays(steps: number, { protocol }: Fleet): number {
  return Number(((steps * protocol.interval) / DAY).toFixed(2));
}

/** The histories double from the short one, up to all that there is. There are no arms where seasonal cannot run. */
export async function makeNewcomerArms(fleet: Fleet, run: RunTasks): Promise<Arm[]> {
  const { protocol, driftStart, devices } = fleet;
  if (devices.length < 2 || !takesInterval(NEWCOMERS_MODEL, protocol)) return [];
  const histories = [];
  for (let steps = protocol.history!; steps < driftStart; steps *= 2) histories.push(steps);
  const makeArm = async (steps: number, kind: "alone" | "prior"): Promise<Arm> => {
    const varied = withHistory(fleet, steps);
    const commissioned = await (kind === "prior"
      ? commissionFromPrior(varied, run)
      : warmUpFleet(varied, deployFleet(varied), run));
    return armMaker(varied, commissioned)(
      { history: `${toDays(steps, fleet)}d`, model: NEWCOMERS_MODEL, kind },
      "shared",
    );
  };
  return Promise.all([
    makeArm(histories[0], "prior"),
    ...[...histories, driftStart].map((steps) => makeArm(steps, "alone")),
  ]);
}

/** Returns the days at which the errors alone first fall to `error`, between two histories on a scale of doublings. */
export function findWorth(alone: { days: number; error: number }[], error: number): number | undefined {
  const at = alone.findIndex((point) => point.error <= error);
  if (at <= 0) return alone[at]?.days;
  const [before, after] = [alone[at - 1], alone[at]];
  return before.days * (after.days / before.days) ** ((before.error - error) / (before.error - after.error));
}

type Conclusion = { sentences: string[]; tables: Table[]; figures: Figure[] };

/** It takes the first cell, since cells may differ in their days of history. */
export function concludeOnNewcomers(studyResults: StudyResults, fleet: Fleet): Conclusion {
  const arms = studyResults.cells[0].arms.filter(({ varies }) => varies.model === NEWCOMERS_MODEL);
  const errors = arms.map(({ streams }) =>
    streams.map(({ timeline }) => averageBetween(timeline, 0, (FIRST_DAYS * DAY) / fleet.protocol.interval)),
  );
  // A device with no real reading in those days has no error there.
  const scored = (errors[0] ?? []).flatMap((error, device) => (Number.isNaN(error) ? [] : device));
  if (scored.length === 0) return { sentences: [], tables: [], figures: [] };
  const points = arms.map(({ name, varies, results }, arm) => ({
    name,
    days: Number.parseFloat(varies.history!),
    error: mean(scored.map((device) => errors[arm][device])),
    cut: studyResults.estimate(
      scored.map((device) => results[device]),
      scored.map((device) => benefitOf(errors[arm][device], errors[1][device])),
    ),
    radioBytes: Math.round(mean(results.map(({ bytesUp, bytesDown }) => bytesUp + bytesDown))),
  }));
  const [prior, ...alone] = points;
  const worth = findWorth(alone, prior.error);
  const verdict =
    worth === undefined
      ? `more than all the ${alone.at(-1)!.days} days of its own that there are`
      : worth === prior.days
        ? "no more than those days alone"
        : `about as much as having ${Math.round(worth)} days of its own`;
  return {
    sentences: [
      `For a new meter that runs seasonal on ${prior.days} days of history, the fleet's prior cut the error of the first ${FIRST_DAYS} days by a median ${tenths(prior.cut.median)}% (${certainty(prior.cut)}), for ${formatBytes(prior.radioBytes)} of radio. By the mean error, that is worth ${verdict}.`,
    ],
    tables: [
      {
        name: "newcomers",
        title: `Seasonal in the first ${FIRST_DAYS} days of the test, by the history that a meter had. The cut is the median against the shortest history alone. Each meter's prior is from the other half of the fleet.`,
        rows: points.map(({ name, error, cut, radioBytes }) => ({
          arm: name,
          error,
          ...intervalOf("cutPercent", cut),
          radioBytes,
        })),
      },
    ],
    figures: [
      {
        name: "federation-newcomers",
        title: `Seasonal's error in its first ${FIRST_DAYS} days, against its history`,
        kind: "lines",
        x: { label: "Days of its own history", log: true },
        y: ERROR,
        points: alone.map(({ days, error }) => ({ x: days, y: error })),
        rules: [{ label: `${prior.days} days and the fleet's prior`, y: prior.error }],
      },
    ],
  };
}
