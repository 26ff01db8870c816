import { InputError } from "../../../common/errors.ts";
import { printable } from "../../../common/format.ts";
import { renderSummary } from "../../../reports/terminal/summary-text.ts";
import { chooseStyle } from "../../../reports/terminal/text-table.ts";
import { readFinished } from "../../store/documents.ts";
import { compareRuns, rebuildReport } from "../report.ts";
import { type Printing, print, write } from "./output.ts";
import { watched } from "./watching.ts";

export async function reportCommand(
  folder: string,
  other: string | undefined,
  { arm, out, json, markdown, details }: { arm?: string; out?: string; details?: boolean } & Printing,
): Promise<void> {
  if (other === undefined) {
    if (arm !== undefined) throw new InputError("--arm is for comparing two runs.");
    const form = markdown ? "markdown" : details && "details";
    if (form && out !== undefined) throw new InputError(`--${form} prints one run's tables, and writes no --out.`);
    if (form) return write(`${renderSummary((await readFinished(folder)).summary, form)}\n`);
    const file = await watched(() => rebuildReport(folder, out));
    return write(`${json ? JSON.stringify({ file }) : printable(`The report is ${file}`)}\n`);
  }
  const comparison = await watched(() => compareRuns([folder, other], { arms: arm?.split(","), out }));
  const { answer, notes, arms, file } = comparison;
  const { wrap, renderTable } = chooseStyle(markdown);
  const parts = [wrap([answer, ...notes].join(" ")), renderTable(arms), `The report is ${file}`];
  await print(json, comparison, () => parts.join("\n\n"));
}
