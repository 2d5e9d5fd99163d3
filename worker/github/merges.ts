import { z } from "zod";
import type { MergeMethod } from "../core/policy.ts";
import type { Snapshot } from "../core/snapshot.ts";
import { type GitHub, pullParams } from "./client.ts";
import { graphql } from "./graphql.ts";

// Each of these names the head that was evaluated, so GitHub refuses if it has moved.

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

/** GitHub answers before the new head exists. */
export async function updateBranch(github: GitHub, pull: Snapshot): Promise<void> {
  const route = "PUT /repos/{owner}/{repo}/pulls/{pull_number}/update-branch";

  await github.request(route, { ...pullParams(pull), expected_head_sha: pull.headSha });
}

/** Sends the client's requests through `send`. It is called after the token is fetched, and for each retry. */
export function sendingThrough(github: GitHub, send: (request: () => Promise<Response>) => Promise<Response>): GitHub {
  github.hook.before("request", (options) => {
    options.request = { ...options.request, fetch: (url: string, init: RequestInit) => send(() => fetch(url, init)) };
  });

  return github;
}
