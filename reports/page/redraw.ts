// This file lets the live page replace a section under a reader's hands.

const CONTROLS = "button, input, [tabindex]";

/** Replaces the children of a `parent` that has one table, and keeps that table's order, search and scroll, and the focus. */
export function redrawInPlace(parent: HTMLElement, children: HTMLElement[]): void {
  const find = <Found extends HTMLElement>(selector: string): Found | null => parent.querySelector<Found>(selector);
  const listControls = (): HTMLElement[] => [...parent.querySelectorAll<HTMLElement>(CONTROLS)];
  const sorted = find<HTMLTableCellElement>("th[aria-sort]");
  const wanted = find<HTMLInputElement>("input")?.value;
  const left = find(".scroller")?.scrollLeft;
  const focused = listControls().indexOf(document.activeElement as HTMLElement);
  // A chart has no height until the next frame, and the page would scroll if it shrank meanwhile.
  parent.style.minHeight = `${parent.offsetHeight}px`;

  parent.replaceChildren(...children);

  const heading = sorted && find(`thead th:nth-child(${sorted.cellIndex + 1})`);
  for (const _ of ["ascending", "descending"]) if (heading?.ariaSort !== sorted?.ariaSort) heading?.click();
  const search = find<HTMLInputElement>("input");
  if (search && wanted) Object.assign(search, { value: wanted }).dispatchEvent(new Event("input"));
  find(".scroller")?.scrollTo({ left });
  listControls()[focused]?.focus({ preventScroll: true });
}
