import { expect, test } from "vitest";
import { randomStream } from "../../common/random.ts";
import { chooseWithShrinkage } from "../../simulator/commissioning/shrinkage.ts";

/** Each device has trials of two choices. The second is worse by `gapOf`, and each half has luck of its own. */
function fleet(count, gapOf, luck) {
  const random = randomStream(3, "fleet", "luck");
  const trial = (gap) => {
    const halves = [0, 1].map(() => 1 + gap + luck * (random() - 0.5));
    return { error: (halves[0] + halves[1]) / 2, halves };
  };
  return Array.from({ length: count }, (_, device) => [trial(0), trial(gapOf(device))]);
}
const departing = ({ each }) => each.flatMap((choice, device) => (choice === 1 ? device : []));
const ALIKE = [0, 1].map(() => ({ kind: "same", costs: [1] }));

test("luck alone moves no device from the fleet's choice, though it decides many a device's own trials", () => {
  const devices = fleet(200, () => 0.02, 0.3);
  expect(devices.filter(([first, second]) => second.error < first.error).length).toBeGreaterThan(60);
  expect(departing(chooseWithShrinkage(devices, ALIKE))).toEqual([]);
});

test("a difference that lasts does move the devices that have it, but only if it is large", () => {
  const devices = (gain) => fleet(60, (device) => (device < 20 ? -gain : 0.02 + gain * (1 + device / 60)), 0.005);
  expect(departing(chooseWithShrinkage(devices(0.03), ALIKE))).toEqual([]);
  expect(departing(chooseWithShrinkage(devices(0.3), ALIKE))).toEqual([...Array(20).keys()]);
});

test("a gain in one half of a trial moves no device, however large it is", () => {
  const devices = fleet(60, (device) => (device < 20 ? -0.3 : 0.3 + device / 200), 0.005);
  devices[0][1] = { error: 0.6, halves: [0.2, 1] };
  expect(departing(chooseWithShrinkage(devices, ALIKE))).toEqual([...Array(20).keys()].slice(1));
});

test("the fleet takes the cheaper of two choices within noise, unless it is of another kind", () => {
  const common = (gap, kind) => {
    const devices = fleet(40, (device) => gap + (device % 2 ? 0.05 : -0.05), 0);
    return chooseWithShrinkage(devices, [ALIKE[0], { kind, costs: [0.5] }]).common[0];
  };
  expect([common(0.004, "same"), common(0.02, "same"), common(0.004, "frozen")]).toEqual([1, 0, 0]);
});

test("a few devices are no evidence of what lasts", () =>
  expect(
    departing(
      chooseWithShrinkage(
        fleet(9, (device) => (device < 2 ? -0.2 : 0.2), 0),
        ALIKE,
      ),
    ),
  ).toEqual([]));

test("a device takes the best choice that it can, the fleet's if it has no errors, and none if it can take none", () => {
  const blank = { error: null, halves: [null, null] };
  const usual = fleet(3, () => 0.1, 0);
  const { each, common } = chooseWithShrinkage(
    [...usual, [undefined, usual[0][1]], [blank, blank], [undefined, undefined]],
    ALIKE,
  );
  expect(each).toEqual([0, 0, 0, 1, 0, -1]);
  expect(common).toEqual([0, 0, 0, 1, 0, -1]);
});
