import { Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { discardUnreadBody } from "../api/http-input.ts";
import { signIn } from "../auth/routes/index.ts";
import { challenge, oauth } from "../auth/routes/oauth.ts";
import { refuseOtherSites } from "../auth/routes/origin.ts";
import { log, messageOf } from "../core/log.ts";
import { isProblem, Problem, problemResponse, publicMessage } from "../core/problem.ts";
import { dashboard } from "../dashboard/routes/index.ts";
import { doctor } from "../doctor/routes/index.ts";
import type { Env } from "../durable/env.ts";
import { human } from "../human-review/routes/index.ts";
import { assets } from "./assets.ts";
import { events } from "./events.ts";
import { health, whenConfigured } from "./health.ts";
import { mcp } from "./mcp.ts";
import { webhook } from "./webhook.ts";

export function errorResponse(error: unknown): Response {
  if (isProblem(error)) return problemResponse(error);
  if (error instanceof HTTPException) return error.getResponse();

  log("request-failed", { error: messageOf(error) });
  return Response.json({ error: publicMessage(error) }, { status: 500 });
}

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
  .route("/", signIn)
  .route("/", human)
  .route("/", doctor)
  .route("/", dashboard)
  .route("/", assets)
  .notFound(() => problemResponse(new Problem("not-found", "There is no such route. The MCP endpoint is /mcp.")))
  .onError(errorResponse);
