import { layersOf, stackOf } from "../model/stacks.ts";
import type { AsyncMerge, Pull, Stack } from "../state/records.ts";
import type { World } from "../state/world.ts";
import { nodeId } from "./ids.ts";
import { simplePullJson } from "./pulls.ts";
import { apiUrl } from "./repos.ts";

/** What a pull request says of its stack. */
export function stackSummaryJson(world: World, pull: Pull): object | undefined {
  const stack = stackOf(world, pull);
  if (!stack) return undefined;

  const { id, number, baseRef, pullIds } = stack;
  const base = { ref: baseRef, sha: world.git(pull.repoId).tip(baseRef) };
  return { id, number, base, size: pullIds.length, position: pullIds.indexOf(pull.id) + 1 };
}

export function stackJson(world: World, stack: Stack): object {
  const layers = layersOf(world, stack);

  return {
    id: stack.id,
    number: stack.number,
    node_id: nodeId("PullRequestStack", stack.id),
    url: `${apiUrl(world, world.repoOf(stack))}/stacks/${stack.number}`,
    base: { ref: stack.baseRef },
    open: layers.some(({ closedAt }) => !closedAt),
    created_at: stack.createdAt,
    pull_requests: layers.map((pull) => simplePullJson(world, pull)),
  };
}

/** `message` is for one that is still pending. */
export function asyncMergeJson({ uuid, sha, method, action, result }: AsyncMerge, message: string): object {
  if (result) return { status: result.status, details: { message: result.message, sha: result.sha } };

  const details = { message, uuid, merge_method: method ?? "default", merge_action: action, expected_head_sha: sha };
  return { status: "pending", details };
}
