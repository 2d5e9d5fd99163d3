import { closest } from "fastest-levenshtein";
import { CST, Lexer } from "yaml";
import { z } from "zod";
import { quote } from "./text.ts";

/** An object that refuses unknown keys, and names the nearest valid one. */
export function strictObject<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const valid = Object.keys(shape);
  const advise = (key: string): string =>
    `unknown key ${quote(key)}; ${valid.length > 0 ? `did you mean "${closest(key.slice(0, 80), valid)}"?` : "none is taken."}`;

  return z.strictObject(shape, {
    error: (issue) => (issue.code === "unrecognized_keys" ? issue.keys.slice(0, 10).map(advise).join(" ") : undefined),
  });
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
