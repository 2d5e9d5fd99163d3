import { Hono } from "hono";
import { z } from "zod";
import type { Call } from "../../api/call.ts";
import type { Authenticated } from "../../api/feature.ts";
import { jsonOf, smallBody } from "../../api/http-input.ts";
import { agentName, isPerson, SCOPES, type Scope } from "../../core/agent.ts";
import { githubUrl } from "../../core/config.ts";
import { strictObject } from "../../core/input.ts";
import { Problem } from "../../core/problem.ts";
import { quote } from "../../core/text.ts";
import { accountOf } from "../../durable/env.ts";
import { tokenAdvice } from "../../github/auth/token-permissions.ts";
import { createAgent } from "../agent-tokens.ts";
import type { AgentListing, IssuedToken, Me } from "../contract.ts";
import { weakerThan } from "../state/delegation.ts";
import { asPersonOrTheirToken, asViewer, callOf, orJob } from "./authenticate.ts";

export const tokenRequest = strictObject({
  name: z
    .string()
    .trim()
    .toLowerCase()
    .regex(
      /^[a-z0-9][\w.-]{0,39}$/,
      "must be up to 40 letters, digits, dots, dashes or underscores, like claude-laptop",
    ),
  scopes: z.array(z.enum(SCOPES)).min(1).default(["read", "write"]),
  repos: z
    .array(z.string().trim())
    .min(1, "name at least one, or leave the limit off")
    .max(100, "name at most 100, or leave the limit off")
    .optional(),
  replace: z.boolean().default(false),
});

/** Each scope is of no use without those before it. */
function upTo(scopes: Scope[]): Scope[] {
  return SCOPES.slice(0, SCOPES.findLastIndex((scope) => scopes.includes(scope)) + 1);
}

/** Makes an agent that acts with the GitHub credential of the person who is calling. */
export async function mint(call: Call, request: z.output<typeof tokenRequest>): Promise<IssuedToken> {
  const { env, agent: person } = call;
  const agent = { ...person, name: request.name };
  const { agents, delegation } = accountOf(env, agent);
  if (!request.replace && (await agents.get(agent.name))) {
    throw new Problem(
      "input",
      `You already have an agent named ${agent.name}, perhaps on another machine. Choose another name (--name), or replace it (--replace), which ends its token.`,
    );
  }

  if (!(await delegation.covers(person.name, agent.name))) throw weakerThan(agent.name, "replace it");

  const found = request.repos && (await Promise.all(request.repos.map((name) => call.repo(name, "read"))));
  const repos = found && [...new Map(found.map(({ id, name }) => [id, { id, name }])).values()];

  // `write` is asked for by default, so a token that only reads gets an agent that only reads. `merge` never is.
  const scopes = await delegation.grantable(
    person.name,
    upTo(request.scopes),
    repos?.map(({ id }) => id),
  );
  if (request.scopes.includes("merge") && !scopes.includes("merge")) {
    throw new Problem("forbidden", `This GitHub token cannot grant "merge". ${tokenAdvice("merge")}`);
  }

  const token = await createAgent(env, { agent, scopes, repos }, { like: person.name });
  return { token, agent: agentName(agent), scopes, repos: repos?.map(({ name }) => name) };
}

export const tokens = new Hono<Authenticated>()
  .get("/api/me", orJob(asViewer), (c) => {
    const { agent, scopes, repos } = c.var.caller;
    const { login, name } = agent;
    const github = githubUrl(c.env).origin;

    return c.json({
      agent: isPerson(agent) ? login : agentName(agent),
      login,
      name,
      scopes,
      repos,
      github,
    } satisfies Me);
  })

  .get("/api/tokens", asViewer, async (c) => {
    const { env, agent: viewer } = callOf(c, "read");
    const listings = await accountOf(env, viewer).agentList.list(viewer.name);

    const agents = listings.map<AgentListing>(({ agent, ...rest }) => ({
      agent: agentName(agent),
      name: agent.name,
      ...rest,
    }));
    return c.json({ agents });
  })

  .post("/api/tokens", smallBody, asPersonOrTheirToken, async (c) =>
    c.json(await mint(callOf(c, "write"), await jsonOf(c, tokenRequest)), 201),
  )

  .delete("/api/tokens/:name", asViewer, async (c) => {
    const { agent, scopes, repos } = c.var.caller;
    const name = c.req.param("name").trim().toLowerCase();

    if (name !== agent.name && (repos || !scopes.includes("write"))) {
      throw new Problem(
        "forbidden",
        "A token that is read-only or limited to some repositories can revoke only itself. Use the dashboard.",
      );
    }
    if (!isPerson({ name }) && !(await accountOf(c.env, agent).delegation.mayRevoke(agent.name, name))) {
      throw weakerThan(name, "revoke it");
    }
    if (isPerson({ name }) || !(await accountOf(c.env, agent).agents.revoke(name))) {
      throw new Problem("not-found", `You have no agent named ${quote(name)}. \`pullwire token list\` shows them.`);
    }

    return c.body(null, 204);
  });
