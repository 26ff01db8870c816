import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { parseScenario } from "../../../coordinator/scenario/scenario.ts";
import { COMMAND, startUntil } from "../../support/child.js";
import { launcher, ROOT } from "../../support/command.js";
import { csvOf, meter, scratch } from "../../support/meters.js";
import { freePort, REDIS, startRedis, startWorker } from "../../support/queue.js";
import { runIn } from "../../support/runs.js";

const { folder, path, write } = scratch();
const FILE = write(csvOf(Object.fromEntries([..."abcdefgh"].map((name) => [name, meter(name, 4000)]))));
const ALONE = { files: [FILE], warmupMax: 2000, arms: "tuned" };
const FEDERATED = { ...ALONE, commission: "fleet", roundsMax: 20, roundEvery: "7d", lostMessages: 0.1 };
const digestOf = async (settings, watching) => (await runIn(path(), settings, watching)).summary.digest;

test.each([
  ["--listen needs --queue", ["--listen", "127.0.0.1"]],
  ["METERFLEET_TOKEN", ["--queue", "redis://redis.invalid", "--listen", "127.0.0.1"]],
  ["an address of this machine", ["--queue", "redis://redis.invalid", "--listen", "0.0.0.0"]],
])("listening elsewhere is never by accident: %s", (cause, words) =>
  expect(launcher(folder).start("run", FILE, ...words)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(cause),
  }),
);

test.each([
  "redis:/:hunter2@redis.invalid",
  "redis://:hunter2%@redis.invalid",
  "redis://hunter2:1/x@redis.invalid",
  "redis://user:2222?x@redis.invalid",
  "redis.invalid:6379,password=hunter2",
])("the malformed address %s is refused, and not repeated", (queue) =>
  expect(() => parseScenario({ queue })).toThrow(/^--queue should be an address(?!.*(hunter2|2222))/),
);

test.each([
  ["a mistyped flag", ["worker", "--queu=redis://:hunter2@redis.invalid"]],
  ["a forgotten flag", ["run", "redis://:hunter2@redis.invalid"]],
  ["the wrong flag", ["run", "--listen", `redis://:${"hunter2".repeat(9)}@redis.invalid`]],
])("a password is hidden in the error for %s", (_, words) =>
  expect(launcher(folder).start(...words).stderr).toMatch(/^(?!.*hunter2).*redis:\/\/:\*\*\*/s),
);

describe.skipIf(!REDIS)("through Redis", () => {
  let [redis, alone, federated] = [];
  beforeAll(async () => {
    [redis, alone, federated] = [await startRedis(), await digestOf(ALONE), await digestOf(FEDERATED)];
  });
  afterAll(() => redis.stop());

  async function worker(...how) {
    const child = await startWorker(redis.url, ...how);
    onTestFinished(() => child.stop());
    return child;
  }

  /** The listener calls `act` as the first task of a stage ends. */
  function during(stage, act) {
    let [current, acting] = [];
    return {
      onEvent({ type, name }) {
        if (type === "stage") current = name;
        if (type === "done" && current.startsWith(stage)) acting ??= act();
      },
      acted: () => acting ?? Promise.reject(new Error(`${stage} never came.`)),
    };
  }

  test("two workers give a local run's digest, alone and federated, and no secret is stored", async () => {
    const token = "a token of some length";
    vi.stubEnv("METERFLEET_TOKEN", token);
    onTestFinished(vi.unstubAllEnvs);
    const workers = await Promise.all([worker(), worker()]);
    const out = path();
    expect((await runIn(out, { ...ALONE, queue: redis.url, listen: "127.0.0.2" })).summary.digest).toBe(alone);
    expect(await digestOf({ ...FEDERATED, queue: redis.url })).toBe(federated);
    const texts = readdirSync(out)
      .filter((name) => /\.(json|jsonl|csv|html)$/.test(name))
      .map((name) => readFileSync(join(out, name), "utf8"));
    const report = gunzipSync(Buffer.from(/id="report">([^<]+)/.exec(texts.join())[1], "base64"));
    expect(`${texts}${report}`).not.toMatch(new RegExp(`${token}|${redis.password}|127\\.0\\.0\\.2`));
    expect(await Promise.all(workers.map(async (child) => (await child.stop("SIGTERM")).status))).toEqual([0, 0]);
  });

  test("a private roll-out with a late meter gives a local run's digest", async () => {
    const late = write(csvOf({ late: meter("late", 4000).fill(Number.NaN, 0, 2500) }));
    const rollOut = {
      ...FEDERATED,
      files: [FILE, late],
      privacy: 8,
      cohort: 4,
      roundsMax: 5,
      radio: "wi-sun",
      rates: 1e-3,
    };
    await Promise.all([worker(), worker()]);
    expect(await digestOf({ ...rollOut, queue: redis.url })).toBe(await digestOf(rollOut));
  });

  test.each(["SIGKILL", "SIGTERM"])("a worker that gets %s loses nothing", async (signal) => {
    const [first] = await Promise.all([worker(), worker()]);
    const watching = during("Warming", () => first.stop(signal));
    expect(await digestOf({ ...ALONE, queue: redis.url }, watching)).toBe(alone);
    await watching.acted();
  });

  test.each([
    ["Warming", ALONE],
    ["Federating", FEDERATED],
  ])("nor does a Redis that restarts empty while %s", async (stage, settings) => {
    await Promise.all([worker(), worker()]);
    const watching = during(stage, redis.restart);
    expect(await digestOf({ ...settings, queue: redis.url }, watching)).toBe(settings === ALONE ? alone : federated);
    await watching.acted();
  });

  test("a worker on another database is not counted as present", async () => {
    const other = await startWorker(`${redis.url}/1`);
    onTestFinished(() => other.stop());
    const [notices, stop] = [[], new AbortController()];
    const onEvent = ({ text, name }) => (text ? notices.push(text) : name === "Warming up" && stop.abort());
    await expect(digestOf({ ...ALONE, queue: redis.url }, { onEvent, signal: stop.signal })).rejects.toThrow("aborted");
    expect(notices.join()).toContain("No worker is on the queue");
  });

  test("a worker on the run's database is counted, whichever that is", async () => {
    const [queue, notices] = [`${redis.url}/1`, []];
    const child = await startWorker(queue);
    onTestFinished(() => child.stop());
    await digestOf({ ...ALONE, warmupMax: 10, queue }, { onEvent: ({ text }) => text && notices.push(text) });
    expect(notices.join()).not.toContain("No worker");
  });

  test.each([
    ["is in cluster mode", ["--cluster-enabled", "yes", "--dir", folder], "", /part of a Redis Cluster/],
    ["has no such database", [], "/99", /DB index is out of range/],
    [
      "knows no passwords",
      ["--rename-command", "HELLO", "", "--rename-command", "AUTH", ""],
      "",
      /unknown command '\w+'$/,
    ],
  ])("a worker refuses a Redis that %s", async (_, words, database, cause) => {
    const server = await startRedis(...words, "--cluster-port", `${await freePort()}`);
    onTestFinished(() => server.stop());
    const child = await startUntil(process.execPath, [COMMAND, "worker", "--queue", server.url + database], "\n");
    onTestFinished(() => child.stop());
    expect(child.said().trim()).toMatch(cause);
  });

  test("a worker tells of an error that keeps it from taking jobs", async () => {
    const server = await startRedis("--min-replicas-to-write", "1");
    onTestFinished(() => server.stop());
    const child = await startWorker(server.url);
    onTestFinished(() => child.stop());
    await expect.poll(child.said, { timeout: 60_000 }).toMatch(/The queue gave an error: .*NOREPLICAS/);
  });

  /** The result is a copy of the build with one of its facts changed. */
  function otherBuild(name) {
    const copy = path();
    for (const part of ["dist", "package.json"]) cpSync(join(ROOT, part), join(copy, part), { recursive: true });
    symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"), "junction");
    const built = join(copy, "dist/built.js");
    writeFileSync(built, readFileSync(built, "utf8").replace(`${name} = "`, `${name} = "9`));
    return join(copy, "dist/cli.js");
  }

  test("a worker with another version, fingerprint or plug-in is refused, and the run waits for one that fits", async () => {
    const notices = [];
    const running = digestOf({ ...ALONE, queue: redis.url }, { onEvent: ({ text }) => text && notices.push(text) });
    await expect.poll(() => notices.join(), { timeout: 30_000 }).toContain("No worker is on the queue");
    for (const [cause, ...how] of [
      ["version", [], {}, otherBuild("version")],
      ["fingerprint", [], {}, otherBuild("codeHash")],
      ["plug-ins", ["--plugin", write("export default {}", "own.js")]],
    ]) {
      expect(await (await worker(...how)).ended).toEqual({
        status: 2,
        said: expect.stringMatching(new RegExp(`refused this worker.*${cause}`)),
      });
      expect(notices.at(-1)).toMatch(new RegExp(`^A worker was refused.*${cause}`));
    }
    await worker();
    expect(await running).toBe(alone);
  });

  test("a plug-in's fault on a worker is told as it would be here, and a wrong password by its cause", async () => {
    const plugin = write(
      'import { isMainThread } from "node:worker_threads"; export default { schedules: { odd: { state: [], due: () => isMainThread || missing } } }',
      "odd.js",
    );
    await worker(["--plugin", plugin]);
    const settings = {
      ...ALONE,
      columns: "a",
      warmupMax: 10,
      arms: "shared",
      plugin: [plugin],
      schedule: "odd",
      queue: redis.url,
    };
    await expect(digestOf(settings)).rejects.toThrow(
      /failed 3 times for "a": odd in the plug-in .* missing is not defined/,
    );
    const { status, stderr } = launcher(folder).start("worker", "--queue", redis.url.replace("hunter2", "wrong"));
    expect(status).toBe(2);
    expect(stderr).toMatch(/^error: --queue cannot use Redis at 127.0.0.1:\d+: WRONGPASS/);
  });
});
