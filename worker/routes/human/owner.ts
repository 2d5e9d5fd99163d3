import type { Context } from "hono";
import { weakerThan } from "../../durable/account/delegation.ts";
import { accountOf } from "../../durable/env.ts";
import { Problem } from "../../problem.ts";
import type { Agent } from "../../rules/agent.ts";
import type { RepoRef } from "../../rules/reference.ts";
import { checkedRepo } from "../../tools/human/on-behalf.ts";
import { type Authenticated, callOf } from "../authenticate.ts";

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
