// This view shows the table of meters under one arm, and the meter that is picked from it under the same arm.

import { compact } from "../../common/format.ts";
import { buildDeviceFigures, type DeviceDetail } from "../charts/device-detail.ts";
import { DEPARTS, type MeterRow } from "../details.ts";
import type { Meters } from "../report.ts";
import { isHarmed } from "../results.ts";
import type { Row } from "../summary.ts";
import { chooseColumns } from "../tables/columns.ts";
import { element, sectionElement } from "./dom.ts";
import { figuresView } from "./figure-view.ts";
import { tableView } from "./table-view.ts";
import { goTo, recall, remember } from "./view-state.ts";

const ROWS_AT_FIRST = 12;
/** The line above a meter's charts gives those of these that the run has. */
const FACTS = ["benefit", "error", "staticError", "forgettingError", "aError", "bError"];

type Arm = Meters["arms"][number];

/** Drops the fields in which no row has a value. */
function keepFilled(rows: Row[], fields: string[]): Row[] {
  const filled = fields.filter((name) => rows.some((row) => (row[name] ?? null) !== null));
  return rows.map((row) => Object.fromEntries(filled.map((name) => [name, row[name] ?? null])));
}

function explainMissing(detail: DeviceDetail | undefined, { portrayed, portraits }: Meters): string | false {
  if (detail?.worst || portraits.length === 0) return false;
  return detail
    ? `The report keeps every meter's forecasts under ${portrayed}, or a sample's in a very large fleet. Under another arm it keeps those of the three most harmed, unless that arm has rounds.`
    : `The report has no charts of this meter under this arm. It has them under ${portrayed}, or a sample's in a very large fleet.`;
}

export function metersView(meters: Meters, synthetic: boolean): HTMLElement[] {
  const { about, arms, rows, portraits } = meters;
  const hasSets = rows.some(({ data }) => data !== rows[0].data);
  const byArm = Map.groupBy(rows, ({ arm }) => arm);
  const sortBy = "benefit" in rows[0] ? "benefit" : "error";
  const descending = sortBy === "error";
  const findArm = (wanted?: string): Arm | undefined => arms.find(({ name }) => name === wanted);
  const listFields = (row: MeterRow): string[] =>
    Object.keys(row).filter((name) => name !== "arm" && (hasSets || name !== "data"));
  const holder = element("div");
  const picked = sectionElement("meter", "One meter");

  function showMeter(arm: Arm): void {
    const armRows = byArm.get(arm.name)!;
    const worseness = (row: Row): number => (descending ? 1 : -1) * (row[sortBy] as number);
    const row =
      armRows.find(({ meter, data }) => meter === recall("meter") && (!hasSets || data === recall("data"))) ??
      armRows.reduce((worst, next) => (worseness(next) > worseness(worst) ? next : worst));
    const { meter, data } = row;
    const detail = portraits.find((one) => one.device === meter && one.data === data && one.arm === arm.name);
    const facts = chooseColumns({ name: "", rows: keepFilled([row], FACTS) }).map(
      ({ heading, cell }) => `${heading} ${cell(row)}`,
    );
    const underEach = rows
      .filter((one) => one.meter === meter && one.data === data)
      .map((one) => ({ ...one, arm: findArm(one.arm)?.label ?? one.arm }));
    const measures = listFields(row).filter((name) => !["meter", "data", "site"].includes(name));
    const missing = explainMissing(detail, meters);
    picked.replaceChildren(
      element("h2", {}, `One meter: ${meter}`),
      element("p", {}, `Under ${arm.label}: ${facts.join(", ")}. Pick another meter or arm above.`),
      ...compact([missing && element("p", { class: "done" }, missing)]),
      figuresView(detail ? buildDeviceFigures(detail, arm.baseline) : [], synthetic),
      tableView(
        { name: "meter", title: "Under each arm.", rows: keepFilled(underEach, ["arm", ...measures]) },
        synthetic,
        {
          rowsAtFirst: ROWS_AT_FIRST,
          subject: { meter },
        },
      ),
    );
  }

  function showArm(arm: Arm): void {
    const armRows = byArm.get(arm.name)!;
    function onPick({ meter, data }: Row): void {
      remember({ at: "meters" });
      goTo(picked, { meter: `${meter}`, data: hasSets ? `${data}` : undefined });
      showMeter(arm);
    }
    const title = compact([
      about,
      !descending && `A marked row is over 1% worse than ${arm.baseline}.`,
      armRows.some(({ choice }) => choice === DEPARTS) && "A row in bold departs from the fleet's choice.",
    ]).join(" ");
    const classify = (row: Row): string =>
      compact([
        !descending && isHarmed(row as { benefit: number }) && "flagged",
        row.choice === DEPARTS && "departs",
      ]).join(" ");
    const table = { name: "meters", title, rows: keepFilled(armRows, listFields(armRows[0])) };
    holder.replaceChildren(
      ...compact([arm.about !== "" && arm.about !== arm.name && element("p", {}, `${arm.name}: ${arm.about}.`)]),
      tableView(table, synthetic, {
        sortBy,
        descending,
        rowsAtFirst: ROWS_AT_FIRST,
        subject: { arm: arm.name },
        onPick,
        classify,
      }),
    );
    showMeter(arm);
  }

  const first = findArm(recall("arm")) ?? findArm(meters.arm)!;
  function choose(): void {
    const arm = arms[choice.selectedIndex];
    remember({ at: "meters" });
    remember({ arm: arm.name }, { step: true });
    showArm(arm);
  }
  const choice: HTMLSelectElement = element(
    "select",
    { onchange: choose },
    arms.map((arm) => element("option", arm === first ? { selected: "" } : {}, arm.label)),
  );
  showArm(first);
  const all = sectionElement("meters", "The meters");
  all.append(element("label", {}, "Arm ", choice), holder);
  return [all, picked];
}
