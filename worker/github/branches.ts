import { isProblem, Problem, unless } from "../core/problem.ts";
import type { RepoRef } from "../core/reference.ts";
import type { Snapshot } from "../core/snapshot.ts";
import { quote } from "../core/text.ts";
import type { Push } from "../review/rules/own-work.ts";
import { type GitHub, repoParams } from "./client.ts";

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

/** Gives none for a commit that GitHub no longer has. */
export async function readParents(github: GitHub, repo: RepoRef, sha: string): Promise<string[]> {
  const route = "GET /repos/{owner}/{repo}/git/commits/{commit_sha}";
  const response = await unless(["not-found"], github.request(route, { ...repoParams(repo), commit_sha: sha }));

  return response?.data.parents.map((parent) => parent.sha) ?? [];
}

/** The committer's date, which only a commit that GitHub made and signed can be trusted for. */
export async function readCommitTime(github: GitHub, repo: RepoRef, sha: string): Promise<number> {
  const route = "GET /repos/{owner}/{repo}/git/commits/{commit_sha}";
  const { data } = await github.request(route, { ...repoParams(repo), commit_sha: sha });

  return Date.parse(data.committer.date);
}

/** The whole SHA of a branch, a tag or a short SHA. */
export async function resolveCommit(github: GitHub, repo: RepoRef, ref: string): Promise<string> {
  const request = github.request("GET /repos/{owner}/{repo}/commits", { ...repoParams(repo), sha: ref, per_page: 1 });
  const [commit] = (await unless(["not-found", "refused"], request))?.data ?? [];
  if (!commit)
    throw new Problem("not-found", `${repo.name} has no branch, tag or commit ${quote(ref)}. Push it first.`);

  return commit.sha;
}
