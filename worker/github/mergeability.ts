import { z } from "zod";
import type { BaseReading } from "../core/base-check.ts";
import { currentChecks } from "../core/checks.ts";
import type { RepoRef } from "../core/reference.ts";
import { MERGE_STATES, type Mergeable, REVIEW_DECISIONS, type Reading } from "../core/snapshot.ts";
import { contexts } from "./checks.ts";
import type { GitHub } from "./client.ts";
import { graphql, maybe } from "./graphql.ts";

/** One of GitHub's enums, in our spelling. A value that GitHub adds later is `unknown`, which allows no merge. */
export function enumOf<Value extends string>(...values: Value[]): z.ZodType<Value | "unknown"> {
  return z
    .string()
    .transform((raw) => values.find((value) => value === raw.toLowerCase().replaceAll("_", "-")) ?? "unknown");
}

export const mergeableSchema = enumOf<Mergeable>("mergeable", "conflicting");

/** What a push to the base can change: of a pull request, and of the base's ref. */
export const MERGEABILITY = "mergeable mergeStateStatus reviewDecision isMergeQueueEnabled";
export const BASE_TIP = `target { oid ... on Commit { statusCheckRollup { ${contexts.first} } } }`;

export const mergeabilityShape = {
  mergeable: mergeableSchema,
  mergeStateStatus: enumOf(...MERGE_STATES),
  reviewDecision: maybe(enumOf(...REVIEW_DECISIONS)),
  isMergeQueueEnabled: z.boolean(),
};

export const baseTipSchema = z.object({
  oid: z.string(),
  statusCheckRollup: maybe(z.object({ contexts: contexts.schema })),
});

export function mergeabilityOf(
  pull: z.infer<z.ZodObject<typeof mergeabilityShape>>,
): Pick<Reading, "mergeable" | "mergeState" | "reviewDecision" | "hasQueue"> {
  const { mergeable, mergeStateStatus: mergeState, reviewDecision, isMergeQueueEnabled: hasQueue } = pull;

  return { mergeable, mergeState, reviewDecision, hasQueue };
}

/** What a pull request keeps of the checks on its base's tip. */
export function resultsOnBase(
  tip: z.infer<typeof baseTipSchema> | undefined,
): Pick<Reading, "failingOnBase" | "failedOnBase" | "passingOnBase"> {
  const checks = currentChecks(tip?.statusCheckRollup?.contexts.nodes ?? []);
  const { failed = [], passed = [] } = Object.groupBy(checks, ({ state }) => state);

  return {
    failingOnBase: failed.map(({ name }) => name),
    failedOnBase: failed,
    passingOnBase: passed.map(({ name }) => name),
  };
}

const QUERY = `query Mergeability($repo: ID!, $base: String!, $pulls: [ID!]!) {
  node(id: $repo) { ... on Repository { defaultBranchRef { target { oid } } ref(qualifiedName: $base) { ${BASE_TIP} } } }
  pulls: nodes(ids: $pulls) { ... on PullRequest { state headRefOid baseRefName ${MERGEABILITY} } }
}`;

const branch = maybe(z.object({ target: baseTipSchema }));
const pull = z.object({ ...mergeabilityShape, state: z.string(), headRefOid: z.string(), baseRefName: z.string() });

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
  const results = resultsOnBase(target);

  return pulls.map((found) => {
    if (!target || found?.state !== "OPEN" || found.baseRefName !== base) return undefined;

    return {
      headSha: found.headRefOid,
      baseRef: base,
      baseSha: target.oid,
      defaultSha: node?.defaultBranchRef?.target.oid,
      ...mergeabilityOf(found),
      ...results,
    };
  });
}
