// The quick test files share a process, so none may leave its plug-ins or its environment to the next.
import { afterAll, vi } from "vitest";
import { installPlugins } from "../../coordinator/scenario/plugins.ts";

afterAll(async () => {
  vi.unstubAllEnvs();
  await installPlugins([]);
});
