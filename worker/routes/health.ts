import { Hono } from "hono";
import manifest from "../../package.json" with { type: "json" };
import { missingSettings } from "../config.ts";
import type { Env } from "../durable/env.ts";

export const health = new Hono<{ Bindings: Env }>().get("/health", (c) => {
  const missing = missingSettings(c.env);
  const ok = missing.length === 0;

  return c.json({ ok, version: manifest.version, missing }, ok ? 200 : 503);
});
