import { readRows } from "./csv.ts";
import { InputError, quote } from "./input-error.ts";
import type { Table } from "./table.ts";

const SITE_COLUMN = /^site(_id)?$/i;

/** Each meter's site, from a CSV with ids in its first column and a column `site` or `site_id`. */
async function readSites(path: string): Promise<Map<string, string>> {
  const sites = new Map<string, string>();
  let column: number | undefined;
  await readRows(path, (cells, line) => {
    if (column === undefined) {
      column = cells.findIndex((name) => SITE_COLUMN.test(name.trim()));
      if (column < 1)
        throw new InputError(
          `${path}, line ${line}: metadata needs meter ids in its first column, and another column called site or site_id.`,
        );
      return;
    }
    const [id, site] = [cells[0].trim(), cells[column]?.trim()];
    if (!site) return;
    if ((sites.get(id) ?? site) !== site)
      throw new InputError(`${path}, line ${line}: ${quote(id)} is given a second site.`);
    sites.set(id, site);
  });
  return sites;
}

export async function withMetadata(table: Table, path: string): Promise<Table> {
  const sites = await readSites(path);
  if (!table.meters.some(({ id }) => sites.has(id))) {
    throw new InputError(
      `${path} gives a site for none of the meters. Its first column must hold ids such as ${quote(table.meters[0].id)}.`,
    );
  }
  return { ...table, meters: table.meters.map((meter) => ({ ...meter, site: sites.get(meter.id) ?? meter.site })) };
}
