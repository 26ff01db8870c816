// This file lets the live page replace a section under a reader's hands.

const CONTROLS = "button, input, [tabindex]";

/** Replaces the children of a `parent` that has one table, and keeps that table's scroll and the focus. */
export function redrawInPlace(parent: HTMLElement, children: HTMLElement[]): void {
  const findScroller = (): Element | null => parent.querySelector(".scroller");
  const listControls = (): HTMLElement[] => [...parent.querySelectorAll<HTMLElement>(CONTROLS)];
  const left = findScroller()?.scrollLeft;
  const focused = listControls().indexOf(document.activeElement as HTMLElement);
  // A chart has no height until the next frame, and the page would scroll if it shrank meanwhile.
  parent.style.minHeight = `${parent.offsetHeight}px`;

  parent.replaceChildren(...children);

  findScroller()?.scrollTo({ left });
  listControls()[focused]?.focus({ preventScroll: true });
}
