import type { Context } from "hono";
import { accountOf, pullRequestOf } from "../../durable/env.ts";
import { type Authenticated, callOf } from "../authenticate.ts";
import type { Holding, Holdings } from "./contract.ts";
import { sightOf } from "./sight.ts";

function loginOf({ agent }: Holding): string {
  return agent.slice(0, agent.indexOf("/"));
}

/** An agent is listed only through work that the viewer may see, so this tells nothing of other repositories. */
export async function agents(c: Context<Authenticated>): Promise<Response> {
  const sight = await sightOf(callOf(c, "read"));
  const lists = await sight.ask<Holding[]>((installation, repoIds) => installation.board.holdings(repoIds));
  const holdings = lists.flat();

  // The index has names only, so one pull request for each login is asked whose account that is.
  const held = holdings.filter(({ kind }) => kind !== "request");
  const samples = new Map(held.map((holding) => [loginOf(holding), holding]));

  const asked = [...samples].map(async ([login, { repo: name, number }]) => {
    const repo = sight.visible.find(({ repo }) => repo.name === name)?.repo;
    const userId = repo && (await pullRequestOf(c.env, { repo, number }).detail.userIdOf(login));
    const names = userId ? await accountOf(c.env, { userId }).roster.connected() : [];

    return names.map((agent) => `${login}/${agent}`);
  });

  const listed = new Set(holdings.map(({ agent }) => agent));
  const connected = (await Promise.all(asked)).flat().filter((agent) => listed.has(agent));
  return Response.json({ holdings, connected } satisfies Holdings);
}
