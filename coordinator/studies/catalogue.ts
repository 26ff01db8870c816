import type { StudyListing } from "./study.ts";

const OF_THE_TEST = ["driftStart", "issueAt", "issueEvery", "lead", "history", "splits", "preset", "period"] as const;
const OF_COMMISSIONING = ["rates", "sharedRate", "warmupMax", "phaseMax", "engine", "backend", "engineMemory"] as const;
const OF_A_DEVICE = ["budget", "budgetCounts", "flash", "adapt", "optimizer", "schedule", "rollback"] as const;

/** Each study is loaded only when it is run, so that help is quick. */
/** These are all the settings of federation but `commission`. */
const OF_ROUNDS = [
  "strategy",
  "cohort",
  "localSteps",
  "roundsMax",
  "updateBits",
  "clip",
  "privacy",
  "deadline",
] as const;

export const STUDIES: Record<string, StudyListing> = {
  run: {
    about: "commission each meter on its early readings, replay the rest, and compare ways of adapting",
    fallbacks: { totals: "auto" },
    load: async () => (await import("./standard.ts")).standardStudy,
  },
  recommend: {
    about: "choose what to put on each meter, within its budget and from its early readings alone",
    fallbacks: { coverage: "80%", totals: "auto" },
    ignores: ["Replay buffer", "Links", ...OF_ROUNDS],
    load: async () => (await import("./recommend/recommend.ts")).recommendStudy,
  },
  budget: {
    about: "what still fits, and still pays, as RAM shrinks",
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
    ignores: ["Federation", "Links"],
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
    ignores: ["Replay buffer", "Field", "coverage"],
    load: async () => (await import("./leakage.ts")).leakageStudy,
  },
  schedule: {
    about: "periodic against drift-triggered updates",
    ignores: ["Replay buffer"],
    load: async () => (await import("./schedule.ts")).scheduleStudy,
  },
  frontier: {
    about: "error against RAM and latency, for every model, subset and optimizer",
    fallbacks: { budget: "none" },
    load: async () => (await import("./frontier.ts")).frontierStudy,
  },
  selection: {
    about: "how the choice of meters, and scoring filled readings, move the benefit",
    varies: ["filled"],
    load: async () => (await import("./selection.ts")).selectionStudy,
  },
  federation: {
    about: "when talking is worth its bytes: alone against each strategy and a head end",
    varies: ["commission"],
    ignores: ["Replay buffer"],
    // These are the short history and the poor links. The other arms have all the history, and perfect links.
    fallbacks: {
      commission: "fleet",
      roundEvery: "7d",
      history: "14d",
      offline: 0.2,
      lostMessages: 0.1,
      lateMessages: 0.1,
      bandwidth: "20kbit/s",
      slowDevices: 0.1,
    },
    load: async () => (await import("./federation/federation.ts")).federationStudy,
  },
  forgetting: {
    about: "how much each way of learning period by period forgets, beside retraining on everything",
    fallbacks: { interval: "native" },
    ignores: ["Federation", "Links", "Field", "coverage", ...OF_THE_TEST, ...OF_COMMISSIONING, ...OF_A_DEVICE],
    load: async () => (await import("./forgetting/forgetting.ts")).forgettingStudy,
  },
};
