import type { Context } from "hono";
import { z } from "zod";
import { Problem } from "../../problem.ts";
import { describeIssue } from "../../rules/input.ts";
import type { Authenticated } from "../authenticate.ts";

export const text = z.string().max(200).optional();

/** A parameter that is left blank, as a form sends it, counts as absent. */
export function queryOf<Query>(c: Context<Authenticated>, schema: z.ZodType<Query>): Query {
  const given = Object.entries(c.req.query()).map(([key, value]) => [key, value?.trim()]);
  const parsed = schema.safeParse(Object.fromEntries(given.filter(([, value]) => value)));
  if (!parsed.success) throw new Problem("input", `Invalid query. ${parsed.error.issues.map(describeIssue).join(" ")}`);

  return parsed.data;
}
