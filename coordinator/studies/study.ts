// These types say what a study is to the commands that run it.
import type { RunTasks } from "../execution/run-tasks.ts";
import type { Admission, Fleet } from "../pipeline/fleet/fleet.ts";
import type { StudyFindings } from "../pipeline/results/study-results.ts";
import type { UnusedSettings } from "../scenario/options/options.ts";
import type { Written } from "../scenario/scenario.ts";

export interface Study {
  /** Returns the defaults that depend on what was given. */
  fallbacks?(given: Written): Written;
  admission?: Admission;
  /** Lists the fleets that the study simulates for a cell, if not the cell's own. */
  variants?(fleet: Fleet): Fleet[];
  /** Throws an InputError for a fleet that it cannot take, before any work starts or any file is written. */
  check(fleet: Fleet): void;
  /** Takes one fleet for each cell. Asks for work, and may choose later work from earlier results. */
  run(fleets: Fleet[], run: RunTasks): Promise<StudyFindings>;
}

/** A listing is what is known of a study before its code is loaded. */
export type StudyListing = UnusedSettings & {
  about: string;
  /** These are the study's own defaults. */
  fallbacks?: Written;
  load(): Promise<Study>;
};
