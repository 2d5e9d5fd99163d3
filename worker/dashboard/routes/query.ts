import type { Context } from "hono";
import { z } from "zod";
import { checked } from "../../api/http-input.ts";
import type { Authenticated } from "../../auth/routes/authenticate.ts";

export const text = z.string().max(200).optional();

/** A parameter that is left blank, as a form sends it, counts as absent. */
export function queryOf<Query>(c: Context<Authenticated>, schema: z.ZodType<Query>): Query {
  const given = Object.entries(c.req.query()).map(([key, value]) => [key, value?.trim()]);

  return checked(schema, Object.fromEntries(given.filter(([, value]) => value)));
}
