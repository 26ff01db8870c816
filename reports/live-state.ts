// This file keeps a run's state for the live page. It takes the same events as the progress bar.

import { mean, median } from "../common/statistics.ts";
import { armSpread } from "./charts/fleet-figures.ts";
import { advance, describeProgress, type LiveEvent, NOT_STARTED, shareDone } from "./live-events.ts";
import type { Section } from "./report.ts";
import { isHarmed } from "./results.ts";

export const STATES = ["waiting", "at work", "through this stage", "replayed"] as const;
const [WAITING, AT_WORK, THROUGH, REPLAYED] = STATES.keys();

/** `states` has a digit for each device: its place in `STATES`. */
export type View = {
  progress: string;
  share: number;
  states: string;
  notices: string[];
  traffic: Record<"rounds" | "updates" | "bytes", number>;
  results: Section;
};

/** A page is told these as it connects, and as the run ends. `report` is packed, and only a finished run has one. */
export type Greeting = { title: string; synthetic: boolean; done: string[]; devices: string[] };
export type Ending = { text: string; report?: string };

type EventOf<Type> = Extract<LiveEvent, { type: Type }>;

export class LiveState {
  devices: string[] = [];
  #progress = NOT_STARTED;
  #assigned: EventOf<"assigned"> = { type: "assigned", tests: false, tasks: [] };
  readonly #done = new Set<string>();
  readonly #notices: string[] = [];
  readonly #traffic = { rounds: 0, updates: 0, bytes: 0 };
  readonly #scores: EventOf<"scored">[] = [];

  take(event: LiveEvent, now: number): void {
    this.#progress = advance(this.#progress, event, now);
    if (event.type === "fleet") this.devices = event.devices;
    else if (event.type === "notice") this.#notices.push(event.text);
    else if (event.type === "done") for (const key of event.keys) this.#done.add(key);
    else if (event.type === "traffic")
      for (const name of ["rounds", "updates", "bytes"] as const) this.#traffic[name] += event[name];
    else if (event.type === "scored") this.#scores.push(event);
    else if (event.type === "assigned") {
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
      progress: describeProgress(this.#progress, now),
      share: shareDone(this.#progress),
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

  #states(): string {
    const [begun, unfinished] = [new Set<string>(), new Set<string>()];
    for (const { key, devices } of this.#assigned.tasks) {
      for (const device of devices) {
        if (this.#done.has(key) || this.#progress.partial.has(key)) begun.add(device);
        if (!this.#done.has(key)) unfinished.add(device);
      }
    }
    const stateOf = (device: string): number =>
      !begun.has(device) ? WAITING : unfinished.has(device) ? AT_WORK : this.#assigned.tests ? REPLAYED : THROUGH;
    return this.devices.map(stateOf).join("");
  }
}
