import { z } from "zod";
import { isProblem, Problem, unless } from "../core/problem.ts";
import type { RepoRef } from "../core/reference.ts";
import type { Snapshot } from "../core/snapshot.ts";
import { quote } from "../core/text.ts";
import type { Push } from "../review/rules/own-work.ts";
import { type GitHub, repoParams } from "./client.ts";
import { graphql } from "./graphql.ts";

export async function tipOf(github: GitHub, repo: RepoRef, branch: string): Promise<string | undefined> {
  const request = github.request("GET /repos/{owner}/{repo}/git/ref/{ref}", {
    ...repoParams(repo),
    ref: `heads/${branch}`,
  });

  return (await unless(["not-found"], request))?.data.object.sha;
}

/** Never moves a branch that is already there. */
export async function createBranch(
  github: GitHub,
  repo: RepoRef,
  branch: string,
  sha: string,
): Promise<{ status: "created" | "exists"; sha: string }> {
  try {
    await github.request("POST /repos/{owner}/{repo}/git/refs", {
      ...repoParams(repo),
      ref: `refs/heads/${branch}`,
      sha,
    });
    return { status: "created", sha };
  } catch (error) {
    const existing = isProblem(error, "refused", "outage") && (await tipOf(github, repo, branch));
    if (!existing) throw error;
    return { status: "exists", sha: existing };
  }
}

/** The latest pushes to the head branch, newest first. A commit's author can be forged; the pusher cannot. */
export async function readPushes(github: GitHub, { headRepo, headRef }: Snapshot): Promise<Push[]> {
  if (!headRepo) return [];

  const params = { ...repoParams({ name: headRepo }), ref: `refs/heads/${headRef}`, per_page: 100 };
  const response = await unless(
    ["forbidden", "not-found"],
    github.request("GET /repos/{owner}/{repo}/activity", params),
  );

  return (response?.data ?? []).map(({ before, after, actor, activity_type }) => ({
    before,
    after,
    userId: actor ? Number(actor.id) : undefined,
    forced: activity_type === "force_push",
  }));
}

/** The whole SHA of a branch, a tag or a short SHA. */
export async function resolveCommit(github: GitHub, repo: RepoRef, ref: string): Promise<string> {
  const request = github.request("GET /repos/{owner}/{repo}/commits", { ...repoParams(repo), sha: ref, per_page: 1 });
  const [commit] = (await unless(["not-found", "refused"], request))?.data ?? [];
  if (!commit)
    throw new Problem("not-found", `${repo.name} has no branch, tag or commit ${quote(ref)}. Push it first.`);

  return commit.sha;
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
