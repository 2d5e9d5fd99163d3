import { Hono } from "hono";
import manifest from "../../package.json" with { type: "json" };
import { installCommand, updateAdvice } from "../api/client-version.ts";
import type { ClientOffer } from "../auth/contract.ts";
import { originOf } from "../auth/routes/origin.ts";
import { usesApp } from "../core/config.ts";
import type { Env } from "../durable/env.ts";

/** How a teammate gets the client, which is among the static files, and learns that it is out of date. */
export const clients = new Hono<{ Bindings: Env }>()
  .use(async (c, next) => {
    await next();

    const advice = updateAdvice(c.req.header("User-Agent"), originOf(c));
    if (advice && !c.res.webSocket) c.header("Pullwire-Update", advice);
  })

  .get("/claude/marketplace.json", async (c) => {
    const built = await (await c.env.ASSETS.fetch(c.req.url)).text();

    // Claude Code wants the archive's whole address, which the build cannot know.
    return c.json(JSON.parse(built, (key, value) => (key === "url" ? new URL(value, c.req.url).href : value)));
  })

  .get("/api/client", (c) =>
    c.json({
      version: manifest.version,
      install: installCommand(originOf(c)),
      withToken: !usesApp(c.env),
    } satisfies ClientOffer),
  );
