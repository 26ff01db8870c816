// `--commission fleet` for a solved model: any network is trained in rounds, and then each device sends its sums once.
import { solvePrior } from "../../../meter-agent/learners/seasonal/pooling.ts";
import { models } from "../../../meter-agent/registry.ts";
import { sumTraffic } from "../../../simulator/costs/traffic.ts";
import { shapeFor } from "../../../simulator/protocol.ts";
import type { RunTasks } from "../../execution/run-tasks.ts";
import type { Warmup } from "../deploy/deploy.ts";
import type { Device } from "../fleet/devices.ts";
import type { Fleet } from "../fleet/fleet.ts";
import { prepareRounds } from "./federated-warmup.ts";
import { installModel, sendModel } from "./fleet-model.ts";

/** Sums and the prior are sent until they arrive, and counted once. */
export async function warmUpFromSums(fleet: Fleet, devices: Device[], run: RunTasks): Promise<Warmup[]> {
  const { protocol } = fleet;
  const { model } = fleet.scenario;
  const rounds = models[model].build && prepareRounds(fleet, devices, run);
  const trained = rounds && (await rounds.hold(rounds.spec));
  const [network, sendingNetwork] = trained ? sendModel(trained.shared, "the fleet's sums") : [];
  const sent = await run(
    "sum",
    devices.map(({ ref }) => ({ kind: "sum", device: ref, spec: { protocol, model, shared: network } })),
    sendingNetwork,
  );
  const prior = solvePrior(model, shapeFor(model, protocol, 1), sent);
  const installed = await installModel(fleet, devices, Float32Array.from([...(trained?.shared ?? []), ...prior]), run);
  return installed.map(({ snapshot, operations = 0, ...readiness }, at) => {
    const member = trained?.members[at];
    const spent = operations + sent[at].operations + (member ? member.curve.at(-1)!.operations : 0);
    const once = { bytesUp: 4 * (sent[at].sums.length + 1), bytesDown: prior.byteLength };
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
