import { z } from "zod";
import { type MergeMethod, POLICY_PATH, type PolicyFile } from "../core/policy.ts";
import { Problem } from "../core/problem.ts";
import type { RepoRef } from "../core/reference.ts";
import { type GitHub, repoParams } from "./client.ts";
import { graphql, maybe } from "./graphql.ts";
import { REPOSITORY, repoOf, repositoryShape } from "./repositories.ts";

const POLICY = `
  policy: object(expression: "HEAD:${POLICY_PATH}") { ... on Blob { text isTruncated } }
  misnamed: object(expression: "HEAD:.github/pullwire.yaml") { oid }`;

const QUERY = `query Settings($repo: ID!, $owner: String!) {
  node(id: $repo) { ... on Repository {
    ${REPOSITORY} ${POLICY} squashMergeAllowed mergeCommitAllowed rebaseMergeAllowed
  } }
  shared: repository(owner: $owner, name: ".github") { nameWithOwner ${POLICY} }
}`;

const holderShape = {
  nameWithOwner: z.string(),
  policy: maybe(z.object({ text: maybe(z.string()), isTruncated: z.boolean().optional() })),
  misnamed: maybe(z.object({ oid: z.string() })),
};

const replySchema = z.object({
  node: maybe(
    z.object({
      ...repositoryShape,
      ...holderShape,
      squashMergeAllowed: z.boolean(),
      mergeCommitAllowed: z.boolean(),
      rebaseMergeAllowed: z.boolean(),
    }),
  ),
  shared: maybe(z.object(holderShape)),
});

interface SettingsReading {
  repo: RepoRef;
  defaultBranch: string;
  defaultSha?: string;
  methods: MergeMethod[];
  /** The owner's file, then the repository's, where they exist. */
  policyFiles: PolicyFile[];
}

export async function readSettings(github: GitHub, repo: RepoRef): Promise<SettingsReading> {
  const { node, shared } = await graphql(
    github,
    QUERY,
    { repo: repo.nodeId, owner: repoParams(repo).owner },
    replySchema,
  );
  if (!node) throw new Problem("not-found", `${repo.name} was not found on GitHub.`);

  const methods: MergeMethod[] = [];
  if (node.squashMergeAllowed) methods.push("squash");
  if (node.mergeCommitAllowed) methods.push("merge");
  if (node.rebaseMergeAllowed) methods.push("rebase");

  return {
    repo: repoOf(node),
    defaultBranch: node.defaultBranchRef?.name ?? "main",
    defaultSha: node.defaultBranchRef?.target.oid,
    methods,
    policyFiles: [shared, node].flatMap<PolicyFile>((holder) => {
      if (!holder?.policy) return holder?.misnamed ? [{ repo: holder.nameWithOwner, misnamed: true }] : [];
      return [{ repo: holder.nameWithOwner, text: holder.policy.isTruncated ? undefined : holder.policy.text }];
    }),
  };
}
