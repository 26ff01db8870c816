// Fleet commissioning holds rounds one deadline apart, on its own clock, until pooled validation stops improving.
import { randomStream, shuffled } from "../../common/random.ts";
import { type Bits, gatherTensors, makeLayout, selectShared } from "../../meter-agent/device/update-messages.ts";
import { type Graph, initialWeights, type Tensor } from "../../meter-agent/models/graph.ts";
import { models } from "../../meter-agent/registry.ts";
import { pooledBest } from "../commissioning/choose-setting.ts";
import { milestonesTo, PATIENCE, warmupCosts, warmupTraining } from "../commissioning/milestones.ts";
import { FEWEST_VALIDATION_WINDOWS } from "../commissioning/prepare.ts";
import { estimateTraining } from "../costs/estimates.ts";
import { millisecondsOf, type Profile } from "../costs/profiles.ts";
import { addMessages, type Traffic } from "../costs/traffic.ts";
import { shapeFor } from "../protocol.ts";
import { Aggregator } from "./aggregator.ts";
import { Link, type LinkConditions } from "./link.ts";
import { Mailbox, type Tally } from "./mailbox.ts";
import { type ContributionSpec, type MemberSpec, traceMemberModel, type Validation } from "./member.ts";
import type { StrategyChoice } from "./strategies.ts";

/** These rules hold for rounds before the test and during it. `deadline` is in milliseconds. */
export type RoundRules = {
  seed: number;
  strategy: StrategyChoice;
  links: LinkConditions;
  deadline: number;
  clip?: number;
  /** `noise` is in units of `clip`. A commissioning round asks each device by itself, with the chance `sampling`. */
  privacy?: { noise: number; sampling: number };
};

export type FleetSpec = MemberSpec & RoundRules & { bits: Bits; cohort: number; localSteps: number; lastRound: number };

/** Rounds in phase with the test go on from the model that was kept, after the `rounds` that were held for it. */
export type PhaseRounds = { shared: Float32Array; rounds: number };

type Member = { id: string; channels: number; profile: Profile };

/** The devices are reached through this. Answers are in the order asked. */
export interface Members {
  contribute(members: number[], shared: Float32Array, spec: ContributionSpec): Promise<Uint8Array[]>;
  validate(shared: Float32Array): Promise<Validation[]>;
}

export type FleetResult = {
  shared: Float32Array;
  /** This counts the rounds behind the model that validation picks. */
  rounds: number;
  /** These say whether the fleet had the validation windows to pick by, and how many rounds moved the model. */
  canChoose: boolean;
  moves: number;
  tally: Tally;
  /** This has each member's validation error and operations spent by each milestone, and all its bytes. */
  members: { curve: { steps: number; error: number | null; operations: number }[]; traffic: Traffic }[];
};

/** This keeps the state of work that may be stopped. It may skip saving any state but the last. */
export interface ProgressStore<State> {
  read(): Promise<State | undefined>;
  write(state: State, isLast: boolean): Promise<void>;
}

type Passed = { rounds: number; shared: Float32Array; version: number };

/** This is all the state that rounds change. */
type RoundsState = {
  held: Aggregator["held"];
  mail: Pick<Mailbox, "tally" | "travelling">;
  devices: (FleetResult["members"][number] & { operations: number; freeAt: Link["freeAt"] })[];
  passed: Passed[];
  best: number;
  canChoose: boolean;
  ended: boolean;
};

const MILESTONES = [5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000];
/** A fleet with too few validation windows to choose by holds this many rounds. */
const UNTUNED_ROUNDS = 50;
/** A network over rows starts at this rate, which falls to nothing so that the last cohorts do not have the last word. */
const FIRST_ROW_RATE = 3e-3;
/** A score is an error and a count. */
const SCORE_BYTES = 8;

/** Private rounds send no scores to choose by, so this share of them, the last, is in phase with the test. */
const PRIVATE_SHARE_IN_PHASE = 0.25;

/** The accountant counts on independent draws, so a private round's cohort has no fixed size. */
export function drawCohort(
  members: number,
  { seed, cohort, privacy }: Pick<FleetSpec, "seed" | "cohort" | "privacy">,
  round: number,
): number[] {
  const all = Array.from({ length: members }, (_, member) => member);
  const random = randomStream(seed, "fleet", `cohort ${round}`);
  return privacy ? all.filter(() => random() < privacy.sampling) : shuffled(all, random, cohort).sort((a, b) => a - b);
}

function listOutputTensors(value: Graph["output"]): Tensor[] {
  return value.op === "linear" ? value.tensors : value.inputs.flatMap(listOutputTensors);
}

/** Private rounds can move the model only a short way, so their last layers start at zero and have nothing to unlearn. */
function drawFirstModel(graph: Graph, { seed, privacy }: RoundRules): Float32Array {
  const weights = initialWeights(graph, randomStream(seed, "fleet", "weights"));
  for (const { offset, size } of privacy ? listOutputTensors(graph.output) : []) weights.fill(0, offset, offset + size);
  return gatherTensors(weights, selectShared(graph));
}

/** `members` are in order of id. */
export async function holdWarmupRounds(
  members: Member[],
  spec: FleetSpec,
  reach: Members,
  progressStore?: ProgressStore<RoundsState>,
  phase?: PhaseRounds,
): Promise<FleetResult> {
  const { protocol, model, seed, strategy, deadline, bits, localSteps: steps, clip, privacy, lastRound } = spec;
  const graph = traceMemberModel(spec, 1);
  const start = phase?.shared ?? drawFirstModel(graph, spec);
  const cohort = Math.min(spec.cohort, members.length);
  const aggregator = new Aggregator(start, makeLayout(selectShared(graph), bits), strategy, cohort, {
    clip,
    privacy: privacy && {
      noise: privacy.noise,
      divisor: privacy.sampling * members.length,
      seed,
      name: `commissioning ${model}`,
    },
  });
  const saved = await progressStore?.read();
  const mailbox = Object.assign(new Mailbox(strategy), saved?.mail);
  aggregator.held = saved?.held ?? aggregator.held;
  const devices = members.map(({ id, channels, profile }, at) => {
    const link = new Link(spec.links, seed, id, "commissioning");
    const training = warmupTraining(spec, channels);
    const work = steps * warmupCosts(training).stepOperations;
    const milliseconds = millisecondsOf(estimateTraining(work, model, shapeFor(model, protocol, channels)), profile);
    const { traffic, freeAt, operations = 0, curve = [] } = saved?.devices[at] ?? {};
    Object.assign(link.traffic, traffic);
    Object.assign(link.freeAt, freeAt);
    return { link, work, milliseconds: link.slowness * milliseconds, operations, curve };
  });
  const current = aggregator.held;
  const passed = saved?.passed ?? [];
  let { best = 0, canChoose = false, ended = false } = saved ?? {};
  const currentState = (): RoundsState => ({
    held: current,
    mail: { tally: mailbox.tally, travelling: mailbox.travelling },
    devices: devices.map(({ link, operations, curve }) => ({
      traffic: link.traffic,
      freeAt: link.freeAt,
      operations,
      curve,
    })),
    passed,
    best,
    canChoose,
    ended,
  });

  async function holdRound(round: number): Promise<void> {
    const [opens, closes] = [(round - 1) * deadline, round * deadline];
    const reached = drawCohort(devices.length, spec, round).flatMap((member) => {
      const arrival = devices[member].link.carry("bytesDown", opens, start.byteLength);
      if (arrival === null) mailbox.miss();
      return arrival === null ? [] : [{ member, arrival }];
    });
    const inPhase = privacy
      ? protocol.phaseSteps !== undefined && round > (1 - PRIVATE_SHARE_IN_PHASE) * lastRound
      : phase !== undefined;
    const task = {
      protocol,
      model,
      seed,
      round,
      version: current.version,
      steps,
      bits,
      inPhase,
      ...(models[model].rowWidth && { rate: FIRST_ROW_RATE * (1 - (round - 1) / lastRound) }),
    };
    const contributors = reached.map(({ member }) => member);
    const updates = await reach.contribute(contributors, current.model, task);
    for (const [at, { member, arrival }] of reached.entries()) {
      const device = devices[member];
      device.operations += device.work;
      const ready = arrival + device.milliseconds;
      mailbox.post(updates[at], device.link.carry("bytesUp", ready, updates[at].length), closes);
    }
    await mailbox.deliver(closes, (come) => aggregator.close(come));
    await progressStore?.write(currentState(), false);
  }

  /** These messages are sent until they arrive, and counted once. Returns whether the fleet has windows enough. */
  async function validateAll(round: number): Promise<boolean> {
    const scores = await reach.validate(current.model);
    for (const [member, device] of devices.entries()) {
      device.operations += scores[member].operations;
      device.curve.push({ steps: round * steps, error: scores[member].error, operations: device.operations });
      // Rounds that continue earlier ones start from a model that the devices hold and have scored.
      if (round === 0) continue;
      addMessages(device.link.traffic, "bytesDown", start.byteLength);
      addMessages(device.link.traffic, "bytesUp", SCORE_BYTES);
    }
    return scores.reduce((sum, { windows }) => sum + windows, 0) >= FEWEST_VALIDATION_WINDOWS;
  }

  /** Private rounds end with the model going down, and nothing coming up. */
  function sendUnscored(round: number): false {
    for (const { curve, operations, link } of devices) {
      curve.push({ steps: round * steps, error: null, operations });
      addMessages(link.traffic, "bytesDown", start.byteLength);
    }
    return false;
  }

  const milestones = privacy ? [lastRound] : milestonesTo(lastRound, phase ? [0, ...MILESTONES] : MILESTONES);
  for (const rounds of milestones.slice(passed.length)) {
    if (ended) break;
    while (mailbox.tally.rounds < rounds) await holdRound((phase?.rounds ?? 0) + mailbox.tally.rounds + 1);
    canChoose = privacy ? sendUnscored(rounds) : await validateAll(rounds);
    const last = passed.push({ rounds, shared: current.model, version: current.version }) - 1;
    const errors = devices.map(({ curve }) => curve.map(({ error }) => error));
    best = (canChoose ? pooledBest([...passed.keys()], errors) : null) ?? last;
    // Rounds in which nothing came are no sign that training is done.
    const tried = new Set(passed.slice(best).map(({ version }) => version)).size - 1;
    ended = canChoose ? tried >= PATIENCE[protocol.rules] : rounds >= UNTUNED_ROUNDS;
  }
  await progressStore?.write(currentState(), true);
  // Devices hold the last model that they scored.
  if (passed[best].version !== current.version)
    for (const { link } of devices) addMessages(link.traffic, "bytesDown", start.byteLength);
  return {
    shared: passed[best].shared,
    rounds: passed[best].rounds,
    canChoose,
    moves: current.version,
    tally: mailbox.tally,
    members: devices.map(({ curve, link }) => ({ curve, traffic: link.traffic })),
  };
}
