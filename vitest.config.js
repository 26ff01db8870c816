import { defineConfig } from "vitest/config";

export default defineConfig({
  test: { include: ["test/**/*.test.js"], maxWorkers: "100%", testTimeout: 600_000, hookTimeout: 600_000 },
});
