// This file prints a device as firmware: a library that every device of its kind shares, and its own starting data.
import { code } from "#firmware";
import type { Agent, Entries } from "../../device/agent.ts";
import { type Epoch, wireWallClock } from "../../device/context.ts";
import type { Setting } from "../../learners/learner.ts";
import type { Shape } from "../../models/model.ts";
import { declareInC } from "../printer/c.ts";
import { joinSections, type Section } from "../printer/sections.ts";
import { isRecord } from "../printer/types.ts";
import { type EntryNames, printEntryPoints, printHeader } from "./interface.ts";
import { type Call, Linker } from "./linker.ts";
import type { Member } from "./members.ts";
import { printSelfTest, VECTORS_HEADER } from "./self-test.ts";
import { spellArray, spellNumber, spellRecord } from "./spelling.ts";

/** `library` has its files by name, and `start` is the text of start.c. */
export type PrintedFirmware = { library: Record<string, string>; start: string };

/** `setting` is the device's rate or constants, and `hash` makes a 31-bit number of a text. */
export type FirmwareFacts = {
  shape: Shape;
  setting: Setting | undefined;
  coverage?: number;
  epoch: Epoch;
  hash(text: string): number;
};

function pointerToDoubles(name: string, readonly: boolean): Call["parameters"][number] {
  return { name, type: { kind: "pointer", to: "f64", readonly } };
}

const READINGS = pointerToDoubles("readings", true);
const OUT = pointerToDoubles("out", false);
const LOCAL_STEP = { name: "localStep", type: "f64" } as const;
const NO_ARGUMENTS: Call = { parameters: [], returns: "void" };

function linkCalls(linker: Linker, entries: Entries, { stepMinutes }: Shape): EntryNames {
  if (!stepMinutes) {
    linker.called.add("countLocalStep");
    return {
      take: linker.link(entries.take, "takeReadings", { parameters: [READINGS], returns: "boolean" }),
      forecast: linker.link(entries.forecast, "issueForecast", { parameters: [OUT, LOCAL_STEP], returns: "void" }),
    };
  }
  const { set, advance, take, forecast } = wireWallClock(entries, stepMinutes);
  return {
    set: linker.link(set, "setClock", {
      parameters: [
        LOCAL_STEP,
        { name: "aheadMinutes", type: "f64" },
        { name: "holidays", type: "i32" },
        { name: "isDayOff", type: "boolean" },
      ],
      returns: "void",
    }),
    advance: linker.link(advance, "advanceClock", NO_ARGUMENTS),
    take: linker.link(take, "takeReadings", {
      parameters: [READINGS, { name: "degrees", type: "f32" }],
      returns: "boolean",
    }),
    forecast: linker.link(forecast, "issueForecast", {
      parameters: [OUT, { name: "expected", type: { kind: "pointer", to: "f32", readonly: true } }],
      returns: "void",
    }),
  };
}

/** Keeps the definitions that `roots` use, directly or not. */
function selectUsed(roots: string[]): Section[] {
  const pieces = new Map(code.sections.flatMap((section) => section.pieces.map((piece) => [piece.name, piece])));
  const used = new Set(roots);
  for (const name of used) for (const next of pieces.get(name)!.uses) used.add(next);
  return code.sections.map(({ comment, pieces: all }) => ({
    comment,
    pieces: all.filter(({ name }) => used.has(name)),
  }));
}

function declareMember(member: Member): string {
  return `${spellType(member)} ${member.name}[${member.count}];`;
}

function spellType({ element }: Member): string {
  return isRecord(element) ? element.name : declareInC(element, "").trim();
}

/** This is one number of the starting data. */
type Constant = { name: string; type: "i32" | "f32"; value: number };

function listConstants({ shape, setting, epoch }: FirmwareFacts): Constant[] {
  const ofSetting = Object.entries(setting ?? {}).filter(([, value]) => typeof value === "number");
  const ofClock = { phase_minutes: epoch.phaseMinutes, first_summer_minutes: epoch.firstSummerMinutes };
  return [
    ...ofSetting.map(([name, value]) => ({ name, type: "f32" as const, value: value as number })),
    ...Object.entries(shape.stepMinutes ? ofClock : {}).map(([name, value]) => ({ name, type: "i32" as const, value })),
  ] as Constant[];
}

function printStart(agent: Agent, data: Member[], facts: FirmwareFacts): string {
  const arrays = data.map((member) => {
    const { name, element, allocation } = member;
    const items = isRecord(element)
      ? agent.arena.records<object>(allocation!, element.name).map((record) => spellRecord(element, record))
      : Array.from(agent.arena.floats(allocation!), (value) => spellNumber(value, "f32"));
    return spellArray(`${spellType(member)} ${name}`, items);
  });
  const fields = [
    ...data.map(({ name }) => `  .${name} = ${name},`),
    ...listConstants(facts).map(({ name, type, value }) => `  .${name} = ${spellNumber(value, type)},`),
  ];
  return `// This is all that one device starts from. It stays in flash.
#include <math.h>

#include "meter.h"

${arrays.join("\n\n")}

const MeterStart meter_start_data = {
  .identity = ${facts.hash(arrays.join())},
  .first_step = ${facts.epoch.firstStep},
${fields.join("\n")}
};
`;
}

/** `agent` has had no reading yet. Throws `NotPrintable` if firmware cannot run it. */
export function printFirmware(agent: Agent, facts: FirmwareFacts): PrintedFirmware {
  const { shape, setting, coverage, hash } = facts;
  const linker = new Linker(agent.arena, Object.keys(setting ?? {}));
  const { reset, range } = agent.entries;
  const entries = {
    reset: reset && linker.link(reset, "reset", NO_ARGUMENTS),
    ...linkCalls(linker, agent.entries, shape),
    range:
      range &&
      linker.link(range, "writeRange", {
        parameters: ["middle", "low", "high"].map((name) => pointerToDoubles(name, name === "middle")),
        returns: "void",
      }),
  };
  const [state, scratch, lent, flash] = (["state", "scratch", "lent", "start"] as const).map((home) =>
    linker.members.list(home),
  );
  const copied = state.filter(({ element, allocation }) => isRecord(element) && allocation);

  // The header has the records that its structs hold. Every record's name gains a prefix, clear of the user's own.
  const sections = selectUsed([...linker.called, "addToChecksum"]);
  const inHeader = new Set(state.filter(({ element }) => isRecord(element)).map(spellType));
  const pieces = sections.flatMap((section) => section.pieces);
  const withPrefix = (text: string): string =>
    text.replace(new RegExp(`\\b(${[...inHeader].join("|")})\\b`, "g"), "Meter$1");
  const stateLines = state.map(declareMember);
  const header = printHeader({
    shape,
    coverage,
    version: hash(JSON.stringify([shape, stateLines])),
    records: pieces.filter(({ name }) => inHeader.has(name)).map(({ text }) => text),
    start: [
      ...[...flash, ...copied].map((member) => `const ${spellType(member)} *${member.name};`),
      ...listConstants(facts).map(({ name, type }) => `${declareInC(type, name)};`),
    ],
    state: stateLines,
    scratch: scratch.map(declareMember),
    lent: lent.map(declareMember),
  });
  const source = [
    '// This is one firmware, printed from the code that was simulated. meter.h says how to call it.\n#include "meter.h"\n',
    code.primitives,
    joinSections(
      sections.map(({ comment, pieces: all }) => ({ comment, pieces: all.filter(({ name }) => !inHeader.has(name)) })),
    ),
    "// What follows binds the rules and kernels above to this firmware's memory and sizes.\n",
    `${linker.definitions.join("\n\n")}\n`,
    printEntryPoints(
      entries,
      copied.map(({ name }) => name),
    ),
  ].join("\n");
  return {
    library: {
      "meter.h": withPrefix(header),
      "meter.c": withPrefix(source),
      "vectors.h": VECTORS_HEADER,
      "selftest.c": printSelfTest(state, setting !== undefined && "rate" in setting),
    },
    start: withPrefix(printStart(agent, [...flash, ...copied], facts)),
  };
}
