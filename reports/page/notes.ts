// This file keeps notes beside their points, clear of one another and of the chart's edges, which Plot does not do.
import type { Spot } from "./pointing.ts";

type Box = Record<"left" | "right" | "top" | "bottom", number>;

export const CHARACTER_PIXELS = 7;
const DOT_PIXELS = 5;
const LINE_PIXELS = 14;
/** These offsets are in lines below the point, and are tried in this order. */
const PLACES = [-1, 1, -2, 2, -3, 3, -4, 4, -5, 5];

export function svgElement(
  tag: string,
  attributes: Record<string, string | number>,
  ...children: (Node | string)[]
): SVGElement {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, `${value}`);
  made.append(...children);
  return made;
}

/** A point's note has a line to it in the point's `colour`, so that it is never taken for a neighbour's. */
type Note = Spot & { colour?: string };

/** No note covers any of the `dots`, and one that finds no room is left out. */
export function placeNotes(chart: Element, notes: Note[], dots: Spot[], frame: Box): void {
  const taken: Box[] = dots.map(({ x, y }) => ({
    left: x - DOT_PIXELS,
    right: x + DOT_PIXELS,
    top: y - DOT_PIXELS,
    bottom: y + DOT_PIXELS,
  }));
  const isFree = (box: Box): boolean =>
    box.left >= frame.left &&
    box.right <= frame.right &&
    box.top >= frame.top &&
    box.bottom <= frame.bottom &&
    taken.every(
      (other) =>
        box.left >= other.right || box.right <= other.left || box.top >= other.bottom || box.bottom <= other.top,
    );
  for (const { x, y, text, colour } of notes) {
    const width = CHARACTER_PIXELS * text.length;
    const boxes = (colour ? PLACES.map((place) => place + Math.sign(place) / 2) : PLACES).flatMap((place) =>
      [x + 4, x - 4 - width, Math.max(frame.left, Math.min(frame.right - width, x - width / 2))].map((left) => {
        const top = y + (place - 0.5) * LINE_PIXELS;
        return { left, right: left + width, top, bottom: top + LINE_PIXELS };
      }),
    );
    const box = boxes.find(isFree);
    if (!box) continue;
    taken.push(box);
    const near = box.top > y ? box.top : box.bottom;
    const leader = { x1: x, y1: y, x2: Math.max(box.left, Math.min(box.right, x)), y2: near };
    const note = svgElement("g", { class: "note" });
    if (colour) note.append(svgElement("line", { ...leader, stroke: colour, "stroke-width": 2 }));
    else if (Math.abs(near - y) > LINE_PIXELS)
      note.append(svgElement("line", { ...leader, stroke: "currentColor", "stroke-opacity": 0.7 }));
    const anchor = box.right <= x ? { x: box.right, "text-anchor": "end" } : { x: box.left, "text-anchor": "start" };
    const halo = { stroke: "var(--paper, white)", "stroke-width": 3, "paint-order": "stroke" };
    note.append(svgElement("text", { ...anchor, y: box.bottom - 3, ...halo }, text));
    chart.append(note);
  }
}
