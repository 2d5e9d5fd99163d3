import { z } from "zod";
import { isProblem } from "../core/problem.ts";
import type { Reading } from "../core/snapshot.ts";
import { HOUR } from "../core/time.ts";
import { maybe } from "./graphql.ts";

export const nativeStackSchema: z.ZodType<Reading["nativeStack"]> = maybe(
  z.object({ baseRefName: z.string() }).transform(({ baseRefName }) => ({ base: baseRefName })),
);

/** Until when this GitHub is taken to have no stacks. An Enterprise Server can be upgraded. */
let lackedUntil = 0;

/** Runs a query with the field of a pull request's stack, or without it on a server that lacks it. */
export async function withStackField<T>(query: (field: string) => Promise<T>): Promise<T> {
  if (Date.now() < lackedUntil) return query("");

  try {
    return await query("stack { baseRefName }");
  } catch (error) {
    if (!isProblem(error, "unconfigured") || !error.message.includes("'stack'")) throw error;

    lackedUntil = Date.now() + HOUR;
    return query("");
  }
}
