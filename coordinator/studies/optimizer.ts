// `study optimizer` runs each optimizer at the shared rate, at its rehearsed one, and at the oracle's.

import { formatFirmware } from "../../common/format.ts";
import { mean, median } from "../../common/statistics.ts";
import { listRates } from "../../meter-agent/learners/network-learner.ts";
import { optimizers } from "../../meter-agent/registry.ts";
import { BENEFIT, benefitByArm, type Figure } from "../../reports/charts/figure.ts";
import { gained, versus } from "../../reports/phrases.ts";
import { TIE_POINTS } from "../../reports/results.ts";
import type { ArmSummary, Row } from "../../reports/summary.ts";
import { accuracyOf, identityOf } from "../../reports/tables/breakdowns.ts";
import { keptInPhase } from "../../simulator/commissioning/warmup.ts";
import type { ProbeResult } from "../../simulator/replay/probes.ts";
import type { RunTasks } from "../execution/run-tasks.ts";
import { snapshotOf, tuneFleet, warmUpFleet } from "../pipeline/commission/commission.ts";
import { type Commissioned, deployFleet, refuseMisfits, refuseSolved } from "../pipeline/deploy/deploy.ts";
import type { Fleet } from "../pipeline/fleet/fleet.ts";
import { armMaker, oracleRate, type Replayed, replayArms } from "../pipeline/replay/replay-arms.ts";
import { explainNoAdapting } from "../pipeline/results/notes.ts";
import { type Measured, StudyResults } from "../pipeline/results/study-results.ts";
import type { Study } from "./study.ts";

const READINGS = ["shared", "tuned", "oracle"];

/** `drift` is the static test error ÷ the static validation error. */
type Probes = ProbeResult & { drift: number | null };

async function sweep(
  fleet: Fleet,
  warmed: Commissioned[],
  optimizer: string,
  run: RunTasks,
  isPortrayed: boolean,
): Promise<Replayed[]> {
  const { adapt, rates } = fleet.scenario;
  const arm = armMaker(fleet, await tuneFleet(fleet, deployFleet(fleet, warmed, { subset: adapt, optimizer }), run));
  const fixed = listRates(optimizer, rates).map((rate) => arm({ optimizer, at: rate }, { rate }));
  const rehearsed = arm({ optimizer, kind: "tuned" }, "tuned");
  const [shared, tuned, ...swept] = await replayArms(
    arm("static", "static"),
    [arm({ optimizer, kind: "shared" }, "shared"), rehearsed, ...fixed],
    run,
    isPortrayed ? rehearsed.name : undefined,
  );
  return [shared, tuned, oracleRate({ optimizer, kind: "oracle" }, [...swept, shared]), ...swept];
}

async function probe(
  { protocol }: Fleet,
  { ref, future, warmup }: Commissioned,
  staticMse: number,
  run: RunTasks,
): Promise<Probes> {
  if (!warmup) return { noise: null, gradientCosine: null, drift: null };
  const [probed] = await run("probe", [
    { kind: "probe", device: ref, spec: { protocol }, snapshot: snapshotOf(warmup), future },
  ]);
  const validation = (keptInPhase(warmup) ?? warmup.curve.find(({ steps }) => steps === warmup.steps))?.error;
  return { ...probed, drift: validation ? staticMse / validation : null };
}

async function measure(fleet: Fleet, names: string[], run: RunTasks): Promise<Measured & { probes: Probes[] }> {
  const devices = await warmUpFleet(fleet, deployFleet(fleet), run);
  const frozen = armMaker(fleet, devices)("static", "static");
  const replaying = [
    replayArms(frozen, [frozen], run),
    ...names.map((name, at) => sweep(fleet, devices, name, run, at === 0)),
  ];
  const arms = (await Promise.all(replaying)).flat();
  const probes = await Promise.all(devices.map((device, at) => probe(fleet, device, arms[0].results[at].mse, run)));
  return { devices, arms, probes };
}

/** Lists the arm of each optimizer at one reading of the rate. */
function armsAt(reading: string, names: string[], studyResults: StudyResults): ArmSummary[] {
  return names.map((optimizer) => studyResults.arm({ optimizer, kind: reading }));
}

/** Says, for each optimizer, whether it has the lowest error on each device. A tie is a win for all in it. */
function winsAt(reading: string, names: string[], studyResults: StudyResults): boolean[][] {
  const arms = armsAt(reading, names, studyResults);
  const benefits = arms.map(({ name }) => studyResults.results(name).map(({ benefit }) => benefit));
  return benefits.map((ofOne) =>
    ofOne.map((benefit, at) => benefits.every((other) => benefit >= other[at] - TIE_POINTS)),
  );
}

function readingRows(names: string[], studyResults: StudyResults): Row[] {
  return READINGS.flatMap((reading) =>
    winsAt(reading, names, studyResults).map((wins, index) => {
      const arm = studyResults.arm({ optimizer: names[index], kind: reading });
      const results = studyResults.results(arm.name);
      return {
        arm: arm.name,
        runs: formatFirmware(arm.firmware),
        medianRate: median(results.map(({ rate }) => rate ?? 0)),
        ...accuracyOf(arm),
        wins: wins.filter(Boolean).length,
        belowStatic: results.filter(({ benefit }) => benefit < 0).length,
      };
    }),
  );
}

function rateRows(names: string[], studyResults: StudyResults): Row[] {
  const rates = new Set(studyResults.arms.flatMap((arm) => studyResults.varies(arm).at ?? []).map(Number));
  const benefitAt = (name: string, rate: number): number | null =>
    studyResults.arm({ optimizer: name, at: rate })?.benefit.median ?? null;
  return [...rates]
    .sort((a, b) => a - b)
    .map((rate) => ({ rate, ...Object.fromEntries(names.map((name) => [`${name}Percent`, benefitAt(name, rate)])) }));
}

function buildFigures(names: string[], studyResults: StudyResults): Figure[] {
  const points = studyResults.arms.flatMap((arm) => {
    const { optimizer, at } = studyResults.varies(arm);
    return at === undefined ? [] : { x: at, y: arm.benefit.median, series: optimizer };
  });
  return [
    {
      name: "rates",
      title: "Benefit by rate, for each optimizer",
      kind: "lines",
      x: { label: "Learning rate", log: true },
      y: BENEFIT,
      points,
    },
    benefitByArm("optimizer", "At rehearsed rates", armsAt("tuned", names, studyResults)),
  ];
}

function probeRows(names: string[], probes: Probes[], studyResults: StudyResults): Row[] {
  return winsAt("shared", names, studyResults).map((wins, index) => {
    const won = probes.filter((_, at) => wins[at]);
    const meanOf = (name: keyof Probes): number | null => {
      const known = won.flatMap((probed) => probed[name] ?? []);
      return known.length > 0 ? mean(known) : null;
    };
    return {
      winner: names[index],
      wins: won.length,
      noise: meanOf("noise"),
      gradientCosine: meanOf("gradientCosine"),
      drift: meanOf("drift"),
    };
  });
}

function rankAt(reading: string, names: string[], studyResults: StudyResults): ArmSummary[] {
  const rank = ({ benefit }: ArmSummary): number => Math.round(benefit.median / TIE_POINTS);
  return armsAt(reading, names, studyResults).sort((a, b) => rank(b) - rank(a));
}

/** Names what devices ran, since under a budget optimizers may adapt different subsets. */
function bestAt(reading: string, names: string[], studyResults: StudyResults): string {
  const [best, next] = rankAt(reading, names, studyResults);
  const rival = next
    ? `; it ${versus(studyResults.compare(best.name, next.name), `the next best, ${formatFirmware(next.firmware)}`)}`
    : "";
  return `${formatFirmware(best.firmware)} ${gained(best)}${rival}`;
}

export const optimizerStudy: Study = {
  check(fleet) {
    refuseSolved(fleet, "optimizer to compare");
    refuseMisfits(fleet);
  },
  async run(fleets, run) {
    const { optimizer, sharedRate } = fleets[0].scenario;
    const names = optimizer === "auto" ? Object.keys(optimizers) : [optimizer];
    const studyResults = await StudyResults.gather(fleets, (fleet) => measure(fleet, names, run));
    const probes = studyResults.cells.flatMap((cell) => cell.probes);
    return studyResults.conclude({
      answer: studyResults.arms.some(({ updates }) => updates > 0)
        ? `At the shared rate ${sharedRate}, ${bestAt("shared", names, studyResults)}. At rehearsed rates, ${bestAt("tuned", names, studyResults)}.`
        : explainNoAdapting(studyResults.cells[0].devices),
      lead: rankAt("shared", names, studyResults)[0].name,
      figures: buildFigures(names, studyResults),
      comparisons: READINGS.flatMap((reading) => {
        const [first, ...others] = armsAt(reading, names, studyResults);
        return others.map(({ name }) => studyResults.compare(first.name, name));
      }),
      tables: [
        {
          name: "optimizer",
          title: `Wins and counts below static are out of ${probes.length}. The oracle reads the test half.`,
          rows: readingRows(names, studyResults),
        },
        { name: "rates", title: "The median benefit at each fixed rate.", rows: rateRows(names, studyResults) },
        {
          name: "probes",
          title: "Probes of the frozen model on the test half: means, by the winner at the shared rate.",
          rows: probeRows(names, probes, studyResults),
        },
      ],
      records: [
        {
          name: "device-probes",
          rows: studyResults
            .results("static")
            .map((result, at) => ({ device: result.device, ...identityOf(result), ...probes[at] })),
        },
      ],
    });
  },
};
