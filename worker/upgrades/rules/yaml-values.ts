import { isMap, isScalar, isSeq, parseDocument } from "yaml";
import { lineOverLimit } from "../../core/input.ts";
import { isAt } from "./document.ts";
import type { Dependency, Statement } from "./ecosystem.ts";
import { type Span, statementsAround } from "./verbatim.ts";

/** This parser gives positions, and keeps every token in memory to do so. */
const MAX_TOKENS = 60_000;

const COMMIT = /^[\da-f]{40}$/;

/** How the bots and the pinning tools write the version beside a commit. */
const VERSION_COMMENT =
  /^["']?[ \t]+#[ \t]*(?:frozen: |pin @|ratchet:[\w./-]+@|(?:renovate: )?tag=)?(v?\d[\w.+-]*)(?=\s|$)/;

export interface YamlValue {
  text: string;
  /** The version that a comment on its line gives. */
  commented?: string;
  /** The value of another key of the same mapping. */
  beside(key: string): unknown;
}

/** Reads a YAML file in which only the values at these places, and a version in their comments, may differ. */
export function yamlStatements(
  source: string,
  places: readonly string[],
  read: (value: YamlValue) => Dependency | undefined,
): Statement[] {
  if (lineOverLimit(source, MAX_TOKENS)) throw new SyntaxError("The file has too many entries.");

  const document = parseDocument(source, { uniqueKeys: false, schema: "failsafe", prettyErrors: false });
  if (document.errors.length > 0) throw new SyntaxError("The file is not one YAML document.");

  function spansOf(node: unknown, beside: YamlValue["beside"]): Span[] {
    if (!isScalar(node) || !node.range) return [];

    const text = String(node.value);
    const start = node.range[0] + (node.type === "PLAIN" ? 0 : 1);
    const end = start + text.length;
    if (source.slice(start, end) !== text) return [];

    const [comment = "", commented] = VERSION_COMMENT.exec(source.slice(end, end + 300)) ?? [];
    const dependency = read({ text, commented, beside });
    if (!dependency) return [];

    const commentEnd = end + comment.length;
    const inComment = commented ? [{ start: commentEnd - commented.length, end: commentEnd, dependencies: [] }] : [];
    return [{ start, end, dependencies: [dependency] }, ...inComment];
  }

  function visit(node: unknown, path: string[]): Span[] {
    if (isSeq(node)) return node.items.flatMap((item, index) => visit(item, [...path, String(index)]));
    if (!isMap(node)) return [];

    return node.items.flatMap(({ key, value }) => {
      const inner = [...path, String(key)];
      return places.some((place) => isAt(inner, place))
        ? spansOf(value, (other) => node.get(other))
        : visit(value, inner);
    });
  }

  return statementsAround(source, visit(document.contents, []));
}

/** A dependency on a git repository: at a tag, or at a commit whose version a comment gives. */
export function atGitRef(name: string, ref: string, commented = ""): Dependency | undefined {
  if (COMMIT.test(ref)) return { name, range: commented, source: "pinned", pin: ref };

  return /^[\w.+/-]+$/.test(ref) ? { name, range: ref, source: "" } : undefined;
}
