import { closest } from "fastest-levenshtein";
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

export function describeIssue({ path, message }: z.core.$ZodIssue): string {
  return path.length > 0 ? `${z.core.toDotPath(path)}: ${message}` : message;
}
