import type { Listing } from "../run/study.ts";

/** Each is loaded only when it is run, so that help is quick. */
export const STUDIES: Record<string, Listing> = {
  run: {
    about: "commission each meter on its early readings, replay the rest, and compare ways of adapting",
    load: async () => (await import("./standard.ts")).standardStudy,
  },
  budget: {
    about: "what still fits, and still pays, as memory shrinks",
    varies: ["budget"],
    load: async () => (await import("./budget.ts")).budgetStudy,
  },
  tuning: {
    about: "whether tuning each device beats one shared default",
    load: async () => (await import("./tuning.ts")).tuningStudy,
  },
  warmup: {
    about: "how the length of warmup moves error and benefit",
    fallbacks: { warmupMax: 50000 },
    load: async () => (await import("./warmup.ts")).warmupStudy,
  },
  optimizer: {
    about: "each optimizer at shared, rehearsed and oracle rates",
    fallbacks: { budget: "none" },
    load: async () => (await import("./optimizer.ts")).optimizerStudy,
  },
  leakage: {
    about: "how much training on scored targets inflates the benefit",
    varies: ["schedule"],
    load: async () => (await import("./leakage.ts")).leakageStudy,
  },
  schedule: {
    about: "periodic against drift-triggered updates",
    load: async () => (await import("./schedule.ts")).scheduleStudy,
  },
  frontier: {
    about: "error against memory and latency, for every model, subset and optimizer",
    fallbacks: { budget: "none" },
    load: async () => (await import("./frontier.ts")).frontierStudy,
  },
  selection: {
    about: "how the choice of meters, and scoring filled readings, move the benefit",
    varies: ["filled"],
    load: async () => (await import("./selection.ts")).selectionStudy,
  },
};
