import { parseDocument } from "yaml";
import { found, Refusal } from "../errors.ts";
import { treeMode } from "../git/objects.ts";
import { entryAt, textAt } from "../git/trees.ts";
import { runJson, workflowJson } from "../json/actions.ts";
import type { CheckRun, CheckSuite, Progress, Repo, Workflow, WorkflowRun } from "../state/records.ts";
import type { World } from "../state/world.ts";
import { emit } from "../webhooks/emit.ts";
import { createSuite, latestChecks, passes, progressOf, saveCheck, setSuiteProgress } from "./checks.ts";

type NewRun = { sha: string; branch?: string; event: string; actor: string; awaitsApproval?: boolean };

export const workflowFolder = ".github/workflows";

const queued = { status: "queued", conclusion: null };
const unapproved = { status: "completed", conclusion: "action_required" };

export const suiteOf = (world: World, run: WorkflowRun): CheckSuite => world.db.suites.need(run.suiteId);

export function registerWorkflow(world: World, repo: Repo, name: string, path: string): Workflow {
  const known = world.db.workflows.of(repo.id).find((workflow) => workflow.path === path);
  return known ?? world.db.workflows.add({ repoId: repo.id, name, path, createdAt: world.stamp() });
}

/** The files on the default branch, and any workflow that has run. */
export function workflowsOf(world: World, repo: Repo): Workflow[] {
  const git = world.git(repo.id);
  const tip = git.tip(repo.defaultBranch);
  const folder = tip && entryAt(git, tip, workflowFolder);

  if (tip && folder && folder.mode === treeMode) {
    for (const { name } of git.objects.tree(folder.sha).filter((entry) => /\.ya?ml$/.test(entry.name))) {
      const path = `${workflowFolder}/${name}`;
      registerWorkflow(world, repo, String(parseDocument(textAt(git, tip, path) ?? "").get("name") ?? path), path);
    }
  }
  return world.db.workflows.of(repo.id);
}

function announceRun(world: World, run: WorkflowRun, action: string): void {
  emit(world, `workflow_run.${action}`, { repo: world.repoOf(suiteOf(world, run)), sender: run.actor }, () => ({
    workflow: workflowJson(world, world.db.workflows.need(run.workflowId)),
    workflow_run: runJson(world, run),
  }));
}

function setRunProgress(world: World, run: WorkflowRun, progress: Progress): void {
  const suite = suiteOf(world, run);
  if (suite.status === progress.status) return;

  setSuiteProgress(world, suite, progress);
  if (progress.status !== "queued") announceRun(world, run, progress.status);
}

/** A run has a suite of its own, and no check until its first job starts. */
export function startRun(
  world: World,
  workflow: Workflow,
  { sha, branch, event, actor, awaitsApproval }: NewRun,
): WorkflowRun {
  const suite = createSuite(world, found(world.db.apps.of("github-actions")[0]), world.repoOf(workflow), sha, branch);
  if (awaitsApproval) world.db.suites.update(suite, unapproved);

  const number = world.db.runs.all().filter(({ workflowId }) => workflowId === workflow.id).length + 1;
  const run = world.db.runs.add({ suiteId: suite.id, workflowId: workflow.id, number, attempt: 1, event, actor });
  announceRun(world, run, "requested");
  return run;
}

export function saveJob(world: World, run: WorkflowRun, name: string, changes: Partial<CheckRun>): CheckRun {
  const suite = suiteOf(world, run);
  const existing = latestChecks(world, suite).find((job) => job.name === name && job.job?.attempt === run.attempt);
  const job = { attempt: run.attempt, steps: changes.job?.steps ?? existing?.job?.steps ?? [] };
  if (!existing) setRunProgress(world, run, { status: "in_progress", conclusion: null });

  return saveCheck(world, suite, existing, { ...changes, name, job });
}

/** Ends the run. Jobs that are still going end as it does. */
export function finishRun(world: World, run: WorkflowRun, conclusion?: string): void {
  const suite = suiteOf(world, run);
  for (const job of latestChecks(world, suite).filter((each) => !each.conclusion)) {
    saveJob(world, run, job.name, { conclusion: conclusion ?? "success" });
  }

  const worst = progressOf(latestChecks(world, suite)).conclusion;
  setRunProgress(world, run, { status: "completed", conclusion: conclusion ?? worst ?? "success" });
}

export function approveRun(world: World, run: WorkflowRun): void {
  if (suiteOf(world, run).conclusion !== unapproved.conclusion)
    throw new Refusal(403, "This run is not waiting for approval");
  setRunProgress(world, run, queued);
  announceRun(world, run, "requested");
}

/** The jobs to be run again vanish until their successors start, and no webhook says so. */
export function rerun(world: World, run: WorkflowRun, which: "all" | "failed"): void {
  const suite = suiteOf(world, run);
  if (suite.status !== "completed") throw new Refusal(403, "This workflow is already running");
  if (which === "failed" && passes(suite.conclusion)) throw new Refusal(403, "This workflow run cannot be retried");

  for (const job of latestChecks(world, suite)) {
    if (which === "all" || !passes(job.conclusion)) world.db.checks.update(job, { withdrawn: true });
  }
  world.db.runs.update(run, { attempt: run.attempt + 1 });
  setRunProgress(world, run, queued);
}
