// This file says what is made of some files, without running anything.
import { InputError } from "../../common/errors.ts";
import { groupBy } from "../../common/statistics.ts";
import { MINUTE } from "../../common/time.ts";
import { joinTables, readTables } from "../../datasets/load.ts";
import { surveyQuality } from "../../datasets/quality.ts";
import type { Meter, Table } from "../../datasets/table.ts";
import { realReadings } from "../../meter-agent/device/conditioner.ts";
import type { Inspection } from "../../reports/terminal/inspection.ts";
import { findExclusion, findJoinStep } from "../../simulator/commissioning/admission.ts";
import { stuckAfter } from "../../simulator/protocol.ts";
import { buildDataRequest, selected } from "../pipeline/fleet/data-request.ts";
import { joinForRun } from "../pipeline/fleet/error-codes.ts";
import { countJoinSteps, USUAL_JOINING } from "../pipeline/fleet/late-joiners.ts";
import { expandCells, type ScenarioCell } from "../scenario/cells.ts";
import { findDriftStart } from "../scenario/drift-start.ts";
import { resolveProtocol } from "../scenario/resolve-protocol.ts";
import { parseScenario, type Written } from "../scenario/scenario.ts";

/** Says, for each meter that `run` would take up, why it would leave it out. */
function findObjections(tables: Table[], cell: ScenarioCell): Map<string, string | undefined> {
  const { table } = joinForRun(tables, cell);
  const { meters } = selected(table, cell);
  const [driftStart, protocol] = [findDriftStart(cell, table), resolveProtocol(cell, table.axis)];
  const wait = countJoinSteps({ scenario: cell, protocol });
  const joinsLate = (meter: Meter): boolean =>
    wait !== undefined && findJoinStep(meter.read(), driftStart, wait, protocol) !== undefined;
  return new Map(
    meters.map((meter) => {
      const reason = findExclusion(meter.read(), driftStart, protocol);
      return [meter.id, reason && joinsLate(meter) ? undefined : reason];
    }),
  );
}

function describe({ axis, meters }: Table): Omit<Inspection["meters"][number], "excluded">[] {
  const stuck = stuckAfter({ filled: "missing", interval: axis.interval });
  const iso = (time: number | null): string | null => (time === null ? null : new Date(time).toISOString());
  return meters.map(({ id, site, use = null, squareMetres = null, read }) => {
    const readings = read();
    const { start, end, ...quality } = surveyQuality(readings, realReadings(readings, stuck), axis);
    return {
      id,
      start: iso(start),
      end: iso(end),
      intervalMinutes: axis.interval / MINUTE,
      ...quality,
      site,
      use,
      squareMetres,
    };
  });
}

/** Readings are described at their own intervals unless one is given, and judged as `run` would judge them. */
export async function inspect(written: Written): Promise<Inspection> {
  const [cell] = expandCells(parseScenario(written, written.preset ? {} : USUAL_JOINING));
  const { tables, sources } = await readTables(buildDataRequest(cell));
  const shown =
    written.interval === undefined
      ? groupBy(tables, ({ axis }) => `${axis.interval} ${axis.start % axis.interval}`).map((alike) =>
          joinTables(alike, { interval: "native" }),
        )
      : [joinTables(tables, cell)];
  let objections: ReturnType<typeof findObjections> | undefined;
  let refusal: string | null = null;
  try {
    objections = findObjections(tables, cell);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    refusal = error.message;
  }
  const meters = shown.flatMap((table) =>
    describe({ ...table, meters: table.meters.filter(({ id }) => objections?.has(id) ?? true) }),
  );
  return {
    synthetic: cell.files.length === 0,
    files: sources.map(({ path, notes }) => ({ path, understood: notes })),
    meters: meters.map((meter) => ({ ...meter, excluded: objections?.get(meter.id) ?? null })),
    refusal,
  };
}
