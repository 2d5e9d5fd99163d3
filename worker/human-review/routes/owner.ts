import type { Context } from "hono";
import type { Authenticated } from "../../api/feature.ts";
import { callOf, weakerThan } from "../../auth/index.ts";
import type { Agent } from "../../core/agent.ts";
import { Problem } from "../../core/problem.ts";
import type { RepoRef } from "../../core/reference.ts";
import { accountOf } from "../../durable/env.ts";
import { checkedRepo } from "../tools/on-behalf.ts";

/** A launch is looked for in the person's own account, so someone else's is the same as none. */
export async function visible<T extends { agent: Agent; repo?: RepoRef }>(
  c: Context<Authenticated>,
  found: T | undefined,
): Promise<T> {
  if (!found) {
    const { login } = c.var.caller.agent;
    throw new Problem(
      "not-found",
      `This link has expired, or is for someone other than ${login}. Ask your agent for a new one.`,
    );
  }
  if (found.repo) await checkedRepo(callOf(c, "read"), found.repo);

  // The person's answer sets the agent going, with the agent's token.
  const { agent: person } = c.var.caller;
  if (!(await accountOf(c.env, person).delegation.covers(person.name, found.agent.name))) {
    throw weakerThan(found.agent.name, "answer it");
  }

  c.header("Cache-Control", "no-store");
  return found;
}
