import { z } from "zod";
import type { MergeMethod } from "../../core/policy.ts";
import { unless } from "../../core/problem.ts";
import type { RepoRef } from "../../core/reference.ts";
import type { Review, Snapshot } from "../../core/snapshot.ts";
import type { Push } from "../../review/rules/own-work.ts";
import { type GitHub, pullParams, repoParams } from "../client.ts";
import { restEntry } from "../entries.ts";
import { graphql } from "../graphql.ts";

// Each of these names the head that was judged, so GitHub refuses if it has moved.

/** Gives the merge commit's SHA. */
export async function merge(github: GitHub, pull: Snapshot, method: MergeMethod | undefined): Promise<string> {
  const route = "PUT /repos/{owner}/{repo}/pulls/{pull_number}/merge";
  const { data } = await github.request(route, { ...pullParams(pull), sha: pull.headSha, merge_method: method });

  return data.sha;
}

export async function enqueue(github: GitHub, { nodeId, headSha }: Snapshot): Promise<void> {
  const mutation = `mutation Enqueue($id: ID!, $sha: GitObjectID!) {
    enqueuePullRequest(input: { pullRequestId: $id, expectedHeadOid: $sha }) { mergeQueueEntry { id } }
  }`;

  await graphql(github, mutation, { id: nodeId, sha: headSha }, z.object({ enqueuePullRequest: z.object({}) }));
}

export async function dequeue(github: GitHub, { nodeId }: Snapshot): Promise<void> {
  const mutation = "mutation Dequeue($id: ID!) { dequeuePullRequest(input: { id: $id }) { mergeQueueEntry { id } } }";

  await graphql(github, mutation, { id: nodeId }, z.object({ dequeuePullRequest: z.object({}) }));
}

export async function approve(github: GitHub, pull: Snapshot, body: string): Promise<Review> {
  const route = "POST /repos/{owner}/{repo}/pulls/{pull_number}/reviews";
  const { data } = await github.request(route, {
    ...pullParams(pull),
    commit_id: pull.headSha,
    event: "APPROVE",
    body,
  });

  return { ...restEntry(data), state: "approved", sha: pull.headSha };
}

/** GitHub answers before the new head exists. */
export async function updateBranch(github: GitHub, pull: Snapshot): Promise<void> {
  const route = "PUT /repos/{owner}/{repo}/pulls/{pull_number}/update-branch";

  await github.request(route, { ...pullParams(pull), expected_head_sha: pull.headSha });
}

/** The latest pushes to the head branch, newest first. A commit's author can be forged; the pusher cannot. */
export async function readPushes(github: GitHub, { headRepo, headRef }: Snapshot): Promise<Push[]> {
  if (!headRepo) return [];

  const params = { ...repoParams({ name: headRepo }), ref: `refs/heads/${headRef}`, per_page: 100 };
  const response = await unless(
    ["forbidden", "not-found"],
    github.request("GET /repos/{owner}/{repo}/activity", params),
  );

  return (response?.data ?? []).map(({ before, after, actor, activity_type }) => ({
    before,
    after,
    userId: actor ? Number(actor.id) : undefined,
    forced: activity_type === "force_push",
  }));
}

/** Gives none for a commit that GitHub no longer has. */
export async function readParents(github: GitHub, repo: RepoRef, sha: string): Promise<string[]> {
  const route = "GET /repos/{owner}/{repo}/git/commits/{commit_sha}";
  const response = await unless(["not-found"], github.request(route, { ...repoParams(repo), commit_sha: sha }));

  return response?.data.parents.map((parent) => parent.sha) ?? [];
}

/** Makes `send` the client's way onto the network. It is called once the token is in hand, and for each retry. */
export function sendingThrough(github: GitHub, send: (request: () => Promise<Response>) => Promise<Response>): GitHub {
  github.hook.before("request", (options) => {
    options.request = { ...options.request, fetch: (url: string, init: RequestInit) => send(() => fetch(url, init)) };
  });

  return github;
}
