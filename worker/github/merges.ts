import { z } from "zod";
import type { MergeMethod } from "../core/policy.ts";
import { isProblem, Problem, type ProblemKind } from "../core/problem.ts";
import type { Snapshot } from "../core/snapshot.ts";
import { type GitHub, pullParams } from "./client.ts";
import { graphql, mutate } from "./graphql.ts";

/** GitHub said no, or was not asked, so nothing has changed. */
interface Declined<Cause> {
  status: "declined";
  cause: Cause | `github-${ProblemKind}`;
  message: string;
}

type MergeDeclined = Declined<"base-moved" | "head-moved">;

const BASE_MOVED = /base branch was modified/i;

/** Throws again where no answer came, since the merge may have happened. */
function mergeDeclined(error: unknown): MergeDeclined {
  if (!isProblem(error) || error.kind === "outage") throw error;

  const { kind, message, githubStatus } = error;
  if (BASE_MOVED.test(message)) return { status: "declined", cause: "base-moved", message };

  return { status: "declined", cause: githubStatus === 409 ? "head-moved" : `github-${kind}`, message };
}

// Each of these names the head that was evaluated, so GitHub refuses if it has moved.

/** `sha` is the merge commit's. */
export function merge(
  github: GitHub,
  pull: Snapshot,
  method: MergeMethod | undefined,
): Promise<{ status: "merged"; sha: string } | MergeDeclined> {
  const route = "PUT /repos/{owner}/{repo}/pulls/{pull_number}/merge";
  const request = github.request(route, { ...pullParams(pull), sha: pull.headSha, merge_method: method });

  return request.then(({ data }) => ({ status: "merged", sha: data.sha }), mergeDeclined);
}

export type MergeAnswer = { status: "merged"; sha: string } | { status: "enqueued" } | MergeDeclined;
type AsyncMerge = MergeAnswer | { status: "pending"; uuid: string };

function asyncMergeOf({ data }: { data: unknown }): AsyncMerge {
  const details = z.object({ message: z.string(), uuid: z.string().optional(), sha: z.string().optional() });
  const reply = z.object({ status: z.string(), details }).parse(data);
  const { message, uuid, sha } = reply.details;

  if (reply.status === "pending" && uuid) return { status: "pending", uuid };
  if (reply.status === "merged" && sha) return { status: "merged", sha };
  if (reply.status === "enqueued") return { status: "enqueued" };
  if (reply.status !== "failed") throw new Problem("outage", "GitHub did not say how the merge ended.");

  const cause = BASE_MOVED.test(message) ? "base-moved" : "github-refused";
  return { status: "declined", cause, message: `GitHub refused: ${message.slice(0, 500)}` };
}

/** In a stack this also merges every open layer below. A merge queue refuses to be given a method. */
export function startAsyncMerge(github: GitHub, pull: Snapshot, method: MergeMethod | undefined): Promise<AsyncMerge> {
  const how = pull.hasQueue
    ? { merge_action: "merge_queue" as const }
    : { merge_action: "direct_merge" as const, merge_method: method };
  const route = "PUT /repos/{owner}/{repo}/pulls/{pull_number}/merge-async";

  return github
    .request(route, { ...pullParams(pull), sha: pull.headSha, ...how })
    .then(asyncMergeOf, (error: unknown) => {
      if (isProblem(error) && error.githubStatus === 409) throw new Problem("outage", "GitHub is merging it already.");
      return mergeDeclined(error);
    });
}

export async function readAsyncMerge(github: GitHub, pull: Snapshot, uuid: string): Promise<AsyncMerge> {
  const route = "GET /repos/{owner}/{repo}/pulls/{pull_number}/merge-async/{uuid}";

  return asyncMergeOf(await github.request(route, { ...pullParams(pull), uuid }));
}

export function enqueue(
  github: GitHub,
  { nodeId, headSha }: Snapshot,
): Promise<{ status: "enqueued" } | MergeDeclined> {
  const mutation = `mutation Enqueue($id: ID!, $sha: GitObjectID!) {
    enqueuePullRequest(input: { pullRequestId: $id, expectedHeadOid: $sha }) { mergeQueueEntry { id } }
  }`;
  const request = graphql(
    github,
    mutation,
    { id: nodeId, sha: headSha },
    z.object({ enqueuePullRequest: z.object({}) }),
  );

  return request.then(() => ({ status: "enqueued" }), mergeDeclined);
}

export function dequeue(github: GitHub, { nodeId }: Snapshot): Promise<void> {
  return mutate(github, "dequeuePullRequest", "id", nodeId);
}

/** GitHub accepts before the new head exists. Where no answer came, only the head can show what happened. */
export async function updateBranch(
  github: GitHub,
  pull: Snapshot,
): Promise<{ status: "accepted" | "unanswered" } | Declined<"conflict">> {
  const route = "PUT /repos/{owner}/{repo}/pulls/{pull_number}/update-branch";

  try {
    await github.request(route, { ...pullParams(pull), expected_head_sha: pull.headSha });
    return { status: "accepted" };
  } catch (error) {
    if (!isProblem(error, "refused", "forbidden", "outage")) throw error;
    if (error.kind === "outage") return { status: "unanswered" };

    const { kind, message } = error;
    return { status: "declined", cause: /conflict/i.test(message) ? "conflict" : `github-${kind}`, message };
  }
}

/** Sends the client's requests through `send`. It is called after the token is fetched, and for each retry. */
export function sendingThrough(github: GitHub, send: (request: () => Promise<Response>) => Promise<Response>): GitHub {
  github.hook.before("request", (options) => {
    options.request = { ...options.request, fetch: (url: string, init: RequestInit) => send(() => fetch(url, init)) };
  });

  return github;
}
