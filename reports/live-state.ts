// This file keeps a run's state for the live page. It takes the same events as the progress bar.

import { formatSeconds } from "../common/format.ts";
import { mean, median } from "../common/statistics.ts";
import { armSpread } from "./charts/fleet-figures.ts";
import { advance, describeProgress, type LiveEvent, NOT_STARTED, shareDone } from "./live-events.ts";
import type { Section } from "./report.ts";
import { isHarmed } from "./results.ts";

export const STATES = ["waiting", "at work", "through this stage", "replayed", "between rounds"] as const;
const [WAITING, AT_WORK, THROUGH, REPLAYED, BETWEEN_ROUNDS] = STATES.keys();

/** `states` has a digit for each device: its place in `STATES`. */
export type View = {
  progress: string;
  share: number;
  stages: string;
  states: string;
  notices: string[];
  traffic: Record<"rounds" | "updates" | "bytes", number>;
  results: Section;
};

/** A page is told this as it connects. `resume` is the command that would finish the run, were it killed. */
export type Greeting = { title: string; synthetic: boolean; done: string[]; devices: string[]; resume: string };
/** A page is told this as the run ends. `report` is packed, and only a finished run has one. */
export type Ending = { text: string; report?: string };

type EventOf<Type> = Extract<LiveEvent, { type: Type }>;

/** A round's stage is named by its kind, a colon and the round. */
function kindOf(stage: string): string {
  return stage.split(":")[0];
}

export class LiveState {
  devices: string[] = [];
  #progress = NOT_STARTED;
  #assigned: EventOf<"assigned"> = { type: "assigned", tests: false, tasks: [], kept: [] };
  #members: string[] = [];
  /** This has the milliseconds spent in each kind of stage that has ended. */
  readonly #spent = new Map<string, number>();
  /** This has the devices that an earlier stage replayed. A later one may be of only a few of them. */
  readonly #replayed = new Set<string>();
  readonly #done = new Set<string>();
  readonly #notices: string[] = [];
  readonly #traffic = { rounds: 0, updates: 0, bytes: 0 };
  readonly #scores: EventOf<"scored">[] = [];

  take(event: LiveEvent, now: number): void {
    if (event.type === "stage" && this.#progress.stage) {
      const kind = kindOf(this.#progress.stage);
      this.#spent.set(kind, (this.#spent.get(kind) ?? 0) + now - this.#progress.began);
    }
    this.#progress = advance(this.#progress, event, now);
    if (event.type === "fleet") this.devices = event.devices;
    else if (event.type === "round") this.#members = event.members;
    else if (event.type === "notice") this.#notices.push(event.text);
    else if (event.type === "done") for (const key of event.keys) this.#done.add(key);
    else if (event.type === "traffic")
      for (const name of ["rounds", "updates", "bytes"] as const) this.#traffic[name] += event[name];
    else if (event.type === "scored") this.#scores.push(event);
    else if (event.type === "assigned") {
      const { tests, tasks, kept } = this.#assigned;
      for (const device of tests ? [...kept, ...tasks.flatMap(({ devices }) => devices)] : [])
        this.#replayed.add(device);
      this.#assigned = event;
      this.#done.clear();
    }
  }

  view(now: number): View {
    const arms = [...Map.groupBy(this.#scores, ({ arm }) => arm)];
    const rows = arms.map(([arm, scores]) => ({
      arm,
      scored: scores.length,
      error: mean(scores.map(({ mse }) => mse)),
      benefit: median(scores.map(({ benefit }) => benefit)),
      harmed: scores.filter(isHarmed).length,
    }));
    const spread = armSpread(arms.map(([arm, scores]) => [arm, scores.map(({ benefit }) => benefit)]));
    return {
      progress: describeProgress(this.#progress, now, "left in this stage"),
      share: shareDone(this.#progress),
      stages: this.#describeStages(),
      states: this.#states(),
      notices: this.#notices,
      traffic: this.#traffic,
      results: {
        title: "Results so far",
        text: [
          rows.length > 0
            ? "Of the meters that have been replayed, which are no fair sample of the rest. A meter counts once for each seed or other cell."
            : "None until meters are replayed.",
        ],
        figures: spread.points.length > 0 ? [spread] : [],
        tables: [
          { name: "so-far", title: "Benefit is the median cut in a device's squared error against static.", rows },
        ],
      },
    };
  }

  /** A study decides its later stages from its earlier ones, so the whole run's time cannot be told ahead. */
  #describeStages(): string {
    const earlier = [...this.#spent]
      .filter(([kind]) => kind !== kindOf(this.#progress.stage))
      .map(([kind, milliseconds]) => `${kind.toLowerCase()}, ${formatSeconds(milliseconds / 1000)}`);
    const ahead = this.#assigned.tests
      ? "This stage plays the test. Still to come, and not in the estimate: any further turn at the test, as for a study's other arms or the most harmed meters' charts, and writing the results."
      : "This stage prepares the meters. Still to come, and not in the estimate: any further training or choosing of settings, then playing the test for every arm, and writing the results.";
    return earlier.length > 0 ? `Earlier stages: ${earlier.join("; ")}. ${ahead}` : ahead;
  }

  #states(): string {
    const stateOf = this.#progress.rounds ? this.#statesInRound() : this.#statesInStage();
    return this.devices.map(stateOf).join("");
  }

  #statesInStage(): (device: string) => number {
    const { tasks, kept, tests } = this.#assigned;
    const [begun, unfinished] = [new Set<string>(), new Set<string>()];
    for (const { key, devices } of tasks) {
      for (const device of devices) {
        if (this.#done.has(key) || this.#progress.partial.has(key)) begun.add(device);
        if (!this.#done.has(key)) unfinished.add(device);
      }
    }
    const finished = begun.union(new Set(kept)).difference(unfinished);
    return (device) => {
      if (finished.has(device)) return tests ? REPLAYED : THROUGH;
      if (unfinished.has(device)) return begun.has(device) ? AT_WORK : WAITING;
      return this.#replayed.has(device) ? REPLAYED : WAITING;
    };
  }

  /** A round may be over sooner than a page is drawn, so its cohort counts as at work for the whole of it. */
  #statesInRound(): (device: string) => number {
    const cohort = new Set(this.#assigned.tasks.flatMap(({ devices }) => devices));
    const members = new Set(this.#members);
    return (device) => (cohort.has(device) ? AT_WORK : members.has(device) ? BETWEEN_ROUNDS : WAITING);
  }
}
