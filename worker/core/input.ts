import { closest, distance } from "fastest-levenshtein";
import { CST, Lexer } from "yaml";
import { z } from "zod";
import { quote, quoteAll } from "./text.ts";

/** The valid name that `given` is probably meant for: one that is a few letters off, or of which it is a short or long form. */
export function nearMiss(given: string, valid: string[]): string | undefined {
  const plain = (name: string): string =>
    name
      .slice(0, 80)
      .toLowerCase()
      .replace(/[-_\s]/g, "");
  const [typed, names] = [plain(given), valid.map(plain)];

  const nearest = closest(typed, names) ?? "";
  if (distance(typed, nearest) <= Math.min(3, Math.ceil(nearest.length / 3), Math.max(0, typed.length - 2)))
    return valid[names.indexOf(nearest)];

  const isFormOf = (name: string): boolean => name.startsWith(typed) || typed.startsWith(name);
  return valid[names.findIndex((name) => Math.min(name.length, typed.length) >= 4 && isFormOf(name))];
}

/** An object that refuses unknown keys, and names the one that was probably meant, or else all that it takes. */
export function strictObject<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const valid = Object.keys(shape);
  const taken = valid.length > 0 ? `the keys are ${valid.join(", ")}.` : "none is taken.";

  const advise = (keys: string[]): string => {
    const strange = keys.filter((key) => !nearMiss(key, valid));
    const misspelt = keys.filter((key) => !strange.includes(key));

    return [
      ...misspelt.map((key) => `unknown key ${quote(key)}; did you mean "${nearMiss(key, valid)}"?`),
      ...(strange.length > 0 ? [`unknown key ${quoteAll(strange)}; ${taken}`] : []),
    ].join(" ");
  };

  return z.strictObject(shape, {
    error: (issue) => (issue.code === "unrecognized_keys" ? advise(issue.keys.slice(0, 10)) : undefined),
  });
}

/** A name that a person gives to something of theirs. */
export function nameInput(example: string): z.ZodString {
  const rule = `must be up to 40 letters, digits, dots, dashes or underscores, like ${example}`;

  return z
    .string()
    .trim()
    .toLowerCase()
    .regex(/^[a-z0-9][\w.-]{0,39}$/, rule);
}

export function describeIssue(issue: z.core.$ZodIssue): string {
  return issue.path.length > 0 ? `${z.core.toDotPath(issue.path)}: ${explain(issue)}` : explain(issue);
}

/** Of a value that fits no member of a union, Zod says only "Invalid input". */
function explain(issue: z.core.$ZodIssue): string {
  if (issue.code !== "invalid_union" || issue.message !== "Invalid input") return issue.message;

  const types = issue.errors.flat().flatMap((miss) => (miss.code === "invalid_type" ? miss.expected : []));
  return types.length > 0 ? `${issue.message}: expected ${types.join(" or ")}` : issue.message;
}

/** A URL drops "." and "..", with the part before them, so they would lead a request to another route. */
export const staysInPlace = (path: string): boolean => path.split("/").every((part) => !["", ".", ".."].includes(part));

/** The line on which a text passes so many tokens, not counting space and comments. It is found without parsing. */
export function lineOverLimit(text: string, maxTokens: number): number | undefined {
  let line = 1;
  let tokens = 0;

  for (const token of new Lexer().lex(text)) {
    const type = CST.tokenType(token);
    if (type !== "space" && type !== "newline" && type !== "comment" && ++tokens > maxTokens) return line;

    line += token.split("\n").length - 1;
  }

  return undefined;
}
