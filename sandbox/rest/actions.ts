import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { found, Refusal } from "../errors.ts";
import { jobJson, runJson, runPageUrl, workflowJson } from "../json/actions.ts";
import { apiUrl } from "../json/repos.ts";
import type { Need } from "../model/access.ts";
import { approveRun, finishRun, rerun, suiteOf, workflowsOf } from "../model/actions.ts";
import { latestChecks } from "../model/checks.ts";
import { dispatchWorkflow } from "../model/dispatch.ts";
import type { CheckRun, Workflow, WorkflowRun } from "../state/records.ts";
import { logLink, logPath } from "../web/logs.ts";
import { countedList, idParam, input, inRepo, matching, ownedBy, param, type Request, repoRoutes } from "./request.ts";

export const actions = repoRoutes().basePath("/actions");

const cancelDelayMs = 20;
const dispatchInput = z.object({
  ref: z.string(),
  inputs: z.record(z.string(), z.unknown()).default({}),
  return_run_details: z.boolean().optional(),
});

function workflowOf(c: Request, need: Need): Workflow {
  const { world, repo } = inRepo(c, need);
  const name = param(c, "workflow");
  return found(
    workflowsOf(world, repo).find(({ id, path }) => String(id) === name || path === name || path.endsWith(`/${name}`)),
  );
}

function runOf(c: Request, need: Need): WorkflowRun {
  const { world, repo } = inRepo(c, need);
  const run = world.db.runs.need(idParam(c));
  ownedBy(repo, suiteOf(world, run));
  return run;
}

function jobOf(c: Request): { run: WorkflowRun; job: CheckRun } {
  const { world, repo } = inRepo(c, "actions:read");
  const job = ownedBy(repo, world.db.checks.get(idParam(c)));
  return { job, run: found(world.db.runs.of(job.suiteId)[0]) };
}

actions.get("/workflows", (c) => {
  const { world, repo } = inRepo(c, "actions:read");
  return countedList(c, "workflows", workflowsOf(world, repo), (workflow) => workflowJson(world, workflow));
});

actions.get("/workflows/:workflow", (c) => c.json(workflowJson(c.var.world, workflowOf(c, "actions:read"))));

actions.post("/workflows/:workflow/dispatches", async (c) => {
  const { world, caller } = c.var;
  const workflow = workflowOf(c, "actions:write");
  const { ref, inputs, return_run_details: wantsDetails } = await input(c, dispatchInput);

  const run = dispatchWorkflow(world, workflow, { ref, inputs, actor: caller.login });
  const runUrl = `${apiUrl(world, world.repoOf(workflow))}/actions/runs/${run.id}`;
  return wantsDetails
    ? c.json({ workflow_run_id: run.id, run_url: runUrl, html_url: runPageUrl(world, run) })
    : c.body(null, 204);
});

actions.on("GET", ["/runs", "/workflows/:workflow/runs"], (c) => {
  const { world, repo } = inRepo(c, "actions:read");
  const workflows = c.req.param("workflow") ? [workflowOf(c, "actions:read")] : world.db.workflows.of(repo.id);
  const runs = world.db.runs.all().filter(({ workflowId }) => workflows.some(({ id }) => id === workflowId));
  // Each of these filters takes one value, not a list.
  const isList = ["head_sha", "status", "event"].some((name) => c.req.query(name)?.includes(","));
  const chosen = matching(c, isList ? [] : runs.reverse(), {
    actor: ({ actor }) => actor,
    event: ({ event }) => event,
    check_suite_id: ({ suiteId }) => suiteId,
    branch: (run) => suiteOf(world, run).branch,
    head_sha: (run) => suiteOf(world, run).sha,
    status: (run) => [suiteOf(world, run).status, suiteOf(world, run).conclusion],
  });
  return countedList(c, "workflow_runs", chosen, (run) => runJson(world, run));
});

actions.get("/runs/:id", (c) => c.json(runJson(c.var.world, runOf(c, "actions:read"))));

actions.on("GET", ["/runs/:id/jobs", "/runs/:id/attempts/:attempt/jobs"], (c) => {
  const { world } = c.var;
  const run = runOf(c, "actions:read");
  const attempt = Number(c.req.param("attempt"));
  const every = world.db.checks.of(run.suiteId).filter(({ job }) => !attempt || job?.attempt === attempt);
  const jobs = attempt || c.req.query("filter") === "all" ? every : latestChecks(world, suiteOf(world, run));
  return countedList(c, "jobs", jobs, (job) => jobJson(world, run, job));
});

actions.post("/runs/:id/:which{rerun|rerun-failed-jobs}", (c) => {
  rerun(c.var.world, runOf(c, "actions:write"), param(c, "which") === "rerun" ? "all" : "failed");
  return c.json({}, 201);
});

actions.post("/runs/:id/approve", (c) => {
  approveRun(c.var.world, runOf(c, "actions:write"));
  return c.json({}, 201);
});

actions.post("/runs/:id/cancel", (c) => {
  const { world } = c.var;
  const run = runOf(c, "actions:write");
  if (suiteOf(world, run).status === "completed")
    throw new Refusal(409, "Cannot cancel a workflow run that is completed.");

  // The request is only accepted, and the run may still end by itself.
  world.later(async () => {
    await sleep(cancelDelayMs);
    if (suiteOf(world, run).status !== "completed") finishRun(world, run, "cancelled");
  });
  return c.json({}, 202);
});

actions.get("/jobs/:id", (c) => {
  const { run, job } = jobOf(c);
  return c.json(jobJson(c.var.world, run, job));
});

actions.get("/jobs/:id/logs", (c) => {
  const { world } = c.var;
  const { job } = jobOf(c);
  if (!job.conclusion || !existsSync(logPath(world, job.id))) throw new Refusal(404, "Not Found");
  return c.redirect(logLink(world, job.id), 302);
});
