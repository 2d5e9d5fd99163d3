import type { Context } from "hono";
import { type Authenticated, callOf } from "../../auth/routes/authenticate.ts";
import { accountOf } from "../../durable/env.ts";
import type { Health, InstallationHealth, Viewer } from "../contract.ts";
import { visibleRepositoriesOf } from "./visible-repositories.ts";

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
