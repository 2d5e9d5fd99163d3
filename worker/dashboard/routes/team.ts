import type { Context } from "hono";
import type { Authenticated } from "../../api/feature.ts";
import { callOf } from "../../auth/index.ts";
import { permits } from "../../core/agent.ts";
import { accountOf } from "../../durable/env.ts";
import type { Assignment, Assignments, Health, InstallationHealth, Viewer } from "../contract.ts";
import { visibleRepositoriesOf } from "./request.ts";

export async function viewer(c: Context<Authenticated>): Promise<Response> {
  // No page is shown without this, and so no way to revoke, freeze or sign out.
  const call = callOf(c, "read").onLastKnownAccess();
  const { visible } = await visibleRepositoriesOf(call);

  const repos = visible.map(({ repo, permission }) => ({ name: repo.name, permission }));
  repos.sort((left, right) => left.name.localeCompare(right.name));
  return Response.json({ login: call.agent.login, repos } satisfies Viewer);
}

export async function health(c: Context<Authenticated>): Promise<Response> {
  const call = callOf(c, "read");
  const sight = await visibleRepositoriesOf(call);
  const budgets = await accountOf(call.env, call.agent).agents.budget.health();
  const installations = await sight.ask<InstallationHealth>(({ board }, repoIds) => board.health(repoIds));

  return Response.json({ installations, budgets } satisfies Health);
}

/** An agent is listed through work that the viewer may see, or a repository whose collaborators GitHub would list. */
export async function agents(c: Context<Authenticated>): Promise<Response> {
  const sight = await visibleRepositoriesOf(callOf(c, "read"));
  const [lists, visitors] = await Promise.all([
    sight.ask<Assignment[]>((installation, repoIds) => installation.board.assignments(repoIds)),
    sight.ask<number[]>((installation) => installation.coverage.users()),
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
