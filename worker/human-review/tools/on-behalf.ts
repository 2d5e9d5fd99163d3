import { beginCall, type Call, type RequestContext } from "../../api/call.ts";
import type { Agent, Scope } from "../../core/agent.ts";
import { Problem } from "../../core/problem.ts";
import type { RepoRef } from "../../core/reference.ts";
import { accountOf } from "../../durable/env.ts";

/** A person's answer goes on with their agent's call, under the rights that the agent has by then. */
export async function callAs(requestContext: RequestContext, agent: Agent, scope: Scope): Promise<Call> {
  const caller = await accountOf(requestContext.env, agent).agents.get(agent.name);
  if (!caller) throw new Problem("forbidden", "The agent that asked for this has been revoked.");

  return beginCall({ ...requestContext, caller }, scope);
}

/** Checks access to a repository that was stored a while ago. Its name may since have passed to another. */
export async function checkedRepo(call: Call, stored: RepoRef): Promise<RepoRef> {
  const repo = await call.repo(stored.name);
  if (repo.id !== stored.id) throw new Problem("not-found", `${stored.name} is now another repository. Start again.`);

  return repo;
}
