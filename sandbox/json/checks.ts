import { latestChecks } from "../model/checks.ts";
import { openPulls } from "../model/pulls.ts";
import type { CheckRun, CheckSuite, Status } from "../state/records.ts";
import type { World } from "../state/world.ts";
import { appJson, avatarUrl, userJson } from "./accounts.ts";
import { runPageUrl } from "./actions.ts";
import { simpleCommitJson } from "./commits.ts";
import { nodeId } from "./ids.ts";
import { pullUrl } from "./pulls.ts";
import { apiUrl, webUrl } from "./repos.ts";

/** The pull requests whose head branch is in the suite's repository: none from forks, but those sent upstream. */
export function suitePullsJson(world: World, suite: CheckSuite): object[] {
  const { id, parentId } = world.repoOf(suite);
  const side = (repoId: number, ref: string, sha: string): object => {
    const repo = world.db.repos.need(repoId);
    return { ref, sha, repo: { id: repoId, name: repo.name, url: apiUrl(world, repo) } };
  };

  return [...openPulls(world, id), ...(parentId ? openPulls(world, parentId) : [])]
    .filter((pull) => pull.headRepoId === id && pull.headSha === suite.sha)
    .map((pull) => ({
      id: pull.id,
      number: pull.number,
      url: pullUrl(world, pull),
      head: side(id, pull.headRef, pull.headSha),
      base: side(pull.repoId, pull.baseRef, pull.baseSha),
    }));
}

function suiteSummary(world: World, suite: CheckSuite): Record<string, unknown> {
  const { id, status, conclusion, sha } = suite;
  return {
    id,
    node_id: nodeId("CheckSuite", id),
    status,
    conclusion,
    head_branch: suite.branch,
    head_sha: sha,
    before: null,
    after: sha,
    created_at: suite.createdAt,
    updated_at: suite.updatedAt,
    url: `${apiUrl(world, world.repoOf(suite))}/check-suites/${id}`,
    app: appJson(world, world.db.apps.need(suite.appId)),
    pull_requests: suitePullsJson(world, suite),
  };
}

export function suiteJson(world: World, suite: CheckSuite): object {
  const repo = world.repoOf(suite);
  return {
    ...suiteSummary(world, suite),
    head_commit: simpleCommitJson(world, repo, suite.sha),
    latest_check_runs_count: latestChecks(world, suite).length,
    check_runs_url: `${apiUrl(world, repo)}/check-suites/${suite.id}/check-runs`,
  };
}

export function checkPageUrl(world: World, check: CheckRun): string {
  const [run] = world.db.runs.of(check.suiteId);
  return run ? `${runPageUrl(world, run)}/job/${check.id}` : `${webUrl(world, world.repoOf(check))}/runs/${check.id}`;
}

export function checkJson(world: World, check: CheckRun): object {
  const { id, name, status, conclusion } = check;
  const url = `${apiUrl(world, world.repoOf(check))}/check-runs/${id}`;
  const suite = suiteSummary(world, world.db.suites.need(check.suiteId));
  return {
    id,
    node_id: nodeId("CheckRun", id),
    name,
    status,
    conclusion,
    head_sha: check.sha,
    url,
    html_url: checkPageUrl(world, check),
    details_url: check.detailsUrl ?? checkPageUrl(world, check),
    external_id: check.externalId,
    started_at: check.startedAt,
    completed_at: check.completedAt,
    output: { ...check.output, annotations_count: check.annotations.length, annotations_url: `${url}/annotations` },
    check_suite: suite,
    app: suite.app,
    pull_requests: suite.pull_requests,
  };
}

export function statusJson(world: World, status: Status): object {
  const { id, state, context, description, createdAt } = status;
  return {
    id,
    node_id: nodeId("StatusContext", id),
    state,
    context,
    description,
    target_url: status.targetUrl,
    url: `${apiUrl(world, world.repoOf(status))}/statuses/${status.sha}`,
    avatar_url: avatarUrl(world, world.account(status.author)),
    creator: userJson(world, status.author),
    created_at: createdAt,
    updated_at: createdAt,
  };
}
