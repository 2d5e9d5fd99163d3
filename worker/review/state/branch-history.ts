import type { Agent } from "../../core/agent.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import { SECOND } from "../../core/time.ts";
import { githubAsApp } from "../../durable/env.ts";
import type { PullContext } from "../../durable/pull-request/schema.ts";
import { poll } from "../../durable/time-limit.ts";
import { readPushes } from "../../github/branches.ts";
import { readParents } from "../../github/commits.ts";
import type { BranchHistory, Push } from "../rules/own-work.ts";

/** What tells whether an agent's login has commits in this head. It takes one trip, unless GitHub lists the push late. */
export async function readBranchHistory(
  { env, state }: PullContext,
  snapshot: Snapshot,
  { userId }: Agent,
): Promise<BranchHistory> {
  const github = githubAsApp(env, snapshot.repo);
  const own = (state.review.get().updates ?? []).filter((update) => update.userId === userId);

  let pushes: Push[] = [];
  const findHead = async (): Promise<Push | undefined> => {
    pushes = await readPushes(github, snapshot);
    return pushes.find(({ after }) => after === snapshot.headSha);
  };

  const [, ...updates] = await Promise.all([
    poll({ atOnce: true, first: SECOND, growth: 1, total: 2 * SECOND }, findHead),
    ...own.map(async (update) => ({ ...update, parents: await readParents(github, snapshot.repo, update.after) })),
  ]);
  return { pushes, updates };
}
