"""Forecasts a fleet as a utility's head end would: one LightGBM model on every meter's readings, refitted each month.

Its argument is a folder that head-end.js has filled. Every array there is [meters, days, 24], and each day is forecast
from the midnight that starts it. The trees' settings are common ones, and were not searched.
"""
import json
import resource
import sys
import time
from pathlib import Path

import lightgbm
import numpy as np

HOURS = 24
REFIT_DAYS = 30
MOST_ROWS = 1_000_000
TREE_COUNT = 400
SETTINGS = dict(objective="huber", alpha=1.5, learning_rate=0.07, num_leaves=127, min_data_in_leaf=100,
                feature_fraction=0.7, max_bin=127, seed=0, verbose=-1)
# A day's features need the eight days before it. Longer lags fall back on the first day.
FIRST_DAY = 8


def fill_gaps(table):
    """Gives a gap the last value before it, and a leading gap the first value."""
    series = table.reshape(len(table), -1)
    known = ~np.isnan(series)
    source = np.maximum.accumulate(np.where(known, np.arange(series.shape[1]), known.argmax(1)[:, None]), axis=1)
    return np.take_along_axis(series, source, 1).reshape(table.shape)


class HeadEnd:
    def __init__(self, folder):
        self.facts = json.loads((folder / "fleet.json").read_text())
        shape = (len(self.facts["sites"]), len(self.facts["weekdays"]), HOURS)
        tables = {path.stem: np.fromfile(path, np.float32).reshape(shape) for path in folder.glob("*.f32")}
        self.real = ~np.isnan(tables["load"])
        self.load = fill_gaps(tables["load"])
        self.day_means = self.load.mean(2)
        self.holidays = tables.get("holidays")
        self.degrees = fill_gaps(tables["temperature"]) if "temperature" in tables else None

    def describe(self, meter, day, hour):
        """Returns each row's features, and the level that its target is relative to. Only holidays are known ahead."""
        def earlier(table, days, at=hour):
            return table[meter, np.maximum(day - days, 0), at]

        load = self.load
        last_week = np.stack([earlier(load, days) for days in range(1, 8)])
        same_weekday = np.stack([earlier(load, 7 * weeks) for weeks in range(1, 5)])
        day_means = np.stack([self.day_means[meter, day - days] for days in range(1, 8)])
        newest, second_newest = earlier(load, 1, HOURS - 1), earlier(load, 1, HOURS - 2)
        level = last_week.mean(0)
        heights = [
            *last_week, last_week.min(0), last_week.max(0),
            *same_weekday[1:], same_weekday.mean(0), np.median(same_weekday, 0),
            earlier(load, 1, np.minimum(hour + 1, HOURS - 1)), earlier(load, 1 + (hour == 0), (hour - 1) % HOURS),
            newest, second_newest, day_means[0], day_means.mean(0),
        ]
        columns = [level, *(height - level for height in heights)]
        columns += [newest - second_newest, last_week[0] - earlier(load, 8)]
        columns += [newest - earlier(load, 1 + days, HOURS - 1) for days in (1, 7, 14)]
        columns += [hour, meter, np.take(self.facts["sites"], meter)]
        columns += [np.take(self.facts[name], day) for name in ("weekdays", "daysOfYear")]
        if self.holidays is not None:
            columns += [earlier(self.holidays, days) for days in (0, 1, 7)]
        if self.degrees is not None:
            now = earlier(self.degrees, 1, HOURS - 1)
            columns += [now, earlier(self.degrees, 1)]
            columns += [now - earlier(self.degrees, 1 + days, HOURS - 1) for days in (1, 7)]
        return np.array(columns, np.float32).T, level

    def fit(self, end_day, random):
        known = np.argwhere(self.real[:, FIRST_DAY:end_day]) + (0, FIRST_DAY, 0)
        rows = tuple(known[np.sort(random.choice(len(known), min(MOST_ROWS, len(known)), replace=False))].T)
        features, level = self.describe(*rows)
        return lightgbm.train(SETTINGS, lightgbm.Dataset(features, self.load[rows] - level), TREE_COUNT)

    def forecast(self):
        """Returns the forecasts of the test's days."""
        meters, days, _ = self.load.shape
        random = np.random.default_rng(0)
        months = []
        for start in range(self.facts["firstTestDay"], days, REFIT_DAYS):
            model = self.fit(start, random)
            meter, ahead, hour = np.indices((meters, min(REFIT_DAYS, days - start), HOURS)).reshape(3, -1)
            features, level = self.describe(meter, start + ahead, hour)
            months.append((level + model.predict(features)).reshape(meters, -1, HOURS))
        return np.concatenate(months, axis=1)


if __name__ == "__main__":
    began, folder = time.perf_counter(), Path(sys.argv[1])
    HeadEnd(folder).forecast().astype(np.float32).tofile(folder / "forecasts")
    usage = resource.getrusage(resource.RUSAGE_SELF)
    print(json.dumps({
        "version": lightgbm.__version__,
        "seconds": time.perf_counter() - began,
        "cpuSeconds": usage.ru_utime + usage.ru_stime,
        "peakBytes": usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024),
    }))
