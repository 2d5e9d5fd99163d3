import { z } from "zod";
import { repoInput } from "../../../api/tool.ts";
import { type Reason, refused } from "../../../core/reason.ts";
import { shortSha } from "../../../core/text.ts";
import { githubAs, repositoryOf } from "../../../durable/env.ts";
import { resolveCommit } from "../../../github/branches.ts";
import { runState } from "../../../github/checks.ts";
import { cancelRun, type Run, readRun, readWorkflow, rerunFailedJobs } from "../../../github/runs.ts";
import { requestConfirmation } from "../../../human-review/index.ts";
import { rerunConfirmed, runConfirmed } from "../confirmed/builds.ts";
import { branch } from "../inputs.ts";
import { toolAction } from "../toolset.ts";
import { runInput, workflowInput } from "./target.ts";

/** Any other run was somebody's order, such as a release, and to repeat it is to give that order again. */
const CI_EVENTS = ["push", "pull_request", "pull_request_target", "merge_group"];

function rerunRefusal({ status, conclusion }: Run): Reason | false {
  if (conclusion === "action_required") return { code: "awaiting-approval", detail: "a maintainer must approve it" };

  return runState(status, conclusion) !== "failed" && { code: "not-failed", detail: `it ended in ${conclusion}` };
}

export const rerun = toolAction({
  scope: "write",
  input: runInput,

  async run(input, call) {
    const github = githubAs(call.env, call.agent);
    const repo = await call.repo(input.repo);
    const run = await readRun(github, repo, input.run);
    if (!run.conclusion) return { status: "running", run: run.id, attempt: run.attempt };

    const refusal = rerunRefusal(run);
    if (refusal) return refused(refusal);

    const next = { run: run.id, attempt: run.attempt + 1 };
    if (CI_EVENTS.includes(run.event)) {
      await rerunFailedJobs(github, repo, run.id);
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
    const github = githubAs(call.env, call.agent);
    const repo = await call.repo(input.repo);
    const ref = input.ref ?? (await repositoryOf(call.env, repo).settings.get(repo)).defaultBranch;
    const inputs = Object.entries(input.inputs ?? {}).map(([name, value]) => [name, String(value)] as const);

    const [workflow, sha] = await Promise.all([
      readWorkflow(github, repo, input.workflow),
      resolveCommit(github, repo, ref),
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
    const github = githubAs(call.env, call.agent);
    const repo = await call.repo(input.repo);

    const { conclusion } = await readRun(github, repo, input.run);
    if (conclusion) return { status: "already-over", state: conclusion };

    await cancelRun(github, repo, input.run);
    return { status: "cancelling" };
  },
});
