import { z } from "zod";
import type { RepoRef } from "../core/reference.ts";
import type { EndedPull, Reading } from "../core/snapshot.ts";
import type { GitHub } from "./client.ts";
import { graphql, maybe, nodes, time } from "./graphql.ts";

type BranchPulls = Pick<Reading, "basePulls" | "endedBasePulls">;

/** What is asked of the pull requests that come from a branch. */
export const BRANCH_PULLS =
  "nodes { number isCrossRepository merged closedAt headRefOid baseRefName mergeCommit { oid } }";

const pullSchema = z.object({
  number: z.number(),
  isCrossRepository: z.boolean(),
  merged: z.boolean(),
  closedAt: maybe(time),
  headRefOid: z.string(),
  baseRefName: z.string(),
  mergeCommit: maybe(z.object({ oid: z.string() })),
});

export const branchPullsSchema: z.ZodType<BranchPulls> = nodes(maybe(pullSchema)).transform((found) => {
  // The others are what a fork proposes upstream, or come from a fork's branch of the same name.
  const own = found.flatMap((pull) => (pull && !pull.isCrossRepository ? pull : []));
  const ended = own.flatMap<EndedPull>(
    ({ number, merged, closedAt: endedAt, headRefOid: headSha, baseRefName: baseRef, mergeCommit }) =>
      endedAt
        ? { number, state: merged ? "merged" : "closed", endedAt, headSha, baseRef, mergeSha: mergeCommit?.oid }
        : [],
  );

  return {
    basePulls: own.filter(({ closedAt }) => !closedAt).map(({ number }) => number),
    endedBasePulls: ended.sort((left, right) => left.endedAt - right.endedAt),
  };
});

const QUERY = `query BranchPulls($repo: ID!, $branch: String!) {
  node(id: $repo) { ... on Repository { pullRequests(last: 100, headRefName: $branch) { ${BRANCH_PULLS} } } }
}`;

const replySchema = z.object({ node: z.object({ pullRequests: branchPullsSchema }) });

/** Finds them by the name of the branch, since one that is deleted has no ref to ask. */
export async function readPullsFromBranch(github: GitHub, repo: RepoRef, branch: string): Promise<BranchPulls> {
  return (await graphql(github, QUERY, { repo: repo.nodeId, branch }, replySchema)).node.pullRequests;
}
