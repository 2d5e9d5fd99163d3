import { Hono } from "hono";
import type { Env } from "../durable/env.ts";

/** The Worker runs before its static files, so that they too are behind its checks. Their headers are in `_headers`. */
export const assets = new Hono<{ Bindings: Env }>().get("*", async (c) => {
  const response = await c.env.ASSETS.fetch(c.req.raw);

  return response.status === 404 ? c.notFound() : response;
});
