import { z } from "zod";
import { githubAs } from "../../../durable/env.ts";
import { resolveCommit } from "../../../github/branches.ts";
import { dispatch, readRun, rerunFailedJobs } from "../../../github/runs.ts";
import { defineAction } from "../../../human-review/index.ts";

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
