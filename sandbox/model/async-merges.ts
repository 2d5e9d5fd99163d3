import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Refusal } from "../errors.ts";
import type { AsyncMerge, MergeMethod, Pull } from "../state/records.ts";
import type { World } from "../state/world.ts";
import type { Caller } from "./access.ts";
import { enqueue, queueMethod } from "./merge-queue.ts";
import { baseRules, violations } from "./mergeability.ts";
import { mergePull } from "./merging.ts";
import { layersOf, rebaseLayersAbove, stackOf } from "./stacks.ts";

export type AsyncMergeInput = {
  sha?: string;
  merge_method?: MergeMethod;
  merge_action: AsyncMerge["action"];
  bypass_rules: boolean;
};

const startDelayMs = 30;

/** The pull request and, in a stack, all the open ones below it. */
function withLayersBelow(world: World, pull: Pull): Pull[] {
  const stack = stackOf(world, pull);
  const layers = stack ? layersOf(world, stack) : [pull];

  return layers.slice(0, layers.indexOf(pull) + 1).filter(({ merge }) => !merge);
}

async function carryOut(
  world: World,
  caller: Caller,
  pull: Pull,
  given: AsyncMergeInput & { sha: string },
): Promise<NonNullable<AsyncMerge["result"]>> {
  if (pull.headSha !== given.sha) throw new Refusal(409, "Pull request head branch was modified.");

  const layers = withLayersBelow(world, pull);
  const queues = given.merge_action === "default" ? queueMethod(world, pull) : given.merge_action === "merge_queue";
  if (queues) {
    if (given.merge_method)
      throw new Refusal(422, "Custom merge params are not supported when merging via a merge queue");
    for (const layer of layers) await enqueue(world, caller.login, layer);
    return { status: "enqueued", message: "Pull request is in the merge queue." };
  }

  // Here even those who may bypass a rule must ask to.
  const rules = baseRules(world, pull).filter(({ exempts }) => !(given.bypass_rules && exempts(caller)));
  const broken = layers.flatMap((layer) => violations(world, layer, rules));
  if (broken.length > 0) throw new Refusal(405, `Repository rule violations found\n\n${broken.join("\n\n")}`);

  for (const layer of layers) {
    await mergePull(world, caller, layer, { merge_method: given.merge_method ?? "merge" });
    await rebaseLayersAbove(world, caller.login, layer);
  }
  return { status: "merged", message: "Pull request was merged.", sha: pull.merge?.sha };
}

export function requestMerge(world: World, caller: Caller, pull: Pull, given: AsyncMergeInput): AsyncMerge {
  const { sha = pull.headSha, merge_method: method, merge_action: action } = given;
  const request = world.db.asyncMerges.add({ pullId: pull.id, uuid: randomUUID(), sha, method, action });

  world.later(async () => {
    await sleep(startDelayMs + world.faults.active.asyncMergeDelayMs);
    const result = await carryOut(world, caller, pull, { ...given, sha }).catch((error: unknown) => {
      if (error instanceof Refusal) return { status: "failed" as const, message: error.message };
      throw error;
    });
    world.db.asyncMerges.update(request, { result });
  });
  return request;
}
