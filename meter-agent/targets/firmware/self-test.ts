// This file prints a firmware's self-test, and a device's vectors as its data.
import { compact } from "../../../common/format.ts";
import type { Context } from "../../device/context.ts";
import type { Member } from "./members.ts";
import { spellArray, spellNumber } from "./spelling.ts";

/** A test may multiply all of a device's allocations of one kind by a factor, or by NaN if that is null. */
export type Spoil = { kind: (typeof SPOILED)[number]; factor: number | null };

const SPOILED = ["weights", "state"] as const;

/** A forecast follows `after` readings, `updates` updates and any `spoil`. `tolerance` is in each channel's unit. */
export type Expected = {
  after: number;
  updates: number;
  spoil?: Spoil;
  /** Only a device that uses its surroundings has this. Null is no context. */
  context?: Context | null;
  tolerance: number[];
  values: number[][];
  /** A device that has a range has these ends of it. */
  low?: number[][];
  high?: number[][];
};

/**
 * A scene starts a new device, at its own `rate` if it has one. Its `readings` are [steps][channels], with null for a gap.
 * Any `contexts` go with them.
 */
export type Scene = {
  name: string;
  rate?: number;
  readings: (number | null)[][];
  contexts?: (Context | null)[];
  forecasts: Expected[];
};

export const VECTORS_HEADER = `// These are the types of a device's test vectors, which its vectors.c defines. vectors.json has the same.
#ifndef METER_VECTORS_H
#define METER_VECTORS_H

#include "meter.h"

typedef enum { SPOIL_NOTHING, ${SPOILED.map((kind) => `SPOIL_${kind.toUpperCase()}`).join(", ")} } Spoil;

/** A forecast follows so many readings and updates. Just before it, any spoiled tensors are multiplied by the factor. */
typedef struct {
  int after;
  int updates;
  Spoil spoil;
  float factor;
  /** This is NULL where the device is to count on. */
  const MeterContext *context;
  double tolerance[METER_CHANNELS];
  double values[METER_CHANNELS * METER_HORIZON];
#ifdef METER_COVERAGE
  double low[METER_CHANNELS * METER_HORIZON];
  double high[METER_CHANNELS * METER_HORIZON];
#endif
} Expected;

/** A scene starts a new device. Its rate replaces the device's own, unless it is NAN. */
typedef struct {
  const char *name;
  float rate;
  const double *readings;
  /** Each push has one of these, unless this is NULL. */
  const MeterContext *const *contexts;
  const Expected *forecasts;
  int forecast_count;
} Scene;

extern const Scene meter_scenes[];
extern const int meter_scene_count;

#endif
`;

function spellContext(context: Context | null | undefined): string {
  if (!context) return "NULL";
  const spell = (degrees: number | null | undefined): string => spellNumber(degrees ?? Number.NaN, "f32");
  const { localStep, isDayOff = false, temperature, summerMinutes, holidays, expected } = context;
  const ahead = expected ? `(const float[]){${expected.map(spell).join(", ")}}` : "NULL";
  return `&(const MeterContext){${localStep}, ${isDayOff}, ${spell(temperature)}, ${summerMinutes}, ${holidays}u, ${ahead}}`;
}

export function printVectors(scenes: Scene[]): string {
  const spell = (value: number | null): string => spellNumber(value ?? Number.NaN, "f64");
  const arrays = scenes.flatMap(({ readings, contexts, forecasts }, at) => {
    const expected = forecasts.map(({ after, updates, spoil, context, tolerance, values, low, high }) => {
      const lists = compact([tolerance, values, low, high]).map((list) => `{${list.flat().map(spell).join(", ")}}`);
      const spoiling = `SPOIL_${spoil?.kind.toUpperCase() ?? "NOTHING"}, ${spellNumber(spoil ? (spoil.factor ?? Number.NaN) : 1, "f32")}`;
      return `{${after}, ${updates}, ${spoiling}, ${spellContext(context)}, ${lists.join(", ")}}`;
    });
    return [
      spellArray(`double readings${at}`, readings.flat().map(spell)),
      ...(contexts ? [spellArray(`MeterContext *const contexts${at}`, contexts.map(spellContext))] : []),
      spellArray(`Expected forecasts${at}`, expected),
    ];
  });
  const rows = scenes.map(
    ({ name, rate = Number.NaN, contexts, forecasts }, at) =>
      `  {"${name}", ${spellNumber(rate, "f32")}, readings${at}, ${contexts ? `contexts${at}` : "NULL"}, forecasts${at}, ${forecasts.length}},`,
  );
  return `// These are one device's test vectors. Only the self-test needs them.
#include <math.h>

#include "vectors.h"

${arrays.join("\n\n")}

const Scene meter_scenes[] = {
${rows.join("\n")}
};
const int meter_scene_count = ${scenes.length};
`;
}

export function printSelfTest(state: Member[], hasRate: boolean): string {
  const spoils = SPOILED.flatMap((kind) =>
    state
      .filter((member) => member.kind === kind)
      .map(
        ({ name, count }) =>
          `\n  for (int at = 0; expected->spoil == SPOIL_${kind.toUpperCase()} && at < ${count}; at++) meter.state.${name}[at] *= expected->factor;`,
      ),
  );
  return `// This plays a device's vectors through its firmware. It prints one line, and returns 0 if they all pass.
#include <math.h>
#include <stdio.h>

#include "vectors.h"

// With METER_PROBE, two functions of the caller's are told of each call to the firmware, and may count its cost.
enum { FORECAST, UPDATE, PUSH, OTHER };
#ifdef METER_PROBE
void probe_begin(void);
void probe_end(int what);
#else
#define probe_begin() ((void)0)
#define probe_end(what) ((void)(what))
#endif

static Meter meter;
static MeterStart start;
static MeterForecast forecast;

static void spoil(const Expected *expected) {${spoils.join("") || "\n  (void)expected;"}
}

/** A saved state must be refused if it is cut short or has one bit changed, and must otherwise be taken back. */
static bool survivesSaving(void) {
  size_t size;
  probe_begin();
  unsigned char *saved = (unsigned char *)meter_save(&meter, &size);
  probe_end(OTHER);
  saved[size - 1] ^= 1;
  const bool tookDamaged = meter_restore(&meter, &start, saved, size);
  saved[size - 1] ^= 1;
  const bool tookShort = meter_restore(&meter, &start, saved, size - 1);
  probe_begin();
  const bool tookWhole = meter_restore(&meter, &start, saved, size);
  probe_end(OTHER);
  return tookWhole && !tookDamaged && !tookShort;
}

/** Returns what is wrong with the forecast, or NULL. */
static const char *judge(const Expected *expected, int updates) {
  if (updates != expected->updates) return "has had another number of updates";
  for (int at = 0; at < METER_CHANNELS * METER_HORIZON; at++) {
    const double tolerance = expected->tolerance[at / METER_HORIZON];
    if (!(fabs(forecast.values[at] - expected->values[at]) <= tolerance)) return "is off";
#ifdef METER_COVERAGE
    if (!(fabs(forecast.low[at] - expected->low[at]) <= tolerance)) return "has a range whose low end is off";
    if (!(fabs(forecast.high[at] - expected->high[at]) <= tolerance)) return "has a range whose high end is off";
#endif
  }
  return NULL;
}

static bool play(const Scene *scene) {
  int step = 0, updates = 0;
  start = meter_start_data;${hasRate ? "\n  if (!isnan(scene->rate)) start.rate = scene->rate;" : ""}
  probe_begin();
  meter_start(&meter, &start);
  probe_end(OTHER);
  for (int at = 0; at < scene->forecast_count; at++) {
    const Expected *expected = &scene->forecasts[at];
    for (; step < expected->after; step++) {
      const MeterContext *context = scene->contexts ? scene->contexts[step] : NULL;
      probe_begin();
      const bool updated = meter_push(&meter, &scene->readings[step * METER_CHANNELS], context);
      probe_end(updated ? UPDATE : PUSH);
      updates += updated;
    }
    spoil(expected);
    probe_begin();
    meter_forecast(&meter, expected->context, &forecast);
    probe_end(FORECAST);
    const char *fault = judge(expected, updates);
    if (!fault && scene == meter_scenes && at == 1 && !survivesSaving()) fault = "is followed by a failure to save and restore";
    if (fault) {
      printf("Failed: in the scene \\"%s\\", the forecast after %d readings %s.\\n", scene->name, step, fault);
      return false;
    }
  }
  return true;
}

int main(void) {
  int forecasts = 0;
  for (int at = 0; at < meter_scene_count; at++) {
    if (!play(&meter_scenes[at])) return 1;
    forecasts += meter_scenes[at].forecast_count;
  }
  printf("Passed: %d forecasts in %d scenes.\\n", forecasts, meter_scene_count);
  return 0;
}
`;
}
