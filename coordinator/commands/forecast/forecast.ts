// `meterfleet forecast`: each device is commissioned on all its readings, and asked for one forecast.
import { InputError } from "../../../common/errors.ts";
import { flagOf } from "../../../common/format.ts";
import { MINUTE, timeAt } from "../../../common/time.ts";
import { missing } from "../../../datasets/table.ts";
import { windowSpan } from "../../../meter-agent/device/windows.ts";
import { UNLIMITED } from "../../../meter-agent/program/budget.ts";
import type { Forecasted } from "../../../reports/forecast.ts";
import { trimDigits } from "../../../reports/tables/long-table.ts";
import type { MeterColumns } from "../../../reports/tables/long-table-type.ts";
import { startPool } from "../../execution/executors/thread-pool.ts";
import type { RunTasks } from "../../execution/run-tasks.ts";
import { decodeReadings, encodeReadings } from "../../execution/tasks/readings.ts";
import { type Blobs, type Stream, sha256, type TaskOf } from "../../execution/tasks/task.ts";
import type { Assignment } from "../../pipeline/deploy/assignments.ts";
import type { Device } from "../../pipeline/fleet/devices.ts";
import type { Fleet } from "../../pipeline/fleet/fleet.ts";
import { armMaker } from "../../pipeline/replay/replay-arms.ts";
import { buildStream, fitAssignments } from "../../pipeline/replay/streams.ts";
import { parseWithinChips } from "../../scenario/chip-limits.ts";
import { loadGivenPlugins } from "../../scenario/plugins.ts";
import { takesInterval } from "../../scenario/resolve-protocol.ts";
import { parseScenario, type Written } from "../../scenario/scenario.ts";
import { type PreparedRun, prepareRun } from "../prepare-run.ts";
import type { CallContext } from "../run-and-resume.ts";
import { withTemporaryRun } from "../temporary-run.ts";
import { admitForForecast, countSilentSteps, findTimezone, formatStep, STOPPED } from "./admission.ts";
import { startChoosing } from "./choosing.ts";
import { followPlan, openPlan } from "./from-run.ts";
import { FORECAST, listUnused } from "./listing.ts";
import { admitNewcomers, assignNewcomers } from "./newcomers.ts";

export type ForecastSettings = Written & { fromRun?: string; arm?: string };

/** `stream` is all that a device starts from. */
type Started = { device: Device; stream: Stream };

async function startDevices(assignments: Assignment[], fleet: Fleet, run: RunTasks): Promise<Started[]> {
  const fitted = await fitAssignments(
    assignments.filter(({ deployed }) => deployed),
    run,
  );
  const arm = armMaker(fleet, [])("tuned", fitted);
  return fitted.map((assignment) => ({ device: assignment.device, stream: buildStream(assignment, arm) }));
}

/** A forecast is the replay of one window whose readings have not come, so it is the simulator's agent that makes it. */
async function issueForecasts(
  started: Started[],
  ready: PreparedRun,
  run: RunTasks,
  blobs: Blobs,
): Promise<MeterColumns[]> {
  const [{ protocol, driftStart, table }] = ready.scope.fleets;
  const [{ horizon, lead = 0 }, span] = [protocol, windowSpan(protocol)];
  const tasks = started.map(({ device, stream: { beside, ...stream } }): TaskOf<"stream"> => {
    const gaps = encodeReadings(device.meters.map(() => missing(span)));
    ready.readings.set(sha256(gaps), () => gaps);
    return {
      ...stream,
      kind: "stream",
      spec: { ...stream.spec, budget: UNLIMITED, field: undefined },
      future: sha256(gaps),
      futureSurroundings: device.place.offer(driftStart, driftStart + span),
      keepForecasts: true,
      keepRanges: true,
    };
  });
  const times = [Float64Array.from({ length: horizon }, (_, step) => timeAt(table.axis, driftStart + lead + step))];
  const columns: MeterColumns[] = [];
  for (const [at, { forecasts, ranges }] of (await run("stream", tasks)).entries()) {
    const { meters } = started[at].device;
    const [middle] = decodeReadings(await blobs.get(forecasts!), 1);
    const ends = ranges ? decodeReadings(await blobs.get(ranges), 2) : [0, 1].map(() => missing(middle.length));
    for (const [channel, id] of meters.entries()) {
      const values = [middle, ...ends].map((all) =>
        all.subarray(channel * horizon, (channel + 1) * horizon).map(trimDigits),
      );
      columns.push({ id, times, values });
    }
  }
  return columns.sort((a, b) => (a.id < b.id ? -1 : 1));
}

function describe(fleet: Fleet, meters: MeterColumns[], newcomers: Started[], whyNot: string): Forecasted {
  const { scenario, table, protocol, driftStart, devices, excluded } = fleet;
  const [ids, timezone] = [new Set(meters.map(({ id }) => id)), findTimezone(scenario, table.axis)];
  const left = devices.flatMap((device) => device.meters.filter((id) => !ids.has(id)));
  const late = table.meters.flatMap(({ id, read }) => {
    const silent = ids.has(id) ? countSilentSteps(read().subarray(0, driftStart), protocol) : 0;
    return silent > 0 ? { id, lastReading: formatStep(scenario, table.axis, driftStart - 1 - silent) } : [];
  });
  return {
    cutoff: formatStep(scenario, table.axis, driftStart - 1),
    timezone: timezone ?? null,
    intervalMinutes: protocol.interval / MINUTE,
    coverage: protocol.coverage ?? null,
    skipped: [...excluded.filter(({ id }) => !ids.has(id)), ...left.map((id) => ({ id, reason: whyNot }))],
    late,
    newcomers: newcomers.flatMap(({ device }) => device.meters),
    table: { times: ["ds"], values: ["forecast", "low", "high"], timezone, meters: () => meters },
  };
}

function hasUnserved({ devices, excluded }: Fleet, served: Set<string>): boolean {
  return (
    excluded.some(({ reason }) => !reason.startsWith(STOPPED)) || devices.some(({ meters }) => !served.has(meters[0]))
  );
}

export async function forecastFleet(
  { fromRun, arm, ...given }: ForecastSettings,
  { held, ...watching }: CallContext = {},
): Promise<Forecasted> {
  if (fromRun === undefined && arm !== undefined) throw new InputError("--arm needs --from-run.");
  if (fromRun === undefined && !given.files) throw new InputError("forecast needs a file of readings, or --from-run.");
  const unused = listUnused().filter((name) => name in given);
  if (unused.length > 0)
    watching.onEvent?.({ type: "notice", text: `forecast does not use ${unused.map(flagOf).join(", ")}.` });
  const used = Object.fromEntries(Object.entries(given).filter(([name]) => !unused.includes(name)));
  const plan = fromRun === undefined ? undefined : await openPlan(fromRun, arm, used);
  const written: Written = plan?.written ?? used;
  const plugins = await loadGivenPlugins(written);
  const choosing = startChoosing(written);
  const scenario = plan
    ? parseScenario(written, FORECAST.fallbacks)
    : parseWithinChips(written, { ...choosing.fallbacks, ...FORECAST.fallbacks });
  const admission = admitForForecast(plan && Date.parse(plan.summary.setup.test.from));
  const study = { check: plan ? () => {} : choosing.check, admission };
  const pool = scenario.queue ? undefined : startPool({ plugins }, scenario.workers);
  try {
    const asked = { name: "forecast", listing: FORECAST, study, scenario, plugins, held, pool };
    const ready = await prepareRun(asked, watching);
    const [fleet] = ready.scope.fleets;
    // No static arm is scored here, so only a device that stays frozen needs the frozen fit.
    const unscored = fleet.vary({ fitsLater: true });
    // The prior's sums are one more thing that devices send.
    const sendsSums =
      used.commission !== "local" && scenario.privacy === undefined && takesInterval("seasonal", fleet.protocol);
    return await withTemporaryRun(ready, watching, async (run, blobs) => {
      const started = plan
        ? await followPlan(plan, fleet, run)
        : await startDevices(await choosing.assign(unscored, run), fleet, run);
      const served = new Set(started.flatMap(({ device }) => device.meters));
      const wider = sendsSums && hasUnserved(fleet, served) ? admitNewcomers(unscored) : undefined;
      const newcomers = wider ? await startDevices(await assignNewcomers(wider, served, run), wider, run) : [];
      const meters = await issueForecasts([...started, ...newcomers], ready, run, blobs);
      const whyNot = plan ? `no firmware in ${plan.path} that its readings suit` : "no firmware that fits its budget";
      if (meters.length === 0) throw new InputError(`No meter can be forecast: each has ${whyNot}.`);
      return describe(wider ?? fleet, meters, newcomers, whyNot);
    });
  } finally {
    await pool?.close();
  }
}
