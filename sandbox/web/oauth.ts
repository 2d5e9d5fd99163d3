import { hash } from "node:crypto";
import { Hono } from "hono";
import { html } from "hono/html";
import { z } from "zod";
import { found, Refusal } from "../errors.ts";
import * as grants from "../model/grants.ts";
import { type Env, input, param, type Request } from "../rest/request.ts";
import type { App, Token } from "../state/records.ts";
import type { World } from "../state/world.ts";
import { sendBack, submitted, webPage } from "./page.ts";

export const oauth = new Hono<Env>();

const codeLifeMs = 600_000;
const optional = z.string().optional();
const authorization = z.object({
  client_id: z.string(),
  redirect_uri: z.url().optional(),
  state: optional,
  code_challenge: optional,
  login: optional,
});
const exchange = z.object({
  client_id: optional,
  client_secret: optional,
  code: optional,
  code_verifier: optional,
  refresh_token: optional,
});

const appOf = (world: World, clientId: string | undefined): App | undefined =>
  world.db.apps.all().find((app) => app.clientId === clientId);

/** A registered callback must match exactly, but for the port on loopback. The seeded App takes any on loopback. */
function callbackFor(app: App, given: string | undefined): string {
  const target = new URL(found(given ?? app.callbackUrls[0], "The App has no callback URL"));
  const isLoopback = ["127.0.0.1", "localhost"].includes(target.hostname);
  const key = (url: URL): string => (isLoopback ? url.hostname : url.origin) + url.pathname;
  const isAllowed =
    app.callbackUrls.length > 0 ? app.callbackUrls.some((url) => key(new URL(url)) === key(target)) : isLoopback;

  if (!isAllowed) throw new Refusal(400, "The redirect_uri is not associated with this application.");
  return target.href;
}

oauth.get("/login/oauth/authorize", (c) => {
  const { world } = c.var;
  const given = authorization.parse(c.req.query());
  const app = found(appOf(world, given.client_id));
  callbackFor(app, given.redirect_uri);

  const logins = new Set(world.db.tokens.all().flatMap(({ appId, login }) => (appId ? [] : [login])));
  const buttons = [...logins].map((login) => html`<button name="login" value="${login}">${login}</button> `);
  return webPage(
    c,
    `Authorize ${app.name}`,
    html`<form method="post"><p>Continue as</p>${buttons}<p><button>Cancel</button></p></form>`,
  );
});

oauth.post("/login/oauth/authorize", async (c) => {
  const { world } = c.var;
  const { client_id, redirect_uri, state, code_challenge: challenge, login } = authorization.parse(await submitted(c));
  const app = found(appOf(world, client_id));
  const callback = callbackFor(app, redirect_uri);
  if (!login)
    return sendBack(c, callback, {
      error: "access_denied",
      error_description: "The user has denied your application access.",
      state,
    });

  const user = world.account(login);
  if (!app.public && app.owner !== user.login && !world.account(app.owner).members[user.login])
    throw new Refusal(404, "Not Found");
  return sendBack(c, callback, {
    code: grants.issueCode(world, codeLifeMs, { appId: app.id, login: user.login, challenge }),
    state,
  });
});

/** The new token, or the name of the error. */
function trade(world: World, given: z.infer<typeof exchange>): Token | string {
  const app = appOf(world, given.client_id);
  if (!app || app.clientSecret !== given.client_secret) return "incorrect_client_credentials";
  if (given.refresh_token) return grants.refreshUserToken(world, app, given.refresh_token) ?? "bad_refresh_token";

  const code = grants.spendCode(world, given.code ?? "");
  const isProven = !code?.challenge || code.challenge === hash("sha256", given.code_verifier ?? "", "base64url");
  return code?.login && code.appId === app.id && isProven
    ? grants.issueUserToken(world, app, code.login)
    : "bad_verification_code";
}

/** Even a refusal is a 200, and the answer is form-encoded unless JSON is asked for. */
oauth.post("/login/oauth/access_token", async (c) => {
  const token = trade(c.var.world, exchange.parse(await submitted(c)));
  const answer =
    typeof token === "string"
      ? { error: token, error_description: token.replaceAll("_", " ") }
      : {
          access_token: token.secret,
          expires_in: grants.userTokenLifeMs / 1000,
          refresh_token: token.refresh?.secret,
          refresh_token_expires_in: grants.refreshTokenLifeMs / 1000,
          scope: "",
          token_type: "bearer",
        };

  if (c.req.header("accept")?.includes("json")) return c.json(answer);
  const form = new URLSearchParams(
    Object.entries(answer).map(([name, value]): [string, string] => [name, String(value)]),
  );
  return c.body(form.toString(), 200, { "content-type": "application/x-www-form-urlencoded" });
});

async function ownToken(c: Request): Promise<{ app: App; token: Token }> {
  const { world } = c.var;
  const app = found(appOf(world, param(c, "clientId")));
  const { access_token: secret } = await input(c, z.object({ access_token: z.string() }));
  const isApp = c.req.header("authorization")?.split(" ")[1] === btoa(`${app.clientId}:${app.clientSecret}`);
  return { app, token: found(world.db.tokens.of(secret).find(({ appId }) => isApp && appId === app.id)) };
}

oauth.delete("/applications/:clientId/token", async (c) => {
  c.var.world.db.tokens.remove((await ownToken(c)).token);
  return c.body(null, 204);
});

oauth.delete("/applications/:clientId/grant", async (c) => {
  const { app, token } = await ownToken(c);
  grants.revokeGrant(c.var.world, app, token.login);
  return c.body(null, 204);
});
