import { beforeAll, describe, expect, test } from "vitest";
import { STUDIES } from "../../../coordinator/studies/catalogue.ts";
import { findWorth } from "../../../coordinator/studies/federation/newcomers.ts";
import { renderSummary } from "../../../reports/terminal/summary-text.ts";
import { csvOf, meter, scratch } from "../../support/meters.js";
import { armOf, runIn } from "../../support/runs.js";

const _ = Number.NaN;
const { path, write } = scratch();
const METERS = {
  Ant_office_Al: meter("a"),
  Ant_shop_Bo: meter("b").fill(_, 700, 760).fill(_, 2000, 2400),
  Ant_shop_Cy: meter("c").fill(_, 1800, 1830),
  Bee_shop_Di: meter("d"),
};
const fileOf = (change) =>
  write(csvOf(Object.fromEntries(Object.entries(METERS).map(([id, readings]) => [id, readings.map(change)]))));
const FILE = fileOf((reading) => reading);
/** In this file the readings are loud noise from the drift start on. */
const OTHER_FUTURE = fileOf((reading, t) => (t < 1500 ? reading : 43 + 60 * Math.sin(t * t)));
const STUDY_SETTINGS = {
  frontier: { model: "dlinear", memory: "dmshm" },
  selection: { select: "site:Ant:1" },
  federation: { roundsMax: 10, strategies: "fedavg,fedbuff:2,fedavg:1" },
  recommend: { lookbacks: 48, optimizer: "sgd" },
};
const study = (name, written) =>
  runIn(path(), { study: name, files: [FILE], issueAt: "12:00", ...STUDY_SETTINGS[name], ...written });
const rowsOf = ({ rows }, name) => rows.filter(({ arm }) => arm === name);
const errorsOf = (result, name) => rowsOf(result, name).map(({ mse }) => mse);
const tableOf = ({ summary }, name) => summary.tables.find((table) => table.name === name).rows;

const PICKS = "device arm model lookback rate discount penalty schedule guarded warmupSteps subset optimizer".split(
  " ",
);

/** The forgetting study has no drift start, and tests of its own. */
const NAMES = Object.keys(STUDIES).filter((name) => name !== "forgetting");

const done = {};
beforeAll(async () => {
  for (const name of NAMES) done[name] = await study(name);
});

describe.each(NAMES)("%s", (name) => {
  test("answers in a sentence with its uncertainty, above its tables, and keeps them", () => {
    const { summary, table } = done[name];
    const text = renderSummary(summary, ["run", "recommend"].includes(name) ? "details" : "usual");
    expect(summary.answer).toMatch(/\d%.*too few devices for an interval.*\.$/);
    expect(text).not.toMatch(/NaN|undefined|Infinity|\[object/);
    for (const { name: file, title, rows } of summary.tables) {
      expect(text.indexOf(title.slice(0, 30))).toBeGreaterThan(text.indexOf(summary.answer.slice(0, 30)));
      expect(table(file)).toHaveLength(rows.length);
    }
    expect(table("cells").map(({ arm }) => arm)).toEqual(summary.arms.map((arm) => arm.name));
  });

  test("moves no pick when the test half changes, but for those labelled as oracles", async () => {
    const changed = await study(name, { files: [OTHER_FUTURE] });
    const picks = ({ rows }, oracle) =>
      rows.filter((row) => row.oracle === oracle).map((row) => PICKS.map((name) => row[name]));
    expect(picks(changed, false)).toEqual(picks(done[name], false));
    expect(changed.summary.digest).not.toBe(done[name].summary.digest);
    if (["tuning", "optimizer", "warmup"].includes(name))
      expect(picks(changed, true)).not.toEqual(picks(done[name], true));
  });
});

test("an arm has the same errors in every study that has it", () => {
  const same = {
    tuned: {
      budget: "unlimited",
      tuning: "tuned",
      optimizer: "adam/tuned",
      schedule: "every:1",
      frontier: "dlinear/full/adam",
      federation: "full/alone",
      recommend: "tuned",
    },
    shared: { tuning: "shared@0.001", optimizer: "adam@0.001", leakage: "clean" },
    pooled: { tuning: "pooled" },
    guarded: { frontier: "dlinear/full/adam/guarded" },
  };
  for (const [arm, names] of Object.entries(same)) {
    for (const [name, armInStudy] of Object.entries(names))
      expect(errorsOf(done[name], armInStudy), name).toEqual(errorsOf(done.run, arm));
  }
});

describe("the budget study", () => {
  test.each([
    ["ram", "ramBytes", { model: "dlinear" }],
    [
      "state",
      "stateBytes",
      { model: "patchtst", lookback: 24, horizon: 12, warmupMax: 5, rates: "1e-4", device: "site" },
    ],
  ])("never lets a device hold more %s than its budget", async (budgetCounts, bytes, written) => {
    const result = await study("budget", { budgetCounts, ...written });
    const budgets = tableOf(result, "budget")
      .map(({ budgetBytes }) => budgetBytes)
      .filter(Number.isFinite);
    expect(budgets[0]).toBe(0);
    expect(budgets).toContain(192_000);
    expect(budgets.at(-1)).toBeGreaterThan(armOf(result, "unlimited")[bytes]);
    for (const budget of budgets) {
      const held = rowsOf(result, `${budget}B`).map((row) => row[bytes]);
      expect(held).toHaveLength(result.summary.devices);
      expect(Math.max(...held)).toBeLessThanOrEqual(budget);
    }
    // The arena was also given that budget to enforce.
    for (const { spec, outcome } of result.outcomes.filter(
      ({ kind, spec }) => kind === "stream" && spec.budget.bytes !== null,
    )) {
      expect(outcome.footprint[bytes]).toBeLessThanOrEqual(spec.budget.bytes);
    }
    expect(new Set(result.outcomes.map(({ spec }) => spec.budget?.bytes)).size).toBeGreaterThan(budgets.length);
  });

  test("counts the devices that fall back, and names the smallest budget that keeps 90%", async () => {
    const rows = tableOf(done.budget, "budget");
    expect(rows.slice(0, 3).map((row) => [row.undeployable, row.static])).toEqual([
      [4, 0],
      [0, 4],
      [0, 0],
    ]);
    expect(errorsOf(done.budget, "0B")).toEqual(errorsOf(done.run, "naive"));
    const smallest = rows.slice(1).find(({ benefit }) => benefit >= 0.9 * rows.at(-1).benefit);
    expect(done.budget.summary.answer).toContain(`(${smallest.budgetBytes} bytes)`);
    expect((await study("budget", { budgets: "5kB,1kB" })).summary.answer).toContain("None of these budgets");
  });
});

test("classes give devices their own budgets and profiles, by id and then by share", async () => {
  const classes = [
    { name: "tiny", ids: "Bee_*", budget: "3kB" },
    { name: "slow", share: 0.67, budget: "40kB", profile: "1W,1MFLOPS" },
  ];
  const result = await study("run", { classes, arms: "tuned" });
  const kinds = result.rows.map((row) => `${row.class} ${row.runs} ${row.optimizer}`).sort();
  expect(kinds).toEqual(["null adaptive adam", "slow adaptive obsign", "slow adaptive obsign", "tiny static null"]);
  expect(result.rows.find((row) => row.class === "slow").forecastMilliseconds).toBe(9.92);
  expect(
    tableOf(result, "classes")
      .map(({ devices }) => devices)
      .sort(),
  ).toEqual([1, 1, 2]);
  expect(errorsOf(await study("budget", { classes, budgets: 0 }), "classes")).toEqual(errorsOf(result, "tuned"));
  await expect(study("run", { classes: [{ name: "a", ids: "Cat*" }] })).rejects.toThrow("matches no device");
});

describe("the tuning study", () => {
  test("pools one rate for the fleet and one for each site, and its oracle is each device's best", () => {
    const rates = (name) => rowsOf(done.tuning, name).map(({ rate }) => rate);
    expect(new Set(rates("pooled")).size).toBe(1);
    expect(new Set(rates("site-pooled").slice(0, 3)).size).toBe(1);
    expect(rates("site-pooled")[3]).toBe(rates("tuned")[3]);
    for (const { device, mse } of rowsOf(done.tuning, "oracle")) {
      expect(mse).toBe(
        Math.min(
          ...done.tuning.rows.filter((row) => row.device === device && row.arm.includes("@")).map((row) => row.mse),
        ),
      );
    }
    expect(armOf(done.tuning, "tuned").commissioningEnergyJoules).toBeGreaterThan(
      armOf(done.tuning, "shared").commissioningEnergyJoules,
    );
  });

  test("sets each device's own warmup against 2,000 steps, and flags picks at an edge of the grid", async () => {
    const result = await study("tuning", { warmupMax: 4000, rates: "1e-7,1e-6" });
    expect(rowsOf(result, "shared-warmup").map(({ warmupSteps }) => warmupSteps)).toEqual(Array(4).fill(2000));
    expect(result.summary.notes.join()).toContain("4 in tuned");
    expect(armOf(done.tuning, "tuned").ratesAtEdge).toBe(
      rowsOf(done.tuning, "tuned").filter(({ rate }) => rate === 3e-6 || rate === 0.1).length,
    );
  });
});

test("the warmup study's picks are the lowest validation error and the lowest static test error", () => {
  const { rows, outcomes } = done.warmup;
  expect(
    tableOf(done.warmup, "warmup")
      .slice(0, 4)
      .map(({ steps }) => steps),
  ).toEqual([50, 100, 200, 500]);
  for (const { device, outcome } of outcomes.filter(({ kind }) => kind === "warmup")) {
    const deviceRows = (keep) => rows.filter((row) => row.device === device.id && keep(row.arm));
    expect(deviceRows((arm) => arm === "validation")[0].warmupSteps).toBe(
      outcome.curve.sort((a, b) => a.error - b.error)[0].steps,
    );
    expect(deviceRows((arm) => arm === "oracle")[0].warmupSteps).toBe(
      deviceRows((arm) => arm.startsWith("static@")).sort((a, b) => a.mse - b.mse)[0].warmupSteps,
    );
  }
});

test.each(["shared", "tuned", "oracle"])("the optimizer study counts a win for each lowest error: %s", (reading) => {
  const rows = tableOf(done.optimizer, "optimizer").filter(({ arm }) => arm.endsWith(reading));
  const benefits = rows.map(({ arm }) => rowsOf(done.optimizer, arm).map(({ benefit }) => benefit));
  const best = benefits[0].map((_, device) => Math.max(...benefits.map((ofArm) => ofArm[device])));
  // Benefits within 0.01 points are a tie, which counts for all in it.
  const wins = benefits.map((ofArm) => ofArm.filter((benefit, device) => benefit >= best[device] - 0.01).length);
  expect(rows.map((row) => row.wins)).toEqual(wins);
});

test("the optimizer study gives each device its probes", () => {
  const [{ drift, noise, gradientCosine }] = done.optimizer.table("device-probes");
  const { curve } = done.optimizer.outcomes.find(
    ({ kind, device }) => kind === "warmup" && device.id === "Ant_office_Al",
  ).outcome;
  expect(drift).toBeCloseTo(errorsOf(done.run, "static")[0] / curve.find(({ inPhase }) => inPhase).inPhase.error, 9);
  expect(noise).toBeGreaterThan(0);
  expect(Math.abs(gradientCosine)).toBeLessThan(1);
});

test("the leakage study scores each arm against static on its own windows, and finds inflation", () => {
  expect(rowsOf(done.leakage, "leaky").map(({ staticMse }) => staticMse)).toEqual(
    errorsOf(done.leakage, "static-overlapping"),
  );
  expect(rowsOf(done.leakage, "clean")[0].windows).toBe(62);
  expect(rowsOf(done.leakage, "leaky")[0].windows).toBe(1477);
  expect(rowsOf(done.leakage, "delayed")[0].windows).toBe(1477);
  expect(done.leakage.summary.comparisons[0].difference.median).toBeGreaterThan(5);
});

test("a stream that forecasts at every step is charged a year at that pace", () => {
  const [{ energyJoules, forecastEnergyJoules, yearlyJoules, windows }] = rowsOf(done.leakage, "leaky");
  expect(yearlyJoules).toBeCloseTo(((energyJoules + forecastEnergyJoules) * 8760) / windows, 9);
});

test("the schedule study sets a drift point against the periodic curve at as many updates", async () => {
  const result = await study("schedule", { meters: 1 });
  const [point] = rowsOf(result, "drift:1.1");
  const curve = result.rows.filter(({ arm }) => !arm.startsWith("drift"));
  const below = curve.filter(({ updates }) => updates < point.updates).sort((a, b) => b.updates - a.updates)[0];
  const above = curve.filter(({ updates }) => updates >= point.updates).sort((a, b) => a.updates - b.updates)[0];
  const periodic =
    below.mse + ((above.mse - below.mse) * (point.updates - below.updates)) / (above.updates - below.updates);
  expect(tableOf(result, "schedule").find(({ schedule }) => schedule === "drift:1.1").overPeriodicPercent).toBeCloseTo(
    100 * (1 - point.mse / periodic),
    9,
  );
});

test("the frontier study takes every model against one baseline, and leaves out what does not fit", async () => {
  const result = await runIn(path(), {
    study: "frontier",
    files: [FILE],
    meters: 2,
    models: "dlinear,patchtst,ridge",
    period: "30d",
    periodSteps: 1,
    lookback: 24,
    warmupMax: 20,
    rates: "1e-4",
    budget: "300kB",
  });
  const rows = tableOf(result, "frontier");
  expect(result.summary.arms).toHaveLength(3 + 2 * (10 + 15 + 1) + 2 * 4);
  expect(rowsOf(result, "patchtst/head/sgd").map(({ staticMse }) => staticMse)).toEqual(
    errorsOf(result, "dlinear/static"),
  );
  expect(result.summary.notes[0]).toContain("patchtst/full/adam");
  expect(rows.map(({ arm }) => arm)).not.toContain("patchtst/full/adam");
  expect(rows.map(({ arm }) => arm)).toEqual(
    expect.arrayContaining([
      "ridge/full/solve/guarded",
      "dlinear/full/obsign",
      "dlinear/dmshm",
      "patchtst/der",
      "patchtst/head/adafactor/guarded",
    ]),
  );
  expect(rows[0].undominated).toBe(true);
  expect(rows.filter((row) => !row.undominated)).not.toHaveLength(0);
});

test("the federation study pairs every way of talking with learning alone, and counts its bytes", () => {
  const rows = Object.fromEntries(tableOf(done.federation, "federation").map((row) => [row.arm, row]));
  const ways = ["fedavg", "fedavg+rounds", "fedbuff:2", "fedbuff:2+rounds", "head-end"];
  expect(Object.keys(rows)).toEqual(
    ["full", "short"]
      .flatMap((history) =>
        ["static", "alone", ...["good", "poor"].flatMap((links) => ways.map((way) => `${links}/${way}`))].map(
          (name) => `${history}/${name}`,
        ),
      )
      .concat("short/good/private@1", "short/good/private@4", "short/good/private@8")
      .concat("14d/seasonal/prior", ...[14, 28, 56, 62.5].map((days) => `${days}d/seasonal/alone`)),
  );
  expect(rows["short/good/private@1"].error).toBeGreaterThan(rows["short/good/private@8"].error);
  // All of a meter's readings go up once, in four bytes each; and a model comes down at the start and twice in 62 days.
  expect(rows["full/good/head-end"]).toMatchObject({ sentBytes: 4 * (1500 + 62 * 24), receivedBytes: 3 * 4 * 4656 });
  expect(rows["short/good/head-end"].sentBytes).toBe(4 * (336 + 62 * 24));
  expect(rows["full/alone"]).toMatchObject({ sentBytes: 0, radioJoules: 0, modelStalenessHours: null });
  expect(rows["full/poor/fedavg+rounds"].modelStalenessHours).toBeGreaterThan(
    rows["full/good/fedavg+rounds"].modelStalenessHours,
  );
  const [federated, alone] = ["short/good/fedavg", "short/alone"].map((name) => errorsOf(done.federation, name));
  const cuts = federated.map((mse, at) => 100 * (1 - mse / alone[at])).sort((a, b) => a - b);
  expect(rows["short/good/fedavg"].overAlonePercent).toBeCloseTo((cuts[1] + cuts[2]) / 2, 9);
});

test("the federation study says how much history the fleet's prior is worth to a new meter", () => {
  const [prior, ...alone] = tableOf(done.federation, "newcomers");
  expect([prior.radioBytes > 0, alone[0].radioBytes, alone[0].cutPercent]).toEqual([true, 0, 0]);
  expect(prior.error).not.toBe(alone[0].error);
  expect(done.federation.summary.answer).toContain("the fleet's prior cut the error of the first 28 days");
  const curve = [
    { days: 10, error: 4 },
    { days: 40, error: 2 },
  ];
  expect([5, 3, 1].map((error) => findWorth(curve, error))).toEqual([10, 20, undefined]);
});

describe("selection", () => {
  const chosen = (result, name) => rowsOf(result, name).map(({ device }) => device);

  test("the study takes the least and most missing, a site and the fleet, with filled readings real or not", () => {
    expect(chosen(done.selection, "least-missing/filled-real")).toEqual(["Ant_office_Al"]);
    expect(chosen(done.selection, "most-missing/filled-real")).toEqual(["Ant_shop_Bo"]);
    expect(chosen(done.selection, "site/filled-real")).toEqual(Object.keys(METERS).slice(0, 3));
    expect(chosen(done.selection, "fleet/filled-real")).toEqual(["Ant_office_Al", "Bee_shop_Di"]);
    const both = (name) => ["real", "missing"].map((filled) => errorsOf(done.selection, `${name}/filled-${filled}`)[0]);
    expect(new Set(both("least-missing")).size).toBe(1);
    expect(new Set(both("most-missing")).size).toBe(2);
  });

  test("--select uses the sites of --metadata, and leaves out a meter with under half its readings", async () => {
    const files = [
      write(csvOf({ a: METERS.Ant_shop_Cy, b: METERS.Ant_shop_Bo, c: meter("c").fill(_, 200, 1800), d: meter("d") })),
    ];
    const metadata = write("id,use,Site\na,x,North\nb,x,North\nc,x,North\nd,x,South\nz,x,\n");
    const run = (select) => study("run", { files, metadata, select, arms: "static", warmupMax: 5 });
    expect(chosen(await run("site:North:worst1"), "static")).toEqual(["b"]);
    expect((await run("fleet")).rows.map(({ device, site }) => device + site)).toEqual(["aNorth", "bNorth", "dSouth"]);
    await expect(run("site:Noth")).rejects.toThrow("the sites are North, South");
    await expect(study("run", { metadata })).rejects.toThrow("none of the meters");
  });
});

test("a run's answer sets tuning against both other rates in one sentence", () =>
  expect(done.run.summary.answer).toMatch(
    /Tuning each device's rate .* the default rate.*, and [a-z ]+ the fleet's one best rate/,
  ));

describe("an answer says no more than its data", () => {
  test("a baseline with no limit has none on flash either, and is never the naive forecast", async () => {
    const budget = await study("budget", { flash: "1kB", budgets: "192kB" });
    expect(errorsOf(budget, "unlimited")).toEqual(errorsOf(done.run, "tuned"));
    expect(budget.summary.notes[0]).toContain("bytes of flash");
    const frontier = await study("frontier", { budget: "1kB" });
    expect(rowsOf(frontier, "dlinear/static").map(({ staticMse }) => staticMse)).toEqual(errorsOf(done.run, "static"));
    expect(frontier.summary.answer).toBe("Nothing fits this budget.");
  });

  test.each([
    ["tuning", { driftStart: 0.3 }, "No device could rehearse"],
    ["optimizer", { budget: 0 }, "No device adapted"],
  ])("%s with %o", async (name, written, words) =>
    expect((await study(name, written)).summary.answer).toContain(words),
  );

  test("the leakage study refuses a horizon at which nothing can leak", () =>
    expect(study("leakage", { horizon: 1 })).rejects.toThrow("no windows overlap"));

  test("the selection study counts every device that it ran, and every one that a variant left out", async () => {
    const files = [write(csvOf({ ...METERS, Ant_shop_Ed: meter("e").fill(7, 1500) }))];
    const { summary } = await study("selection", { files, warmupMax: 5 });
    expect(summary.devices).toBe(5);
    expect(summary.excluded.map(({ id }) => id)).toEqual(["Ant_shop_Ed"]);
  });
});
