// This file writes any readings in the clean wide form.
import { setImmediate as nextTurn } from "node:timers/promises";
import { refuseExisting, writeOutput } from "../../common/atomic-write.ts";
import { InputError } from "../../common/errors.ts";
import { timeAt } from "../../common/time.ts";
import { loadTable } from "../../datasets/load.ts";
import type { Table } from "../../datasets/table.ts";
import { csvLines } from "../../reports/tables/csv.ts";
import { buildDataRequest, selected } from "../pipeline/fleet/data-request.ts";
import { expandCells } from "../scenario/cells.ts";
import { parseScenario, type Written } from "../scenario/scenario.ts";

const CHUNK_CHARACTERS = 1 << 16;

function* renderCsv({ axis, meters }: Table, columns: Float64Array[]): Generator<string> {
  let text = csvLines([["timestamp", ...meters.map(({ id }) => id)]]);
  for (let step = 0; step < axis.length; step++) {
    text += new Date(timeAt(axis, step))
      .toISOString()
      .replace("T", " ")
      .replace(/(\.000)?Z$/, "");
    for (const readings of columns) text += Number.isNaN(readings[step]) ? "," : `,${readings[step]}`;
    text += "\n";
    if (text.length < CHUNK_CHARACTERS) continue;
    yield text;
    text = "";
  }
  yield text;
}

/** Writes to the file `out`, which gets its name only once it is whole, or else through `write`. */
export async function convert(
  { out, ...written }: Written,
  write: (text: string) => Promise<void>,
  signal: AbortSignal,
): Promise<Table> {
  const path = out?.toString();
  await refuseExisting(path);
  if (path && /\.(xlsx|parquet)$/i.test(path))
    throw new InputError(`--out ${path} would hold CSV. End its name in .csv or .csv.gz.`);
  const [cell] = expandCells(parseScenario(written, { interval: "native" }));
  const table = selected(await loadTable(buildDataRequest(cell)), cell);
  const columns = table.meters.map((meter) => meter.read());
  const text = renderCsv(table, columns);
  if (!path) {
    for (const chunk of text) {
      // Writes to a pipe are synchronous, so a signal would never be heard between them.
      await nextTurn(undefined, { signal });
      await write(chunk);
    }
    return table;
  }

  await writeOutput(path, text, signal);
  return table;
}
