import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument, visit } from "yaml";
import type { z } from "zod";
import { describeIssue, lineOverLimit } from "./input.ts";
import { messageOf } from "./log.ts";

/** The parser's time grows with the square of the keys and aliases. Each entry of a list is three tokens. */
const MAX_TOKENS = 6000;
const MAX_MISTAKES = 20;

export interface Mistake {
  line: number;
  message: string;
}

interface Found {
  offset: number;
  message: string;
}

/** Reads a YAML file of settings, and gives each mistake with its line. A known key with no value counts as absent. */
export function parseYaml<T>(text: string, schema: z.ZodType<T>): { values: T } | { mistakes: Mistake[] } {
  // The parser takes neither a lone CR as the end of a line, nor a pasted no-break space as a space.
  const plain = text.replace(/\r\n?/g, "\n").replaceAll("\u00a0", " ");
  const excess = lineOverLimit(plain, MAX_TOKENS);
  if (excess) {
    const message = "the file has too many entries. Keep to the documented keys, and 200 in a list.";
    return { mistakes: [{ line: excess, message }] };
  }

  const lines = new LineCounter();
  const document = parseDocument(plain, { lineCounter: lines, prettyErrors: false, stringKeys: true });
  const unreadable = syntaxMistakes(document);
  const result = unreadable.length > 0 ? unreadable : validate(document, schema);
  if (!Array.isArray(result)) return result;

  const found = result.toSorted((left, right) => left.offset - right.offset).slice(0, MAX_MISTAKES);
  return { mistakes: found.map(({ offset, message }) => ({ line: lines.linePos(offset).line, message })) };
}

/** A glob without quotes is an alias or a tag to YAML. After one error of syntax, the rest are mostly its echoes. */
function syntaxMistakes(document: Document): Found[] {
  const [error] = document.errors;
  if (error) return [{ offset: error.pos[0], message: error.message }];

  const needsQuotes = (sign: string): string => `Put a value that starts with ${sign} in quotes.`;
  const found = document.warnings
    .filter(({ code }) => code === "TAG_RESOLVE_FAILED")
    .map(({ pos }) => ({ offset: pos[0], message: needsQuotes("!") }));

  visit(document, {
    Alias(_, alias) {
      if (!alias.resolve(document)) found.push({ offset: alias.range?.[0] ?? 0, message: needsQuotes("*") });
    },
  });
  return found;
}

/** Zod gives all unknown keys of a map as one issue, so each is taken out in turn to get its own line. */
function validate<T>(document: Document, schema: z.ZodType<T>, earlier: Found[] = []): { values: T } | Found[] {
  let values: unknown;
  try {
    values = document.toJS() ?? {};
  } catch (error) {
    return [{ offset: 0, message: messageOf(error) }];
  }

  const parsed = schema.safeParse(values);
  if (parsed.success) return earlier.length > 0 ? earlier : { values: parsed.data };

  const { issues } = parsed.error;
  const empty = issues.find(({ path }) => typeof path.at(-1) === "string" && isEmpty(document.getIn(path, true)));
  if (empty && document.deleteIn(empty.path)) return validate(document, schema, earlier);

  const unknown = issues.find((issue) => issue.code === "unrecognized_keys");
  if (unknown && earlier.length < MAX_MISTAKES && isMap(document.getIn(unknown.path, true))) {
    const path = [...unknown.path, unknown.keys[0] ?? ""];
    const message = describeIssue({ ...unknown, message: unknown.message.replace(/(?<=\?) unknown key .*/, "") });
    const found = { offset: offsetOf(document, path), message };
    if (document.deleteIn(path)) return validate(document, schema, [...earlier, found]);
  }

  return [
    ...earlier,
    ...issues.map((issue) => ({ offset: offsetOf(document, issue.path), message: describeIssue(issue) })),
  ];
}

function isEmpty(node: unknown): boolean {
  return isScalar(node) && node.value === null;
}

/** Where the key or the item of a list begins. Behind an alias, that is where the alias is used. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  if (path.length === 0) return document.contents?.range?.[0] ?? 0;

  const parent = document.getIn(path.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => String(key) === path.at(-1))?.key
    : document.getIn(path, true);

  return (isNode(node) ? node.range?.[0] : undefined) ?? offsetOf(document, path.slice(0, -1));
}
