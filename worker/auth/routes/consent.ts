import {
  AuthorizationError,
  authorizationErrorRedirect,
  CimdFetchError,
  type ConsentDescription,
} from "@cloudflare/workers-oauth-provider";
import { type Context, Hono } from "hono";
import { z } from "zod";
import type { Authenticated } from "../../api/feature.ts";
import { checked, jsonOf, smallBody } from "../../api/http-input.ts";
import { SCOPES, unusedName } from "../../core/agent.ts";
import { isProblem, Problem } from "../../core/problem.ts";
import { sha256 } from "../../core/secrets.ts";
import { accountOf } from "../../durable/env.ts";
import type { TokenReference } from "../agent-tokens.ts";
import type { IssuedToken } from "../contract.ts";
import { oauthApi } from "../oauth-server.ts";
import { callOf, orSignIn } from "./authenticate.ts";
import { readTicket, writeTicket } from "./cookies.ts";
import { originOf } from "./origin.ts";
import { type Asker, type Choices, consentPage } from "./pages/consent.ts";
import { errorPage, messagePage, tryAgain } from "./pages/page.ts";
import { mint, tokenRequest } from "./tokens.ts";

/** Something that asks a person for an agent: an MCP host, or the command line. */
interface Application {
  asker: Asker;
  /** `merge` is ignored here. Only the person ticks it. */
  suggested: Choices;
  /** Each gives the URL that takes the answer back to the asker. */
  allow(issued: IssuedToken): Promise<string>;
  deny(): string;
}

/** Shows the consent page, or takes its form. */
async function askConsent(c: Context<Authenticated>, application: Application): Promise<Response> {
  const { asker, suggested } = application;
  const { agent: person } = c.var.caller;
  const account = accountOf(c.env, person);
  const taken = new Set((await account.agents.all()).map(({ agent }) => agent.name));

  const show = async (choices: Choices, mistake?: string): Promise<Response> => {
    const visible = (await account.access.visible(person.name)).map(({ repo }) => repo.name);
    const nameIsTaken = taken.has(choices.name.trim().toLowerCase());
    return consentPage({ asker, login: person.login, choices, repos: visible.sort(), nameIsTaken, mistake });
  };

  if (c.req.method !== "POST") {
    const name = suggested.replace ? suggested.name : unusedName(suggested.name, taken);
    return show({ ...suggested, name, scopes: suggested.scopes.filter((scope) => scope !== "merge") });
  }

  const form = new URLSearchParams(await c.req.text());
  if (form.get("decision") !== "allow") return c.redirect(application.deny(), 303);

  const choices = choicesOf(form);
  try {
    const request = checked(tokenRequest, choices);
    const token = await account.grants.tokenForConsent(person.userId, c.req.url, form.toString());

    return c.redirect(await application.allow(await mint(callOf(c, "write"), request, token)), 303);
  } catch (error) {
    if (!isProblem(error, "input", "not-found", "forbidden")) throw error;
    return show(choices, error.message);
  }
}

function choicesOf(form: URLSearchParams): Choices {
  return {
    name: form.get("name") ?? "",
    scopes: SCOPES.filter((scope) => scope === "read" || form.getAll("scope").includes(scope)),
    repos: form.get("reach") === "all" ? undefined : form.getAll("repo"),
    replace: form.has("replace"),
  };
}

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
  const words = asker.name.toLowerCase().match(/[a-z0-9]+/g);
  const name = words?.join("-").slice(0, 32) ?? "agent";
  const onlyReads = request.scope.includes("read") && !request.scope.includes("write") && !asker.wantsMerge;

  return {
    asker,
    suggested: { name, scopes: onlyReads ? ["read"] : ["read", "write"], replace: false },
    deny: () => authorizationErrorRedirect(request, "access_denied"),

    async allow({ token, scopes }) {
      const reference: TokenReference = { userId: c.var.caller.agent.userId, tokenHash: await sha256(token) };
      const grant = { request, userId: String(reference.userId), scope: scopes, props: reference, metadata: reference };

      return (await oauth.completeAuthorization({ ...grant, revokeExistingGrants: false })).redirectTo;
    },
  };
}

/** Anyone can register a client, so a bad request is shown here and never redirected: that would be an open redirect. */
function refusal(error: Error, c: Context): Promise<Response> {
  const title = "This app cannot be connected";
  const advice = "Remove Pullwire from the app, and add it again.";

  if (error instanceof AuthorizationError)
    return messagePage(title, `${error.description.replace(/\.$/, "")}. ${advice}`, 400);
  if (error instanceof CimdFetchError)
    return messagePage(title, "Its metadata document could not be read. Try again later.", 400, tryAgain(c));
  return errorPage(error, c);
}

/** Where an MCP host sends its person. */
export const hostConsent = new Hono<Authenticated>()
  .on(["GET", "POST"], "/authorize", smallBody, orSignIn, async (c) => askConsent(c, await applicationOf(c)))
  .onError(refusal);

const PURPOSE = "terminal token";

const terminalQuery = z.object({
  port: z.coerce.number().int().min(1024).max(65_535),
  challenge: z.string().regex(/^[\w-]{43}$/),
  name: z.string().max(40),
  scopes: z.string().default("read,write"),
  repos: z.string().optional(),
  replace: z.stringbool().default(false),
});

const terminalPages = new Hono<Authenticated>()
  .on(["GET", "POST"], "/authorize/cli", smallBody, orSignIn, (c) => {
    const { port, challenge, name, replace, ...asked } = checked(terminalQuery, c.req.query());
    const scopes = SCOPES.filter((scope) => asked.scopes.split(",").includes(scope));

    // The answer can go only to this computer, so a link that a stranger sent gives the stranger nothing.
    const back = (answer: Record<string, string>): string =>
      `http://127.0.0.1:${port}/?${new URLSearchParams({ challenge, ...answer })}`;

    return askConsent(c, {
      asker: { name: "Pullwire CLI", wantsMerge: scopes.includes("merge") },
      suggested: { name, scopes, repos: asked.repos?.split(","), replace },
      deny: () => back({}),
      allow: async (issued) => back({ code: await writeTicket(c.env, PURPOSE, challenge, JSON.stringify(issued)) }),
    });
  })
  .get("/authorize/cli/done", (c) =>
    messagePage(
      c.req.query("denied") ? "Nothing was connected" : "Connected",
      "You can close this tab and go back to your terminal.",
    ),
  )
  .onError(errorPage);

/** How the command line gets a token through the browser. */
export const terminal = new Hono<Authenticated>()
  .route("/", terminalPages)
  .post("/api/tokens/collect", smallBody, async (c) => {
    const { code, verifier } = await jsonOf(c, z.object({ code: z.string(), verifier: z.string() }));
    const issued = await readTicket(c.env, PURPOSE, verifier, code);
    if (!issued) throw new Problem("forbidden", "This sign-in has expired, or was begun elsewhere. Start it again.");

    return c.body(issued, 200, { "Content-Type": "application/json" });
  });
