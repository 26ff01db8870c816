// This file says what to put on the meters, what that needs, and what it gains.
import { compact, countOf, formatBytes, rounded, tenths } from "../../../common/format.ts";
import { groupBy } from "../../../common/statistics.ts";
import { describeArm } from "../../../reports/arm-phrases.ts";
import { describeYear, gained, harmedOf, versus } from "../../../reports/phrases.ts";
import { firmwareColumns } from "../../pipeline/results/device-rows.ts";
import type { StudyResults } from "../../pipeline/results/study-results.ts";
import { COMMON, describe, FROZEN, RECOMMENDED, type Searched } from "./plan.ts";

export function writeAnswer(studyResults: StudyResults<Searched>, energy: number | undefined): string {
  const plan = studyResults.arm(RECOMMENDED);
  const { cells } = studyResults;
  const deviceChoices = cells.flatMap((cell) => cell.deviceChoices);
  const [commonest] = groupBy(
    deviceChoices.flatMap(({ picked }) => picked ?? []),
    describe,
  ).sort((a, b) => b.length - a.length);
  if (!commonest) return `Nothing fits this budget${energy ? ` and ${energy} J a year` : ""}, so there is no plan.`;
  const share = (count: number): string =>
    cells.length > 1
      ? `${tenths((100 * count) / deviceChoices.length)}% of the devices`
      : `${count} of ${countOf(deviceChoices.length, "device")}`;
  const whom = commonest.length === deviceChoices.length ? "every device" : share(commonest.length);
  const departing = deviceChoices.filter(({ picked, common }) => picked !== common).length;
  const baseline = studyResults.arm("static").firmware.undeployable
    ? "a DLinear that never updates, or the naive forecast where that does not fit"
    : "a DLinear that never updates";
  const { schedule } = firmwareColumns({ firmware: commonest[0].firmware, deployed: true });
  const radio = plan.bytesUp + plan.bytesDown;
  const setupJoules = rounded(plan.commissioningEnergyJoules + plan.radioEnergyJoules);
  return compact([
    `Put this on ${whom}: ${describe(commonest[0])}.`,
    !deviceChoices.some(({ tried }) => tried) &&
      "That is the untried default, since no device has the 10 real validation windows that choosing takes.",
    schedule && `There, ${schedule} means that it ${describeArm(schedule)}.`,
    `A device needs up to ${formatBytes(plan.ramBytes)} of RAM and ${formatBytes(plan.flashBytes)} of flash, and ${describeYear(plan)}.`,
    `Setting it up takes ${setupJoules} J once${radio > 0 ? `, with ${formatBytes(radio)} over the radio` : ""}.`,
    `Against ${baseline}, it ${gained(plan)}, and harmed ${harmedOf(plan)}.`,
    `The model alone gives ${tenths(studyResults.arm(FROZEN).benefit.median)}%; adapting it ${versus(studyResults.compare(RECOMMENDED, FROZEN), "leaving it frozen")}.`,
    departing > 0 &&
      `The evidence of ${share(departing)} was for another choice than the fleet's, and the plan ${versus(studyResults.compare(RECOMMENDED, COMMON), "that one choice")}.`,
  ]).join(" ");
}
