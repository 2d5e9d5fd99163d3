import { Hono } from "hono";
import type { Authenticated } from "../../api/feature.ts";
import { jsonOf, smallBody } from "../../api/http-input.ts";
import { agentName } from "../../core/agent.ts";
import { githubUrl } from "../../core/config.ts";
import { Problem } from "../../core/problem.ts";
import { quote } from "../../core/text.ts";
import { accountOf } from "../../durable/env.ts";
import type { AgentListing, Me } from "../contract.ts";
import { weakerThan } from "../state/delegation.ts";
import { asPersonOrTheirToken, asViewer, callOf, isPerson } from "./authenticate.ts";
import { mint, tokenRequest } from "./mint.ts";

export const tokens = new Hono<Authenticated>()
  .get("/api/me", asViewer, (c) => {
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
