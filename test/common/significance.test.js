import { expect, test } from "vitest";
import { randomStream } from "../../common/random.ts";
import { addHolm, testSigns } from "../../common/significance.ts";

const alone = (values) => values.map((_, device) => ({ device, site: null }));
const signs = (ahead, behind) => [...Array(ahead).fill(2), ...Array(behind).fill(-0.5)];

// The expected values are those of SciPy's binomtest.
test("on independent devices the sign test is the binomial one, and ties count for nothing", () => {
  const differences = [...signs(15, 5), 0, 0.001, -0.001];
  expect(testSigns(differences, alone(differences), 0.01)).toBeCloseTo(0.04138946533203125, 12);
  expect(testSigns(signs(3080, 2920), alone(signs(3080, 2920)), 0.01)).toBeCloseTo(0.04, 2);
  expect(testSigns(Array(9).fill(0), alone(Array(9).fill(0)), 0.01)).toBe(1);
});

test("a site counts once, however many meters it has, and a device however often it is run", () => {
  const sites = signs(200, 0).map((_, device) => ({ device, site: `${device % 8}` }));
  expect(testSigns(signs(200, 0), sites, 0)).toBe(2 / 2 ** 8);
  const runs = (devices) => signs(30, 0).map((_, at) => ({ device: at % devices, site: null }));
  expect(testSigns(signs(30, 0), runs(6), 0)).toBe(2 / 2 ** 6);
  expect(testSigns(signs(30, 0), runs(5), 0)).toBeNull();
});

test("with no true difference it rejects at most 5% of the time, though sites move together", () => {
  const random = randomStream(0, "test", "significance");
  const sources = Array.from({ length: 120 }, (_, device) => ({ device, site: `${device % 12}` }));
  const rejected = { bySite: 0, byDevice: 0 };
  for (let trial = 0; trial < 1000; trial++) {
    const effects = Array.from({ length: 12 }, () => random() - 0.5);
    const differences = sources.map(({ site }) => effects[site] + random() - 0.5);
    rejected.bySite += testSigns(differences, sources, 0) <= 0.05;
    rejected.byDevice += testSigns(differences, alone(differences), 0) <= 0.05;
  }
  expect(rejected.bySite).toBeLessThan(65);
  expect(rejected.byDevice).toBeGreaterThan(200);
});

test("Holm's correction steps down, never falls, and leaves out what has no p-value", () => {
  const rows = [0.01, 0.04, null, 0.03, 0.005, 0.6].map((p) => ({ p }));
  const near = (value) => value && expect.closeTo(value, 12);
  expect(addHolm(rows).map(({ holmP }) => holmP)).toEqual([0.04, 0.09, null, 0.09, 0.025, 0.6].map(near));
});
