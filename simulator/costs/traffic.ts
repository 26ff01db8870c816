// This file counts what a device sends and receives.

export type Direction = "bytesUp" | "bytesDown";

export const DIRECTIONS: Direction[] = ["bytesUp", "bytesDown"];

/** `messages` counts them by their bytes. Any bytes that it leaves out went as one more message. */
export type Traffic = Record<Direction, number> & { messages?: Partial<Record<Direction, Record<number, number>>> };

export function addMessages(traffic: Traffic, direction: Direction, bytes: number, count = 1): void {
  if (bytes === 0) return;
  traffic[direction] += count * bytes;
  traffic.messages ??= {};
  traffic.messages[direction] ??= {};
  const counts = traffic.messages[direction];
  counts[bytes] = (counts[bytes] ?? 0) + count;
}

/** Lists the bytes of each size of message, and how many there were. */
export function listMessages(traffic: Traffic, direction: Direction): [bytes: number, count: number][] {
  const listed = Object.entries(traffic.messages?.[direction] ?? {}).map(([bytes, count]): [number, number] => [
    Number(bytes),
    count,
  ]);
  const rest = listed.reduce((left, [bytes, count]) => left - bytes * count, traffic[direction]);
  return rest > 0 ? [...listed, [rest, 1]] : listed;
}

export function sumTraffic(parts: (Traffic | undefined)[]): Traffic {
  const total: Traffic = { bytesUp: 0, bytesDown: 0 };
  for (const part of parts)
    for (const direction of DIRECTIONS)
      for (const [bytes, count] of part ? listMessages(part, direction) : [])
        addMessages(total, direction, bytes, count);
  return total;
}
