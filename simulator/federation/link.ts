// This file simulates one device's radio link on the virtual clock. Times are in milliseconds.
import { randomStream } from "../../common/random.ts";
import { DAY } from "../../common/time.ts";
import { countAirSeconds, type Radio } from "../costs/radios.ts";
import { addMessages, type Direction, type Traffic } from "../costs/traffic.ts";

/**
 * `offline` is a share of days, `lost` and `late` are shares of messages, and `slow` is one of devices. `delay` is the
 * mean delay of a late message.
 */
export type LinkConditions = {
  offline: number;
  lost: number;
  late: number;
  delay: number;
  bytesPerSecond: number | null;
  slow: number;
  radio?: Radio;
};

const TIMES_SLOWER = 10;

/** A message's fate follows from the seed, the device and its time alone, so all arms meet the same link. */
export class Link {
  readonly traffic: Traffic = { bytesUp: 0, bytesDown: 0 };
  /** A radio takes one message at a time in each direction, and is free again at these times. */
  readonly freeAt: Record<Direction, number> = { bytesUp: 0, bytesDown: 0 };
  /** The device takes this many times longer than usual to compute, and to send. */
  readonly slowness: number;
  readonly #conditions: LinkConditions;
  readonly #random: (event: string) => () => number;

  /** Each `clock` has events of its own. */
  constructor(conditions: LinkConditions, seed: number, id: string, clock: "commissioning" | "test") {
    this.#conditions = conditions;
    this.#random = (event) => randomStream(seed, id, `${clock} ${event}`);
    this.slowness = randomStream(seed, id, "slow")() < conditions.slow ? TIMES_SLOWER : 1;
  }

  isOffline(time: number): boolean {
    const { offline } = this.#conditions;
    return offline > 0 && this.#random(`day ${Math.floor(time / DAY)}`)() < offline;
  }

  /** Returns when the radio has sent the last packet. The silence that its duty cycle asks for follows each one. */
  #transmit(direction: Direction, time: number, bytes: number): number {
    const { radio } = this.#conditions;
    if (!radio) return time;
    const [whole, last] = [bytes, bytes % radio.payloadBytes || radio.payloadBytes].map(
      (part) => 1000 * this.slowness * countAirSeconds(part, radio),
    );
    const begins = Math.max(time, this.freeAt[direction]);
    this.freeAt[direction] = begins + whole / radio.dutyCycle;
    return begins + (whole - last) / radio.dutyCycle + last;
  }

  /** Returns when a message arrives, or null if it never does. A lost one still costs its bytes. */
  carry(direction: Direction, time: number, bytes: number): number | null {
    if (this.isOffline(time)) return null;
    addMessages(this.traffic, direction, bytes);
    const { lost, late, delay, bytesPerSecond } = this.#conditions;
    const byBandwidth = time + (bytesPerSecond === null ? 0 : (1000 * this.slowness * bytes) / bytesPerSecond);
    const arrival = Math.max(byBandwidth, this.#transmit(direction, time, bytes));
    if (lost === 0 && late === 0) return arrival;
    const random = this.#random(`${direction} ${time}`);
    if (random() < lost) return null;
    return random() < late ? arrival - delay * Math.log(1 - random()) : arrival;
  }
}
