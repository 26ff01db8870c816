import { refuseExisting, writeOutput } from "../../../common/atomic-write.ts";
import { InputError } from "../../../common/errors.ts";
import { listRows } from "../../../reports/forecast.ts";
import { encodeCsv, encodeLongTable } from "../../../reports/tables/long-table.ts";
import { describeForecast } from "../../../reports/terminal/forecast-notes.ts";
import { type ForecastSettings, forecastFleet } from "../forecast/forecast.ts";
import { print, write } from "./output.ts";
import { withScenarioFile } from "./scenario-file.ts";
import { watched } from "./watching.ts";

export async function forecastCommand({
  out: given,
  json,
  ...flags
}: ForecastSettings & { scenario?: string }): Promise<void> {
  const out = given?.toString();
  if (out !== undefined && !/\.(csv(\.gz)?|parquet)$/i.test(out))
    throw new InputError(`--out ${out} should end in .csv, .csv.gz or .parquet.`);
  await refuseExisting(out);
  const forecast = await withScenarioFile(flags, (written) =>
    watched(async (watching) => {
      const made = await forecastFleet(written, watching);
      if (out)
        await writeOutput(
          out,
          encodeLongTable(made.table, /\.parquet$/i.test(out) ? "parquet" : "csv"),
          watching.signal,
        );
      for (const text of describeForecast(made, out)) watching.onEvent({ type: "notice", text });
      return made;
    }),
  );
  if (json) await print(json, listRows(forecast), String);
  else if (!out) for await (const lines of encodeCsv(forecast.table)) await write(lines);
}
