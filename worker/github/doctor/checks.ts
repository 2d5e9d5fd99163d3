import { unless } from "../../core/problem.ts";
import type { RepoRef } from "../../core/reference.ts";
import { type GitHub, repoParams } from "../client.ts";

export async function canReadCheckRuns(github: GitHub, repo: RepoRef, sha: string): Promise<boolean> {
  const query = { ...repoParams(repo), ref: sha, per_page: 1 };
  const request = github.request("GET /repos/{owner}/{repo}/commits/{ref}/check-runs", query);

  return (await unless(["forbidden", "not-found"], request)) !== undefined;
}
