import { Hono } from "hono";
import { bearerAuth } from "hono/bearer-auth";
import { z } from "zod";
import { type Grant, issueToken, referenceOfToken, userOf } from "./auth/agent-tokens.ts";
import { withPageKey } from "./auth/routes/page-key.ts";
import { signInLink } from "./auth/routes/session.ts";
import { SCOPES, unusedName } from "./core/agent.ts";
import { usesApp } from "./core/config.ts";
import { Problem } from "./core/problem.ts";
import { accountOf, type Env, installationOf } from "./durable/env.ts";
import { findInstallation, mintToken } from "./github/app.ts";
import { withToken } from "./github/client.ts";
import { readAccess } from "./github/repositories.ts";
import worker from "./index.ts";
import { errorResponse } from "./routes/app.ts";

export { Account, Installation, PullRequest, Repository } from "./index.ts";

interface LocalEnv extends Env {
  LOCAL_SECRET: string;
}

const LOOPBACK = ["127.0.0.1", "localhost", "[::1]"];

const grantSchema = z.object({
  githubToken: z.string(),
  name: z.string(),
  token: z.string().optional(),
  replace: z.boolean().default(true),
  scopes: z.array(z.enum(SCOPES)).default([...SCOPES]),
  repos: z.array(z.string()).optional(),
});

const linkSchema = z.object({ githubToken: z.string(), next: z.string().optional() });
const loadSchema = z.object({ repo: z.string() });

const seeding = new Hono<{ Bindings: LocalEnv }>()
  .use((c, next) => bearerAuth<{ Bindings: LocalEnv }>({ token: c.env.LOCAL_SECRET })(c, next))
  .post("/agents", async (c) => {
    const { replace, ...grant } = grantSchema.parse(await c.req.json());
    const { token, agent } = await issueToken(c.env, replace ? grant : { ...grant, ...(await placeFor(c.env, grant)) });

    return c.json({ token, login: agent.login, name: agent.name });
  })
  .post("/sign-in-link", async (c) => {
    const { githubToken, next } = linkSchema.parse(await c.req.json());

    return c.json({ url: await signInLink(c, await userOf(c.env, githubToken), { presented: githubToken }, next) });
  })
  .post("/repositories", async (c) => {
    const { repo: name } = loadSchema.parse(await c.req.json());
    const token = usesApp(c.env) ? await tokenFor(c.env, name) : c.env.GITHUB_TOKEN;

    const repo = token && (await readAccess(withToken(c.env, token), name))?.repo;
    if (!repo)
      throw new Problem("not-found", `Repository ${name} was not found. Check the name and the token's access.`);

    return c.json({ pulls: await installationOf(c.env, repo).sweep.load(repo) });
  });

/** An earlier token is kept only while it works. A new one takes no name that another agent has. */
async function placeFor(env: Env, { githubToken, name, token = "", scopes, repos }: Grant): Promise<Partial<Grant>> {
  const reference = await referenceOfToken(env, "agent token", token);
  const kept = reference && (await accountOf(env, reference).agents.withToken(reference.tokenHash));
  if (kept?.edited) {
    const left = scopes.filter((scope) => kept.scopes.includes(scope));
    return { name: kept.agent.name, scopes: left, repos: kept.repos?.map((repo) => repo.name) ?? repos, edited: true };
  }
  if (kept) return { name: kept.agent.name, token };

  const others = await accountOf(env, await userOf(env, githubToken)).agents.all();
  return { name: unusedName(name, new Set(others.map(({ agent }) => agent.name))), token: undefined };
}

async function tokenFor(env: Env, name: string): Promise<string | undefined> {
  const installation = await findInstallation(env, name);

  return installation && (await mintToken(env, installation.id)).token;
}

const NO_CODE = [1005, 1006];

/**
 * Passes an object's socket through the Worker. Left to itself, a local workerd sends the object's close frame but
 * keeps the connection until the object idles, unless the client has spoken. The client would learn of it late.
 */
function relayed(response: Response): Response {
  const inner = response.webSocket;
  if (!inner) return response;

  const { 0: client, 1: outer } = new WebSocketPair();
  pipe(inner, outer);
  pipe(outer, inner);
  return new Response(null, { status: 101, webSocket: client });
}

function pipe(from: WebSocket, to: WebSocket): void {
  const isOpen = (): boolean => to.readyState === WebSocket.OPEN;

  from.addEventListener("message", ({ data }) => isOpen() && to.send(data));
  from.addEventListener(
    "close",
    ({ code, reason }) => isOpen() && to.close(NO_CODE.includes(code) ? 1001 : code, reason),
  );
  from.addEventListener("error", () => isOpen() && to.close(1011));
  from.accept();
}

/**
 * The entry for `pullwire serve`: the real Worker, with routes through which the launcher seeds it. A deployment is
 * built from index.ts and contains none of this, so no setting can switch it on there.
 */
const local = new Hono<{ Bindings: LocalEnv }>()
  .use(async (c, next) => {
    // A forwarded webhook comes under its tunnel's name, and is signed. Anything else under another name is DNS rebinding.
    if (c.req.path !== "/webhook" && !LOOPBACK.includes(new URL(c.req.url).hostname)) {
      throw new Problem("forbidden", "This server answers only to localhost.");
    }
    await next();
  })
  .route("/_local", seeding)
  .all("*", (c) => withPageKey(c, async (request) => relayed(await worker.fetch(request, c.env, c.executionCtx))))
  .onError(errorResponse);

export default { fetch: local.fetch } satisfies ExportedHandler<LocalEnv>;
