import { expect, test } from "vitest";
import { collectDeviceDetails } from "../../coordinator/pipeline/results/device-detail.ts";

test("in a large study the main arm keeps every meter, and the others share 3,000 places among their worst", () => {
  const arms = Array.from({ length: 31 }, (_, arm) => ({
    name: `arm ${arm}`,
    hasExcerpts: arm === 0,
    results: Array.from({ length: 500 }, (_, device) => ({ benefit: -device })),
    streams: Array(500).fill({ timeline: { errors: [] }, portrait: arm === 0 ? {} : undefined }),
    portray: (device) => ({ data: "fleet", device }),
  }));
  const { portrayed, portraits } = collectDeviceDetails([arms]);
  const listKept = (name) => portraits.flatMap(({ arm, device }) => (arm === name ? device : [])).sort((a, b) => a - b);
  expect(listKept(portrayed)).toHaveLength(500);
  expect(listKept("arm 30")).toEqual(Array.from({ length: 100 }, (_, at) => 400 + at));
});

test("in a fleet too large for every meter's excerpts, the main arm keeps those that have them, and its worst", () => {
  const devices = [...Array(10_000).keys()];
  const arm = {
    name: "tuned",
    hasExcerpts: true,
    results: devices.map((device) => ({ benefit: -device })),
    streams: devices.map((device) => ({ timeline: { errors: [] }, portrait: device % 4 === 0 ? {} : undefined })),
    portray: (device) => ({ data: "fleet", device }),
  };
  const kept = collectDeviceDetails([[arm]]).portraits.map(({ device }) => device);
  expect(kept.sort((a, b) => a - b)).toEqual(devices.filter((device) => device % 4 === 0 || device >= 7000));
});
