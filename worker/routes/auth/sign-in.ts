import { Hono } from "hono";
import { z } from "zod";
import { githubUrl, usesApp } from "../../config.ts";
import { Problem } from "../../problem.ts";
import { strictObject } from "../../rules/input.ts";
import { type Authenticated, asPerson, asPersonOrTheirToken } from "../authenticate.ts";
import type { SignInMethods } from "./contract.ts";
import { jsonOf, smallBody } from "./input.ts";
import { destination } from "./origin.ts";
import { endSession, followLink, sessionOf, signInLink } from "./session.ts";

const linkRequest = strictObject({ next: z.string().max(2000).optional() });

export const sessions = new Hono<Authenticated>()
  .get("/api/sign-in", (c) =>
    c.json({ browser: usesApp(c.env), github: githubUrl(c.env).origin } satisfies SignInMethods),
  )

  .post("/api/sign-in-links", smallBody, asPersonOrTheirToken, async (c) => {
    const { agent } = c.var.caller;
    const { next } = await jsonOf(c, linkRequest);

    return c.json({ url: await signInLink(c, agent, { like: agent.name }, next) }, 201);
  })

  .get("/sign-in/link", async (c) => {
    const { code = "", next } = c.req.query();
    if ((await followLink(c, code)) || (await sessionOf(c))) return c.redirect(destination(c, next), 303);

    throw new Problem(
      "unauthorized",
      "This link was used already, or is over ten minutes old. Run `pullwire dashboard` for a new one.",
    );
  })

  .post("/api/sign-out", asPerson, async (c) => {
    await endSession(c, c.var.caller);

    return c.body(null, 204);
  });
