import { rounded } from "../../../common/format.ts";
import { chooseStyle } from "../../../reports/terminal/text-table.ts";
import { listRuns } from "../../store/listing.ts";
import { type Printing, print } from "./output.ts";

export async function runsCommand(path: string, { json, markdown }: Printing): Promise<void> {
  const { renderTable } = chooseStyle(markdown);
  const runs = await listRuns(path);
  const rows = runs.map(({ folder, startedAt, study, data, status, devices, seconds }) => ({
    folder,
    started: startedAt?.slice(0, 16).replace("T", " ") ?? null,
    study,
    data,
    status,
    devices,
    took: seconds === null ? null : `${rounded(seconds)} s`,
  }));
  const problems = runs.flatMap(({ problem }) => problem ?? []);
  const render = (): string => [renderTable({ name: "", title: "Times are in UTC.", rows }), ...problems].join("\n");
  await print(json, { runs }, () => (runs.length > 0 ? render() : `There are no runs in ${path}.`));
}
