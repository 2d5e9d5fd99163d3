import { Hono } from "hono";
import { z } from "zod";
import type { Authenticated } from "../../api/feature.ts";
import { checked, jsonOf, smallBody } from "../../api/http-input.ts";
import { SCOPES } from "../../core/agent.ts";
import { Problem } from "../../core/problem.ts";
import { orSignIn } from "./authenticate.ts";
import { askConsent } from "./consent.ts";
import { readTicket, writeTicket } from "./cookies.ts";
import { errorPage, messagePage } from "./pages/page.ts";

const PURPOSE = "terminal token";

const query = z.object({
  port: z.coerce.number().int().min(1024).max(65_535),
  challenge: z.string().regex(/^[\w-]{43}$/),
  name: z.string().max(40),
  scopes: z.string().default("read,write"),
  repos: z.string().optional(),
  replace: z.stringbool().default(false),
});

const pages = new Hono<Authenticated>()
  .on(["GET", "POST"], "/authorize/cli", smallBody, orSignIn, (c) => {
    const { port, challenge, name, replace, ...asked } = checked(query, c.req.query());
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
  .route("/", pages)
  .post("/api/tokens/collect", smallBody, async (c) => {
    const { code, verifier } = await jsonOf(c, z.object({ code: z.string(), verifier: z.string() }));
    const issued = await readTicket(c.env, PURPOSE, verifier, code);
    if (!issued) throw new Problem("forbidden", "This sign-in has expired, or was begun elsewhere. Start it again.");

    return c.body(issued, 200, { "Content-Type": "application/json" });
  });
