// These settings cover federation, and what goes wrong in the field. They are part of the table in options.ts.
import { RADIOS } from "../../../simulator/costs/radios.ts";
import { strategies } from "../../../simulator/federation/strategies.ts";
import { FAULTS } from "../../../simulator/replay/field-faults.ts";
import { inGroup } from "./option.ts";
import { parseBandwidth } from "./units.ts";
import { duration, listOf, oneOf, positive, share, strategy, type ValueType, whole } from "./value-types.ts";

const epsilon: ValueType<number> = {
  placeholder: "epsilon",
  expects: "a number from 0.01 to 100",
  parse(text) {
    const value = positive.parse(text) ?? 0;
    return value >= 0.01 && value <= 100 ? value : undefined;
  },
};

const WITH_ROUNDS = ["run", "federation"];

/** `subsets` are those of all the models. */
export function fieldOptions(subsets: string[]) {
  const federation = inGroup("Federation", {
    commission: {
      about: "each device warms up alone, or the fleet trains one model in rounds",
      ...oneOf(["local", "fleet"]),
      fallback: "local",
    },
    strategy: {
      about: `how a round's updates are combined: ${Object.keys(strategies).join(", ")}, each with an optional :NUMBER`,
      ...strategy(),
      fallback: "fedavg",
    },
    strategies: {
      about: "the strategies to compare (default: all, or --strategy)",
      ...listOf("strategies", strategy()),
      only: ["federation"],
    },
    cohort: { about: "the devices asked in each commissioning round", ...whole(1, 100_000), fallback: "8" },
    localSteps: { about: "a device's steps in a commissioning round", ...whole(1, 10_000), fallback: "10" },
    roundsMax: { about: "the most commissioning rounds", ...whole(1, 100_000), fallback: "200" },
    roundEvery: { about: "hold rounds during the test too, this often", ...duration, only: WITH_ROUNDS },
    federate: {
      about: "who shares a model in rounds during the test",
      ...oneOf(["fleet", "site"]),
      fallback: "fleet",
      only: WITH_ROUNDS,
    },
    personal: {
      about: "the weights that stay on the device in rounds during the test",
      ...oneOf(["none", ...subsets.filter((name) => name !== "full")]),
      fallback: "none",
      only: WITH_ROUNDS,
    },
    updateBits: { about: "the bits of each value in an update", ...oneOf(["32", "8"]), fallback: "32" },
    clip: {
      about: "the longest that an update may be, in the Euclidean norm (default: no limit)",
      ...positive,
      only: WITH_ROUNDS,
    },
    privacy: {
      about:
        "differential privacy for each device's whole data; it changes the defaults of --cohort, --rounds-max and --clip",
      ...epsilon,
      only: ["run"],
    },
    epsilons: {
      about: "the levels of privacy to compare",
      ...listOf("epsilons", epsilon),
      fallback: "1,4,8",
      only: ["federation"],
    },
    deadline: { about: "how long a round waits for updates", ...duration, fallback: "1h" },
    retrainEvery: { about: "how often the head end retrains", ...duration, fallback: "30d", only: ["federation"] },
  });
  const links = inGroup("Links", {
    offline: { about: "the share of days on which a device's radio is off", ...share, fallback: "0" },
    lostMessages: { about: "the share of messages that never arrive", ...share, fallback: "0" },
    lateMessages: { about: "the share of messages that are delayed", ...share, fallback: "0" },
    messageDelay: { about: "the mean delay of a late message", ...duration, fallback: "6h" },
    bandwidth: {
      about: "each device's, as in 20kbit/s",
      placeholder: "speed",
      expects: "a speed in bit/s, kbit/s or Mbit/s, or unlimited",
      parse: parseBandwidth,
      nearest: (written: string) => (/\d/.test(written) ? "" : "unlimited"),
      fallback: "unlimited",
    },
    slowDevices: { about: "the share of devices that compute and send 10 times slower", ...share, fallback: "0" },
  });
  const field = inGroup("Field", {
    radio: {
      about:
        "a radio's cost for each message, packet and byte, and its speed and limit on airtime (default: the profile's cost for a byte)",
      ...oneOf(Object.keys(RADIOS) as (keyof typeof RADIOS)[]),
    },
    lateReadings: {
      about: "the share of windows whose last readings come after the next forecast",
      ...share,
      fallback: "0",
    },
    rebootEvery: { about: "the mean time between reboots, which lose optimizer state", ...duration },
    faultyMeters: { about: "the share of devices whose readings go wrong in the test", ...share, fallback: "0" },
    faults: { about: "what a faulty meter may do", ...listOf("faults", oneOf(FAULTS)), fallback: FAULTS.join() },
  });
  return { ...federation, ...links, ...field };
}
