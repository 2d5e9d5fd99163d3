import { loadAll } from "js-yaml";
import type { Dependency, Statement } from "./ecosystem.ts";

/** Where dependencies are declared, as in `tool.poetry.group.*.dependencies.*`, and how to read one. */
export interface Section {
  at: readonly string[];
  read(value: unknown, key: string, parentKey: string): Dependency | Dependency[] | undefined;
}

/** The same section, for what only builds or tests the project. */
export function asTool({ at, read }: Section): Section {
  return { at, read: (...place) => [read(...place) ?? []].flat().map((found) => ({ ...found, development: true })) };
}

function isContainer(value: unknown): value is object {
  return typeof value === "object" && value !== null && !(value instanceof Date);
}

export function isAt(path: readonly string[], pattern: string): boolean {
  const keys = pattern.split(".");

  return keys.length === path.length && keys.every((key, depth) => key === "*" || key === path[depth]);
}

/** Lists all that a JSON, TOML or YAML document says, in order: in places such as `exports`, order has meaning. */
export function statementsOf(document: unknown, sections: readonly Section[]): Statement[] {
  const statements: Statement[] = [];

  function visit(value: unknown, path: readonly string[]): void {
    const section = sections.find(({ at }) => at.some((pattern) => isAt(path, pattern)));
    const dependencies = [section?.read(value, path.at(-1) ?? "", path.at(-2) ?? "") ?? []].flat();
    const label = path.join(".");

    if (dependencies.length > 0) {
      for (const dependency of dependencies) statements.push({ label, text: JSON.stringify(path), dependency });
    } else if (isContainer(value)) {
      statements.push({ label, text: JSON.stringify([path, Array.isArray(value) ? [] : {}]) });
      for (const [key, child] of Object.entries(value)) visit(child, [...path, key]);
    } else {
      statements.push({ label, text: JSON.stringify([path, value]) });
    }
  }

  visit(document, []);

  return statements;
}

/** Reads `name = "1.2"` and `name = { version = "1.2", … }`, which Cargo, Poetry and Pipenv share. */
export function versionOrTable(value: unknown, name: string): Dependency | undefined {
  if (typeof value === "string") return { name, range: value, source: "{}" };
  if (!isContainer(value) || Array.isArray(value)) return undefined;

  const { version = "", ...rest } = Object.fromEntries(Object.entries(value));

  return typeof version === "string" ? { name, range: version, source: JSON.stringify(rest) } : undefined;
}

/**
 * Parses with pnpm's own parser. The `yaml` package keeps every token, and runs a Worker out of memory on a lockfile
 * of 2 MB. An anchor is refused, since a few aliases can stand for a document of any size.
 */
export function documentsOf(source: string): unknown[] {
  return loadAll(source, null, {
    listener(_event, state) {
      if ("anchor" in state && state.anchor) throw new SyntaxError("The document has an anchor.");
    },
  });
}
