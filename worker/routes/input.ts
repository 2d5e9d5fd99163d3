import type { Context, MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import type { z } from "zod";
import { Problem } from "../problem.ts";
import { describeIssue } from "../rules/input.ts";

/** Refuses a larger body with `message`. */
export function limitBody(maxSize: number, message: string): MiddlewareHandler {
  return bodyLimit({
    maxSize,
    onError: () => {
      throw new Problem("too-large", message);
    },
  });
}

export const smallBody = limitBody(64 * 1024, "The request is over 64 KB.");

export function checked<Output>(schema: z.ZodType<Output>, input: unknown): Output {
  const parsed = schema.safeParse(input);
  if (!parsed.success) throw new Problem("input", parsed.error.issues.slice(0, 5).map(describeIssue).join("\n"));

  return parsed.data;
}

export async function jsonOf<Output>(c: Context, schema: z.ZodType<Output>): Promise<Output> {
  const body: unknown = await c.req.json().catch(() => undefined);
  if (body === undefined) throw new Problem("input", "Send a JSON object as the body.");

  return checked(schema, body);
}
