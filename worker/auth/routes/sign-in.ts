import { type Context, Hono } from "hono";
import { z } from "zod";
import type { Authenticated } from "../../api/feature.ts";
import { jsonOf, smallBody } from "../../api/http-input.ts";
import { githubUrl, usesApp } from "../../core/config.ts";
import { strictObject } from "../../core/input.ts";
import { Problem } from "../../core/problem.ts";
import { randomId, sha256 } from "../../core/secrets.ts";
import { HOUR } from "../../core/time.ts";
import { authorizeUrl, tradeCode } from "../../github/auth/user-tokens.ts";
import { admit } from "../admission.ts";
import type { SignInMethods } from "../contract.ts";
import { asPerson, asPersonOrTheirToken } from "./authenticate.ts";
import { readCookie, readTicket, writeCookie, writeTicket } from "./cookies.ts";
import { destination, originOf } from "./origin.ts";
import { errorPage, messagePage, tryAgain } from "./pages/page.ts";
import { endSession, followLink, sessionOf, signInLink, startSession } from "./session.ts";

const CALLBACK = "/sign-in/callback";
const VERIFIER = "verifier";
const PURPOSE = "sign-in state";

async function sendToGitHub(c: Context<Authenticated>, next: string): Promise<Response> {
  // Two tabs can sign in at once, so they share the verifier.
  const verifier = readCookie(c, VERIFIER) || randomId(32);
  writeCookie(c, VERIFIER, verifier, HOUR);

  const challenge = await sha256(verifier);
  const state = await writeTicket(c.env, PURPOSE, challenge, next);
  return c.redirect(
    authorizeUrl(c.env, { redirect_uri: originOf(c) + CALLBACK, state, code_challenge: challenge }),
    303,
  );
}

/** Where the person was going when they were sent to GitHub. */
function destinationOfState(c: Context<Authenticated>): Promise<string | undefined> {
  return readTicket(c.env, PURPOSE, readCookie(c, VERIFIER) ?? "", c.req.query("state") ?? "");
}

/** A browser signs in through GitHub, or with a one-time link. */
export const signInPages = new Hono<Authenticated>()
  .get("/sign-in", async (c) => {
    const next = destination(c, c.req.query("next"));
    if (await sessionOf(c)) return c.redirect(next, 303);
    if (usesApp(c.env)) return sendToGitHub(c, next);

    const advice = `This Pullwire has no GitHub App. Run \`pullwire dashboard ${originOf(c)} --with-token\`, then reload this page.`;
    return messagePage("Sign in from your terminal", advice, 200, { ...tryAgain(c), label: "Reload" });
  })

  .get(CALLBACK, async (c) => {
    const code = c.req.query("code");
    const verifier = readCookie(c, VERIFIER) ?? "";

    const next = await destinationOfState(c);
    if (!next) throw new Problem("input", "This sign-in has expired, or was begun in another browser. Start it again.");
    if (!code)
      throw new Problem(
        "forbidden",
        "GitHub did not authorise Pullwire, so you are not signed in. Start again to retry.",
      );

    const authorized = await tradeCode(c.env, { code, code_verifier: verifier, redirect_uri: originOf(c) + CALLBACK });
    await startSession(c, await admit(c.env, authorized.token), { authorized });
    return c.redirect(next, 303);
  })

  .get("/sign-in/link", async (c) => {
    const { code = "", next } = c.req.query();
    if ((await followLink(c, code)) || (await sessionOf(c))) return c.redirect(destination(c, next), 303);

    throw new Problem(
      "unauthorized",
      "This link was used already, or is over ten minutes old. Run `pullwire dashboard` for a new one.",
    );
  })

  .onError(async (error, c) => {
    const next = (await destinationOfState(c)) ?? destination(c, c.req.query("next"));

    return errorPage(error, c, { label: "Sign in again", href: `/sign-in?${new URLSearchParams({ next })}` });
  });

const linkRequest = strictObject({ next: z.string().max(2000).optional() });

export const signInApi = new Hono<Authenticated>()
  .get("/api/sign-in", (c) =>
    c.json({ browser: usesApp(c.env), github: githubUrl(c.env).origin } satisfies SignInMethods),
  )

  .post("/api/sign-in-links", smallBody, asPersonOrTheirToken, async (c) => {
    const { agent } = c.var.caller;
    const { next } = await jsonOf(c, linkRequest);

    return c.json({ url: await signInLink(c, agent, { like: agent.name }, next) }, 201);
  })

  .post("/api/sign-out", asPerson, async (c) => {
    await endSession(c);

    return c.body(null, 204);
  });
