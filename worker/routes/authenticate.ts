import type { Context } from "hono";
import { createMiddleware } from "hono/factory";
import { callerOf } from "../durable/agent-tokens.ts";
import type { Env } from "../durable/env.ts";
import { Problem } from "../problem.ts";
import type { Caller, Scope } from "../rules/agent.ts";
import { beginCall, type Call, type Surroundings } from "../tools/call.ts";

export interface Authenticated {
  Bindings: Env;
  Variables: { caller: Caller };
}

/** Lets in an agent that shows its token. */
export const asAgent = createMiddleware<Authenticated>(async (c, next) => {
  const token = /^Bearer +(\S+)$/i.exec(c.req.header("Authorization") ?? "")?.[1];
  const caller = token && (await callerOf(c.env, token));
  if (!caller) throw new Problem("unauthorized", "Send a valid agent token as `Authorization: Bearer <token>`.");

  c.set("caller", caller);
  await next();
});

export function surroundingsOf(c: Context<Authenticated>): Surroundings {
  return { env: c.env, caller: c.var.caller, origin: new URL(c.req.url).origin, signal: c.req.raw.signal };
}

export function callOf(c: Context<Authenticated>, scope: Scope): Call {
  return beginCall(surroundingsOf(c), scope);
}
