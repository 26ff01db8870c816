// These charts show measures besides the benefit: ranges, sums, the ages of late meters, and cost on the chip.
import { type ArmSummary, type Summary, type Total, YOURS } from "../summary.ts";
import { ERROR, type Figure } from "./figure.ts";

const MOST_ARMS = 8;
const MOST_SITES = 12;

/** A study of many arms would fill a screen with each chart, so its charts have only the `leading` ones. */
export function chooseCharted({ arms }: Summary, leading: string[]): ArmSummary[] {
  const onDevices = arms.filter((arm) => "benefit" in arm).filter(({ name }) => name !== YOURS);
  return onDevices.length > MOST_ARMS ? onDevices.filter(({ name }) => leading.includes(name)) : onDevices;
}

function barsByArm(
  arms: ArmSummary[],
  measure: (arm: ArmSummary) => number | null,
  rest: Omit<Figure, "kind" | "x" | "points">,
): Figure[] {
  const points = arms.map((arm) => ({ x: arm.name, y: measure(arm) })).filter(({ y }) => y !== null);
  return points.some(({ y }) => y) ? [{ ...rest, kind: "bars", x: { label: "Arm" }, points }] : [];
}

export function rangeFigures(arms: ArmSummary[]): Figure[] {
  return [
    ...barsByArm(arms, ({ coverage }) => coverage, {
      name: "coverage",
      title: "How often the range held the reading",
      caption: "The mean over the meters. One meter's charts show the range around its forecasts.",
      y: { label: "Readings within the range", unit: "percent" },
    }),
    ...barsByArm(arms, ({ intervalScore }) => intervalScore, {
      name: "interval-score",
      title: "How tight the range was",
      caption: "The range's width, plus a penalty for readings outside it. Lower is better.",
      y: { label: "Interval score (deviations)" },
    }),
  ];
}

export function costFigures(arms: ArmSummary[], { budget }: Summary["setup"]): Figure[] {
  const isLimited = budget.bytes !== null && budget.counts === "ram";
  return [
    ...barsByArm(arms, ({ ramBytes }) => ramBytes, {
      name: "ram",
      title: "RAM",
      caption: "The most that any device needs.",
      y: { label: "RAM", unit: "bytes" },
      // A budget far above every need would squeeze the bars.
      rules:
        isLimited && arms.some(({ ramBytes }) => 4 * ramBytes > budget.bytes!)
          ? [{ y: budget.bytes!, label: "budget" }]
          : [],
    }),
    ...barsByArm(arms, ({ yearlyJoules }) => yearlyJoules, {
      name: "yearly-energy",
      title: "Energy in a year",
      caption: "Modelled, for one device's forecasts and updates. The radio is not counted.",
      y: { label: "Energy (J)" },
    }),
  ];
}

/** Sets the error of each summed forecast beside that of one meter. It is of `lead`, if that arm has totals. */
export function totalsFigures({ totals = [], arms }: Summary, lead: string): Figure[] {
  const ofCell = totals.filter(({ cell, cvRmse }) => cell === totals[0].cell && cvRmse !== null);
  const arm = (ofCell.find((total) => total.arm === lead) ?? ofCell[0])?.arm;
  if (arm === undefined) return [];
  const [fleet, ...sites] = ofCell.filter((total) => total.arm === arm);
  const largest = sites.toSorted((a, b) => Math.abs(b.meanLoad) - Math.abs(a.meanLoad)).slice(0, MOST_SITES);
  const nameOf = ({ site, meters }: Total): string => `${site ?? "the fleet"} (${meters})`;
  const { cvRmse } = arms.find(({ name }) => name === arm) as ArmSummary;
  return [
    {
      name: "sums",
      title: `Error of the summed forecast, for ${arm}`,
      subject: { arm },
      caption: `Meters' errors partly cancel in a sum. In brackets are the meters summed${sites.length > MOST_SITES ? `, for the ${MOST_SITES} sites of the largest load` : ""}.`,
      kind: "bars",
      x: { label: "Sum" },
      y: { label: "Root mean squared error ÷ mean load", unit: "percent" },
      points: [fleet, ...largest].map((total) => ({ x: nameOf(total), y: total.cvRmse })),
      rules: cvRmse === null ? [] : [{ y: cvRmse, label: "the median meter" }],
    },
  ];
}

/** Draws the table `ages` for the `leading` arms. Each span of ages is drawn at its first day. */
export function ageFigures({ tables }: Summary, leading: string[]): Figure[] {
  const rows = tables.find(({ name }) => name === "ages")?.rows ?? [];
  const points = [...new Set(leading)].flatMap((series) =>
    rows
      .filter(({ arm }) => arm === series)
      .map(({ ageInDays, error }) => ({
        x: Number(/\d+/.exec(`${ageInDays}`)![0]),
        y: error as number,
        series,
        name: `${series}, ${ageInDays} days`,
      })),
  );
  const figure: Figure = {
    name: "ages",
    title: "Error by age, for meters that joined late",
    caption: "A point is the mean over the meters, from that age to the next point's.",
    kind: "lines",
    x: { label: "Days since the first reading" },
    y: ERROR,
    points,
  };
  return points.length > 0 ? [figure] : [];
}
