import {
  AuthorizationError,
  authorizationErrorRedirect,
  CimdFetchError,
  type ConsentDescription,
} from "@cloudflare/workers-oauth-provider";
import { type Context, Hono } from "hono";
import type { Authenticated } from "../../api/feature.ts";
import { smallBody } from "../../api/http-input.ts";
import { sha256 } from "../../core/secrets.ts";
import type { TokenReference } from "../agent-tokens.ts";
import { oauthApi } from "../oauth-server.ts";
import { orSignIn } from "./authenticate.ts";
import { type Application, askConsent } from "./consent.ts";
import { originOf } from "./origin.ts";
import type { Asker } from "./pages/consent.ts";
import { errorPage, messagePage } from "./pages/page.ts";

function askerOf({ clientName, clientDomain, redirectUri, redirectIsLoopback, scope }: ConsentDescription): Asker {
  const { protocol, host } = new URL(redirectUri);
  const remote = protocol === "https:" ? host : `the app that opens ${protocol} links`;

  return {
    name: [...clientName.replace(/\p{C}+/gu, " ").trim()].slice(0, 40).join("") || "An app",
    domain: clientDomain,
    returnsTo: redirectIsLoopback ? undefined : remote,
    wantsMerge: scope.includes("merge"),
  };
}

async function applicationOf(c: Context<Authenticated>): Promise<Application> {
  const oauth = oauthApi(c.env, originOf(c));
  const request = await oauth.parseAuthRequest(new Request(c.req.url));
  if (!request.codeChallenge) throw new AuthorizationError("invalid_request", { description: "PKCE is required." });

  const asker = askerOf(await oauth.describeConsent(request));
  const name =
    asker.name
      .toLowerCase()
      .match(/[a-z0-9]+/g)
      ?.join("-")
      .slice(0, 32) ?? "agent";
  const onlyReads = request.scope.includes("read") && !request.scope.includes("write") && !asker.wantsMerge;

  return {
    asker,
    suggested: { name, scopes: onlyReads ? ["read"] : ["read", "write"], replace: false },
    deny: () => authorizationErrorRedirect(request, "access_denied"),

    async allow({ token, scopes }) {
      const pass: TokenReference = { userId: c.var.caller.agent.userId, tokenHash: await sha256(token) };
      const grant = { request, userId: String(pass.userId), scope: scopes, props: pass, metadata: pass };

      return (await oauth.completeAuthorization({ ...grant, revokeExistingGrants: false })).redirectTo;
    },
  };
}

/** Anyone can register a client, so a bad request is shown here and never redirected: that would be an open redirect. */
function refusal(error: Error): Promise<Response> {
  const title = "This app cannot be connected";
  const advice = "Remove Pullwire from the app, and add it again.";

  if (error instanceof AuthorizationError)
    return messagePage(title, `${error.description.replace(/\.$/, "")}. ${advice}`, 400);
  if (error instanceof CimdFetchError)
    return messagePage(title, "Its metadata document could not be read. Try again later.", 400);
  return errorPage(error);
}

/** Where an MCP host sends its person. */
export const hostConsent = new Hono<Authenticated>()
  .on(["GET", "POST"], "/authorize", smallBody, orSignIn, async (c) => askConsent(c, await applicationOf(c)))
  .onError(refusal);
