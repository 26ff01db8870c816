import { Failure } from "../../../common/errors.ts";
import { countOf } from "../../../common/format.ts";
import { chooseStyle } from "../../../reports/terminal/text-table.ts";
import { CHIPS, CORES } from "../../../simulator/costs/chips.ts";
import { type Measurement, type MeasureSettings, measureExport } from "../measure/measure.ts";
import { type Printing, print } from "./output.ts";
import { watched } from "./watching.ts";

function renderMeasurement({ profile, devices, skipped }: Measurement, markdown?: boolean): string {
  const { renderTable } = chooseStyle(markdown);
  const { core, megahertz } = CHIPS[profile];
  const { name, cyclesPerInstruction } = CORES[core];
  const title = `On an emulated ${name}, as in ${profile}. Latency assumes ${cyclesPerInstruction} cycles an instruction at ${megahertz} MHz. No board was measured.`;
  const rows = devices.map((device) => ({
    device: device.id,
    selfTest: device.passed ? "passed" : "FAILED",
    ramBytes: device.ramBytes,
    stackBytes: device.stackBytes,
    flashBytes: device.flashBytes,
    forecastInstructions: device.forecastInstructions,
    updateInstructions: device.updateInstructions,
    updateMilliseconds: device.updateMilliseconds,
  }));
  const tooLarge = devices.filter(({ fits }) => !fits).length;
  return [
    renderTable({ name: "", title, rows }),
    ...(tooLarge > 0 ? [`${profile} has too little RAM or flash for ${countOf(tooLarge, "device")}.`] : []),
    ...devices.filter(({ passed }) => !passed).map(({ id, output }) => `${id}: ${output}`),
    ...skipped.map(({ id, reason }) => `${id} has no C. ${reason}`),
  ].join("\n");
}

export async function measureCommand(
  path: string,
  { json, markdown, ...settings }: MeasureSettings & Printing,
): Promise<void> {
  const measurement = await watched((watching) => measureExport(path, settings, watching));
  await print(json, measurement, () => renderMeasurement(measurement, markdown));
  const failed = measurement.devices.filter(({ passed }) => !passed).length;
  if (failed > 0) throw new Failure(`The self-test failed on ${countOf(failed, "device")}.`);
}
