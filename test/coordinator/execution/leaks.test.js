import { once } from "node:events";
import { readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { getHeapSpaceStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, onTestFinished, test, vi } from "vitest";
import { SPARE_MILLISECONDS } from "../../../coordinator/execution/executors/threads.ts";
import { csvOf, meter, scratch } from "../../support/meters.js";
import { runIn } from "../../support/runs.js";

const { path, write } = scratch();
const files = [write(csvOf(Object.fromEntries([..."abc"].map((name) => [name, meter(name, 6000)]))))];
setFlagsFromString("--expose-gc");
const collect = runInNewContext("gc");

async function held() {
  for (const _ of [1, 2, 3]) await sleep(50, collect());
  const { arrayBuffers } = process.memoryUsage();
  // Machine code grows by a megabyte or two as V8 optimizes, and then levels off.
  const heapUsed = getHeapSpaceStatistics()
    .filter(({ space_name }) => !space_name.startsWith("code"))
    .reduce((sum, { space_used_size }) => sum + space_used_size, 0);
  const counts =
    process.platform === "linux" ? ["task", "fd"].map((kind) => readdirSync(`/proc/self/${kind}`).length) : [];
  const open = process.getActiveResourcesInfo().filter((kind) => kind !== "Timeout");
  return { heapUsed, arrayBuffers, handles: [counts, open.sort()] };
}

test("twenty runs in one process leave no socket, thread or growing memory", async () => {
  const { signal } = new AbortController();
  const run = (count) =>
    runIn(
      path(),
      {
        files,
        warmupMax: 50,
        rates: 0.001,
        lookback: 24,
        arms: "tuned",
        ...(count % 2 && { commission: "fleet", roundsMax: 3, phaseMax: 50, roundEvery: "30d" }),
      },
      { signal },
    );
  for (let count = 0; count < 4; count++) await run(count);
  const before = await held();
  for (let count = 0; count < 20; count++) await run(count);
  const after = await held();
  expect(after.handles).toEqual(before.handles);
  // One run's readings alone are 144 kB, so keeping each run's would show.
  expect(after.arrayBuffers - before.arrayBuffers).toBeLessThan(1e6);
  expect(after.heapUsed - before.heapUsed).toBeLessThan(2e6);
});

test("a run takes over the last one's threads, on any kernels, and they end once they have long been idle", async () => {
  const alive = new Set();
  const follow = (thread) => alive.add(thread.once("exit", () => alive.delete(thread)));
  process.on("worker", follow);
  onTestFinished(() => process.off("worker", follow));
  const run = async (kernels) =>
    (await runIn(path(), { files, warmupMax: 50, arms: "shared", workers: 1, kernels })).summary.digest;
  const digest = await run("auto");
  const [thread] = alive;
  vi.useFakeTimers({ toFake: ["setTimeout"], shouldAdvanceTime: true });
  onTestFinished(vi.useRealTimers);
  expect(await run("wasm")).toBe(digest);
  expect([...alive]).toEqual([thread]);
  vi.advanceTimersByTime(SPARE_MILLISECONDS);
  await once(thread, "exit");
});
