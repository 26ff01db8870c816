// This file names the points of a chart that a reader points at or taps. A finger has no hover, and points may coincide.
import { element } from "./dom.ts";

/** This is where a point is drawn, in pixels from the chart's corner. */
export type Spot = { x: number; y: number; text: string };

const REACH_PIXELS = 24;
const SAME_SPOT_PIXELS = 3;
const MOST_NAMED = 6;

/** Returns the spot nearest to a place, and then those that it may hide. */
function findSpots(spots: Spot[], x: number, y: number): Spot[] {
  const within = (reach: number, from: Omit<Spot, "text">): Spot[] => {
    const distanceTo = (spot: Spot): number => Math.hypot(spot.x - from.x, spot.y - from.y);
    return spots.filter((spot) => distanceTo(spot) <= reach).sort((a, b) => distanceTo(a) - distanceTo(b));
  };
  const [nearest] = within(REACH_PIXELS, { x, y });
  return nearest ? within(SAME_SPOT_PIXELS, nearest) : [];
}

/** Returns the elements that show the tip, which go in a positioned box that the chart fills. */
export function followPointer(chart: Element, spots: Spot[]): HTMLElement[] {
  const tip = element("div", { class: "tip", role: "tooltip", hidden: "" });
  const ring = element("div", { class: "ring", hidden: "" });
  function show(found: Spot[]): void {
    tip.hidden = ring.hidden = found.length === 0;
    if (tip.hidden) return;
    const more = found.length > MOST_NAMED ? [`and ${found.length - MOST_NAMED} more`] : [];
    const lines = [...found.slice(0, MOST_NAMED).map(({ text }) => text), ...more];
    tip.replaceChildren(...lines.map((line) => element("div", {}, line)));
    const [{ x, y }] = found;
    const left = Math.max(0, Math.min(chart.getBoundingClientRect().width - tip.offsetWidth, x - tip.offsetWidth / 2));
    Object.assign(tip.style, { left: `${left}px`, top: `${y - tip.offsetHeight - 14}px` });
    Object.assign(ring.style, { left: `${x}px`, top: `${y}px` });
  }
  function point(event: Event): void {
    const [{ clientX, clientY }, { left, top }] = [event as PointerEvent, chart.getBoundingClientRect()];
    show(findSpots(spots, clientX - left, clientY - top));
  }
  chart.addEventListener("pointermove", point);
  chart.addEventListener("pointerdown", point);
  // A finger leaves as soon as it is lifted, and its tip stays until it taps elsewhere in the chart.
  chart.addEventListener("pointerleave", (event) => (event as PointerEvent).pointerType === "touch" || show([]));
  return [ring, tip];
}
