// This feeds a firmware that uses its surroundings, one record of standard input for each step. It writes the forecast
// that follows each step whose record asks for one, and then moves the state to the other of two meters.
#include <stdio.h>
#include <string.h>

#include "meter.h"

typedef struct {
  double reading, local_step, summer_minutes, holidays, temperature, asks;
  double expected[METER_HORIZON];
} Record;

static Meter meters[2];
static MeterForecast forecast;

int main(void) {
  Meter *meter = meters;
  Record record;
  float expected[METER_HORIZON];
  meter_start(meter, &meter_start_data);
  while (fread(&record, sizeof record, 1, stdin) == 1) {
    for (int at = 0; at < METER_HORIZON; at++) expected[at] = (float)record.expected[at];
    const MeterContext context = {
      .local_step = (long long)record.local_step,
      .summer_minutes = (int)record.summer_minutes,
      .holidays = (unsigned)record.holidays,
      .temperature = (float)record.temperature,
      .expected = expected,
    };
    meter_push(meter, &record.reading, &context);
    if (record.asks == 0) continue;
    meter_forecast(meter, &context, &forecast);
    fwrite(forecast.values, sizeof forecast.values, 1, stdout);
    size_t size;
    const void *saved = meter_save(meter, &size);
    meter = meter == meters ? meters + 1 : meters;
    memset(meter, 0xff, sizeof *meter);
    if (!meter_restore(meter, &meter_start_data, saved, size)) return 1;
  }
  return 0;
}
