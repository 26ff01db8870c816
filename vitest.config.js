import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

/** These files are short and take long. Vitest would start them last, and then wait for them with cores idle. */
const SLOW = /\/(tfjs-\w+|installed|kills|measure|firmware|sanitizer|native|lock)\.test\.js$/;

class SlowFirst extends BaseSequencer {
  async sort(files) {
    return (await super.sort(files)).toSorted((a, b) => SLOW.test(b.moduleId) - SLOW.test(a.moduleId));
  }
}

const everything = { name: "all", include: ["test/**/*.test.js"] };
const inFirefox = {
  name: "firefox",
  include: ["test/reports/page.test.js", "test/reports/page/**/*.test.js"],
  env: { METERFLEET_TEST_BROWSER: "firefox" },
};
// Only .ci/run asks for the report's tests to be run again in a second browser engine.
const projects = process.env.METERFLEET_TEST_FIREFOX ? [everything, inFirefox] : [everything];

export default defineConfig({
  test: {
    projects: projects.map((test) => ({ extends: true, test })),
    // The package's tests need the npm registry, so only .ci/run asks for them.
    exclude: process.env.METERFLEET_TEST_PACKAGE ? [] : ["test/package/**"],
    // Each test has a cache of its own, and they all share one build of the native kernels.
    env: { METERFLEET_KERNEL_CACHE: fileURLToPath(new URL("node_modules/.cache/kernels", import.meta.url)) },
    // Many tests wait for a lock or for another process, so one more worker keeps the cores busy.
    maxWorkers: availableParallelism() + 1,
    sequence: { sequencer: SlowFirst },
    testTimeout: 600_000,
    hookTimeout: 600_000,
  },
});
