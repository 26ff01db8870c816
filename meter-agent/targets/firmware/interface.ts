// This file prints what a firmware's caller sees: meter.h, and the functions that it declares.
import { issueStride } from "../../device/windows.ts";
import type { Shape } from "../../models/model.ts";

/** Each list has the lines of one struct's members, but for `records`, which are whole definitions. */
export type HeaderParts = { shape: Shape; version: number; coverage?: number } & Record<
  "records" | "start" | "state" | "scratch" | "lent",
  string[]
>;

function indent(lines: string[]): string {
  return lines.map((line) => `\n  ${line}`).join("");
}

/** A firmware that uses its surroundings says which, so that one program can serve any firmware. */
function defineSurroundings({ stepMinutes, holidays, temperature, expected }: Shape): string {
  if (!stepMinutes) return "";
  const inputs = { HOLIDAYS: holidays, TEMPERATURE: temperature ?? expected, EXPECTED: expected };
  const used = Object.entries(inputs).flatMap(([name, isUsed]) => (isUsed ? `\n#define METER_USES_${name} 1` : []));
  return `
/** This firmware keeps the local time. Any METER_USES names another part of a context that it reads. */
#define METER_STEP_MINUTES ${stepMinutes}${used.join("")}`;
}

function printContext({ stepMinutes }: Shape): string {
  const reads = stepMinutes
    ? `A push and the forecast that follows it may share one.
 * With NULL, the meter counts on from the last that it was given. If it has had none, it takes readings for history
 * that commissioning has seen, and a forecast for the first after commissioning.`
    : `This firmware reads only the time of a forecast.
 * With NULL, it counts on from its last forecast, and takes the first for the one that follows commissioning.`;
  const more = [
    "/** The wall clock is this far ahead of standard time: as the step began for a push, and now for a forecast. */",
    "int summer_minutes;",
    "/** Bit d is set for a holiday d days after the day on which the newest reading began. Weekends need no bit. */",
    "unsigned holidays;",
    "/** A forecast may be given the degrees that are expected at each of its METER_HORIZON steps, with NAN for a gap. */",
    "const float *expected;",
  ];
  return `/**
 * This is what the caller knows beside the readings. ${reads}
 */
typedef struct {
  /** This counts the steps of local standard time from 1970 to the end of the newest reading. */
  long long local_step;
  /** This says that the newest reading began on a day off. On a weekday, that is a holiday. */
  bool is_day_off;
  /** This is the step's, in degrees Celsius: as observed, or else as it was expected, or else NAN. */
  float temperature;${indent(stepMinutes ? more : [])}
} MeterContext;`;
}

export function printHeader({ shape, version, coverage, records, start, state, scratch, lent }: HeaderParts): string {
  const defined = coverage
    ? `\n/** The range around a forecast is meant to hold this share of the readings. */\n#define METER_COVERAGE ${coverage}`
    : "";
  const ends = coverage
    ? [
        "/** These are the ends of each value's range. */",
        ...["low", "high"].map((end) => `double ${end}[METER_CHANNELS * METER_HORIZON];`),
      ]
    : [];
  return `// This is a meter that forecasts its load. It uses no heap and no global variables, so any number can run at once.
// Call meter_start once, meter_push for every step, and meter_forecast whenever a forecast is wanted.
#ifndef METER_H
#define METER_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define METER_CHANNELS ${shape.channels}
/** A forecast is of METER_HORIZON steps, begins METER_LEAD steps on, and is due every METER_ISSUE_EVERY steps. */
#define METER_HORIZON ${shape.horizon}
#define METER_LEAD ${shape.lead ?? 0}
#define METER_ISSUE_EVERY ${issueStride(shape)}${defined}${defineSurroundings(shape)}
/** This changes with the layout of a saved state. */
#define METER_STATE_VERSION ${version}

/** The code needs an int of 32 bits, and this type cannot be made without one. */
typedef char MeterNeedsInt32[sizeof(int) == 4 ? 1 : -1];

${records.join("\n\n")}

/** This is all that a device starts from. Its start.c defines one, which must last as long as the meter. */
typedef struct {
  /** This tells one device's saved states from another's. */
  int identity;
  /** Commissioning ended at this local step. */
  long long first_step;${indent(start)}
} MeterStart;

extern const MeterStart meter_start_data;

${printContext(shape)}

/** This takes a forecast. Any members after its values are room that is borrowed during the call. */
typedef struct {
  /** These are [METER_CHANNELS][METER_HORIZON], in the meters' own units. */
  double values[METER_CHANNELS * METER_HORIZON];${indent([...ends, ...lent])}
} MeterForecast;

/** This is all that lasts from one call to the next. */
typedef struct {
  int checksum;
  int version;${indent(state)}
} MeterState;

/** This is all of a device's RAM. Only the functions below should change it. */
typedef struct {
  MeterState state;
  const MeterStart *start;
  MeterForecast *lent;${indent(scratch)}
} Meter;

/** Starts from the checkpoint, with no readings held. */
void meter_start(Meter *meter, const MeterStart *start);

/**
 * Takes the next step's reading of each channel, with NAN for a missing one. If they complete a window, the meter learns
 * from it before this returns. Returns whether the model was updated. The context may be NULL.
 */
bool meter_push(Meter *meter, const double readings[METER_CHANNELS], const MeterContext *context);

/** Forecasts from the readings so far. It may be called at any step. The context may be NULL. */
void meter_forecast(Meter *meter, const MeterContext *context, MeterForecast *forecast);

/** Seals the state with its checksum, and returns the bytes to keep. They stay valid until the meter's next call. */
const void *meter_save(Meter *meter, size_t *size);

/**
 * Goes on from saved bytes, in place of meter_start. It returns false, and changes nothing, if they are cut short,
 * damaged, or of another firmware or device.
 */
bool meter_restore(Meter *meter, const MeterStart *start, const void *saved, size_t size);

#ifdef __cplusplus
}
#endif

#endif
`;
}

/** These name the wired routines. A firmware that keeps the local time can `set` and `advance` its clock. */
export type EntryNames = Record<"take" | "forecast", string> &
  Partial<Record<"reset" | "range" | "set" | "advance", string>>;

/** Gives what stands before the entry points, and the statements of a push and of a forecast. device/context.ts does the same. */
function passContext({ take, forecast, set, advance }: EntryNames): {
  before: string;
  push: string[];
  issue: string[];
} {
  if (!set) {
    return {
      before: "",
      push: ["(void)context;", `return ${take}(meter, readings);`],
      issue: [
        "const double counted = countLocalStep(meter->state.clock, (double)meter->start->first_step);",
        `${forecast}(meter, forecast->values, context ? (double)context->local_step : counted);`,
      ],
    };
  }
  return {
    before: `static void tellTime(Meter *meter, const MeterContext *context) {
  const double ahead = (double)meter->start->phase_minutes + context->summer_minutes;
  ${set}(meter, (double)context->local_step, ahead, (int)context->holidays, context->is_day_off);
}

`,
    push: [
      "if (context) tellTime(meter, context);",
      `else ${advance}(meter);`,
      `return ${take}(meter, readings, context ? context->temperature : NAN);`,
    ],
    issue: [
      "const MeterContext first = {meter->start->first_step, false, NAN, meter->start->first_summer_minutes, 0, NULL};",
      "if (context || !meter->state.wallClock->isSet) tellTime(meter, context ? context : &first);",
      `${forecast}(meter, forecast->values, context ? context->expected : NULL);`,
    ],
  };
}

/** `copied` are the members that start as a copy of the starting data's. */
export function printEntryPoints(entries: EntryNames, copied: string[]): string {
  const { before, push, issue } = passContext(entries);
  const copies = copied.map((name) => `memcpy(meter->state.${name}, start->${name}, sizeof meter->state.${name});`);
  return `${before}void meter_start(Meter *meter, const MeterStart *start) {
  memset(meter, 0, sizeof *meter);
  meter->start = start;
  meter->state.version = METER_STATE_VERSION;${indent([...copies, ...(entries.reset ? [`${entries.reset}(meter);`] : [])])}
}

bool meter_push(Meter *meter, const double readings[METER_CHANNELS], const MeterContext *context) {${indent(push)}
}

void meter_forecast(Meter *meter, const MeterContext *context, MeterForecast *forecast) {
  meter->lent = forecast;${indent(issue)}
  meter->lent = NULL;${indent(entries.range ? [`${entries.range}(meter, forecast->values, forecast->low, forecast->high);`] : [])}
}

static int readWord(const void *bytes, size_t offset) {
  int word;
  memcpy(&word, (const char *)bytes + offset, sizeof word);
  return word;
}

/** The checksum covers the device's identity, and all of a state after the checksum itself. */
static int checkState(const MeterStart *start, const void *state) {
  int checksum = addToChecksum(0, start->identity);
  for (size_t at = sizeof checksum; at < sizeof(MeterState); at += sizeof checksum) {
    checksum = addToChecksum(checksum, readWord(state, at));
  }
  return checksum;
}

const void *meter_save(Meter *meter, size_t *size) {
  meter->state.checksum = checkState(meter->start, &meter->state);
  *size = sizeof meter->state;
  return &meter->state;
}

bool meter_restore(Meter *meter, const MeterStart *start, const void *saved, size_t size) {
  if (size != sizeof meter->state) return false;
  if (readWord(saved, offsetof(MeterState, version)) != METER_STATE_VERSION) return false;
  if (readWord(saved, offsetof(MeterState, checksum)) != checkState(start, saved)) return false;
  memmove(&meter->state, saved, size);
  meter->start = start;
  return true;
}
`;
}
