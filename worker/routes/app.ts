import { type Context, Hono } from "hono";
import { createMiddleware } from "hono/factory";
import { HTTPException } from "hono/http-exception";
import { trimTrailingSlash } from "hono/trailing-slash";
import manifest from "../../package.json" with { type: "json" };
import { discardUnreadBody } from "../api/http-input.ts";
import { challenge, oauth } from "../auth/routes/oauth.ts";
import { refuseOtherSites } from "../auth/routes/origin.ts";
import { errorPage, messagePage } from "../auth/routes/pages/page.ts";
import { missingSettings } from "../core/config.ts";
import { log, messageOf } from "../core/log.ts";
import { isProblem, Problem, problemResponse, publicMessage } from "../core/problem.ts";
import type { ServerHealth } from "../doctor/contract.ts";
import type { Env } from "../durable/env.ts";
import { features } from "../features.ts";
import { clients } from "./clients.ts";
import { events } from "./events.ts";
import { mcp } from "./mcp.ts";
import { webhook } from "./webhook.ts";

const whenConfigured = createMiddleware<{ Bindings: Env }>(async (c, next) => {
  if (missingSettings(c.env).length > 0) {
    throw new Problem("unconfigured", "Pullwire is not set up. /health says what is missing.");
  }

  await next();
});

const health = new Hono<{ Bindings: Env }>().get("/health", (c) => {
  const missing = missingSettings(c.env);
  const ok = missing.length === 0;

  return c.json({ ok, version: manifest.version, missing } satisfies ServerHealth, ok ? 200 : 503);
});

/** The Worker runs before its static files, so that they too are behind its checks. Their headers are in `_headers`. */
const assets = new Hono<{ Bindings: Env }>().get("*", async (c) => {
  const response = await c.env.ASSETS.fetch(c.req.raw);

  return response.status === 404 ? c.notFound() : response;
});

export function errorResponse(error: unknown): Response {
  if (isProblem(error)) return problemResponse(error);
  if (error instanceof HTTPException) return error.getResponse();

  log("request-failed", { error: messageOf(error) });
  return Response.json({ error: publicMessage(error) }, { status: 500 });
}

/** A person who has followed a link gets a page, and a program JSON. */
function wantsPage({ req }: Context): boolean {
  return (req.header("Accept")?.startsWith("text/html") ?? false) && !req.path.startsWith("/api/");
}

function notFound(c: Context): Response | Promise<Response> {
  if (wantsPage(c)) return messagePage("There is no such page", "Check the address.", 404);

  return problemResponse(new Problem("not-found", "There is no such route. The MCP endpoint is /mcp."));
}

const featureRoutes = new Hono<{ Bindings: Env }>();
for (const routes of features.flatMap((feature) => feature.routes ?? [])) featureRoutes.route("/", routes);

export const app = new Hono<{ Bindings: Env }>()
  .use(discardUnreadBody)
  .use(trimTrailingSlash())
  .route("/", health)
  .use(whenConfigured)
  .route("/", webhook)
  .route("/", oauth)
  .use(refuseOtherSites)
  .route("/", clients)
  .use("/mcp", challenge)
  .route("/", mcp)
  .route("/", events)
  .route("/", featureRoutes)
  .route("/", assets)
  .notFound(notFound)
  .onError((error, c) => (wantsPage(c) ? errorPage(error, c) : errorResponse(error)));
