// `study federation` asks when talking is worth its bytes, with full and short history, on good and poor links.

import { formatBytes, formatSchedule, rounded, tenths } from "../../../common/format.ts";
import type { Estimate } from "../../../common/statistics.ts";
import { ERROR, estimated, type Figure, WITH_INTERVALS } from "../../../reports/charts/figure.ts";
import { certainty, orientCut } from "../../../reports/phrases.ts";
import { benefitOf } from "../../../reports/results.ts";
import type { ArmSummary } from "../../../reports/summary.ts";
import { intervalOf, radioOf } from "../../../reports/tables/breakdowns.ts";
import { type StrategyChoice, strategies } from "../../../simulator/federation/strategies.ts";
import type { RunTasks } from "../../execution/run-tasks.ts";
import { commission, tuneFleet } from "../../pipeline/commission/commission.ts";
import { PRIVATE_DEFAULTS, tabulatePrivacy } from "../../pipeline/commission/privacy.ts";
import { nameArm, type Varies } from "../../pipeline/deploy/arm-name.ts";
import type { Arm } from "../../pipeline/deploy/assignments.ts";
import { type Commissioned, deployFleet, refuseMisfits, refuseSolved } from "../../pipeline/deploy/deploy.ts";
import type { Fleet } from "../../pipeline/fleet/fleet.ts";
import { armMaker, replayArms } from "../../pipeline/replay/replay-arms.ts";
import { checkRounds, sharingOf } from "../../pipeline/replay/streams.ts";
import { squeezed } from "../../pipeline/results/notes.ts";
import { type Measured, StudyResults } from "../../pipeline/results/study-results.ts";
import type { ScenarioCell } from "../../scenario/cells.ts";
import { changedIn } from "../../scenario/conditions.ts";
import { SettingError } from "../../scenario/setting-error.ts";
import type { Study } from "../study.ts";
import { concludeOnNewcomers, makeNewcomerArms, NEWCOMERS_MODEL } from "./newcomers.ts";

const HISTORIES = ["full", "short"] as const;
const LINKS = ["good", "poor"] as const;
const PERFECT = { offline: 0, lostMessages: 0, lateMessages: 0, bandwidth: null, slowDevices: 0 };

/** Every arm has the devices that qualify with the short history, so that all pair. */
function makeVariant(fleet: Fleet, history: (typeof HISTORIES)[number], changes: Partial<ScenarioCell> = {}): Fleet {
  const protocol = history === "full" ? { ...fleet.protocol, history: undefined } : fleet.protocol;
  return { ...fleet, protocol, scenario: { ...fleet.scenario, ...changes } };
}

function nameOf(strategy: StrategyChoice): string {
  return strategy.parameter === strategies[strategy.name].parameter ? strategy.name : formatSchedule(strategy);
}

/** Both arms are commissioned together. The first is then left alone, and the second holds rounds during the test. */
async function federatedArms(fleet: Fleet, conditions: Varies, run: RunTasks): Promise<Arm[]> {
  const varies = { ...conditions, strategy: nameOf(fleet.scenario.strategy) };
  const devices = await commission(fleet, run);
  const sharing = await tuneFleet(fleet, deployFleet(fleet, devices, undefined, sharingOf(fleet)), run);
  return [armMaker(fleet, devices)(varies, "tuned"), armMaker(fleet, sharing)({ ...varies, rounds: true }, "tuned")];
}

/** These arms have the short history and good links, and the rounds that `run --privacy` holds by default. */
function listPrivateVariants(fleet: Fleet): Fleet[] {
  const { epsilons, roundsMax, clip = PRIVATE_DEFAULTS.clip } = fleet.scenario;
  return [...new Set(epsilons)].map((privacy) =>
    makeVariant(fleet, "short", {
      ...PERFECT,
      ...PRIVATE_DEFAULTS,
      roundsMax: Math.min(roundsMax, PRIVATE_DEFAULTS.roundsMax),
      strategy: { name: "fedavg", parameter: 1 },
      roundEvery: undefined,
      clip,
      privacy,
    }),
  );
}

async function makePrivateArm(fleet: Fleet, run: RunTasks): Promise<Arm> {
  const varies = { history: "short", links: "good", kind: "private", at: fleet.scenario.privacy };
  return armMaker(fleet, await commission(fleet, run))(varies, "tuned");
}

async function armsWith(history: (typeof HISTORIES)[number], fleet: Fleet, run: RunTasks): Promise<Arm[]> {
  const local = makeVariant(fleet, history, { commission: "local" });
  const alone = commission(local, run);
  const talking = LINKS.flatMap((links) => {
    const conditions = links === "good" ? PERFECT : {};
    const headEnd = (devices: Commissioned[]): Arm[] => [
      armMaker(makeVariant(fleet, history, conditions), devices)({ history, links, kind: "head-end" }, "head-end"),
    ];
    return [
      ...fleet.scenario.strategies!.map((strategy) =>
        federatedArms(makeVariant(fleet, history, { ...conditions, strategy }), { history, links }, run),
      ),
      alone.then(headEnd),
    ];
  });
  const [devices, ...others] = await Promise.all([alone, ...talking]);
  const arm = armMaker(local, devices);
  return [arm({ history, kind: "static" }, "static"), arm({ history, kind: "alone" }, "tuned"), ...others.flat()];
}

async function measure(fleet: Fleet, run: RunTasks): Promise<Measured> {
  const usual = HISTORIES.map((history) => armsWith(history, fleet, run));
  const arms = (
    await Promise.all([
      ...usual,
      ...listPrivateVariants(fleet).map((variant) => makePrivateArm(variant, run)),
      makeNewcomerArms(fleet, run),
    ])
  ).flat();
  return {
    devices: arms[0].devices,
    arms: await replayArms(arms[0], arms, run, arms.find(({ varies }) => varies.rounds)?.name),
  };
}

function aloneBeside(arm: ArmSummary, studyResults: StudyResults): Varies {
  return { history: studyResults.varies(arm).history, kind: "alone" };
}

/** Estimates the cut in each device's error against its own when alone, with the same history. */
function overAlone(arm: ArmSummary, studyResults: StudyResults): Estimate {
  const alone = studyResults.results(aloneBeside(arm, studyResults));
  const results = studyResults.results(arm.name);
  const cuts = results.map(({ mse }, at) => benefitOf(mse, alone[at].mse));
  return studyResults.estimate(results, cuts);
}

function findBest({ history, links }: Varies, studyResults: StudyResults, cuts: Map<ArmSummary, Estimate>): ArmSummary {
  return studyResults
    .armsWhere((varies) => varies.strategy && varies.history === history && varies.links === links)
    .sort((a, b) => cuts.get(b)!.median - cuts.get(a)!.median)[0];
}

function writeVerdict({ history, links }: Varies, studyResults: StudyResults, cuts: Map<ArmSummary, Estimate>): string {
  const describe = (arm: ArmSummary, what = "it"): string => {
    const { verb, change } = orientCut(cuts.get(arm)!);
    return `${verb} ${what} by ${tenths(change.median)}% (${certainty(change)}) for ${formatBytes(Math.round(arm.bytesUp + arm.bytesDown))}`;
  };
  const isFirst = history === HISTORIES[0] && links === LINKS[0];
  const best = findBest({ history, links }, studyResults, cuts);
  const { strategy, rounds } = studyResults.varies(best);
  const name = nameArm({ strategy, rounds });
  const headEnd = describe(studyResults.arm({ history, links, kind: "head-end" }));
  // The first verdict stands alone in the report's largest type, and the others lean on it.
  return isFirst
    ? `the best strategy (${name}) ${describe(best, "the error of learning alone")} of radio, and training at the head end ${headEnd}`
    : `${name} ${describe(best)}, and the head end ${headEnd}`;
}

function buildFigure(history: string, studyResults: StudyResults, cuts: Map<ArmSummary, Estimate>): Figure {
  return {
    name: `federation-${history}`,
    title: `Benefit against radio bytes, with ${history} history`,
    caption: `Hollow points have poor links. A strategy has two points on each kind of links: with rounds during the test, it sends more. Points that would overlap stand side by side. Point at one, or tap it, for its arm. ${WITH_INTERVALS}`,
    kind: "dots",
    dodged: true,
    x: { label: "Sent and received by a device", unit: "bytes", log: true },
    y: { label: "Median cut in error against learning alone", unit: "percent" },
    points: studyResults
      .armsWhere((varies) => varies.links && varies.history === history && varies.kind !== "private")
      .map((arm) => ({
        x: arm.bytesUp + arm.bytesDown,
        ...estimated(cuts.get(arm)!),
        name: arm.name,
        series: studyResults.varies(arm).strategy ?? "head end",
        hollow: studyResults.varies(arm).links === "poor",
      })),
  };
}

function buildPrivacyFigure(studyResults: StudyResults): Figure {
  const arms = studyResults.armsWhere(({ kind }) => kind === "private");
  const [plain] = studyResults.armsWhere(
    ({ history, links, strategy }) => history === "short" && links === "good" && strategy,
  );
  return {
    name: "federation-privacy",
    title: "Error against privacy, with short history",
    kind: "lines",
    x: { label: "Epsilon; less is more private", log: true },
    y: ERROR,
    points: arms.map((arm) => ({ x: Number(studyResults.varies(arm).at), y: arm.mse })).sort((a, b) => a.x - b.x),
    rules: [
      { label: "alone", y: studyResults.arm({ history: "short", kind: "alone" }).mse },
      { label: "no privacy", y: plain.mse },
    ],
  };
}

export const federationStudy: Study = {
  fallbacks: ({ strategy }) => ({ strategies: strategy ?? Object.keys(strategies) }),
  variants: (fleet) => HISTORIES.map((history) => makeVariant(fleet, history, { models: [NEWCOMERS_MODEL] })),
  check(fleet) {
    refuseSolved(fleet, "updates to average");
    refuseMisfits(fleet);
    checkRounds(fleet);
    const { scenario, protocol, driftStart } = fleet;
    if (protocol.history! >= driftStart)
      throw new SettingError(
        ["history"],
        "is the short history, and must be less than all that lies before the drift start.",
      );
    if (
      "strategy" in changedIn(scenario, ["Federation"]) &&
      !scenario.strategies!.map(nameOf).includes(nameOf(scenario.strategy))
    )
      throw new SettingError(["strategy"], "is not among --strategies. Give only one of the two.");
  },
  async run(fleets, run) {
    const studyResults = await StudyResults.gather(fleets, (fleet) => measure(fleet, run));
    const talking = studyResults.armsWhere(({ links }) => links);
    const cuts = new Map(talking.map((arm) => [arm, overAlone(arm, studyResults)]));
    const short = `${fleets[0].scenario.written.history} of`;
    const newcomers = concludeOnNewcomers(studyResults, fleets[0]);
    const answer = [
      ...HISTORIES.flatMap((history) =>
        LINKS.map(
          (links) =>
            `With ${history === "full" ? "full" : short} history on ${links} links, ${writeVerdict({ history, links }, studyResults, cuts)}.`,
        ),
      ),
      "Each change is a median over devices, against learning alone, and each size is a device's radio traffic. The strategy named is the one that did best in this test.",
      ...newcomers.sentences,
    ].join(" ");
    const rows = studyResults.arms.map((arm) => ({
      arm: arm.name,
      error: arm.mse,
      benefit: arm.benefit.median,
      harmed: arm.harmed,
      ...intervalOf("overAlonePercent", cuts.get(arm)),
      ...radioOf(arm),
    }));
    const inRounds = studyResults.armsWhere(({ rounds }) => rounds);
    const [first] = inRounds;
    return studyResults.conclude({
      answer,
      lead: findBest({ history: "full", links: "good" }, studyResults, cuts).name,
      comparisons: talking.map((arm) => studyResults.compare(arm.name, aloneBeside(arm, studyResults))),
      figures: [
        ...HISTORIES.map((history) => buildFigure(history, studyResults, cuts)),
        buildPrivacyFigure(studyResults),
        ...newcomers.figures,
      ],
      scope: "in full/alone",
      notes: [
        "The short history and the link settings above hold only for the arms named short and poor. Good links are perfect.",
        ...squeezed(studyResults.results(first.name), studyResults.results("full/alone"), "rounds"),
      ],
      tables: [
        {
          name: "federation",
          title: `Benefit is against full/static. A strategy alone commissions the fleet together; +rounds goes on during the test; private@ gives its epsilon. Radio energy is modelled; a device's updates alone take ${rounded(studyResults.arm("full/alone").energyJoules)} J.`,
          rows,
        },
        ...newcomers.tables,
        ...tabulatePrivacy(fleets.flatMap(listPrivateVariants)),
      ],
      records: [{ name: "rounds", rows: inRounds.map(({ name, rounds }) => ({ arm: name, ...rounds })) }],
    });
  },
};
