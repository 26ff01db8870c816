import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { decodeUpdate, encodeUpdate } from "../../meter-agent/device/update-messages.ts";
import { countAirSeconds, countRadioJoules, RADIOS } from "../../simulator/costs/radios.ts";
import { sumTraffic } from "../../simulator/costs/traffic.ts";
import { Aggregator } from "../../simulator/federation/aggregator.ts";
import { Link } from "../../simulator/federation/link.ts";
import { Mailbox } from "../../simulator/federation/mailbox.ts";
import { strategies } from "../../simulator/federation/strategies.ts";
import { HOUR } from "../support/numbers.js";

const LAYOUT = { sizes: [2], bits: 32 };
const sent = (change, count = 1, version = 0, layout = LAYOUT) =>
  encodeUpdate({ change: Float32Array.from(change), count, version }, layout);
const headEnd = (name, parameter = strategies[name].parameter, cohort = 2) =>
  new Aggregator(Float32Array.of(10, 20), LAYOUT, { name, parameter }, cohort);
const near = (values) => values.map((value) => expect.closeTo(value, 5));

describe("averaging matches cases worked out on paper", () => {
  test("fedavg weighs by counts", () => {
    // The weighted means are (1·4 + 3·0) / 4 = 1 and (1·−8 + 3·4) / 4 = 1.
    expect(headEnd("fedavg").close([sent([4, -8], 1), sent([0, 4], 3)])).toEqual({
      model: Float32Array.of(11, 21),
      version: 1,
      used: 2,
      refused: 0,
    });
  });

  test("fedadam keeps its moments from round to round", () => {
    // The first step is 0.5·0.1/0.101 (mean 0.1, square 0.01). After −1 it is 0.5·−0.01/0.142067 (mean −0.01, square
    // 0.0199).
    const adam = headEnd("fedadam", 0.5);
    expect([...adam.close([sent([1, 0])]).model]).toEqual(near([10.49505, 20]));
    expect([...adam.close([sent([-1, 0], 1, 1)]).model]).toEqual(near([10.459855, 20]));
  });

  test("trimmed drops each value's extremes, whatever their counts", () => {
    const updates = [sent([1, 1e6], 99), sent([2, 5]), sent([6, 7]), sent([-1e6, 9]), sent([50, 0])];
    expect([...headEnd("trimmed", 0.2).close(updates).model]).toEqual([13, 27]);
    expect([...headEnd("trimmed", 0.5).close(updates.slice(0, 4)).model]).toEqual([11.5, 28]);
  });

  test("fedbuff waits for its buffer, and discounts what is stale", () => {
    const buffered = headEnd("fedbuff", 2, 8);
    expect(buffered.close([sent([2, 0])])).toMatchObject({ version: 0, used: 0 });
    expect([...buffered.close([sent([4, 0])]).model]).toEqual([13, 20]);
    for (const version of [1, 2]) buffered.close([sent([0, 0], 1, version), sent([0, 0], 1, version)]);
    // The update is three versions old, so it is halved: (8/2 + 2) / 2.
    expect([...buffered.close([sent([0, 8], 1, 0), sent([0, 2], 1, 3)]).model]).toEqual([13, 23]);
  });
});

describe.each(Object.keys(strategies))("under %s", (name) => {
  const good = [sent([1, 2]), sent([3, -1], 2)];
  const after = (...rounds) => {
    const aggregator = headEnd(name);
    return rounds.map((round) => aggregator.close(round)).at(-1);
  };

  test("a round with no update, or with no weight, changes nothing, then or later", () => {
    for (const idle of [[], [sent([5, 5], 0), sent([7, 7], 0)]]) {
      expect(after(good, idle)).toEqual({ ...after(good), used: 0 });
      expect(after(good, idle, good)).toEqual(after(good, good));
    }
  });

  test("an update that is not finite, or of another size, is refused, and the rest count", () => {
    const bad = [sent([Number.NaN, 1]), sent([1, Number.POSITIVE_INFINITY]), sent([1], 1, 0, { sizes: [1], bits: 32 })];
    expect(after([...bad, ...good])).toEqual({ ...after(good), refused: 3 });
  });
});

test("finite updates that would overflow the model are refused together", () => {
  const aggregator = headEnd("fedavg");
  const { model } = aggregator.close([sent([3e38, 0])]);
  expect(aggregator.close([sent([3e38, 0])])).toEqual({ model, version: 1, used: 0, refused: 1 });
});

describe("an 8-bit update", () => {
  const layout = { sizes: [5, 3], bits: 8 };

  test("is a byte for each value, and within half a step of each tensor's own", () => {
    const values = (length, size) =>
      fc.array(
        fc.integer({ min: -1000, max: 1000 }).map((value) => size * value),
        { minLength: length, maxLength: length },
      );
    fc.assert(
      fc.property(values(5, 1e-7), values(3, 10), (small, large) => {
        const bytes = sent([...small, ...large], 7, 2, layout);
        const { change, ...rest } = decodeUpdate(bytes, layout);
        expect(rest).toEqual({ count: 7, version: 2 });
        expect(bytes).toHaveLength(8 + 2 * 4 + 8);
        for (const [offset, tensor] of [
          [0, small],
          [5, large],
        ]) {
          for (const [at, value] of tensor.entries())
            expect(Math.abs(change[offset + at] - value)).toBeLessThanOrEqual(
              Math.max(...tensor.map(Math.abs)) / 253.9,
            );
        }
      }),
      { seed: 6 },
    );
  });

  test.each([Number.NaN, Number.NEGATIVE_INFINITY])("that held %d is still refused", (value) =>
    expect(decodeUpdate(sent([1, 2, 3, 4, 5, 6, value, 8], 1, 0, layout), layout)).toBeUndefined(),
  );
});

test.each([
  ["fedavg", [[1], []]],
  ["fedbuff", [[1], [2]]],
])("%s is handed nothing before it arrives, and a late update only if it is asynchronous", async (name, wanted) => {
  const mailbox = new Mailbox({ name });
  for (const [id, arrival] of [
    [1, 10],
    [2, 11],
    [3, null],
    [4, 21],
  ])
    mailbox.post(id, arrival, 10);
  const handed = [];
  for (const deadline of [10, 20])
    await mailbox.deliver(deadline, (updates) => ({ used: handed.push(updates) && updates.length, refused: 0 }));
  expect(handed).toEqual(wanted);
  expect(mailbox.tally).toEqual({ rounds: 2, asked: 4, missed: 1, late: 2, refused: 0, used: wanted.flat().length });
});

describe("a link", () => {
  const PERFECT = { offline: 0, lost: 0, late: 0, delay: HOUR, bytesPerSecond: null, slow: 0 };
  const delays = (conditions, seed = 0) => {
    const link = new Link({ ...PERFECT, ...conditions }, seed, "a", "test");
    const times = Array.from({ length: 4000 }, (_, day) => 24 * HOUR * (day + 1));
    return { link, delays: times.map((time) => (link.carry("bytesUp", time, 100) ?? Number.NaN) - time) };
  };

  test("is off, loses and delays at the rates given, and pays for what it loses", () => {
    const { link, delays: all } = delays({ offline: 0.2, lost: 0.1, late: 0.5 });
    const late = all.filter((delay) => delay > 0);
    expect(link.traffic.bytesUp / 400_000).toBeCloseTo(0.8, 1.4);
    expect(all.filter(Number.isNaN).length / 4000).toBeCloseTo(0.28, 1.4);
    expect(late.length / 4000).toBeCloseTo(0.36, 1.4);
    expect(late.reduce((a, b) => a + b) / late.length / HOUR).toBeCloseTo(1, 0.8);
  });

  test("takes its bytes over its bandwidth, and ten times that on a slow device", () => {
    expect(delays({ bytesPerSecond: 50, slow: 0 }).delays[0]).toBe(2000);
    expect(delays({ bytesPerSecond: 50, slow: 1 }).delays[0]).toBe(20_000);
  });

  test("follows the seed", () => {
    expect(delays({ lost: 0.5 }).delays).toEqual(delays({ lost: 0.5 }).delays);
    expect(delays({ lost: 0.5 }, 1).delays).not.toEqual(delays({ lost: 0.5 }).delays);
  });
});

describe("a radio", () => {
  const { lorawan } = RADIOS;
  const conditions = { offline: 0, lost: 0, late: 0, bytesPerSecond: null, slow: 0, radio: lorawan };
  /** This is Semtech's formula for a packet's seconds on the air at spreading factor 9, with LoRaWAN's 13 bytes. */
  const onAir = (bytes) => (2 ** 9 / 125_000) * (12.25 + 8 + 5 * Math.ceil((8 * (bytes + 13) - 4 * 9 + 44) / (4 * 9)));

  test("has LoRa's time on the air, to within a few symbols", () => {
    for (const bytes of [1, 50, 115])
      expect(Math.abs(countAirSeconds(bytes, lorawan) - onAir(bytes))).toBeLessThan(0.02);
  });

  test("keeps to its duty cycle within a message, and from one to the next", () => {
    const link = new Link(conditions, 0, "a", "test");
    const packet = 1000 * countAirSeconds(115, lorawan);
    const arrivals = [230, 115].map((bytes) => link.carry("bytesUp", 0, bytes));
    expect([...arrivals, link.carry("bytesDown", 0, 115)]).toEqual(near([101 * packet, 201 * packet, packet]));
  });

  test("costs more for the same bytes in many messages", () => {
    const radio = {
      joulesPerMessage: 2,
      payloadBytes: 100,
      secondsPerPacket: 1,
      bitsPerSecond: 800,
      watts: { bytesUp: 3, bytesDown: 1 },
    };
    const link = new Link({ ...conditions, radio: undefined }, 0, "a", "test");
    for (let message = 0; message < 10; message++) link.carry("bytesUp", message, 25);
    const once = { bytesUp: 250, bytesDown: 0 };
    const joules = [once, link.traffic, sumTraffic([once, link.traffic])].map((traffic) =>
      countRadioJoules(traffic, {}, radio),
    );
    // One message has 3 packets and 2.5 seconds of bytes, and ten have 10 packets.
    expect(joules).toEqual([2 + 3 * 5.5, 20 + 3 * 12.5, 76]);
  });
});
