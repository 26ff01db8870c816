import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import { BaseSequencer, parseCLI } from "vitest/node";

/** These files are short and take long. Vitest would start them last, and then wait for them with cores idle. */
const SLOW = /\/(tfjs-\w+|installed|kills|measure|firmware|sanitizer|native|lock)\.test\.js$/;

class SlowFirst extends BaseSequencer {
  async sort(files) {
    return (await super.sort(files)).toSorted((a, b) => SLOW.test(b.moduleId) - SLOW.test(a.moduleId));
  }
}

const IN_A_BROWSER = ["test/reports/page.test.js", "test/reports/page/**/*.test.js"];

/** These drive compilers, emulators, browsers or servers, wait on locks, or make dozens of whole runs. */
const LONG = [
  ...IN_A_BROWSER,
  "test/reports/{live-page,spreadsheet}.test.js",
  "test/meter-agent/tfjs-*.test.js",
  "test/meter-agent/targets/{cortex-m,firmware,native,sanitizer}.test.js",
  "test/coordinator/commands/{data,kills,measure,resume}.test.js",
  "test/coordinator/execution/{kernels,leaks,queue}.test.js",
  "test/coordinator/scenario/{plugins,scenarios}.test.js",
  "test/coordinator/store/lock.test.js",
  "test/coordinator/studies/{federation,forgetting,headline,issuing,late-joiners,privacy,studies}.test.js",
  "test/datasets/properties.test.js",
  "test/docs/tutorials.test.js",
  // The package's tests need the npm registry, so only .ci/run asks for them.
  ...(process.env.METERFLEET_TEST_PACKAGE ? ["test/package/*.test.js"] : []),
];
/** A file that replaces a module needs a process of its own. */
const MOCKING = ["test/common/renames.test.js"];

// Files that share a process load the source, and start its worker threads, once.
const quick = {
  name: "quick",
  include: ["test/**/*.test.js"],
  exclude: [...LONG, ...MOCKING, "test/package/**"],
  isolate: false,
  setupFiles: ["test/support/between-files.js"],
};
const long = { name: "long", include: LONG };
const inFirefox = { name: "firefox", include: IN_A_BROWSER, env: { METERFLEET_TEST_BROWSER: "firefox" } };

// A long file runs when it is asked for by some part of its path, so `npm test -- test/` runs them all.
const hasFilter = parseCLI(["vitest", ...process.argv.slice(2)]).filter.length > 0;
const projects = [
  quick,
  { name: "mocking", include: MOCKING },
  ...(hasFilter ? [long] : []),
  // Only .ci/run asks for the report's tests to be run again in a second browser engine.
  ...(process.env.METERFLEET_TEST_FIREFOX ? [inFirefox] : []),
];

export default defineConfig({
  test: {
    projects: projects.map((test) => ({ extends: true, test })),
    // Each test has a cache of its own, and they all share one build of the native kernels.
    env: { METERFLEET_KERNEL_CACHE: fileURLToPath(new URL("node_modules/.cache/kernels", import.meta.url)) },
    // Many tests wait for a lock or for another process, so one more worker keeps the cores busy.
    maxWorkers: availableParallelism() + 1,
    sequence: { sequencer: SlowFirst },
    testTimeout: 600_000,
    hookTimeout: 600_000,
  },
});
