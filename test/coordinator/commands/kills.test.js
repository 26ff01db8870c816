import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { randomStream } from "../../../common/random.ts";
import { chooseKernels } from "../../../coordinator/execution/native/choose-kernels.ts";
import { launcher, ROOT } from "../../support/command.js";
import { csvOf, meter, scratch } from "../../support/meters.js";
import { readRun } from "../../support/runs.js";

const { folder, path, write } = scratch();
const { env } = launcher(folder);
const FILE = write(csvOf(Object.fromEntries([..."abcd"].map((name) => [name, meter(name)]))));
const LATE = write(csvOf({ late: meter("late").fill(Number.NaN, 0, 2000) }));

// A build of the kernels would lengthen the unbroken run, and then most kills would come after a run's end.
beforeAll(() => chooseKernels("auto", () => {}).then(() => {}));

/**
 * The command is killed `delay` ms after it first says `cue`. The result says whether it was, and how long it lived
 * after the cue.
 */
async function live(words, cue, delay) {
  const child = spawn(process.execPath, [join(ROOT, "dist/cli.js"), ...words], {
    env,
    stdio: ["ignore", "ignore", "pipe"],
  });
  let [said, cued, timer] = ["", undefined, undefined];
  child.stderr.on("data", (text) => {
    said += text;
    if (cued || !cue.test(said)) return;
    cued = performance.now();
    if (delay !== undefined) timer = setTimeout(() => child.kill("SIGKILL"), delay);
  });
  const [status, signal] = await once(child, "close");
  clearTimeout(timer);
  expect(signal ?? status, said).toBeOneOf(["SIGKILL", 0]);
  return { killed: signal !== null, milliseconds: performance.now() - cued };
}

const WORKING = /Reading\n(.* is locked.*\n)?(?!.* is locked)./;

/** Kills and resumes runs `wanted` times, and returns how many stored tasks the resumed runs took up. */
async function expectSameEnd(name, words, wanted) {
  const run = (out) => ["run", FILE, ...words, "--no-cache", "--out", out];
  const first = path();
  const { milliseconds } = await live(run(first), WORKING);
  const unbroken = readRun(first);
  const random = randomStream(1, name, `${wanted} kills`);
  let [kills, resumed] = [0, 0];
  while (kills < wanted) {
    const out = path();
    for (let killed = true; killed; kills += Number(killed)) {
      const delay = kills < wanted ? 0.8 * milliseconds * random() : undefined;
      // A kill can come after the folder is made and before it holds a run, and then the run is started again.
      ({ killed } = await live(existsSync(join(out, "run.json")) ? ["resume", out] : run(out), WORKING, delay));
      // This spares the wait for a killed run's lock to go stale, which lock.test.js sits through.
      if (existsSync(join(out, "lock"))) utimesSync(join(out, "lock"), 0, 0);
    }
    const { summary, outcomes } = readRun(out);
    expect(summary.digest).toBe(unbroken.summary.digest);
    // No stored task was done twice.
    expect(outcomes.map(({ key }) => key).sort()).toEqual(unbroken.outcomes.map(({ key }) => key).sort());
    resumed += summary.timing.resumedTasks;
  }
  return resumed;
}

describe("kills at random moments, each followed by resume, end in the digest of an unbroken run", () => {
  describe.each([
    ["alone", "--warmup-max 2000"],
    [
      "federated",
      "--commission fleet --rounds-max 20 --strategy fedbuff --round-every 7d --late-messages 0.3 --offline 0.1",
    ],
  ])("%s", (name, options) => {
    const kill = (wanted) => expectSameEnd(name, options.split(" "), wanted);

    // Rounds store no outcomes, so a few kills may all come before the first, and then there are more.
    test("4 kills", async () => expect((await kill(4)) || (await kill(20))).toBeGreaterThan(0));

    test.skipIf(!process.env.CI)("20 kills, which only CI waits for", async () =>
      expect(await kill(20)).toBeGreaterThan(0),
    );
  });

  test("private, with a late meter: 4 kills", async () => {
    const options = "--commission fleet --privacy 8 --cohort 2 --radio lorawan --deadline 7h --arms shared";
    await expectSameEnd("private, with a late meter", [LATE, ...options.split(" ")], 4);
  });
});
