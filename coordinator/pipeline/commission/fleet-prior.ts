// `--commission fleet` for a solved model: any network is trained in rounds, and then each device sends its sums once.
import { randomStream } from "../../../common/random.ts";
import { type Sums, solvePrior } from "../../../meter-agent/learners/seasonal/pooling.ts";
import { models } from "../../../meter-agent/registry.ts";
import { sumTraffic } from "../../../simulator/costs/traffic.ts";
import type { FleetResult } from "../../../simulator/federation/warmup-rounds.ts";
import { solvePrivatePrior } from "../../../simulator/privacy/prior.ts";
import { shapeFor } from "../../../simulator/protocol.ts";
import type { RunTasks } from "../../execution/run-tasks.ts";
import type { Warmup } from "../deploy/deploy.ts";
import type { Device } from "../fleet/devices.ts";
import type { Fleet } from "../fleet/fleet.ts";
import { prepareRounds } from "./federated-warmup.ts";
import { installModel, sendModel } from "./fleet-model.ts";
import { findPriorNoise } from "./privacy.ts";

/** `shared` is any network and then the prior. The other two are each device's part in making those. */
type FleetPrior = { shared: Float32Array; priorBytes: number; sent: Sums[]; trained?: FleetResult };

export async function trainPrior(fleet: Fleet, devices: Device[], run: RunTasks): Promise<FleetPrior> {
  const { protocol } = fleet;
  const { model, seed } = fleet.scenario;
  const rounds = models[model].build && prepareRounds(fleet, devices, run);
  const trained = rounds && (await rounds.hold(rounds.spec));
  const [network, sendingNetwork] = trained ? sendModel(trained.shared, "the fleet's sums") : [];
  const sent = await run(
    "sum",
    devices.map(({ ref }) => ({ kind: "sum", device: ref, spec: { protocol, model, shared: network } })),
    sendingNetwork,
  );
  const [shape, noise] = [shapeFor(model, protocol, 1), findPriorNoise(fleet)];
  const prior = noise
    ? solvePrivatePrior(
        model,
        shape,
        sent.map(({ sums }) => sums),
        noise,
        randomStream(seed, "fleet", "prior's noise"),
      )
    : solvePrior(model, shape, sent);
  return {
    shared: Float32Array.from([...(trained?.shared ?? []), ...prior]),
    priorBytes: prior.byteLength,
    sent,
    trained,
  };
}

/** Sums and the prior are sent until they arrive, and counted once. */
export async function warmUpFromSums(fleet: Fleet, devices: Device[], run: RunTasks): Promise<Warmup[]> {
  const { shared, priorBytes, sent, trained } = await trainPrior(fleet, devices, run);
  const installed = await installModel(fleet, devices, shared, run);
  // Under privacy a device does not send its weight.
  const weights = fleet.scenario.privacy === undefined ? 1 : 0;
  return installed.map(({ snapshot, operations = 0, ...readiness }, at) => {
    const member = trained?.members[at];
    const spent = operations + sent[at].operations + (member ? member.curve.at(-1)!.operations : 0);
    const once = { bytesUp: 4 * (sent[at].sums.length + weights), bytesDown: priorBytes };
    return {
      ...readiness,
      steps: 0,
      curve: [{ steps: 0, error: null, operations: spent }],
      snapshots: { 0: snapshot },
      traffic: sumTraffic([once, ...(member ? [member.traffic] : [])]),
      together: trained && { kept: trained.rounds, ...trained.tally },
    };
  });
}
