import { compact, printable } from "../../common/format.ts";
import type { Subject } from "../charts/figure.ts";

type Child = Node | string | false | undefined;

/** Text is only ever put in as text. A name that starts with "on" is a listener, and any other an attribute. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string | (() => void)> = {},
  ...children: (Child | Child[])[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "string") made.setAttribute(name, printable(value));
    else made.addEventListener(name.slice(2), value);
  }
  for (const child of children.flat()) if (child) made.append(typeof child === "string" ? printable(child) : child);
  return made;
}

export function paragraphs(lines: string[]): HTMLElement[] {
  return lines.map((line) => element("p", {}, line));
}

/** The list of contents gives the section its `title`, whatever becomes of its heading. */
export function sectionElement(id: string, title: string): HTMLElement {
  return element("section", { id, tabindex: "-1", "data-title": title }, element("h2", {}, title));
}

const LONGEST_NAME_PART = 60;

/** A meter's name may hold anything, and a file's may not. */
function nameFile(name: string, { meter, arm }: Subject): string {
  const clean = (part: string): string => part.replace(/[^\p{L}\p{N}_.+@]+/gu, "-").slice(0, LONGEST_NAME_PART);
  return [name, ...compact([meter, arm]).map(clean)].join("_");
}

export function downloadButton(kind: "CSV" | "SVG", name: string, subject: Subject, textOf: () => string): HTMLElement {
  function save(): void {
    const href = URL.createObjectURL(new Blob([textOf()], { type: kind === "CSV" ? "text/csv" : "image/svg+xml" }));
    element("a", { href, download: `${nameFile(name, subject)}.${kind.toLowerCase()}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 10_000);
  }
  return element(
    "button",
    { type: "button", class: "download", "aria-label": `Download ${name} as ${kind}`, onclick: save },
    `↓ ${kind}`,
  );
}
