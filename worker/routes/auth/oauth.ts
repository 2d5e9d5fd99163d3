import { type Context, Hono } from "hono";
import { cors } from "hono/cors";
import { createMiddleware } from "hono/factory";
import { accountOf, type Env } from "../../durable/env.ts";
import { grantOf, oauthServer, resourceAt } from "../../durable/oauth-server.ts";
import { smallBody } from "../input.ts";
import { originOf } from "./origin.ts";

const RESOURCE_METADATA = "/.well-known/oauth-protected-resource";

function library(c: Context<{ Bindings: Env }>, request = c.req.raw): Promise<Response> {
  return oauthServer(originOf(c)).fetch(request, c.env);
}

/** Tells a host that was refused where to sign in. */
export const challenge = createMiddleware(async (c, next) => {
  await next();
  if (c.res.status !== 401) return;

  const invalid = c.req.header("Authorization") ? ', error="invalid_token"' : "";
  c.header("WWW-Authenticate", `Bearer resource_metadata="${originOf(c)}${RESOURCE_METADATA}/mcp"${invalid}`);
});

/** What a host calls by itself. None of it takes a cookie, so any origin may. */
export const oauth = new Hono<{ Bindings: Env }>()
  .on(["GET", "OPTIONS"], [RESOURCE_METADATA, `${RESOURCE_METADATA}/mcp`], cors(), (c) =>
    c.json({
      resource: resourceAt(originOf(c)),
      resource_name: "Pullwire",
      authorization_servers: [originOf(c)],
      scopes_supported: ["read", "write"],
      bearer_methods_supported: ["header"],
    }),
  )
  .on(["GET", "OPTIONS"], "/.well-known/oauth-authorization-server", (c) => library(c))
  .on(["POST", "OPTIONS"], "/oauth/register", smallBody, (c) => library(c))
  .options("/oauth/token", (c) => library(c))

  .post("/oauth/token", smallBody, async (c) => {
    const message = { headers: Object.fromEntries(c.req.raw.headers), body: await c.req.text() };
    const form = new URLSearchParams(message.body);
    const refreshes = form.get("grant_type") === "refresh_token";

    const grant = grantOf(form.get(refreshes ? "refresh_token" : "token") ?? "");
    if (!grant) return library(c, new Request(c.req.url, { method: "POST", ...message }));

    const account = accountOf(c.env, grant);
    const { body, status, headers } = await (refreshes
      ? account.grants.refresh(c.req.url, message)
      : account.grants.revoke(c.req.url, message, grant));
    return new Response(body, { status, headers });
  });
