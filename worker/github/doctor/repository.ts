import { unless } from "../../core/problem.ts";
import type { RepoRef } from "../../core/reference.ts";
import { SECOND } from "../../core/time.ts";
import type { Quota } from "../../doctor/rules/budget.ts";
import { type GitHub, repoParams } from "../client.ts";

export async function canReadCheckRuns(github: GitHub, repo: RepoRef, sha: string): Promise<boolean> {
  const query = { ...repoParams(repo), ref: sha, per_page: 1 };
  const request = github.request("GET /repos/{owner}/{repo}/commits/{ref}/check-runs", query);

  return (await unless(["forbidden", "not-found"], request)) !== undefined;
}

/** Asking costs nothing. Enterprise Server answers 404 where it sets no limits. */
export async function readQuotas(github: GitHub): Promise<Quota[]> {
  const resources = (await unless(["not-found"], github.request("GET /rate_limit")))?.data.resources;
  const byUnit = { "REST requests": resources?.core, "GraphQL points": resources?.graphql };

  return Object.entries(byUnit).flatMap(([unit, quota]) =>
    quota ? [{ unit, limit: quota.limit, remaining: quota.remaining, resetAt: quota.reset * SECOND }] : [],
  );
}
