// This file converts between UTC and wall time, which is what a zone's clock shows, written as if it were UTC.
import { tzOffset } from "@date-fns/tz";
import { DAY, HOUR, MINUTE } from "./time.ts";

export function midnightBefore(time: number): number {
  return Math.floor(time / DAY) * DAY;
}

export class Zone {
  readonly name: string;
  readonly #offsets = new Map<number, number>();

  constructor(name: string) {
    this.name = name;
  }

  /** Returns the clock's lead on UTC. Answers are cached, since asking is slow and zones change on quarter hours. */
  offsetAt(time: number): number {
    if (this.name === "UTC") return 0;
    const quarter = Math.floor(time / (HOUR / 4));
    let offset = this.#offsets.get(quarter);
    if (offset === undefined) {
      offset = MINUTE * tzOffset(this.name, new Date(quarter * (HOUR / 4)));
      this.#offsets.set(quarter, offset);
    }
    return offset;
  }

  /** Returns what the clock shows at `time`. Few days have a change, so most take no more than their midnights' offsets. */
  wallTime(time: number): number {
    const day = midnightBefore(time);
    const offset = this.offsetAt(day);
    return time + (offset === this.offsetAt(day + DAY) ? offset : this.offsetAt(time));
  }

  /** Returns the offsets of standard time and of summer time in the year of `time`. They are equal in many zones. */
  offsetsInYear(time: number): number[] {
    const year = new Date(time).getUTCFullYear();
    return [0, 6].map((month) => this.offsetAt(Date.UTC(year, month))).sort((a, b) => a - b);
  }

  /** Lists the times at which the clock shows `wall`, earliest first. A skipped hour has none, and a repeated one two. */
  instants(wall: number): number[] {
    const day = midnightBefore(wall);
    const before = this.offsetAt(day - DAY);
    const after = this.offsetAt(day + 2 * DAY);
    if (before === after) return [wall - before];
    return [wall - before, wall - after].filter((time) => this.offsetAt(time) === wall - time);
  }

  /** Returns the first time at which the clock has reached `wall`. */
  reaches(wall: number): number {
    return this.instants(wall)[0] ?? wall - this.offsetAt(wall - DAY);
  }
}
