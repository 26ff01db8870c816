// This file sets the conditioner up for a device's channels, and runs whole series through it. rules/ has its logic.
import { records } from "#built";
import { type Allocation, UNLIMITED } from "../program/budget.ts";
import { Arena } from "../targets/wasm/arena.ts";
import { kernels } from "../targets/wasm/kernels.ts";
import type { Viewed } from "../targets/wasm/records.ts";
import { countAsGap } from "./rules/conditioner.ts";
import type { Channel, Sizes } from "./rules/records.ts";
import type { Screen } from "./rules/screen.ts";
import type { Series } from "./series.ts";

/** Real readings have been seen from `low` to `high`. One that lies more than `reach` outside those is wild. */
export type Range = { low: number; high: number; reach: number };

/** A channel has a `range` if its readings are screened. */
export type Scale = { mean: number; deviation: number; range?: Range };

export type Conditioner = { channels: Viewed<Viewed<Channel>[]>; screens: Viewed<Viewed<Screen>[]> | null };

export function listConditionerNeeds(channels: number, screens: boolean): Allocation[] {
  return [
    { name: "conditioner", kind: "buffers", bytes: channels * records.Channel.bytes },
    { name: "screen", kind: "buffers", bytes: screens ? channels * records.Screen.bytes : 0 },
  ];
}

export function startConditioner(arena: Arena, scales: Scale[]): Conditioner {
  const channels = arena.records<Channel>("conditioner", "Channel");
  const screens = arena.records<Screen>("screen", "Screen");
  for (const [at, { mean, deviation, range }] of scales.entries()) {
    Object.assign(channels[at], { mean, deviation, previous: Number.NaN, filling: Number.NaN });
    // An agent that is being restored has no range until its state is read.
    if (screens.length > 0) Object.assign(screens[at], range);
  }
  return { channels, screens: screens.length > 0 ? screens : null };
}

/** Runs whole channels, all of one length, through a conditioner. It screens them if it has a `levelAfter`. */
export function condition(
  readings: Float64Array[],
  scales: Scale[],
  stuckAfter: number | null,
  levelAfter = 0,
): Series {
  const { length } = readings[0];
  const size = readings.length * length;
  const series = { values: new Float32Array(size), real: new Float32Array(size), length };
  const rows = Object.entries({
    sizes: records.Sizes.bytes,
    readings: 8 * length,
    values: 4 * length,
    real: 4 * length,
  });
  const needs = rows.map(([name, bytes]): Allocation => ({ name, kind: "buffers", bytes }));
  const arena = new Arena([...needs, ...listConditionerNeeds(scales.length, levelAfter > 0)], UNLIMITED);
  const { channels, screens } = startConditioner(arena, scales);
  const [sizes] = arena.records<Sizes>("sizes", "Sizes");
  Object.assign(sizes, { length, stuckAfter: stuckAfter ?? 0, levelAfter });
  const [row, values, real] = [arena.view("readings", Float64Array), arena.floats("values"), arena.floats("real")];
  for (const [at, given] of readings.entries()) {
    row.set(given);
    const screen = screens?.[at].byteOffset ?? 0;
    kernels.conditionRow(
      sizes.byteOffset,
      channels[at].byteOffset,
      screen,
      values.byteOffset,
      real.byteOffset,
      row.byteOffset,
    );
    series.values.set(values, at * length);
    series.real.set(real, at * length);
  }
  arena.release();
  return series;
}

/** Returns 1 for each reading that is neither missing nor stuck. */
export function realReadings(readings: Float64Array, stuckAfter: number | null): Float32Array {
  const real = new Float32Array(readings.length);
  const channel = { mean: 0, deviation: 1, previous: Number.NaN, repeats: 0, filling: Number.NaN };
  const limit = stuckAfter ?? 0;
  for (let step = 0; step < readings.length; step++) real[step] = countAsGap(channel, limit, readings[step]) ? 0 : 1;
  return real;
}

/** Returns the mean and population standard deviation of the real readings. */
export function measureScale(readings: Float64Array, real: Float32Array): Scale {
  let count = 0;
  let sum = 0;
  for (let step = 0; step < readings.length; step++) {
    if (!real[step]) continue;
    count++;
    sum += readings[step];
  }
  const mean = sum / count;
  let squares = 0;
  for (let step = 0; step < readings.length; step++) {
    if (real[step]) squares += (readings[step] - mean) * (readings[step] - mean);
  }
  return { mean, deviation: Math.sqrt(squares / count) };
}
