// This file writes a long table as Parquet, and holds one group of rows at a time.
import { ByteWriter, ParquetWriter, type SchemaElement } from "hyparquet-writer";
import type { LongTable } from "./long-table-type.ts";

const ROWS_IN_A_GROUP = 100_000;

function buildSchema({ times, values, timezone }: LongTable): SchemaElement[] {
  const time = { type: "TIMESTAMP", unit: "MILLIS", isAdjustedToUTC: timezone !== undefined } as const;
  const columns: SchemaElement[] = [
    { name: "unique_id", type: "BYTE_ARRAY", converted_type: "UTF8", repetition_type: "REQUIRED" },
    ...times.map((name) => ({ name, type: "INT64", logical_type: time, repetition_type: "REQUIRED" }) as const),
    ...values.map((name) => ({ name, type: "DOUBLE", repetition_type: "OPTIONAL" }) as const),
  ];
  return [{ name: "root", num_children: columns.length }, ...columns];
}

/** Parquet has no place for a zone, and pandas looks for it in this note. */
function noteZone({ times, timezone }: LongTable): { key: string; value: string }[] {
  const columns = times.map((name) => ({
    name,
    field_name: name,
    pandas_type: "datetimetz",
    numpy_type: "datetime64[ms]",
    metadata: { timezone },
  }));
  return timezone === undefined ? [] : [{ key: "pandas", value: JSON.stringify({ index_columns: [], columns }) }];
}

export async function* encodeParquet(table: LongTable): AsyncGenerator<Uint8Array> {
  const [writer, schema] = [new ByteWriter(), buildSchema(table)];
  const file = new ParquetWriter({ writer, schema, kvMetadata: noteZone(table) });
  const columnData = schema.slice(1).map(({ name }) => ({ name, data: [] as (string | number | null)[] }));
  const [{ data: ids }, ...rest] = columnData;
  function takeBytes(): Uint8Array {
    const bytes = new Uint8Array(writer.buffer.slice(0, writer.index));
    writer.index = 0;
    return bytes;
  }
  async function writeGroup(): Promise<void> {
    await file.write({ columnData, rowGroupSize: ids.length });
    for (const { data } of columnData) data.length = 0;
  }
  for await (const { id, times, values } of table.meters()) {
    const columns = [...times, ...values];
    for (let row = 0; row < times[0].length; row++) {
      ids.push(id);
      for (let at = 0; at < columns.length; at++)
        rest[at].data.push(Number.isNaN(columns[at][row]) ? null : columns[at][row]);
      if (ids.length < ROWS_IN_A_GROUP) continue;
      await writeGroup();
      yield takeBytes();
    }
  }
  if (ids.length > 0) await writeGroup();
  await file.finish();
  yield takeBytes();
}
