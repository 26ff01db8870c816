// This file reads scenario files, in YAML or JSON.
import { dirname } from "node:path";
import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from "yaml";
import { InputError } from "../../common/errors.ts";
import { readText } from "../../datasets/text.ts";
import { keyOf, normalize } from "./paths.ts";
import type { Written } from "./scenario.ts";
import type { Path, SettingError } from "./setting-error.ts";

const MOST_CHARACTERS = 10_000_000;

type ScenarioFile = {
  /** Returns the file's settings overridden by `given`, not yet validated. */
  under(given: Written): Written;
  /** Returns the same mistake with its line, if the setting stands in this file. */
  locate(error: SettingError): InputError | undefined;
};

/** Finds the offset of the deepest part of `path` that the file has, and that key as it is spelled there. */
function find(root: unknown, path: Path): { offset: number; name: string } | undefined {
  let node = root;
  let found: { offset: number; name: string } | undefined;
  for (const step of path) {
    const pair = isMap(node) ? node.items.findLast(({ key }) => isScalar(key) && keyOf(key.value) === step) : undefined;
    const item = isSeq(node) ? node.items[step as number] : undefined;
    const start = pair?.key ?? item;
    if (!isNode(start)) break;
    found = { offset: start.range![0], name: pair ? String(pair.key) : `an item of ${found?.name}` };
    node = pair ? pair.value : item;
  }
  return found;
}

export async function readScenarioFile(path: string): Promise<ScenarioFile> {
  const lineCounter = new LineCounter();
  const document = parseDocument(await readText(path, MOST_CHARACTERS), { lineCounter, prettyErrors: false });
  const at = (offset: number): string => `${path}, line ${lineCounter.linePos(offset).line}`;
  const [problem] = document.errors;
  if (problem) throw new InputError(`${at(problem.pos[0])}: this is not valid YAML or JSON. ${problem.message}.`);
  if (!isMap(document.contents)) throw new InputError(`${path} should hold settings, such as "model: dlinear".`);

  let written: Written;
  try {
    const { $schema, ...settings } = document.toJS();
    written = normalize(settings, dirname(path)) as Written;
  } catch (error) {
    throw new InputError(`${path}: ${(error as Error).message}. Put quotes round a value that starts with *.`);
  }
  return {
    under: (given) => override(written, given),
    locate(error) {
      const found = find(document.contents, ["grid", ...error.path]);
      const place = (found?.name === "grid" ? undefined : found) ?? find(document.contents, error.path);
      return place && new InputError(`${at(place.offset)}: ${place.name} ${error.predicate}`);
    },
  };
}

/** Options override a file, its grid included. */
function override(file: Written, given: Written): Written {
  const merged = { ...file, ...given };
  if (typeof file.grid !== "object" || file.grid === null) return merged;
  const overridden = (name: string): boolean => (name === "data" ? "files" : name) in given;
  const without = (settings: object, drop: (name: string) => boolean): object =>
    Object.fromEntries(Object.entries(settings).filter(([name]) => !drop(name)));
  const grid: Written["grid"] = without(file.grid, overridden);
  if (Array.isArray(grid.data))
    grid.data = grid.data.map((set) => (set instanceof Object ? without(set, (name) => name in given) : set));
  return { ...merged, grid };
}
