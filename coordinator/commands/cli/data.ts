import { InputError, quote } from "../../../common/errors.ts";
import { countOf, printable } from "../../../common/format.ts";
import { formatDuration } from "../../../common/time.ts";
import { download } from "../../../datasets/download.ts";
import { locateSet, PUBLISHED } from "../../../datasets/published.ts";
import { renderInspection } from "../../../reports/terminal/inspection.ts";
import type { Written } from "../../scenario/scenario.ts";
import { convert } from "../data-convert.ts";
import { inspect } from "../data-inspect.ts";
import { print, write } from "./output.ts";
import { watched } from "./watching.ts";

export async function inspectCommand(written: Written): Promise<void> {
  const inspection = await inspect(written);
  await print(written.json, inspection, () => renderInspection(inspection, written.markdown));
}

export async function convertCommand(written: Written): Promise<void> {
  const { meters, axis } = await watched(({ signal }) => convert(written, write, signal));
  const what = countOf(meters.length, written.files ? "meter" : "synthetic meter");
  const where = written.out ? `, to ${written.out}` : "";
  console.error(printable(`Wrote ${what}, ${axis.length} steps of ${formatDuration(axis.interval)}${where}.`));
}

export async function fetchCommand(set: string, mirror: string | undefined): Promise<void> {
  if (!Object.hasOwn(PUBLISHED, set))
    throw new InputError(`${quote(set)} is not one of ${Object.keys(PUBLISHED).join(", ")}.`);
  if (mirror !== undefined && !(URL.canParse(mirror) && /^https?:/i.test(mirror)))
    throw new InputError(`--mirror should be an http or https address, not ${quote(mirror)}.`);
  const { files, credit, usage } = PUBLISHED[set];
  await watched(async ({ signal, onEvent }) => {
    for (const file of files) {
      const url = mirror ? `${mirror.replace(/\/$/, "")}/${file.name}` : file.url;
      onEvent({ type: "stage", name: `Fetching ${file.name}`, tasks: 1, sized: true });
      const tell = (bytes: number, of: number): void =>
        onEvent({ type: "progress", keys: [file.name], share: of ? bytes / of : 0 });
      if (!(await download({ ...file, url }, locateSet(set), tell, signal)))
        onEvent({ type: "notice", text: `${file.name} is here already.` });
    }
  });
  await write(printable(`${credit}, is in ${locateSet(set)}.\nRun it as ${usage}.\n`));
}
