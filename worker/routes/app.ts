import { Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import type { Env } from "../durable/env.ts";
import { log, messageOf } from "../log.ts";
import { isProblem, Problem, problemResponse, publicMessage } from "../problem.ts";
import { assets } from "./assets.ts";
import { signIn } from "./auth/index.ts";
import { challenge, oauth } from "./auth/oauth.ts";
import { refuseOtherSites } from "./auth/origin.ts";
import { dashboard } from "./dashboard/index.ts";
import { doctor } from "./doctor/index.ts";
import { events } from "./events.ts";
import { health, whenConfigured } from "./health.ts";
import { human } from "./human/index.ts";
import { discardUnreadBody } from "./input.ts";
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
