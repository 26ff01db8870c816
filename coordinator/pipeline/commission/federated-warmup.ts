// `--commission fleet`: the simulator's rounds, with each device's part run as a task.

import { sum } from "../../../common/statistics.ts";
import { bytesOf } from "../../../meter-agent/device/update-messages.ts";
import { type InPhase, planPhase } from "../../../simulator/commissioning/in-phase.ts";
import { WARMUP_MILESTONES } from "../../../simulator/commissioning/warmup.ts";
import { sumTraffic } from "../../../simulator/costs/traffic.ts";
import { sumTallies } from "../../../simulator/federation/mailbox.ts";
import {
  type FleetResult,
  type FleetSpec,
  holdWarmupRounds,
  type Members,
  type PhaseRounds,
} from "../../../simulator/federation/warmup-rounds.ts";
import type { RunTasks } from "../../execution/run-tasks.ts";
import { sha256 } from "../../execution/tasks/task.ts";
import { bitsOf } from "../../scenario/conditions.ts";
import type { Warmup } from "../deploy/deploy.ts";
import type { Device } from "../fleet/devices.ts";
import type { Fleet } from "../fleet/fleet.ts";
import { installModel, sendModel } from "./fleet-model.ts";
import { warmUpAlone } from "./local-warmup.ts";
import { buildRoundRules, countCommissioningRounds } from "./privacy.ts";

function describePhase({ rounds, members }: FleetResult, member: number, localSteps: number): InPhase {
  const { curve } = members[member];
  const { steps, error } = curve.find((milestone) => milestone.steps === rounds * localSteps)!;
  return { steps, error, operations: curve.at(-1)!.operations };
}

/** The links failed the fleet if most rounds moved nothing, and those that did add up to less than the shortest warmup. */
function linksFailed({ moves, tally }: FleetResult, localSteps: number): boolean {
  return 2 * moves < tally.rounds && moves * localSteps < WARMUP_MILESTONES[0];
}

/** The warmups are those that devices made alone. They also bear the cost of the rounds that failed. */
function afterFailedRounds(warmups: Warmup[], { members, tally }: FleetResult): Warmup[] {
  const together = { kept: 0, ...tally };
  return warmups.map((warmup, at) => {
    const spent = members[at].curve.at(-1)!.operations;
    const curve = warmup.curve.map((milestone) => ({ ...milestone, operations: spent + milestone.operations }));
    return { ...warmup, curve, traffic: members[at].traffic, together };
  });
}

type Rounds = { spec: FleetSpec; hold(rounds: FleetSpec, phase?: PhaseRounds): Promise<FleetResult> };

/** Gives the fleet's rules for rounds, and the way to hold them among these devices. */
export function prepareRounds(fleet: Fleet, devices: Device[], run: RunTasks): Rounds {
  const { scenario, protocol } = fleet;
  const { model, cohort, localSteps } = scenario;
  const lastRound = countCommissioningRounds(scenario);
  const spec: FleetSpec = {
    protocol,
    model,
    ...buildRoundRules(fleet),
    bits: bitsOf(scenario),
    cohort,
    localSteps,
    lastRound,
  };
  let label = "";
  const ids = devices.map(({ ref }) => ref.id);
  const reach = (rounds: FleetSpec): Members => ({
    contribute(members, floats, task) {
      label = task.inPhase
        ? `round ${task.round}, in phase with the test`
        : `round ${task.round} of at most ${lastRound}`;
      run.tell({ type: "round", round: task.round, lastRound: rounds.lastRound, members: ids });
      run.tell({ type: "traffic", rounds: 1, updates: 0, bytes: 0 });
      const [shared, round] = sendModel(floats, label);
      return run(
        "contribute",
        members.map((at) => ({ kind: "contribute", device: devices[at].ref, spec: { ...task, shared } })),
        round,
      );
    },
    validate(floats) {
      const [shared, round] = sendModel(floats, label);
      return run(
        "validate",
        devices.map(({ ref }) => ({ kind: "validate", device: ref, spec: { protocol, model, shared } })),
        round,
      );
    },
  });
  const members = devices.map(({ ref: { id, channels }, hardware: { profile } }) => ({ id, channels, profile }));
  const hold = (rounds: FleetSpec, phase?: PhaseRounds): Promise<FleetResult> =>
    holdWarmupRounds(
      members,
      rounds,
      reach(rounds),
      run.progressStore(
        [rounds, members, devices.map(({ ref }) => ref), phase && [phase.rounds, sha256(bytesOf(phase.shared))]],
        phase ? 0 : devices.length,
      ),
      phase,
    );
  return { spec, hold };
}

export async function warmUpInRounds(fleet: Fleet, devices: Device[], run: RunTasks): Promise<Warmup[]> {
  const { scenario, protocol } = fleet;
  const { localSteps, roundsMax, warmupMax } = scenario;
  const { spec, hold } = prepareRounds(fleet, devices, run);
  const warmed = await hold(spec);
  if (linksFailed(warmed, localSteps)) return afterFailedRounds(await warmUpAlone(fleet, devices, run), warmed);
  const stepsInPhase = (warmed.canChoose && planPhase(protocol, warmupMax)?.milestones.at(-1)) || 0;
  const phased =
    stepsInPhase > 0
      ? await hold(
          { ...spec, lastRound: Math.min(roundsMax, Math.ceil(stepsInPhase / localSteps)) },
          { shared: warmed.shared, rounds: warmed.tally.rounds },
        )
      : undefined;

  const installed = await installModel(fleet, devices, (phased ?? warmed).shared, run);
  const steps = warmed.rounds * localSteps;
  const stages = phased ? [warmed, phased] : [warmed];
  const together = { kept: sum(stages.map(({ rounds }) => rounds)), ...sumTallies(stages.map(({ tally }) => tally)) };
  return installed.map(({ snapshot, ...readiness }, at) => ({
    ...readiness,
    curve: warmed.members[at].curve.map((milestone) =>
      phased && milestone.steps === steps
        ? { ...milestone, inPhase: describePhase(phased, at, localSteps) }
        : milestone,
    ),
    traffic: sumTraffic(stages.map((stage) => stage.members[at].traffic)),
    steps,
    snapshots: { [steps]: snapshot },
    together,
  }));
}
