// Replays a fleet under some arms, and gives a row of results for each device and arm.
import { sum } from "../../../common/statistics.ts";
import type { DeviceDetail } from "../../../reports/charts/device-detail.ts";
import { benefitOf, type DeviceResult, isHarmed } from "../../../reports/results.ts";
import type { Tally } from "../../../simulator/federation/mailbox.ts";
import type { RunTasks } from "../../execution/run-tasks.ts";
import type { Outcomes, Stream } from "../../execution/tasks/task.ts";
import { type ArmKey, nameArm, toVaries, type Varies } from "../deploy/arm-name.ts";
import { type Arm, type Assignment, assignFirmware } from "../deploy/assignments.ts";
import type { Commissioned } from "../deploy/deploy.ts";
import { countWindows, type Fleet } from "../fleet/fleet.ts";
import { buildDeviceDetail } from "../results/device-detail.ts";
import { buildDeviceRow, isAtEdge, peakBytesOf } from "../results/device-rows.ts";
import { buildStream, fitAssignments, runStreams } from "./streams.ts";

/** Makes arms of one set of devices. */
export function armMaker(
  fleet: Fleet,
  devices: Commissioned[],
): (key: ArmKey, runs: Arm["runs"], more?: Partial<Arm>) => Arm {
  return (key, runs, more) => ({ name: nameArm(key), varies: toVaries(key), fleet, devices, runs, ...more });
}

/** Both lists are in the order of the devices. `tallies` are those of any groups that held rounds, and
 * `peakBytes` is the most that commissioning needed on a device. */
export type Replayed = {
  name: string;
  varies: Varies;
  results: DeviceResult[];
  streams: Outcomes["stream"][];
  /** These are the streams that its benefit is against. */
  statics?: Outcomes["stream"][];
  tallies?: Tally[];
  peakBytes?: number;
  /** This gives what the report can show of one device. Only a cell that the report portrays has it. */
  portray?(device: number): Omit<DeviceDetail, "arm">;
  /** The devices of such an arm have excerpts of their forecasts, up to a limit. */
  hasExcerpts?: boolean;
  /** The arm that a study leads with has each device's error under the naive forecast too. */
  naiveErrors?: number[];
};

/** Where the run has the arm `naive`, these are that arm's own tasks, and so cost nothing more. */
async function scoreNaive(beside: Arm, run: RunTasks): Promise<number[]> {
  const arm: Arm = { ...beside, runs: "naive" };
  const streams = await run(
    "stream",
    assignFirmware(arm).map((assignment) => ({ kind: "stream", ...buildStream(assignment, arm) })),
  );
  return streams.map(({ mse }) => mse);
}

const MOST_BYTES_KEPT_UNASKED = 256e6;

/** Says whether the forecasts of the arm that the report portrays are kept for its totals, though nobody asked for them. */
function keepsForTotals(fleet: Fleet): boolean {
  const meters = sum(fleet.devices.map(({ ref }) => ref.channels));
  const bytes = Float64Array.BYTES_PER_ELEMENT * meters * countWindows(fleet) * fleet.protocol.horizon;
  return fleet.scenario.totals === "auto" && meters > 1 && bytes < MOST_BYTES_KEPT_UNASKED;
}

const MOST_HARMED_EXCERPTED = 3;
/** Excerpts are most of a report's size. In a larger fleet than this, they are of devices spread evenly over it. */
const MOST_EXCERPTED = 2500;

type Played = Pick<Replayed, "results" | "streams" | "tallies"> & {
  arm: Arm;
  assignments: Assignment[];
  tasks: Stream[];
};

/**
 * Replays an arm's most harmed devices beside the baseline, and returns its streams with their excerpts. A device that
 * took part in rounds cannot be replayed alone, so an arm with rounds gets none.
 */
async function excerptHarmed(
  { arm, assignments, tasks, results, streams, tallies }: Played,
  baselines: Stream[],
  run: RunTasks,
): Promise<Outcomes["stream"][]> {
  const worst = [...results.keys()]
    .filter((at) => isHarmed(results[at]))
    .sort((a, b) => results[a].benefit - results[b].benefit)
    .slice(0, MOST_HARMED_EXCERPTED)
    .filter((at) => !streams[at].portrait);
  if (worst.length === 0 || tallies?.length) return streams;
  const again = await runStreams(
    worst.map((at) => assignments[at]),
    worst.map((at) => ({ ...tasks[at], beside: toBeside(baselines[at]) })),
    arm,
    run,
    () => {},
  );
  return streams.map((stream, at) => again.streams[worst.indexOf(at)] ?? stream);
}

function toBeside({ spec, snapshot }: Stream): Stream["beside"] {
  return { spec, snapshot };
}

/** Each arm's benefit is against `baseline`, which has the same devices. The meters of the `portrayed` arm get excerpts. */
export async function replayArms(baseline: Arm, arms: Arm[], run: RunTasks, portrayed = "tuned"): Promise<Replayed[]> {
  const planned = await Promise.all(
    [baseline, ...arms].map(async (arm) => {
      const assignments = await fitAssignments(assignFirmware(arm), run);
      const tasks = assignments.map((assignment) => buildStream(assignment, arm));
      return { arm, assignments, tasks, errors: [] as number[] };
    }),
  );
  const [base] = planned;
  const lead = arms.find(({ name, fleet }) => name === portrayed && !fleet.elders);
  const detailed = planned.slice(1).find(({ arm }) => arm.name === portrayed && arm.fleet.scenario.portrayed);
  const kept = detailed && keepsForTotals(detailed.arm.fleet) && { keepForecasts: true };
  // Streams that are alike stay so, and are replayed once.
  for (const [at, shown] of detailed?.tasks.map((stream) => JSON.stringify(stream)).entries() ?? []) {
    const isExcerpted = at % Math.ceil(base.tasks.length / MOST_EXCERPTED) === 0;
    const beside = isExcerpted ? toBeside(base.tasks[at]) : undefined;
    for (const { tasks } of planned)
      if (JSON.stringify(tasks[at]) === shown) tasks[at] = { ...tasks[at], beside, ...kept };
  }

  function hear(plan: typeof base, at: number, { mse }: Outcomes["stream"]): void {
    plan.errors[at] = mse;
    for (const { arm, errors, tasks } of plan === base ? planned.slice(1) : [plan]) {
      // A late device's score stays out of the running means too.
      if (at in errors && at in base.errors && !arm.fleet.elders)
        run.tell({
          type: "scored",
          arm: arm.name,
          device: tasks[at].device.id,
          mse: errors[at],
          benefit: benefitOf(errors[at], base.errors[at]),
        });
    }
  }
  const [[{ streams: statics }, ...played], naiveErrors] = await Promise.all([
    Promise.all(
      planned.map(async (plan) => ({
        ...plan,
        ...(await runStreams(plan.assignments, plan.tasks, plan.arm, run, (at, outcome) => hear(plan, at, outcome))),
      })),
    ),
    lead && scoreNaive(lead, run),
  ]);
  return Promise.all(
    played.map(async (plan): Promise<Replayed> => {
      const { arm, assignments, streams, tallies } = plan;
      const results = assignments.map((assignment, at) =>
        buildDeviceRow(assignment, arm, streams[at], statics[at].mse),
      );
      const shown = arm.fleet.scenario.portrayed && (await excerptHarmed({ ...plan, results }, base.tasks, run));
      return {
        name: arm.name,
        varies: arm.varies,
        results,
        streams,
        statics,
        tallies,
        naiveErrors: arm === lead ? naiveErrors : undefined,
        peakBytes: assignments.reduce((most, assignment) => Math.max(most, peakBytesOf(assignment, arm)), 0),
        portray: shown ? (at) => buildDeviceDetail(assignments[at], arm, shown[at], statics[at]) : undefined,
        hasExcerpts: arm === detailed?.arm,
      };
    }),
  );
}

/** Takes, for each device, whichever of `among` has the lowest `score`. The earliest wins a tie. */
export function pickEach(
  key: ArmKey,
  among: Replayed[],
  score: (result: DeviceResult, device: number) => number,
  marks: Partial<DeviceResult>,
): Replayed {
  const name = nameArm(key);
  const picks = among[0].results.map((_, device) =>
    among.reduce((best, next) =>
      score(next.results[device], device) < score(best.results[device], device) ? next : best,
    ),
  );
  return {
    name,
    varies: toVaries(key),
    results: picks.map(({ results }, device) => ({ ...results[device], arm: name, ...marks })),
    streams: picks.map(({ streams }, device) => streams[device]),
    naiveErrors: among[0].naiveErrors,
    portray: among[0].portray && ((device) => picks[device].portray!(device)),
    hasExcerpts: among.every(({ hasExcerpts }) => hasExcerpts),
  };
}

/** Puts each device at the rate that turned out best on its test half. `sweep` has an arm for each rate. */
export function oracleRate(key: ArmKey, sweep: Replayed[]): Replayed {
  const oracle = pickEach(key, sweep, ({ mse }) => mse, { oracle: true });
  const results = oracle.results.map((result, device): DeviceResult => {
    const grid = sweep.map((arm) => ({ rate: arm.results[device].rate ?? 0 }));
    if (result.runs !== "adaptive") return result;
    return { ...result, rateFrom: "test", rateAtEdge: isAtEdge({ rate: result.rate ?? 0 }, grid) };
  });
  return { ...oracle, results };
}
