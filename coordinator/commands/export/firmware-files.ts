// This file gives a device its C, or the reason why it can have none.
import type { Start } from "../../../meter-agent/device/agent.ts";
import { partsOf, settingOf } from "../../../meter-agent/firmware.ts";
import { printFirmware } from "../../../meter-agent/targets/firmware/library.ts";
import { printVectors, type Scene } from "../../../meter-agent/targets/firmware/self-test.ts";
import { NotPrintable } from "../../../meter-agent/targets/firmware/spelling.ts";
import { sha256 } from "../../execution/tasks/task.ts";
import { type AgentDescription, makeAgent } from "./live-agent.ts";
import { openCalendar } from "./local-time.ts";

/** `files` go in the device's own folder. `firmware` has those of its C library, or says why it has none. */
export type DeviceFiles = { files: Record<string, string | Uint8Array>; firmware: Record<string, string> | string };

function hash(text: string): number {
  return Number.parseInt(sha256(text).slice(0, 8), 16) >>> 1;
}

export function printDevice(start: Start, description: AgentDescription, scenes: Scene[]): DeviceFiles {
  const { adaptive } = partsOf(description.firmware);
  const agent = makeAgent(start, description);
  try {
    const { shape, safeguards } = description;
    const { epoch } = openCalendar(description.clock!, description.intervalMinutes);
    const facts = { shape, coverage: safeguards?.coverage, setting: adaptive && settingOf(adaptive), epoch, hash };
    const printed = printFirmware(agent, facts);
    const files = { "start.c": printed.start, "vectors.c": printVectors(scenes) };
    return { files, firmware: printed.library };
  } catch (error) {
    if (!(error instanceof NotPrintable)) throw error;
    return { files: {}, firmware: `No C can be printed for a device if ${error.message}.` };
  } finally {
    agent.release();
  }
}
