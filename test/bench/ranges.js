// `npm run bench -- ranges` sets the adaptive range beside one that is fixed at commissioning, around the same forecasts.
import { mean } from "../../common/statistics.ts";
import { readPrepared, readTruth } from "../../coordinator/execution/tasks/readings.ts";
import { loadFleets } from "../../coordinator/pipeline/fleet/fleet.ts";
import { expandCells } from "../../coordinator/scenario/cells.ts";
import { parseScenario } from "../../coordinator/scenario/scenario.ts";
import { UNLIMITED } from "../../meter-agent/program/budget.ts";
import { calibrateRange } from "../../simulator/commissioning/calibration.ts";
import { fit, usualFit } from "../../simulator/commissioning/fitting.ts";
import { RangeScorer } from "../../simulator/replay/range-scorer.ts";
import { replay } from "../../simulator/replay/replay.ts";

const COVERAGE = 0.8;

/** Returns the scores of both ranges for one device. The fixed one is each step's quantile of its validation misses. */
function scoreDevice(history, truth, protocol, model) {
  const firmware = usualFit(model);
  const misses = Array.from({ length: protocol.horizon }, () => []);
  const { range } = calibrateRange(history, {}, { protocol, firmware }, (origin, forecast) => {
    for (const [step, value] of forecast.entries())
      if (history.series.real[origin + step]) misses[step].push(Math.abs(history.readings[0][origin + step] - value));
  });
  const reaches = misses.map(
    (sizes) => sizes.sort((a, b) => a - b)[Math.min(sizes.length, Math.ceil(COVERAGE * (sizes.length + 1))) - 1],
  );
  const canExport = history.readings[0].some((reading) => reading < 0);
  const fixed = new RangeScorer(truth, COVERAGE);
  const { checkpoint } = fit(history, { protocol, settings: firmware });
  const spec = { protocol, firmware, budget: UNLIMITED, order: "clean", newestTrained: 0, range };
  const { result } = replay(truth, checkpoint, spec, (origin, forecast) =>
    fixed.add(origin, {
      low: forecast.map((value, step) => Math.max(value - reaches[step], canExport ? -Infinity : Math.min(value, 0))),
      high: forecast.map((value, step) => value + reaches[step]),
    }),
  );
  return { adaptive: result.rangeScores, fixed: fixed.scores() };
}

export async function benchRanges({ fleetFile }) {
  const written = { files: [fleetFile], model: "ridge", lookback: "7d", coverage: COVERAGE };
  const { fleets, readings } = await loadFleets(expandCells(parseScenario(written)));
  const [{ devices, protocol, scenario }] = fleets;
  const blobs = { get: async (hash) => readings.get(hash)() };
  const scores = [];
  for (const { ref, future, futureSurroundings } of devices) {
    const history = { id: ref.id, ...(await readPrepared(ref, protocol, blobs)) };
    const truth = await readTruth(ref, future, protocol, blobs, futureSurroundings);
    scores.push(scoreDevice(history, truth, protocol, scenario.model));
  }
  // A meter with no real reading in validation has no fixed range.
  const paired = scores.filter(({ fixed }) => Number.isFinite(fixed.intervalScore));
  const describe = (kind, among) => ({
    meters: among.length,
    coverage: mean(among.map((one) => one[kind].coverage)),
    "within 3 points": among.filter((one) => Math.abs(one[kind].coverage - 100 * COVERAGE) <= 3).length,
    "interval score": mean(among.map((one) => one[kind].intervalScore)),
  });
  console.table({
    "adaptive, all": describe("adaptive", scores),
    adaptive: describe("adaptive", paired),
    fixed: describe("fixed", paired),
  });
  const wins = paired.filter(({ adaptive, fixed }) => adaptive.intervalScore < fixed.intervalScore).length;
  console.log(`The adaptive range has the better score on ${wins} of ${paired.length} meters.`);
}
