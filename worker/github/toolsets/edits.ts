import { z } from "zod";
import { Problem } from "../../core/problem.ts";
import type { RepoRef } from "../../core/reference.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import { quote, quoteAll, sameName } from "../../core/text.ts";
import { type Changes, isEmpty } from "../../toolsets/rules/edit-guards.ts";
import { allPages, type GitHub, issueParams, pullParams, repoParams } from "../client.ts";
import { graphql } from "../graphql.ts";
import { addLabels, removeLabel } from "../labels.ts";
import type { IssueRef } from "./issues.ts";

/** A milestone is given by its number or its title, and `null` is none. */
export async function milestoneNumber(
  github: GitHub,
  repo: RepoRef,
  milestone: Changes["milestone"],
): Promise<number | null | undefined> {
  if (typeof milestone !== "string") return milestone;

  const route = "GET /repos/{owner}/{repo}/milestones";
  const { items } = await allPages(
    async (page) => (await github.request(route, { ...repoParams(repo), ...page })).data,
    5,
  );
  const found = items.find(({ title }) => sameName(title, milestone));
  if (found) return found.number;

  const open = quoteAll(items.map(({ title }) => title)) || "none";
  throw new Problem("input", `${repo.name} has no open milestone ${quote(milestone)}. It has: ${open}.`);
}

/** Each step can be repeated. The one that GitHub is most likely to refuse comes first. */
export async function editIssue(github: GitHub, ref: IssueRef, changes: Changes): Promise<void> {
  const { title, body, state, stateReason, assignees } = changes;
  const fields = {
    title,
    body,
    state,
    assignees,
    milestone: await milestoneNumber(github, ref.repo, changes.milestone),
  };

  if (!isEmpty(fields) || stateReason) {
    const route = "PATCH /repos/{owner}/{repo}/issues/{issue_number}";
    await github.request(route, { ...issueParams(ref), ...fields, state_reason: stateReason });
  }

  if (changes.addLabels) await addLabels(github, ref, changes.addLabels);
  for (const name of changes.removeLabels ?? []) await removeLabel(github, ref, name);
}

async function mutate(github: GitHub, mutation: string, idField: string, id: string): Promise<void> {
  const query = `mutation Change($id: ID!) { done: ${mutation}(input: { ${idField}: $id }) { __typename } }`;

  await graphql(github, query, { id }, z.object({ done: z.object({}) }));
}

export async function editPull(github: GitHub, pull: Snapshot, changes: Changes): Promise<void> {
  const { base, state, draft, removeReviewers = [], stateReason: _, ...shared } = changes;
  const params = pullParams(pull);

  if (base || state)
    await github.request("PATCH /repos/{owner}/{repo}/pulls/{pull_number}", { ...params, base, state });
  await editIssue(github, pull, shared);

  if (draft !== undefined && draft !== pull.draft) {
    await mutate(
      github,
      draft ? "convertPullRequestToDraft" : "markPullRequestReadyForReview",
      "pullRequestId",
      pull.nodeId,
    );
  }

  const withdrawn = pull.requests.filter(({ name }) => removeReviewers.includes(name));
  if (withdrawn.length > 0) {
    await github.request("DELETE /repos/{owner}/{repo}/pulls/{pull_number}/requested_reviewers", {
      ...params,
      reviewers: withdrawn.filter(({ userId }) => userId !== undefined).map(({ name }) => name),
      team_reviewers: withdrawn.filter(({ userId }) => userId === undefined).map(({ name }) => name),
    });
  }
}

export function resolveThread(github: GitHub, threadId: string): Promise<void> {
  return mutate(github, "resolveReviewThread", "threadId", threadId);
}
