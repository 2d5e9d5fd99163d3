import { z } from "zod";
import { repoInput } from "../../../api/tool.ts";
import { type Reason, refused } from "../../../core/reason.ts";
import { shortSha } from "../../../core/text.ts";
import { githubAs, repositoryOf } from "../../../durable/env.ts";
import { resolveCommit } from "../../../github/branches.ts";
import { runState } from "../../../github/checks.ts";
import { cancelRun, dispatch, type Run, readRun, readWorkflow, rerunFailedJobs } from "../../../github/runs.ts";
import { defineAction, requestConfirmation } from "../../../human-review/index.ts";
import { branch } from "../inputs.ts";
import { toolAction } from "../toolset.ts";
import { runInput, workflowInput } from "./target.ts";

export const runConfirmed = defineAction({
  kind: "run",
  scope: "write",
  repeatable: false,
  payload: z.object({
    workflowId: z.number(),
    ref: z.string(),
    sha: z.string(),
    inputs: z.record(z.string(), z.string()),
  }),

  async perform({ sha, ...request }, { env, agent }, repo) {
    const github = githubAs(env, agent);

    // A workflow is read from the branch that it runs on, so a push would change what the person agreed to.
    if ((await resolveCommit(github, repo, request.ref)) !== sha) {
      return { status: "outdated", message: "The branch has new commits, so nothing was run." };
    }

    const { run, url } = await dispatch(github, repo, request);
    return { status: "done", message: "The workflow is started.", url, result: { status: "started", run } };
  },
});

export const rerunConfirmed = defineAction({
  kind: "rerun",
  scope: "write",
  repeatable: true,
  payload: z.object({ run: z.number(), attempt: z.number() }),

  async perform({ run, attempt }, { env, agent }, repo) {
    const github = githubAs(env, agent);

    const latest = await readRun(github, repo, run);
    if (latest.attempt < attempt) await rerunFailedJobs(github, repo, run);

    const result = { status: "started", run, attempt };
    return { status: "done", message: "The failed jobs are started again.", url: latest.url, result };
  },
});

/** Any other run was started on purpose, such as a release, so running it again needs the person's confirmation. */
const CI_EVENTS = ["push", "pull_request", "pull_request_target", "merge_group"];

function rerunRefusal({ status, conclusion }: Run): Reason | false {
  if (conclusion === "action_required") return { code: "awaiting-approval", detail: "a maintainer must approve it" };

  return runState(status, conclusion) !== "failed" && { code: "not-failed", detail: `it ended in ${conclusion}` };
}

export const rerun = toolAction({
  scope: "write",
  input: runInput,

  async run(input, call) {
    const repo = await call.repo(input.repo);
    const run = await readRun(call.github, repo, input.run);
    if (!run.conclusion) return { status: "running", run: run.id, attempt: run.attempt };

    const refusal = rerunRefusal(run);
    if (refusal) return refused(refusal);

    const next = { run: run.id, attempt: run.attempt + 1 };
    if (CI_EVENTS.includes(run.event)) {
      await rerunFailedJobs(call.github, repo, run.id);
      return { status: "started", ...next };
    }

    return requestConfirmation(call, rerunConfirmed, {
      repo,
      payload: next,
      shown: {
        title: `Run failed jobs again in ${repo.name}`,
        button: "Run again",
        link: { text: run.workflow, url: run.url },
        facts: [
          { label: "Started by", value: run.event },
          { label: "Commit", value: shortSha(run.sha) },
        ],
        passages: [],
      },
    });
  },
});

export const run = toolAction({
  scope: "write",
  input: {
    repo: repoInput,
    workflow: workflowInput,
    ref: branch.optional().describe("Branch or tag"),
    inputs: z.record(z.string().max(100), z.union([z.string().max(65_535), z.number(), z.boolean()])).optional(),
  },

  async run(input, call) {
    const repo = await call.repo(input.repo);
    const ref = input.ref ?? (await repositoryOf(call.env, repo).settings.get(repo)).defaultBranch;
    const inputs = Object.entries(input.inputs ?? {}).map(([name, value]) => [name, String(value)] as const);

    const [workflow, sha] = await Promise.all([
      readWorkflow(call.github, repo, input.workflow),
      resolveCommit(call.github, repo, ref),
    ]);
    return requestConfirmation(call, runConfirmed, {
      repo,
      payload: { workflowId: workflow.id, ref, sha, inputs: Object.fromEntries(inputs) },
      shown: {
        title: `Run a workflow in ${repo.name}`,
        button: "Run workflow",
        link: { text: workflow.name, url: workflow.url },
        facts: [
          { label: "File", value: workflow.path },
          { label: "On", value: `${ref} at ${shortSha(sha)}` },
        ],
        passages: inputs.map(([name, text]) => ({ label: `Input: ${name}`, text })),
      },
    });
  },
});

export const cancel = toolAction({
  scope: "write",
  input: runInput,

  async run(input, call) {
    const repo = await call.repo(input.repo);

    const { conclusion } = await readRun(call.github, repo, input.run);
    if (conclusion) return { status: "already-over", state: conclusion };

    await cancelRun(call.github, repo, input.run);
    return { status: "cancelling" };
  },
});
