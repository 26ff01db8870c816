// A run emits these events as it goes on, and one reducer turns them into its progress.
import { formatSeconds } from "../common/format.ts";

export type LiveEvent =
  | { type: "notice"; text: string }
  /** Work that cannot be counted has no tasks. A brief stage is one of many, and needs no line of its own. A sized one is shown as a share. */
  | { type: "stage"; name: string; tasks: number; brief?: boolean; sized?: boolean }
  | { type: "progress"; keys: string[]; share: number }
  | { type: "done"; keys: string[] }
  /**
   * This lists the devices of each task in the stage just begun. `tests` is whether they read the test half, and `kept`
   * has the devices that had some of the stage's outcomes before it began, as after a resume.
   */
  | { type: "assigned"; tests: boolean; tasks: { key: string; devices: string[] }[]; kept: string[] }
  /** A round of fleet commissioning opens among its `members`. The rounds may end before the `lastRound`. */
  | { type: "round"; round: number; lastRound: number; members: string[] }
  /** This lists every device, before any work. */
  | { type: "fleet"; devices: string[] }
  /** This gives one device's result, as soon as it and its baseline are known. */
  | { type: "scored"; arm: string; device: string; mse: number; benefit: number }
  /** This counts the updates that have reached the head end, and rounds that it has held. */
  | { type: "traffic"; rounds: number; updates: number; bytes: number };

/** Each round is a brief stage, so their pace is measured across stages, from the `first` that was seen. */
type Rounds = { round: number; lastRound: number; first: number; began: number };

export type Progress = {
  stage: string;
  tasks: number;
  sized?: boolean;
  done: number;
  /** This has the share done of each task in hand. */
  partial: ReadonlyMap<string, number>;
  /** This is in milliseconds, on the clock that `advance` is given. */
  began: number;
  rounds?: Rounds;
};

export const NOT_STARTED: Progress = { stage: "", tasks: 0, done: 0, partial: new Map(), began: 0 };

export function advance(progress: Progress, event: LiveEvent, now: number): Progress {
  const { rounds } = progress;
  if (event.type === "stage") {
    const { name: stage, tasks, sized, brief } = event;
    return { ...NOT_STARTED, stage, tasks, sized, began: now, rounds: brief ? rounds : undefined };
  }
  if (event.type === "round") {
    const { round, lastRound } = event;
    const { first, began } = rounds && round >= rounds.round ? rounds : { first: round, began: now };
    return { ...progress, rounds: { round, lastRound, first, began } };
  }
  if (event.type !== "done" && event.type !== "progress") return progress;
  const partial = new Map(progress.partial);
  for (const key of event.keys) {
    if (event.type === "done") partial.delete(key);
    else partial.set(key, event.share);
  }
  return { ...progress, partial, done: progress.done + (event.type === "done" ? event.keys.length : 0) };
}

export function shareDone({ tasks, done, partial, rounds }: Progress): number {
  if (rounds) return (rounds.round - 1) / rounds.lastRound;
  return tasks === 0 ? 0 : [...partial.values()].reduce((sum, share) => sum + share, done) / tasks;
}

const SETTLING_MILLISECONDS = 1000;

/** Estimates the time left in this stage at its pace so far, or returns undefined until there is a pace. */
export function secondsLeft(progress: Progress, now: number): number | undefined {
  const { rounds } = progress;
  const share = rounds ? (rounds.round - rounds.first) / (rounds.lastRound + 1 - rounds.first) : shareDone(progress);
  const elapsed = now - (rounds ?? progress).began;
  return share > 0 && elapsed >= SETTLING_MILLISECONDS ? (elapsed * (1 - share)) / share / 1000 : undefined;
}

/** `leftWords` follow the estimate of time. */
export function describeProgress(progress: Progress, now: number, leftWords = "left"): string {
  const { stage, tasks, done, sized, rounds } = progress;
  const seconds = secondsLeft(progress, now);
  const left = seconds === undefined ? "" : `, ${rounds ? "up to" : "about"} ${formatSeconds(seconds)} ${leftWords}`;
  if (tasks === 0) return `${stage}${left}`;
  return `${stage}: ${sized ? `${Math.floor(100 * shareDone(progress))}%` : `${done} of ${tasks}`}${left}`;
}
