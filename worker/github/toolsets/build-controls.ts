import { z } from "zod";
import { isProblem, Problem, unless } from "../../core/problem.ts";
import type { RepoRef } from "../../core/reference.ts";
import { quote } from "../../core/text.ts";
import { type GitHub, repoParams } from "../client.ts";

export async function rerunFailedJobs(github: GitHub, repo: RepoRef, run: number): Promise<void> {
  const route = "POST /repos/{owner}/{repo}/actions/runs/{run_id}/rerun-failed-jobs";

  await github.request(route, { ...repoParams(repo), run_id: run });
}

export async function cancelRun(github: GitHub, repo: RepoRef, run: number): Promise<void> {
  await github.request("POST /repos/{owner}/{repo}/actions/runs/{run_id}/cancel", { ...repoParams(repo), run_id: run });
}

export async function readWorkflow(
  github: GitHub,
  repo: RepoRef,
  workflow: string | number,
): Promise<{ id: number; name: string; path: string; url: string }> {
  const route = "GET /repos/{owner}/{repo}/actions/workflows/{workflow_id}";
  const answer = await unless(["not-found"], github.request(route, { ...repoParams(repo), workflow_id: workflow }));
  if (!answer) {
    const advice = "Name its file, such as ci.yml, which must be on the default branch.";
    throw new Problem("not-found", `${repo.name} has no workflow ${quote(String(workflow))}. ${advice}`);
  }

  const { id, name, path, html_url: url } = answer.data;
  return { id, name, path, url };
}

/** The whole SHA of a branch, a tag or a short SHA. */
export async function resolveCommit(github: GitHub, repo: RepoRef, ref: string): Promise<string> {
  const request = github.request("GET /repos/{owner}/{repo}/commits", { ...repoParams(repo), sha: ref, per_page: 1 });
  const [commit] = (await unless(["not-found", "refused"], request))?.data ?? [];
  if (!commit)
    throw new Problem("not-found", `${repo.name} has no branch, tag or commit ${quote(ref)}. Push it first.`);

  return commit.sha;
}

export interface Dispatch {
  workflowId: number;
  ref: string;
  inputs: Record<string, string>;
}

/** Older Enterprise Servers do not say which run they started, and refuse a request that asks. */
export async function dispatch(
  github: GitHub,
  repo: RepoRef,
  { workflowId, ...request }: Dispatch,
): Promise<{ run?: number; url?: string }> {
  const route = "POST /repos/{owner}/{repo}/actions/workflows/{workflow_id}/dispatches";
  const params = { ...repoParams(repo), ...request, workflow_id: workflowId };

  const { data } = await github.request(route, { ...params, return_run_details: true }).catch((error: unknown) => {
    if (!isProblem(error, "refused") || !error.message.includes("return_run_details")) throw error;
    return github.request(route, params);
  });

  const started = z.object({ workflow_run_id: z.number(), html_url: z.string() }).safeParse(data).data;
  return { run: started?.workflow_run_id, url: started?.html_url };
}
