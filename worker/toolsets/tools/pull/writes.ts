import { z } from "zod";
import type { Call, Target } from "../../../api/call.ts";
import { pullInput, repoInput } from "../../../api/tool.ts";
import { botCommandIn } from "../../../core/bots.ts";
import { type Reason, refused } from "../../../core/reason.ts";
import { pullName } from "../../../core/reference.ts";
import { quote } from "../../../core/text.ts";
import { githubAs, pullRequestOf, repositoryOf } from "../../../durable/env.ts";
import { type Opened, openPull } from "../../../github/pulls.ts";
import { isEmpty, type Wish } from "../../rules/edit-guards.ts";
import { requestEdit } from "../confirmed/edit.ts";
import { requestResolve } from "../confirmed/resolve.ts";
import { body, branch, editInput, logins, remark, title, wishOf } from "../inputs.ts";
import { toolAction } from "../toolset.ts";

const thread = z.union([z.string().trim().max(200), z.number()]).transform(String);

/** A second pull request for the same work would shed the first one's holds and reviews. */
function secondPullRefusal({ status, base }: Opened, name: string, wantedBase = base): Reason | undefined {
  if (status === "closed") {
    return {
      code: "closed",
      detail: `this branch's pull request, ${name}, was closed. Reopen it with edit {state: "open"}`,
    };
  }
  if (status === "twin")
    return { code: "duplicate", detail: `${name} is open for the same commit. Go on with that one` };
  if (base === wantedBase) return undefined;

  return {
    code: "other-base",
    detail: `this branch's pull request, ${name}, is into ${quote(base)}. Change it with edit {base}`,
  };
}

export const create = toolAction({
  scope: "write",
  input: {
    repo: repoInput,
    head: branch,
    base: branch.optional(),
    title,
    body: body.optional(),
    draft: z.boolean().optional(),
  },

  async run({ repo: name, ...proposal }, call) {
    const { env, agent } = call;
    const repo = await call.repo(name);

    const command = botCommandIn(proposal.body ?? "");
    if (command) return refused(command);

    const base = proposal.base ?? (await repositoryOf(env, repo).settings.get(repo)).defaultBranch;
    const opened = await openPull(githubAs(env, agent), repo, { ...proposal, base });
    const { status, number, url, headSha } = opened;
    const ref = { repo, number };

    const refusal = secondPullRefusal(opened, pullName(ref), proposal.base);
    if (refusal) return refused(refusal);

    if (status === "created" && proposal.draft) await pullRequestOf(env, ref).actions.editing.noteDraft(ref, agent);
    return { status: status === "created" ? status : `already-${status}`, pr: pullName(ref), number, url, headSha };
  },
});

/** Both tools edit a pull request through this. */
export async function changePull(call: Call, { ref, object }: Target, wish: Wish): Promise<object> {
  const { outline, ...plan } = await object.actions.editing.edit(ref, call.agent, wish);
  if (plan.refusals.length > 0) return refused(...plan.refusals);
  if (plan.cautions.length > 0) return requestEdit(call, ref, plan, outline);

  const done = plan.changes.state === "closed" ? "closed" : "edited";
  return { status: isEmpty(plan.changes) ? "unchanged" : done, url: outline.url };
}

export const edit = toolAction({
  scope: "write",
  input: {
    ...pullInput,
    ...editInput,
    base: branch.optional(),
    draft: z.boolean().optional(),
    removeReviewers: logins.optional(),
  },

  async run({ repo, pr, ...wish }, call) {
    return changePull(call, await call.pull({ repo, pr }), wishOf(wish, call));
  },
});

export const close = toolAction({
  scope: "write",
  input: pullInput,
  run: async (input, call) => changePull(call, await call.pull(input), { state: "closed" }),
});

export const comment = toolAction({
  scope: "write",
  input: { ...pullInput, body: remark },

  async run(input, call) {
    const { ref, object } = await call.pull(input);
    const command = botCommandIn(input.body);

    return command ? refused(command) : object.actions.remarks.comment(ref, call.agent, input.body);
  },
});

export const reply = toolAction({
  scope: "write",
  input: { ...pullInput, thread: thread.describe('From threads; reply also takes "conversation"'), body: remark },

  async run({ thread, body, ...input }, call) {
    const { ref, object } = await call.pull(input);

    const command = botCommandIn(body);
    if (command) return refused(command);

    const said = await object.actions.remarks.reply(ref, call.agent, thread, body);
    return said ?? object.feedback.reply(ref, call.agent, thread, body);
  },
});

export const resolve = toolAction({
  scope: "write",
  input: { ...pullInput, thread },

  async run(input, call) {
    const { ref, object } = await call.pull(input);
    const resolution = await object.actions.remarks.resolve(ref, call.agent, input.thread);

    return resolution.status === "needs-person" ? requestResolve(call, ref, resolution) : resolution;
  },
});
