// An arm's test half becomes tasks: one for each device on its own, and one for each group that holds rounds.

import { InputError } from "../../../common/errors.ts";
import { formatBytes } from "../../../common/format.ts";
import { groupBy, sum } from "../../../common/statistics.ts";
import { issueStride, windowSpan } from "../../../meter-agent/device/windows.ts";
import { type Extras, isSolved, partsOf, startsFromWarmup } from "../../../meter-agent/firmware.ts";
import { sumFootprint, UNLIMITED } from "../../../meter-agent/program/budget.ts";
import { findFitted, usualFit } from "../../../simulator/commissioning/fitting.ts";
import { RETRAINING_STEPS } from "../../../simulator/federation/head-end.ts";
import type { Tally } from "../../../simulator/federation/mailbox.ts";
import { designUnder } from "../../../simulator/protocol.ts";
import type { RunTasks } from "../../execution/run-tasks.ts";
import type { Hash, Outcomes, Stream, TaskOf } from "../../execution/tasks/task.ts";
import { bitsOf, fieldOf, roundRulesOf, windowsBetweenRounds } from "../../scenario/conditions.ts";
import { SettingError } from "../../scenario/setting-error.ts";
import { fitDevice, snapshotOf } from "../commission/commission.ts";
import { buildRoundRules } from "../commission/privacy.ts";
import { type Arm, type Assignment, assignFirmware } from "../deploy/assignments.ts";
import { deployFleet } from "../deploy/deploy.ts";
import type { Fleet } from "../fleet/fleet.ts";

/** A device needs these extras to take part in rounds during the test. */
export function sharingOf({ scenario }: Fleet): Extras {
  return { sharing: { personal: scenario.personal === "none" ? null : scenario.personal, bits: bitsOf(scenario) } };
}

async function calibrate({ device, protocol, firmware }: Assignment, run: RunTasks): Promise<Partial<Assignment>> {
  if (!protocol.coverage) return {};
  const { model, fallback } = partsOf(firmware);
  const snapshot = model ? snapshotOf(device.warmup!) : null;
  const guard = fallback && device.guard && snapshotOf(device.guard);
  const [calibration] = await run("calibrate", [
    { kind: "calibrate", device: device.ref, spec: { protocol, firmware }, snapshot, guard },
  ]);
  return { calibration };
}

async function fitLearner({ device, protocol, firmware }: Assignment, run: RunTasks): Promise<Partial<Assignment>> {
  const { model } = partsOf(firmware);
  const adaptive = findFitted(firmware) ?? (model && device.warmup?.fitsLater && usualFit(model));
  if (!adaptive) return {};
  // The fit of a model that is trained by steps does not depend on its rate, so arms that differ in that alone share one.
  const settings = isSolved(adaptive.model) ? adaptive : { ...adaptive, rate: 0 };
  const warmed = startsFromWarmup(adaptive.model) ? snapshotOf(device.warmup!) : undefined;
  return { fitted: snapshotOf(await fitDevice(device.ref, { protocol, settings }, run, warmed)) };
}

/**
 * Gives each device whose learner is fitted the one snapshot that it is then scored and exported with, and each that has
 * a range its start.
 */
export function fitAssignments(assignments: Assignment[], run: RunTasks): Promise<Assignment[]> {
  return Promise.all(
    assignments.map(async (assignment) => {
      const [calibrated, fitted] = await Promise.all([calibrate(assignment, run), fitLearner(assignment, run)]);
      return { ...assignment, ...calibrated, ...fitted };
    }),
  );
}

export function buildStream(
  { device, protocol, firmware, deployed, fitted, calibration }: Assignment,
  { fleet, order = "clean" }: Arm,
): Stream {
  const { ref, future, futureSurroundings, hardware } = device;
  const { model, fallback } = partsOf(firmware);
  const warmup = model ? device.warmup : undefined;
  const guard = fallback && device.guard;
  const budget = deployed ? hardware.budget : UNLIMITED;
  const field = fieldOf(fleet.scenario, ref.id);
  return {
    device: ref,
    spec: {
      protocol,
      firmware,
      budget,
      order,
      newestTrained: warmup?.newestTrained ?? 0,
      field,
      range: calibration?.range,
    },
    snapshot: fitted ?? (warmup ? snapshotOf(warmup) : null),
    guard: guard && snapshotOf(guard),
    future,
    futureSurroundings,
    keepRanges: (protocol.coverage !== undefined && fleet.scenario.saveForecasts) || undefined,
    keepForecasts: Boolean(fleet.scenario.saveForecasts || fleet.scenario.against) || fleet.scenario.totals === "all",
  };
}

function aloneTask(assignment: Assignment, stream: Stream, arm: Arm): TaskOf<"stream"> {
  if (arm.runs !== "head-end" || !assignment.deployed) return { kind: "stream", ...stream };
  const { model, retrainEvery: every, warmupMax } = arm.fleet.scenario;
  const { seed, links } = roundRulesOf(arm.fleet.scenario);
  return {
    kind: "stream",
    ...stream,
    headEnd: { model, seed, id: stream.device.id, links, every, steps: Math.min(RETRAINING_STEPS, warmupMax) },
  };
}

/** Only devices that send the same tensors can share a model. One with none to send is in no group. */
function groupsOf(assignments: Assignment[], { scenario }: Fleet): Assignment[][] {
  const sentBy = ({ firmware, protocol, device }: Assignment): string[] =>
    partsOf(firmware).adaptive?.sharing
      ? designUnder(protocol, firmware, device.ref.channels).sharing!.tensors.map(({ name }) => name)
      : [];
  return groupBy(
    assignments.filter((assignment) => sentBy(assignment).length > 0),
    (assignment) => JSON.stringify([scenario.federate === "site" && assignment.device.site, sentBy(assignment)]),
  );
}

const MOST_GROUP_BYTES = 2e9;
/** A worker holds the readings twice in float64, and their mask and staleness. */
const BYTES_FOR_EACH_READING = 24;

/** Refuses rounds during the test that could not be held, or that would do nothing. */
export function checkRounds(fleet: Fleet): void {
  const { scenario, protocol, table, driftStart } = fleet;
  if (
    windowsBetweenRounds(scenario, protocol) * issueStride(protocol) + 2 * windowSpan(protocol) >
    table.axis.length - driftStart
  )
    throw new SettingError(["roundEvery"], "is too long: the test would end before any device took a round's model.");
  const unplaced = scenario.federate === "site" && fleet.devices.find(({ site }) => site === null);
  if (unplaced)
    throw new SettingError(
      ["federate"],
      `site needs each device's site, and ${JSON.stringify(unplaced.ref.id)} has none. Give the sites with --metadata.`,
    );
  const devices = deployFleet(fleet, fleet.devices, undefined, sharingOf(fleet));
  const assignments = assignFirmware({ name: "", varies: {}, fleet, devices, runs: "shared" });
  const groups = groupsOf(assignments, fleet);
  if (
    groups.length === 0 &&
    scenario.personal !== "none" &&
    assignments.some(({ firmware }) => partsOf(firmware).adaptive)
  )
    throw new SettingError(
      ["personal"],
      `${scenario.personal} keeps back all that the devices adapt, so rounds would have nothing to share.`,
    );
  for (const group of groups) {
    const bytes = sum(
      group.map(({ firmware, protocol, device: { ref } }) => {
        const { ramBytes, flashBytes } = sumFootprint(designUnder(protocol, firmware, ref.channels).needs);
        return ramBytes + 2 * flashBytes + BYTES_FOR_EACH_READING * ref.channels * table.axis.length;
      }),
    );
    if (bytes > MOST_GROUP_BYTES)
      throw new InputError(
        `The ${group.length} devices that would hold rounds together need ${formatBytes(bytes)} in one worker, and the limit is ${formatBytes(MOST_GROUP_BYTES)}. Use --federate site, or fewer --meters.`,
      );
  }
}

/** The `key` is that of the task which replayed the stream, alone or in a group. */
export type KeyedStream = Outcomes["stream"] & { key: Hash };

/** `tasks` has a stream for each assignment. The outcomes are in their order, and the tallies are those of their groups. */
export async function runStreams(
  assignments: Assignment[],
  tasks: Stream[],
  arm: Arm,
  run: RunTasks,
  onOutcome: (index: number, outcome: Outcomes["stream"]) => void,
): Promise<{ streams: KeyedStream[]; tallies: Tally[] }> {
  const { scenario } = arm.fleet;
  const groups = groupsOf(assignments, arm.fleet);
  const places = new Map(assignments.map((assignment, at) => [assignment, at]));
  const grouped = new Set(groups.flat());
  const alone = assignments.filter((assignment) => !grouped.has(assignment));
  const roundsTask = (group: Assignment[]): TaskOf<"rounds"> => ({
    kind: "rounds",
    spec: {
      ...buildRoundRules(arm.fleet),
      windows: windowsBetweenRounds(scenario, arm.fleet.protocol),
    },
    members: group.map((assignment) => ({
      ...tasks[places.get(assignment)!],
      profile: assignment.device.hardware.profile,
    })),
  });
  const streams: KeyedStream[] = [];
  function take(assignment: Assignment, outcome: Outcomes["stream"], key: Hash): void {
    streams[places.get(assignment)!] = { ...outcome, key };
    onOutcome(places.get(assignment)!, outcome);
  }
  const [shared] = await Promise.all([
    run("rounds", groups.map(roundsTask), {
      onOutcome: (group, outcome, key) => {
        for (const [at, assignment] of groups[group].entries()) take(assignment, outcome.streams[at], key);
      },
    }),
    run(
      "stream",
      alone.map((assignment) => aloneTask(assignment, tasks[places.get(assignment)!], arm)),
      { onOutcome: (at, outcome, key) => take(alone[at], outcome, key) },
    ),
  ]);
  return { streams, tallies: shared.map(({ tally }) => tally) };
}
