import type { Context } from "hono";
import { beginCall, type Call, evenInOutage, type RequestContext } from "../../api/call.ts";
import type { Authenticated } from "../../api/feature.ts";
import { callOf, weakerThan } from "../../auth/index.ts";
import { type Agent, type Scope, sameAgent } from "../../core/agent.ts";
import { Problem } from "../../core/problem.ts";
import type { RepoRef } from "../../core/reference.ts";
import { quote } from "../../core/text.ts";
import { accountOf } from "../../durable/env.ts";

/** A confirmed action runs as the agent that asked for it, with the rights that the agent has now. */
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

export function checkedRepoEvenInOutage(call: Call, stored: RepoRef): Promise<RepoRef> {
  return evenInOutage(call, (known) => checkedRepo(known, stored));
}

type Owned = { agent: Agent; repo?: RepoRef };

/** A launch is looked for in the person's own account, so someone else's is the same as none. */
export async function ownedByPerson<T extends Owned>(
  c: Context<Authenticated>,
  found: T | undefined,
  checkRepo = checkedRepo,
): Promise<T> {
  const { agent: person } = c.var.caller;
  if (!found) {
    const cause = `This link has expired, or is for someone other than ${person.login}.`;
    throw new Problem("not-found", `${cause} Ask your agent for a new one.`);
  }
  if (found.repo) await checkRepo(callOf(c, "read"), found.repo);

  // The person's answer makes the agent act, with the agent's token.
  if (!(await accountOf(c.env, person).delegation.covers(person.name, found.agent.name))) {
    throw weakerThan(found.agent.name, "answer it");
  }

  c.header("Cache-Control", "no-store");
  return found;
}

/** A launch is only for the agent that made it, and only while that agent may see its repository. */
export async function ownedByAgent<T extends Owned>(call: Call, id: string, launch: T | undefined): Promise<T> {
  if (!launch || !sameAgent(launch.agent, call.agent)) {
    throw new Problem("not-found", `You have no launch ${quote(id)}. It may have expired; open a new one.`);
  }
  if (launch.repo) await checkedRepo(call, launch.repo);

  return launch;
}
