// This feeds a firmware the float64 readings on standard input, and writes each due forecast from the step that its
// first argument names. A second gives the local step of the first reading.
// It moves the state to the other of two meters every week.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "meter.h"

static Meter meters[2];
static MeterForecast forecast;

int main(int count, char **words) {
  const int first = count > 1 ? atoi(words[1]) : 0;
  const int start = count > 2 ? atoi(words[2]) : 0;
  Meter *meter = meters;
  double readings[METER_CHANNELS];
  meter_start(meter, &meter_start_data);
  for (int step = 0; fread(readings, sizeof readings, 1, stdin) == 1; step++) {
    if (step >= first && (step - first) % METER_ISSUE_EVERY == 0) {
      const MeterContext context = {start + step, false, 0};
      meter_forecast(meter, &context, &forecast);
      fwrite(forecast.values, sizeof forecast.values, 1, stdout);
    }
    meter_push(meter, readings, NULL);
    if (step % 168 != 0) continue;
    size_t size;
    const void *saved = meter_save(meter, &size);
    Meter *other = meter == meters ? meters + 1 : meters;
    memset(other, 0xff, sizeof *other);
    if (!meter_restore(other, &meter_start_data, saved, size)) return 1;
    meter = other;
  }
  return 0;
}
