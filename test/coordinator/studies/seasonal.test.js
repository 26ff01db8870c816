import { beforeAll, describe, expect, test } from "vitest";
import { csvOf, meter, scratch } from "../../support/meters.js";
import { armOf, runIn } from "../../support/runs.js";

const { path, write } = scratch();
const [STEPS, DRIFT_START] = [3000, 1440];
const METERS = Object.fromEntries(["a", "b", "c"].map((name) => [`Ant_x_${name}`, meter(name, STEPS)]));
const AIR = Float64Array.from({ length: STEPS }, (_, step) => 15 + 10 * Math.sin(step / 70));
const FILE = write(csvOf(METERS));
const run = (written) => runIn(path(), { files: [FILE], driftStart: "2021-03-02", noReport: true, ...written });

test("its size follows the budget, down to frozen", async () => {
  const sizes = [];
  for (const budget of ["16KiB", "8KiB", "5KiB", "2KiB"]) {
    const { rows } = await run({ model: "seasonal", arms: "static,shared", budget });
    sizes.push(rows.find(({ arm }) => arm === "shared").subset);
  }
  expect(sizes).toEqual(["full", "half", "eighth", null]);
});

test.each([
  [{ model: "seasonal-network" }, "needs --commission fleet"],
  [{ model: "seasonal", interval: "2d" }, "at most a day"],
  [{ model: "seasonal", commission: "fleet", roundEvery: "7d" }, "--round-every"],
  [{ study: "recommend", model: "ridge", commission: "fleet" }, "needs seasonal"],
  [{ study: "recommend", models: "seasonal,seasonal-network", commission: "local" }, "needs --commission fleet"],
])("%o is refused", (written, message) => expect(run(written)).rejects.toThrow(message));

describe("recommend", () => {
  const recommend = (written) =>
    run({
      study: "recommend",
      models: "seasonal,seasonal-network",
      rates: undefined,
      warmupMax: 100,
      temperature: write(csvOf({ air: AIR })),
      ...written,
    });
  const commissioned = ({ outcomes }, wanted) =>
    outcomes.flatMap(({ kind, key, outcome }) => (wanted.includes(kind) ? JSON.stringify([key, outcome]) : [])).sort();
  let usual;
  beforeAll(async () => {
    usual = await recommend({});
  });

  test("makes the same prior, network and plan whatever readings and temperatures follow the drift start", async () => {
    const spoil = (values) =>
      values.map((value, step) => (step < DRIFT_START ? value : 30 + 9 * Math.sin(step * step)));
    const files = [write(csvOf(Object.fromEntries(Object.entries(METERS).map(([id, values]) => [id, spoil(values)]))))];
    const changed = await recommend({ files, temperature: write(csvOf({ air: spoil(AIR) })) });
    const kinds = ["sum", "install", "trial", "fit"];
    expect(commissioned(usual, ["sum"])).toHaveLength(6);
    expect(commissioned(changed, kinds)).toEqual(commissioned(usual, kinds));
    expect(changed.summary.digest).not.toBe(usual.summary.digest);
  });

  test("counts the bytes of both priors and the network, and with --commission local sends none", async () => {
    const local = await recommend({ models: "seasonal", commission: "local" });
    expect(commissioned(local, ["sum", "install", "validate"])).toEqual([]);
    expect(armOf(local, "recommended").bytesUp).toBe(0);
    const sums = (features) => 4 * (1 + (8 * features * (features + 3)) / 2);
    const alone = await recommend({ models: "seasonal" });
    expect(armOf(alone, "recommended").bytesUp).toBe(sums(18));
    expect(armOf(usual, "recommended").bytesUp).toBeGreaterThan(sums(18) + sums(19) + 10 * 4 * 3014);
    expect(armOf(usual, "static").bytesUp).toBe(0);
  });
});
