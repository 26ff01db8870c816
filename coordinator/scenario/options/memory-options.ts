// These settings cover learning with a replay buffer, and the forgetting study. They are part of the table in options.ts.
import { METHODS } from "../../../meter-agent/device/memory/methods.ts";
import { inGroup } from "./option.ts";
import { duration, listOf, method, positive, text, whole } from "./value-types.ts";

const FORGETTING = ["forgetting"];

export const MEMORY_OPTIONS = inGroup("Replay buffer", {
  memory: {
    about: `learn period by period, with a replay buffer of past windows: ${Object.keys(METHODS).join(", ")}, each with an optional :STRENGTH`,
    ...method,
  },
  methods: {
    about: "the methods to compare, in place of --memory (default: all; in frontier, dmshm, reservoir, der and clear)",
    ...listOf("methods", method),
    only: ["frontier", "forgetting"],
  },
  memorySize: {
    about: "the most samples in the replay buffer; a meter holds as many as its budget allows",
    ...whole(0, 5000),
    fallback: "200",
  },
  period: {
    about: "how often a meter with a replay buffer learns; it replaces --schedule and the arm weekly",
    ...duration,
    fallback: "7d",
  },
  periodSteps: {
    about: "the steps in a period (default: on a meter two for each window, and 200 in the forgetting study)",
    ...whole(1, 100_000),
  },
  periods: { about: "the periods that the data is cut into", ...whole(2, 100), fallback: "8", only: FORGETTING },
  periodRate: { about: "the learning rate of every method", ...positive, fallback: "0.003", only: FORGETTING },
  target: { group: "Data", about: "estimate this column from the others, row by row", ...text, only: FORGETTING },
});
