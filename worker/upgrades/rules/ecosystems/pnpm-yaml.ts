import { loadAll } from "js-yaml";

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
