import { headline } from "../git/objects.ts";
import type { CheckRun, Workflow, WorkflowRun } from "../state/records.ts";
import type { World } from "../state/world.ts";
import { urls, userJson } from "./accounts.ts";
import { checkPageUrl, suitePullsJson } from "./checks.ts";
import { simpleCommitJson } from "./commits.ts";
import { nodeId } from "./ids.ts";
import { apiUrl, repoJson, webUrl } from "./repos.ts";

export function runPageUrl(world: World, run: WorkflowRun): string {
  return `${webUrl(world, world.repoOf(world.db.suites.need(run.suiteId)))}/actions/runs/${run.id}`;
}

export function workflowJson(world: World, workflow: Workflow): object {
  const { id, name, path, createdAt } = workflow;
  const repo = world.repoOf(workflow);
  const page = `${webUrl(world, repo)}/actions/workflows/${id}`;
  return {
    id,
    node_id: nodeId("Workflow", id),
    name,
    path,
    state: "active",
    url: `${apiUrl(world, repo)}/actions/workflows/${id}`,
    html_url: page,
    badge_url: `${page}/badge.svg`,
    created_at: createdAt,
    updated_at: createdAt,
  };
}

export function runJson(world: World, run: WorkflowRun): object {
  const suite = world.db.suites.need(run.suiteId);
  const workflow = world.db.workflows.need(run.workflowId);
  const repo = world.repoOf(suite);
  const api = apiUrl(world, repo);
  const url = `${api}/actions/runs/${run.id}`;

  return {
    id: run.id,
    node_id: nodeId("WorkflowRun", run.id),
    name: workflow.name,
    path: workflow.path,
    display_title: headline(world.git(repo.id).objects.commit(suite.sha)),
    event: run.event,
    run_number: run.number,
    run_attempt: run.attempt,
    status: suite.status,
    conclusion: suite.conclusion,
    head_branch: suite.branch,
    head_sha: suite.sha,
    head_commit: simpleCommitJson(world, repo, suite.sha),
    actor: userJson(world, run.actor),
    triggering_actor: userJson(world, run.actor),
    repository: repoJson(world, repo),
    head_repository: repoJson(world, repo),
    pull_requests: suitePullsJson(world, suite),
    workflow_id: workflow.id,
    workflow_url: `${api}/actions/workflows/${workflow.id}`,
    check_suite_id: suite.id,
    check_suite_node_id: nodeId("CheckSuite", suite.id),
    check_suite_url: `${api}/check-suites/${suite.id}`,
    created_at: suite.createdAt,
    run_started_at: suite.createdAt,
    updated_at: suite.updatedAt,
    url,
    html_url: runPageUrl(world, run),
    previous_attempt_url: run.attempt > 1 ? `${url}/attempts/${run.attempt - 1}` : null,
    ...urls(url, ["jobs", "logs", "artifacts", "cancel", "rerun"]),
  };
}

export function jobJson(world: World, run: WorkflowRun, job: CheckRun): object {
  const { id, name, status, conclusion } = job;
  const api = apiUrl(world, world.repoOf(job));
  const steps = job.job?.steps.map(({ startedAt, completedAt, ...step }, index) => ({
    ...step,
    number: index + 1,
    started_at: startedAt,
    completed_at: completedAt,
  }));

  return {
    id,
    node_id: nodeId("CheckRun", id),
    name,
    status,
    conclusion,
    steps,
    run_id: run.id,
    run_attempt: job.job?.attempt,
    run_url: `${api}/actions/runs/${run.id}`,
    workflow_name: world.db.workflows.need(run.workflowId).name,
    head_sha: job.sha,
    head_branch: world.db.suites.need(run.suiteId).branch,
    created_at: job.startedAt,
    started_at: job.startedAt,
    completed_at: job.completedAt,
    url: `${api}/actions/jobs/${id}`,
    html_url: checkPageUrl(world, job),
    check_run_url: `${api}/check-runs/${id}`,
    labels: ["ubuntu-latest"],
    runner_id: null,
    runner_name: null,
    runner_group_id: null,
    runner_group_name: null,
  };
}
