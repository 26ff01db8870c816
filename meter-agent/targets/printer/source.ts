// This file parses the device's source, and gathers all its definitions under one set of names.
import * as ts from "typescript/ast";
import { API } from "typescript/sync";

/** The parser runs in a process of its own, which ends with this one. */
const parser = new API();

/** The parser knows files by absolute paths, so it is told that they lie under this folder. */
const SOURCE_ROOT = "/";

function pathOf(node: ts.Node): string {
  return node.getSourceFile().fileName.slice(SOURCE_ROOT.length);
}

/** The printer throws this for code that is outside the device language. */
export class Refusal extends Error {}

export function refuse(node: ts.Node, reason: string): never {
  const { line } = node.getSourceFile().getLineAndCharacterOfPosition(node.getStart());
  throw new Refusal(`${pathOf(node)}:${line + 1}: ${reason}`);
}

export function refuseUnknown(node: ts.Node): never {
  return refuse(node, `The device language has nothing like \`${node.getText().split("\n")[0]}\`.`);
}

/** C, its standard headers and the targets' primitives have taken these names. */
const TAKEN = new Set(
  `auto bool char double extern float goto inline int long register restrict short signed sizeof static struct typedef
  union unsigned volatile abs ceil div exp fabs floor fma free log pow round sqrt tanh load loadSome store storeSome
  keepSome madd splat sumLanes zipLow zipHigh joinHalves swapHalves powerOfTwo LANES REGISTERS NULL NAN INFINITY`.split(
    /\s+/,
  ),
);

export function declaredName(name: ts.Node | undefined, parent: ts.Node): string {
  if (!name || !ts.isIdentifier(name)) return refuseUnknown(parent);
  if (TAKEN.has(name.text) || !/^_?[a-z]\w*$|^[A-Z]\w*$/.test(name.text))
    refuse(name, `C cannot use the name ${name.text}.`);
  return name.text;
}

/** Returns the comments that stand above a node, a line at a time. */
export function commentsAbove(node: ts.Node): string[] {
  const { text } = node.getSourceFile();
  return (ts.getLeadingCommentRanges(text, node.pos) ?? [])
    .flatMap(({ pos, end }) => text.slice(pos, end).split(/\r?\n/))
    .map((line) => line.trim().replace(/^\*/, " *"));
}

/** Returns the comment that ends a node's line, with a space before it. */
export function commentAfter(node: ts.Node): string {
  const { text } = node.getSourceFile();
  return (ts.getTrailingCommentRanges(text, node.end) ?? []).map(({ pos, end }) => ` ${text.slice(pos, end)}`).join("");
}

export type Definition = ts.FunctionDeclaration | ts.VariableDeclaration | ts.TypeAliasDeclaration;

export type Source = {
  /** Each file comes after those that it imports. */
  files: ts.SourceFile[];
  definitions: Map<string, Definition>;
  /** The entries export these names. */
  exported: ts.Identifier[];
};

/** `entries` are paths with forward slashes. */
export function parseSource(entries: string[], read: (path: string) => string): Source {
  const source: Source = { files: [], definitions: new Map(), exported: [] };
  const seen = new Set<string>();

  function define(definition: Definition): void {
    const name = declaredName(definition.name, definition);
    if (source.definitions.has(name)) refuse(definition, `${name} is defined twice, and C has one set of names.`);
    source.definitions.set(name, definition);
    const isExported = ts.getCombinedModifierFlags(definition) & ts.ModifierFlags.Export;
    if (isExported && entries.includes(pathOf(definition))) source.exported.push(definition.name as ts.Identifier);
  }

  function follow(statement: ts.ImportDeclaration | ts.ExportDeclaration, from: string): void {
    const list = ts.isImportDeclaration(statement) ? statement.importClause?.namedBindings : statement.exportClause;
    if (!list || !("elements" in list) || !statement.moduleSpecifier) refuseUnknown(statement);
    for (const { name, propertyName } of list.elements) {
      if (propertyName) refuse(name, "A name cannot be changed on its way between files.");
      if (ts.isExportDeclaration(statement) && entries.includes(from)) source.exported.push(name as ts.Identifier);
    }
    const relative = (statement.moduleSpecifier as ts.StringLiteral).text;
    if (!relative.startsWith(".")) refuse(statement, "Device code imports only device code.");
    if (!relative.endsWith("/language.ts")) visit(new URL(relative, `file:///${from}`).pathname.slice(1));
  }

  function visit(path: string): void {
    if (seen.has(path)) return;
    seen.add(path);
    using parsed = parser.createSourceFile(SOURCE_ROOT + path, read(path));
    const file = parsed.sourceFile;
    // The parser mends what it cannot read, and marks the place.
    const findDamage = (node: ts.Node): void =>
      node.flags & ts.NodeFlags.ThisNodeHasError
        ? refuse(node, "This is not TypeScript.")
        : node.forEachChild(findDamage);
    findDamage(file);
    for (const statement of file.statements) {
      if (ts.isImportDeclaration(statement) || ts.isExportDeclaration(statement)) follow(statement, path);
      else if (ts.isFunctionDeclaration(statement) || ts.isTypeAliasDeclaration(statement)) define(statement);
      else if (!ts.isVariableStatement(statement)) refuseUnknown(statement);
      else if (statement.declarationList.flags & ts.NodeFlags.Const)
        statement.declarationList.declarations.forEach(define);
      else refuse(statement, "Device code keeps its state in the arena, and has no global variables.");
    }
    source.files.push(file);
  }

  entries.forEach(visit);
  return source;
}
