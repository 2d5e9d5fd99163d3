import { Hono } from "hono";
import { z } from "zod";
import type { Authenticated } from "../../api/feature.ts";
import { jsonOf, smallBody } from "../../api/http-input.ts";
import { githubUrl, usesApp } from "../../core/config.ts";
import { strictObject } from "../../core/input.ts";
import type { SignInMethods } from "../contract.ts";
import { asPerson, asPersonOrTheirToken } from "./authenticate.ts";
import { endSession, signInLink } from "./session.ts";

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

  .post("/api/sign-out", asPerson, async (c) => {
    await endSession(c, c.var.caller);

    return c.body(null, 204);
  });
