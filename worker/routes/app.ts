import { Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { discardUnreadBody } from "../api/http-input.ts";
import { challenge, oauth } from "../auth/routes/oauth.ts";
import { refuseOtherSites } from "../auth/routes/origin.ts";
import { log, messageOf } from "../core/log.ts";
import { isProblem, Problem, problemResponse, publicMessage } from "../core/problem.ts";
import type { Env } from "../durable/env.ts";
import { features } from "../features.ts";
import { events } from "./events.ts";
import { health, whenConfigured } from "./health.ts";
import { mcp } from "./mcp.ts";
import { webhook } from "./webhook.ts";

/** The Worker runs before its static files, so that they too are behind its checks. Their headers are in `_headers`. */
export const assets = new Hono<{ Bindings: Env }>().get("*", async (c) => {
  const response = await c.env.ASSETS.fetch(c.req.raw);

  return response.status === 404 ? c.notFound() : response;
});

export function errorResponse(error: unknown): Response {
  if (isProblem(error)) return problemResponse(error);
  if (error instanceof HTTPException) return error.getResponse();

  log("request-failed", { error: messageOf(error) });
  return Response.json({ error: publicMessage(error) }, { status: 500 });
}

const featureRoutes = new Hono<{ Bindings: Env }>();
for (const routes of features.flatMap((feature) => feature.routes ?? [])) featureRoutes.route("/", routes);

export const app = new Hono<{ Bindings: Env }>()
  .use(discardUnreadBody)
  .route("/", health)
  .use(whenConfigured)
  .route("/", webhook)
  .route("/", oauth)
  .use(refuseOtherSites)
  .use("/mcp", challenge)
  .route("/", mcp)
  .route("/", events)
  .route("/", featureRoutes)
  .route("/", assets)
  .notFound(() => problemResponse(new Problem("not-found", "There is no such route. The MCP endpoint is /mcp.")))
  .onError(errorResponse);
