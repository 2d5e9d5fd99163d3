import { Hono } from "hono";
import { createMiddleware } from "hono/factory";
import manifest from "../../package.json" with { type: "json" };
import { missingSettings } from "../core/config.ts";
import { Problem } from "../core/problem.ts";
import type { ServerHealth } from "../doctor/contract.ts";
import type { Env } from "../durable/env.ts";

export const whenConfigured = createMiddleware<{ Bindings: Env }>(async (c, next) => {
  if (missingSettings(c.env).length > 0) {
    throw new Problem("unconfigured", "Pullwire is not set up. /health says what is missing.");
  }

  await next();
});

export const health = new Hono<{ Bindings: Env }>().get("/health", (c) => {
  const missing = missingSettings(c.env);
  const ok = missing.length === 0;

  return c.json({ ok, version: manifest.version, missing } satisfies ServerHealth, ok ? 200 : 503);
});
