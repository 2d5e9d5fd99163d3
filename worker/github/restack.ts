import { z } from "zod";
import type { RepoRef } from "../core/reference.ts";
import type { Range } from "./changed-files.ts";
import { type GitHub, repoParams } from "./client.ts";
import { graphql } from "./graphql.ts";

export interface Commit {
  sha: string;
  message: string;
  author?: { name: string; email: string; date?: string };
  isMerge: boolean;
}

/** Oldest first, and 250 at most. */
export async function listCommits(github: GitHub, { repo, baseSha, headSha }: Range): Promise<Commit[]> {
  const route = "GET /repos/{owner}/{repo}/compare/{basehead}";
  const { data } = await github.request(route, { ...repoParams(repo), basehead: `${baseSha}...${headSha}` });

  return data.commits.map(({ sha, parents, commit: { message, author } }) => ({
    sha,
    message,
    author: author?.name && author.email ? { name: author.name, email: author.email, date: author.date } : undefined,
    isMerge: parents.length > 1,
  }));
}

export async function readTree(github: GitHub, repo: RepoRef, sha: string): Promise<string> {
  const route = "GET /repos/{owner}/{repo}/git/commits/{commit_sha}";

  return (await github.request(route, { ...repoParams(repo), commit_sha: sha })).data.tree.sha;
}

const MOVE = `mutation MoveBranch($repo: ID!, $update: RefUpdate!) {
  updateRefs(input: { repositoryId: $repo, refUpdates: [$update] }) { __typename }
}`;

/** Unlike the REST route, this refuses if the branch is no longer at `from`, so it never overwrites a push. */
export async function moveBranch(
  github: GitHub,
  repo: RepoRef,
  branch: string,
  { from, to, force }: { from: string; to: string; force: boolean },
): Promise<void> {
  const update = { name: `refs/heads/${branch}`, beforeOid: from, afterOid: to, force };

  await graphql(github, MOVE, { repo: repo.nodeId, update }, z.object({ updateRefs: z.object({}) }));
}
