import type { Context } from "hono";
import { type Authenticated, callOf } from "../../auth/routes/authenticate.ts";
import { permits } from "../../core/agent.ts";
import { accountOf } from "../../durable/env.ts";
import type { Assignment, Assignments } from "../contract.ts";
import { visibleRepositoriesOf } from "./visible-repositories.ts";

/** An agent is listed through work that the viewer may see, or a repository whose collaborators GitHub would list. */
export async function agents(c: Context<Authenticated>): Promise<Response> {
  const sight = await visibleRepositoriesOf(callOf(c, "read"));
  const [lists, visitors] = await Promise.all([
    sight.ask<Assignment[]>((installation, repoIds) => installation.board.holdings(repoIds)),
    sight.ask<number[]>((installation) => installation.coverage.visitors()),
  ]);
  const holdings = lists.flat();

  const pushable = sight.visible.flatMap(({ repo, permission }) => (permits(permission, "push") ? repo.id : []));
  const asked = [...new Set(visitors.flat())].map((userId) =>
    accountOf(c.env, { userId }).agentList.connected(pushable),
  );

  const holders = new Set(holdings.map(({ agent }) => agent));
  const connected = (await Promise.all(asked))
    .flat()
    .flatMap(({ agent, shares }) => (shares || holders.has(agent) ? agent : []));
  return Response.json({ holdings, connected } satisfies Assignments);
}
