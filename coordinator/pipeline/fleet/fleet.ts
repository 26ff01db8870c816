// The fleet of each cell. Cells share the tables and rosters that they have in common.
import { countLocalSteps, timeAt } from "../../../common/time.ts";
import { type DataRequest, readTables, type Source } from "../../../datasets/load.ts";
import type { Meter, Table } from "../../../datasets/table.ts";
import { issueStride, windowSpan } from "../../../meter-agent/device/windows.ts";
import type { Protocol } from "../../../simulator/protocol.ts";
import type { Readings } from "../../execution/tasks/readings.ts";
import type { ScenarioCell } from "../../scenario/cells.ts";
import { findDriftStart, issueClockOffset } from "../../scenario/drift-start.ts";
import { resolveProtocol } from "../../scenario/resolve-protocol.ts";
import { buildDataRequest, selected } from "./data-request.ts";
import { type Cut, type DeviceList, listDevices } from "./devices.ts";
import { type Joined, joinForRun } from "./error-codes.ts";
import { loadPlaces, type Places } from "./surroundings/places.ts";

export type Fleet = DeviceList & {
  scenario: ScenarioCell;
  protocol: Protocol;
  /** All the meters read, before any `--select`. */
  table: Table;
  driftStart: number;
  places: Places;
  /** These error codes were among finer readings, and were taken out before those were gathered. */
  codesBeforeGathering: Map<Meter, number>;
  /** The fleet that the same table gives under other settings. */
  vary(changes: Partial<ScenarioCell>): Fleet;
  /** The fleet of the devices with these ids, whose own drift start is at a later step. */
  admitLate(step: number, ids: string[]): Fleet;
  /** A late fleet may be sent what this one, which was there at the drift start, learned before that. */
  elders?: Fleet;
};

/** For a study that does not cut the data at a drift start. */
export type Admission = {
  synthetic(cell: ScenarioCell): DataRequest["synthetic"];
  cutOf(cell: ScenarioCell, table: Table): Cut;
};

const USUAL: Admission = {
  synthetic: () => "fleet",
  cutOf: (cell, table) => ({ protocol: resolveProtocol(cell, table.axis), driftStart: findDriftStart(cell, table) }),
};

/** Returns how far the clock of issue times is ahead of UTC, in milliseconds. */
export function measureClockOffset({
  scenario,
  table: { axis },
  driftStart,
}: Pick<Fleet, "scenario" | "table" | "driftStart">): number {
  return issueClockOffset(scenario, axis, timeAt(axis, driftStart));
}

/** Counts the forecasts that a device makes in the test. */
export function countWindows({ table, driftStart, protocol }: Fleet): number {
  return Math.floor((table.axis.length - driftStart - windowSpan(protocol)) / issueStride(protocol)) + 1;
}

type Loaded = Joined & { sources: Source[]; places: Places };

async function load(request: DataRequest, cell: ScenarioCell, readings: Readings): Promise<Loaded> {
  const { tables, sources } = await readTables(request);
  const joined = joinForRun(tables, cell);
  return { ...joined, sources, places: await loadPlaces(cell, joined.table, readings) };
}

export async function loadFleets(
  cells: ScenarioCell[],
  admission = USUAL,
  held?: Table,
): Promise<{ fleets: Fleet[]; readings: Readings; sources: Source[] }> {
  const tables = new Map<string, Loaded>();
  const deviceLists = new Map<string, DeviceList>();
  const selections = new Map<string, Table>();
  const readings: Readings = new Map();

  function fleetOf(scenario: ScenarioCell, loaded: Loaded, late?: Pick<Cut, "driftStart" | "joining">): Fleet {
    const { table, codesBeforeGathering, places } = loaded;
    const { data, select, device } = scenario;
    const cut = { ...admission.cutOf(scenario, table), ...late };
    if (late) cut.protocol.late = true;
    const offset = measureClockOffset({ scenario, table, ...cut });
    cut.protocol.localStart = countLocalSteps(timeAt(table.axis, cut.driftStart), offset, table.axis.interval);
    Object.assign(cut.protocol, places.inputs);
    const key = JSON.stringify([data, select, device, cut]);
    const chosen = selections.getOrInsertComputed(JSON.stringify([data, select, scenario.meters]), () =>
      selected(table, scenario),
    );
    if (!deviceLists.has(key)) deviceLists.set(key, listDevices(chosen, scenario, cut, places, readings));
    return {
      ...deviceLists.get(key)!,
      protocol: cut.protocol,
      driftStart: cut.driftStart,
      scenario,
      table,
      places,
      codesBeforeGathering,
      vary: (changes) => fleetOf({ ...scenario, ...changes }, loaded, late),
      // The report and the saved forecasts cover one test, which is the early devices'.
      admitLate: (driftStart, joining) =>
        fleetOf({ ...scenario, portrayed: false, saveForecasts: false, against: undefined, totals: "none" }, loaded, {
          driftStart,
          joining,
        }),
      elders: late && fleetOf(scenario, loaded),
    };
  }

  const fleets = new Map<string, Fleet>();
  for (const cell of cells) {
    const request = buildDataRequest(cell, admission.synthetic(cell));
    const key = JSON.stringify([request, cell.screen, cell.holidays, cell.temperature, cell.temperatureForecast]);
    if (!tables.has(key)) tables.set(key, await load({ ...request, held }, cell, readings));
    const fleet = fleetOf(cell, tables.get(key)!);
    // A grid may spell one cell twice, as 24 and 1d.
    const identity = JSON.stringify([cell.data, cell.model, cell.seed, fleet.protocol, fleet.driftStart]);
    if (!fleets.has(identity)) fleets.set(identity, fleet);
  }
  return { fleets: [...fleets.values()], readings, sources: [...tables.values()].flatMap(({ sources }) => sources) };
}
