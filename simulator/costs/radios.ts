// A radio's cost is for each message, each packet and each byte. docs/federation.md gives each figure's source.
import type { Profile } from "./profiles.ts";
import { DIRECTIONS, type Direction, listMessages, type Traffic } from "./traffic.ts";

export type Radio = {
  /** Waking, connecting and listening for an answer take this much for a message of any length. */
  joulesPerMessage: number;
  /** A longer message is cut into packets. Each one's preamble and headers take `secondsPerPacket` on the air. */
  payloadBytes: number;
  secondsPerPacket: number;
  bitsPerSecond: number;
  watts: Record<Direction, number>;
  /** It may be on the air for this share of the time, in each direction. */
  dutyCycle: number;
};

export const RADIOS = {
  "nb-iot": {
    joulesPerMessage: 1,
    payloadBytes: 1232,
    secondsPerPacket: 0.02,
    bitsPerSecond: 20_000,
    watts: { bytesUp: 0.5, bytesDown: 0.15 },
    dutyCycle: 1,
  },
  /** This is the European band at spreading factor 9. */
  lorawan: {
    joulesPerMessage: 0.005,
    payloadBytes: 115,
    secondsPerPacket: 0.165,
    bitsPerSecond: 1758,
    watts: { bytesUp: 0.13, bytesDown: 0.04 },
    dutyCycle: 0.01,
  },
  /** This is one hop, in the slowest FSK mode. */
  "wi-sun": {
    joulesPerMessage: 0.005,
    payloadBytes: 1232,
    secondsPerPacket: 0.02,
    bitsPerSecond: 50_000,
    watts: { bytesUp: 0.1, bytesDown: 0.03 },
    dutyCycle: 1,
  },
} satisfies Record<string, Radio>;

export function countAirSeconds(bytes: number, { payloadBytes, secondsPerPacket, bitsPerSecond }: Radio): number {
  return Math.ceil(bytes / payloadBytes) * secondsPerPacket + (8 * bytes) / bitsPerSecond;
}

/** With no radio, each byte has the profile's cost and a message has none. */
export function countRadioJoules(traffic: Traffic, profile: Profile, radio: Radio | undefined): number {
  if (!radio) return (traffic.bytesUp + traffic.bytesDown) * profile.joulesPerByte;
  let joules = 0;
  for (const direction of DIRECTIONS)
    for (const [bytes, count] of listMessages(traffic, direction))
      joules += count * (radio.joulesPerMessage + radio.watts[direction] * countAirSeconds(bytes, radio));
  return joules;
}
