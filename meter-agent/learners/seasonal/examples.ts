// The fleet's network is trained like any model, on a series in which each row of inputs is followed by its target.
import { measureNetworkUnit, NETWORK_INPUTS } from "../../device/seasonal/features.ts";
import type { Track } from "../../device/seasonal/records.ts";
import type { TrainingSeries } from "../../targets/trainer.ts";
import type { FitHistory } from "../learner.ts";
import { passOver } from "./fit.ts";
import { layOut } from "./layout.ts";
import { USUAL_RATE } from "./seasonal.ts";

const WIDTH = NETWORK_INPUTS + 1;
/** A target is held within this many of the network's units of the weekly profile, so that a few wild days cannot steer the network. */
const TARGET_LIMIT = 3;

/** `rows` are the origins in `series` of the rows that have a real target, in the order of the history's origins. */
export function listExamples(history: FitHistory): { series: TrainingSeries; rows: Int32Array } {
  const layout = layOut("seasonal", "full", history.shape);
  const { channels, rows, horizon, lead } = layout.sizes;
  const { values: readings, real, length } = history.series;
  const values = new Float32Array(history.origins.length * channels * rows * WIDTH);
  let filled = 0;
  let tracks: Track[] | undefined;
  let examples: Float32Array | undefined;
  passOver(layout, history, {
    rate: USUAL_RATE,
    discount: 1,
    keepsExamples: true,
    onForecast(origin, arena) {
      tracks ??= arena.records<Track>("tracks", "Track");
      examples ??= arena.floats("examples");
      for (let row = 0; row < channels * rows; row++) {
        const step = Math.floor(((row % rows) * horizon + (horizon >> 1)) / rows);
        const place = Math.floor(row / rows) * length + origin + lead + step;
        if (real[place] === 0) continue;
        const unit = measureNetworkUnit(tracks[Math.floor(row / rows)].profileMiss);
        values.set(examples.subarray(row * WIDTH, (row + 1) * WIDTH), filled);
        filled += WIDTH;
        values[filled - 1] = Math.min(
          Math.max((readings[place] - values[filled - 1]) / unit, -TARGET_LIMIT),
          TARGET_LIMIT,
        );
      }
    },
    finish() {},
  });
  return {
    series: {
      values: values.subarray(0, filled),
      real: new Float32Array(filled).fill(1),
      trained: new Int32Array(filled).fill(1),
      length: filled,
    },
    rows: new Int32Array(filled / WIDTH).map((_, row) => row * WIDTH + NETWORK_INPUTS),
  };
}
