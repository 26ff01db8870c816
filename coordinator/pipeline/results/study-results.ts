// What a study measured in all of its cells, pooled by arm, and the findings that every study draws from that.
import { randomStream } from "../../../common/random.ts";
import { addHolm } from "../../../common/significance.ts";
import type { Estimate } from "../../../common/statistics.ts";
import { groupBy, mean, sum } from "../../../common/statistics.ts";
import { buildHeadline, naiveAhead } from "../../../reports/phrases.ts";
import {
  compareArms,
  type DeviceResult,
  estimateOver,
  summarizeArm,
  summarizeScreening,
} from "../../../reports/results.ts";
import type { ArmSummary, Comparison, Findings } from "../../../reports/summary.ts";
import { cellsTable, classesTable } from "../../../reports/tables/breakdowns.ts";
import { PROFILES } from "../../../simulator/costs/profiles.ts";
import { sumTallies } from "../../../simulator/federation/mailbox.ts";
import { type ArmKey, nameArm, type Varies } from "../deploy/arm-name.ts";
import type { Commissioned } from "../deploy/deploy.ts";
import type { Fleet } from "../fleet/fleet.ts";
import type { Replayed } from "../replay/replay-arms.ts";
import { collectDeviceDetails } from "./device-detail.ts";
import { summarizeAhead } from "./errors-ahead.ts";
import { describeLate, type LateCohort } from "./late-results.ts";
import { notesOnScreening, notesOnZeroLoad, summarizeCommissioning, warnOfShortHistory, writeNotes } from "./notes.ts";

/** One cell's arms. `devices` are those that its notes are about. */
export type Measured = { arms: Replayed[]; devices: Commissioned[]; late?: LateCohort[] };

/** `replayed` has each cell's arms, in a study that replays. */
export type StudyFindings = Findings & { replayed?: Replayed[][] };

/**
 * `scope` says where the notes on devices hold, if not in every arm. `lead` is the arm that the answer is about, if it
 * is not the portrayed one. `adapting` credits the headline's gain to adapting.
 */
type Conclusion = Pick<Findings, "answer" | "tables"> & { scope?: string; lead?: string; adapting?: boolean } & Partial<
    Pick<Findings, "comparisons" | "notes" | "records" | "figures">
  >;

/** The cells of one data set share their readings, and count once. */
function countCodes(fleets: Fleet[]): number {
  const tables = new Set(fleets.map(({ codesBeforeGathering }) => codesBeforeGathering));
  return sum([...tables].flatMap((counts) => [...counts.values()]));
}

/** Every interval draws the same resamples, so none depends on which others were asked for. */
export function startResampling({ scenario }: Fleet): () => number {
  return randomStream(scenario.seed, "fleet", "bootstrap");
}

export class StudyResults<Cell extends Measured = Measured> {
  readonly cells: Cell[];
  /** In the order that the study first measured them. */
  readonly arms: ArmSummary[];
  readonly #fleets: Fleet[];
  readonly #byArm: Map<string, Replayed[]>;

  private constructor(fleets: Fleet[], cells: Cell[]) {
    this.cells = cells;
    this.#fleets = fleets;
    this.#byArm = new Map(
      groupBy(
        cells.flatMap(({ arms }) => arms),
        ({ name }) => name,
      ).map((inCells) => [inCells[0].name, inCells]),
    );
    this.arms = [...this.#byArm].map(([name, inCells]) => {
      const tallies = inCells.flatMap((arm) => arm.tallies ?? []);
      const ahead = summarizeAhead(
        cells.flatMap(({ arms }, at) =>
          arms.flatMap((arm) => (arm.name === name ? { arm, interval: fleets[at].protocol.interval } : [])),
        ),
      );
      return {
        ...this.summarize(this.results(name)),
        ...(tallies.length > 0 && { rounds: sumTallies(tallies) }),
        ahead,
      };
    });
  }

  /** Measures all the cells at once, so that their work is shared out together. */
  static async gather<Cell extends Measured>(
    fleets: Fleet[],
    measure: (fleet: Fleet) => Promise<Cell>,
  ): Promise<StudyResults<Cell>> {
    return new StudyResults(fleets, await Promise.all(fleets.map(measure)));
  }

  /** The results come cell after cell, so two arms of the same devices pair by index. */
  results(key: ArmKey): DeviceResult[] {
    return this.#byArm.get(nameArm(key))!.flatMap(({ results }) => results);
  }

  arm(key: ArmKey): ArmSummary {
    return this.arms.find(({ name }) => name === nameArm(key))!;
  }

  varies({ name }: ArmSummary): Varies {
    return this.#byArm.get(name)![0].varies;
  }

  armsWhere(isWanted: (varies: Varies) => unknown): ArmSummary[] {
    return this.arms.filter((arm) => isWanted(this.varies(arm)));
  }

  summarize(results: DeviceResult[]): ArmSummary {
    return summarizeArm(results, this.#resampling());
  }

  /** Estimates the median of `values`, which have one entry for each of `results`. */
  estimate(results: DeviceResult[], values: number[]): Estimate {
    return estimateOver(results, values, this.#resampling());
  }

  compare(arm: ArmKey, against: ArmKey): Comparison {
    return compareArms(this.results(arm), this.results(against), () => this.#resampling());
  }

  conclude(conclusion: Conclusion): StudyFindings {
    const {
      answer,
      tables,
      scope,
      lead,
      adapting,
      comparisons = [],
      notes = [],
      records = [],
      figures = [],
    } = conclusion;
    const leading = this.cells[0].arms.findLast(({ naiveErrors, results }) => naiveErrors && !results[0].oracle);
    const devices = this.cells.flatMap((cell) => cell.devices);
    const byCell = this.cells.flatMap(({ arms }) => arms.map(({ results }) => results));
    const rows = byCell.flat();
    const byClass = rows.some((row) => row.class !== null)
      ? [classesTable(rows, (results) => this.summarize(results))]
      : [];
    const late = describeLate(
      this.cells.flatMap((cell) => cell.late ?? []),
      (results) => this.summarize(results),
    );
    const screening = this.#fleets[0].protocol.screens
      ? { ...summarizeScreening(rows), beforeGathering: countCodes(this.#fleets) }
      : null;
    const headline = buildHeadline(this.arms, lead ?? leading?.name, adapting);
    return {
      headline,
      answer: [answer, ...warnOfShortHistory(devices), ...this.#warnOfNaive(headline.arm, leading)].join(" "),
      replayed: this.cells.map(({ arms }) => arms),
      screening,
      notes: [
        ...notes,
        ...writeNotes(this.#fleets, devices, this.arms, scope),
        ...notesOnScreening(screening),
        ...notesOnZeroLoad(rows),
      ],
      arms: this.arms,
      comparisons: addHolm(comparisons),
      commissioning: summarizeCommissioning(
        devices,
        this.cells.flatMap(({ arms }) => arms.map(({ peakBytes = 0 }) => peakBytes)),
      ),
      tables: [...tables, ...byClass, ...late.tables],
      figures,
      deviceDetails: collectDeviceDetails(this.cells.map(({ arms }) => arms)),
      records: [
        { name: "devices", rows },
        cellsTable(byCell),
        {
          name: "ahead",
          rows: this.arms.flatMap(({ name, ahead }) => ahead!.map((point) => ({ arm: name, ...point }))),
        },
        ...records,
        ...late.records,
      ],
      measuredUpdates: [...this.#byArm].map(([arm, cells]) => {
        const seconds = mean(cells.flatMap(({ streams }) => streams.map(({ updateSeconds }) => updateSeconds)));
        return { arm, seconds, proxyJoules: seconds * PROFILES.paper.watts };
      }),
    };
  }

  /**
   * A gain over the static model means little if the naive forecast beats both, so the answer must say when it does.
   * The `scored` arm has the naive forecast's errors, and the same devices as the answer's `arm`.
   */
  #warnOfNaive(arm: string, scored: Replayed | undefined): string[] {
    if (!scored) return [];
    const naiveErrors = this.#byArm.get(scored.name)!.flatMap((cell) => cell.naiveErrors!);
    return naiveAhead(this.results(arm), naiveErrors);
  }

  #resampling(): () => number {
    return startResampling(this.#fleets[0]);
  }
}
