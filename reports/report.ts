// A report is data. It holds all that a page shows, with nothing left to work out but how to draw it.

import { describeArm } from "./arm-phrases.ts";
import type { Figure } from "./charts/figure.ts";
import { aheadFigures, fleetFigures } from "./charts/fleet-figures.ts";
import { ageFigures, chooseCharted, costFigures, rangeFigures, totalsFigures } from "./charts/measure-figures.ts";
import type { Details, MeterRow } from "./details.ts";
import { footnotes, opening } from "./opening.ts";
import { armLabel } from "./phrases.ts";
import type { Row, Summary, Table } from "./summary.ts";
import { armTables } from "./tables/arm-tables.ts";
import { tabulateOverview } from "./tables/overview.ts";

/** `about` introduces a section, and is not reason enough to show it. */
export type Section = {
  title: string;
  about?: string;
  text?: string[];
  figures?: Figure[];
  tables?: Table[];
  rowsAtFirst?: number;
  code?: { about: string; text: string }[];
};

/** The table of meters shows one of `arms` at a time, and at first `arm`. An arm's benefit is against its `baseline`. */
export type Meters = Pick<Details, "portrayed" | "portraits"> & {
  about: string;
  arms: { name: string; label: string; about: string; baseline: string }[];
  arm: string;
  rows: MeterRow[];
};

/** `before` and `after` stand either side of the meters. */
export type Report = {
  title: string;
  synthetic: boolean;
  answer: string[];
  done: string[];
  before: Section[];
  meters: Meters;
  after: Section[];
};

/** A recipe says how a run can be made again. */
export type Recipe = { command: string; scenario: object };

export function reproduction(
  { version, fingerprint, digest, plugins }: Summary,
  { command, scenario }: Recipe,
  title = "To reproduce it",
): Section {
  return {
    title,
    text: [
      `Made by meterfleet ${version}, with the fingerprint ${fingerprint}. The digest of its results is ${digest}.`,
      ...plugins.map(({ path, hash }) => `The plug-in ${path} had the hash ${hash}.`),
    ],
    code: [
      { about: "The command", text: command },
      { about: "The scenario, with its defaults", text: JSON.stringify(scenario, null, 2) },
    ],
  };
}

export function writeTitle({ study, setup, cells }: Pick<Summary, "study" | "setup" | "cells">): string {
  return `${study[0].toUpperCase()}${study.slice(1)}: ${[...new Set([setup, ...cells].map(({ data }) => data))].join(", ")}`;
}

/** Puts the first sentence apart from the rest, since the page shows it in the largest type. */
export function splitAnswer(answer: string): string[] {
  const [first, ...rest] = answer.split(/(?<=\.) (?=\p{Lu}|\d)/u);
  return [first, rest.join(" ")].filter(Boolean);
}

/** An arm's baseline is the first static arm whose errors are those that its benefit is against. A run need not report it. */
function findBaselines(meters: MeterRow[]): Map<string, string> {
  const arms = [...Map.groupBy(meters, ({ arm }) => arm)];
  const list = (rows: MeterRow[], field: string): string => rows.map((row) => row[field]).join();
  const statics = arms.filter(([name]) => name.includes("static"));
  const byErrors = new Map(statics.toReversed().map(([name, rows]) => [list(rows, "error"), name]));
  return new Map(arms.map(([name, rows]) => [name, byErrors.get(list(rows, "staticError")) ?? "static"]));
}

function describeBaselines(baselines: Map<string, string>): string {
  const names = [...new Set(baselines.values())];
  return names.length > 1
    ? "An arm's benefit is against its own model, never updated."
    : `Every benefit is against the arm ${names[0]}.`;
}

const MOST_ARMS_SHOWN_WHOLE = 12;
const ARMS_AT_FIRST = 6;

/** A table that is too long to show whole begins with the arms that the answer is about. */
function showArms(table: Table, names: string[]): Pick<Section, "tables" | "rowsAtFirst"> {
  if (table.rows.length <= MOST_ARMS_SHOWN_WHOLE) return { tables: [table] };
  const rank = ({ arm }: Row): number => (names.includes(arm as string) ? 0 : 1);
  return { tables: [{ ...table, rows: table.rows.toSorted((a, b) => rank(a) - rank(b)) }], rowsAtFirst: ARMS_AT_FIRST };
}

/** These tables have a section of their own. */
const PLACED = { totals: ["totals"], ranges: ["ranges"], late: ["late", "ages"], cost: ["memory", "energy", "radio"] };

export function buildReport(summary: Summary, details: Details, recipe: Recipe): Report {
  const { cells, figures, excluded } = summary;
  const { arm } = summary.headline;
  const labels = new Map(summary.arms.map((each) => [each.name, armLabel(each)]));
  const labelOf = (name: string): string => labels.get(name) ?? name;
  const baselines = findBaselines(details.meters);
  const against = baselines.get(arm) ?? "static";
  const baseline = describeBaselines(baselines);
  const charted = chooseCharted(summary, [against, arm]);
  const measures = armTables(summary);
  const named = (names: string[]): Table[] =>
    [...summary.tables, ...measures].filter(({ name }) => names.includes(name));
  const isUnplaced = ({ name }: Table): boolean => !Object.values(PLACED).flat().includes(name);
  const pooled = cells.length > 0 ? " Figures are means over a meter's cells, and its charts are of the first." : "";
  const ofFleet = [
    ...fleetFigures(details, arm, against, labelOf, cells.length > 0),
    ...aheadFigures(summary.arms, arm, against),
  ];
  return {
    title: writeTitle(summary),
    synthetic: summary.synthetic,
    answer: splitAnswer(summary.answer),
    done: opening(summary),
    before: [
      {
        title: "The arms",
        about: `An arm is one way to run the meters.${summary.study === "forgetting" ? "" : ` ${baseline}`}`,
        ...showArms(tabulateOverview(summary), [against, arm]),
      },
      { title: "The study", figures, tables: summary.tables.filter(isUnplaced) },
      { title: "The fleet", about: baseline, figures: ofFleet },
    ],
    meters: {
      about: `The worst are first. Energy is modelled.${pooled}`,
      arms: [...labels].map(([name, label]) => ({
        name,
        label,
        about: describeArm(name),
        baseline: baselines.get(name) ?? "static",
      })),
      arm,
      rows: details.meters,
      portrayed: details.portrayed,
      portraits: details.portraits,
    },
    after: [
      { title: "Sites and the fleet, summed", figures: totalsFigures(summary, arm), tables: named(PLACED.totals) },
      { title: "Ranges", figures: rangeFigures(charted), tables: named(PLACED.ranges) },
      { title: "Meters that joined late", figures: ageFigures(summary, [against, arm]), tables: named(PLACED.late) },
      { title: "Cost on the chip", figures: costFigures(charted, summary.setup), tables: named(PLACED.cost) },
      { title: "Accuracy in full", about: baseline, tables: measures.filter(isUnplaced) },
      {
        title: "Notes",
        text: footnotes(summary),
        tables: [
          {
            name: "excluded",
            title: "Meters that were left out.",
            rows: excluded.map(({ id, reason }) => ({ meter: id, reason })),
          },
        ],
      },
      reproduction(summary, recipe),
    ],
  };
}
