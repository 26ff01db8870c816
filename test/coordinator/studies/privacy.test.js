import { beforeAll, expect, test } from "vitest";
import { exportRun } from "../../../coordinator/commands/library/index.ts";
import { renderSummary } from "../../../reports/terminal/summary-text.ts";
import { computeEpsilon } from "../../../simulator/privacy/accountant.ts";
import { csvOf, meter, scratch } from "../../support/meters.js";
import { armOf, runIn } from "../../support/runs.js";

const { path, write } = scratch();
const FILE = write(csvOf(Object.fromEntries(["a", "b", "c", "d"].map((name) => [name, meter(name)]))));
const PRIVATE = { files: [FILE], commission: "fleet", privacy: 8, roundEvery: "7d", rates: 1e-3, noReport: true };
const run = (written) => runIn(path(), { ...PRIVATE, ...written });

let usual;
beforeAll(async () => {
  usual = await run();
});

test("the rounds that are accounted for are those that were held, and no device sends anything else", () => {
  const [stated] = usual.table("privacy");
  const [held] = usual.summary.commissioning.together;
  expect(stated).toMatchObject({
    delta: 1e-5,
    rounds: held.rounds,
    testRounds: armOf(usual, "federated").rounds.rounds,
  });
  expect(stated.epsilon).toBeLessThanOrEqual(8);
  expect(armOf(usual, "tuned").bytesUp).toBe(stated.rounds * (8 + 4 * 4656));
  expect(usual.outcomes.filter(({ kind }) => kind === "validate")).toEqual([]);
  expect(armOf(usual, "pooled")).toBeUndefined();
  expect(renderSummary(usual.summary, "details")).not.toMatch(/Validation kept/);
});

test("less privacy costs less error", async () => {
  const [tight, loose] = await Promise.all(
    [1, 100].map((privacy) => run({ privacy, arms: "static", roundEvery: undefined })),
  );
  expect(armOf(loose, "static").mse).toBeLessThan(armOf(tight, "static").mse / 10);
});

test("the digest is the same for any number of workers, with sampling and lost messages", async () => {
  const digests = new Set();
  for (const workers of [1, 2, 4])
    digests.add((await run({ workers, cohort: 1, lostMessages: 0.3, arms: "federated" })).summary.digest);
  expect(digests.size).toBe(1);
});

test("seasonal's prior is the one release, its guard warms up alone, and noise that swamps the sums leaves a sound prior", async () => {
  const seasonal = {
    model: "seasonal",
    roundEvery: undefined,
    rates: undefined,
    arms: "static,guarded",
    history: "14d",
  };
  const [tight, loose] = [await run({ ...seasonal, privacy: 1 }), await run({ ...seasonal, privacy: 100 })];
  // Noise of 4.045 gives one Gaussian release an epsilon of 1 at this delta, by the Rényi bound.
  expect(tight.table("privacy")).toEqual([
    { devices: 4, epsilon: expect.closeTo(1, 2), delta: 1e-5, priorNoiseMultiplier: expect.closeTo(4.045, 2) },
  ]);
  expect(armOf(tight, "guarded").bytesUp).toBe(armOf(tight, "static").bytesUp);
  const priors = [tight, loose].map(({ outcomes }) => outcomes.find(({ kind }) => kind === "install").spec.shared);
  expect(priors[0]).not.toBe(priors[1]);
  expect(armOf(tight, "static").mse).toBeLessThan(2 * armOf(loose, "static").mse);
});

test("a network's rounds and its prior share one epsilon", async () => {
  const [stated] = (
    await run({ model: "seasonal-network", roundEvery: undefined, rates: undefined, arms: "static", roundsMax: 4 })
  ).table("privacy");
  // Gaussian releases compose as one whose precision is the sum of theirs.
  const together = (stated.rounds / stated.noiseMultiplier ** 2 + 1 / stated.priorNoiseMultiplier ** 2) ** -0.5;
  expect(computeEpsilon([{ sampling: 1, count: 1 }], together, 1e-5)).toBeCloseTo(8, 1);
});

test.each([
  [/trimmed needs each device's own update/, { strategy: "trimmed" }],
  [/fedbuff needs/, { strategy: "fedbuff" }],
  [/has pooled/, { arms: "pooled" }],
  [/--privacy needs --commission fleet/, { commission: "local" }],
  [/from 0.01 to 100/, { privacy: 0 }],
])("is refused: %s", (message, written) => expect(run(written)).rejects.toThrow(message));

test("a final export is refused, since it would release the readings again", () =>
  expect(exportRun(usual.summary.folder, { arm: "tuned", final: true })).rejects.toThrow(/more privacy/));
