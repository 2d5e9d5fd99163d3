import { z } from "zod";
import type { BaseReading } from "../core/base-check.ts";
import type { RepoRef } from "../core/reference.ts";
import { MERGE_STATES, REVIEW_DECISIONS } from "../core/snapshot.ts";
import { contexts, resultsOnBase } from "./checks.ts";
import type { GitHub } from "./client.ts";
import { graphql, maybe } from "./graphql.ts";
import { enumOf, mergeableSchema } from "./snapshot.ts";

/** GitHub's limit on the ids in one `nodes`. */
export const MAX_IDS = 100;

const QUERY = `query Mergeability($repo: ID!, $base: String!, $pulls: [ID!]!) {
  node(id: $repo) { ... on Repository {
    defaultBranchRef { target { oid } }
    ref(qualifiedName: $base) { target { oid ... on Commit { statusCheckRollup { ${contexts.first} } } } }
  } }
  pulls: nodes(ids: $pulls) { ... on PullRequest {
    state headRefOid baseRefName mergeable mergeStateStatus reviewDecision isMergeQueueEnabled
  } }
}`;

const tip = z.object({ oid: z.string(), statusCheckRollup: maybe(z.object({ contexts: contexts.schema })) });
const branch = maybe(z.object({ target: tip }));

const pull = z.object({
  state: z.string(),
  headRefOid: z.string(),
  baseRefName: z.string(),
  mergeable: mergeableSchema,
  mergeStateStatus: enumOf(...MERGE_STATES),
  reviewDecision: maybe(enumOf(...REVIEW_DECISIONS)),
  isMergeQueueEnabled: z.boolean(),
});

const reply = z.object({
  node: maybe(z.object({ defaultBranchRef: branch, ref: branch })),
  pulls: z.array(maybe(pull)),
});

/** One query for one point. It gives nothing for a pull request that is not open into `base`, or if `base` is gone. */
export async function readMergeability(
  github: GitHub,
  repo: RepoRef,
  base: string,
  pullIds: string[],
): Promise<(BaseReading | undefined)[]> {
  const variables = { repo: repo.nodeId, base: `refs/heads/${base}`, pulls: pullIds };
  const { node, pulls } = await graphql(github, QUERY, variables, reply);

  const target = node?.ref?.target;
  const results = resultsOnBase(target?.statusCheckRollup?.contexts.nodes);

  return pulls.map((found) => {
    if (!target || found?.state !== "OPEN" || found.baseRefName !== base) return undefined;

    return {
      headSha: found.headRefOid,
      baseRef: base,
      baseSha: target.oid,
      defaultSha: node?.defaultBranchRef?.target.oid,
      mergeable: found.mergeable,
      mergeState: found.mergeStateStatus,
      reviewDecision: found.reviewDecision,
      hasQueue: found.isMergeQueueEnabled,
      ...results,
    };
  });
}
