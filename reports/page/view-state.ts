// This file holds what a reader has chosen. A report keeps that in its address, so that it can be reloaded and passed on.

let chosen = new URLSearchParams();
let isInAddress = false;

export function recall(name: string): string | undefined {
  return chosen.get(name) ?? undefined;
}

/** An empty value is forgotten. A `step` is one that the browser's Back button undoes. */
export function remember(changes: Record<string, string | undefined>, { step = false } = {}): void {
  for (const [name, value] of Object.entries(changes)) {
    if (value) chosen.set(name, value);
    else chosen.delete(name);
  }
  if (isInAddress) history[step ? "pushState" : "replaceState"](null, "", `#${chosen}`);
}

/** Calls `show` now, and whenever the reader goes to another address. The live page's address is its key, and is left alone. */
export function followAddress(show: () => void): void {
  function read(): void {
    chosen = new URLSearchParams(location.hash.slice(1));
    show();
  }
  isInAddress = true;
  history.scrollRestoration = "manual";
  addEventListener("popstate", read);
  read();
}

/** Scrolls to the section that the reader was last at. Charts take their room in the frame after they get their width. */
export function returnToPlace(): void {
  requestAnimationFrame(() =>
    requestAnimationFrame(() => {
      const section = document.getElementById(recall("at") ?? "");
      if (section) section.scrollIntoView();
      else scrollTo(0, 0);
    }),
  );
}

export function goTo(section: HTMLElement, changes: Record<string, string | undefined> = {}): void {
  remember({ ...changes, at: section.id }, { step: true });
  section.focus({ preventScroll: true });
  section.scrollIntoView();
}
