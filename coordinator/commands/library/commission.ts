// One device commissioned on all its readings, as `run` does on those before the drift start.
import { InputError } from "../../../common/errors.ts";
import { flagOf } from "../../../common/format.ts";
import { timeAt } from "../../../common/time.ts";
import { needsFleet } from "../../../meter-agent/firmware.ts";
import { hashOfPlugins } from "../../execution/choose-engine.ts";
import { guardFleet, tuneFleet, warmUpFleet } from "../../pipeline/commission/commission.ts";
import { assignFirmware } from "../../pipeline/deploy/assignments.ts";
import { deployFleet, refuseMisfits } from "../../pipeline/deploy/deploy.ts";
import { buildStream, fitAssignments } from "../../pipeline/replay/streams.ts";
import { parseWithinChips } from "../../scenario/chip-limits.ts";
import { unusedBy } from "../../scenario/options/options.ts";
import { loadGivenPlugins } from "../../scenario/plugins.ts";
import { resolveProtocol } from "../../scenario/resolve-protocol.ts";
import type { Written } from "../../scenario/scenario.ts";
import type { Study, StudyListing } from "../../studies/study.ts";
import { freshDevice } from "../export/fresh-device.ts";
import type { LiveAgent } from "../export/live-agent-type.ts";
import { prepareRun } from "../prepare-run.ts";
import type { CallContext } from "../run-and-resume.ts";
import { withTemporaryRun } from "../temporary-run.ts";

const study: Omit<Study, "run"> = {
  admission: {
    synthetic: () => "fleet",
    cutOf: (cell, { axis }) => ({ protocol: resolveProtocol(cell, axis), driftStart: axis.length }),
  },
  check(fleet) {
    const { devices, excluded } = fleet;
    if (excluded.length > 0)
      throw new InputError(`The meter ${JSON.stringify(excluded[0].id)} has ${excluded[0].reason}.`);
    if (devices.length > 1)
      throw new InputError(
        `commission makes one agent, and these readings are of ${devices.length} devices. Give one meter, or device: "file" for one model on them all.`,
      );
    refuseMisfits(fleet);
    const [{ deployment }] = deployFleet(fleet);
    if (deployment.level === "undeployable") throw new InputError(`Nothing fits the budget: ${deployment.reason}.`);
  },
};

const listing: Pick<StudyListing, "ignores" | "varies"> = {
  ignores: ["Federation", "Links", "Field", "driftStart", "issueAt", "seeds", "splits", "out"],
};

export async function commissionOne(
  written: Written,
  guarded: boolean,
  { held, ...watching }: CallContext,
): Promise<LiveAgent> {
  const plugins = await loadGivenPlugins(written);
  const scenario = parseWithinChips(written, { workers: 1, interval: "native" });
  if (needsFleet(scenario.model))
    throw new InputError(
      `${scenario.model} has a network that a fleet trains, and commission makes one agent. Use seasonal, or run a fleet with commission: "fleet" and export it.`,
    );
  const idle = [...unusedBy("commission", listing), "grid"].find((name) => name in written);
  if (idle) throw new InputError(`commission has no use for ${flagOf(idle)}.`);
  const ready = await prepareRun({ name: "commission", listing, study, scenario, plugins, held }, watching);
  const [fleet] = ready.scope.fleets;
  return withTemporaryRun(ready, watching, async (run, blobs) => {
    const warmed = await warmUpFleet(fleet, deployFleet(fleet), run);
    const arm = {
      name: "",
      varies: {},
      fleet,
      devices: await (guarded ? guardFleet : tuneFleet)(fleet, warmed, run),
      runs: "tuned" as const,
    };
    const [assignment] = await fitAssignments(assignFirmware(arm), run);
    const { agent, readings } = await freshDevice(
      buildStream(assignment, arm),
      fleet,
      assignment.device,
      hashOfPlugins(plugins),
      blobs,
    );
    // The fit has taken in these steps' holidays and weather already, so the agent needs only their times.
    const first = fleet.driftStart - readings[0].length;
    for (let step = 0; step < readings[0].length; step++) {
      const time = new Date(timeAt(fleet.table.axis, first + step + 1));
      agent.push(
        readings.map((channel) => channel[step]),
        { time },
      );
    }
    return agent;
  });
}
