import { Refusal } from "../errors.ts";
import { contains } from "../git/history.ts";
import { stackSummaryJson } from "../json/stacks.ts";
import type { Pull, Repo, Stack } from "../state/records.ts";
import type { World } from "../state/world.ts";
import { announce, findIssue } from "./issues.ts";
import { entryOf } from "./merge-queue.ts";
import { rebase } from "./merging.ts";
import { asPull, changeBase, pullById } from "./pulls.ts";
import { moveRef } from "./pushes.ts";

export const stackOf = (world: World, pull: Pull): Stack | undefined =>
  world.db.stacks.of(pull.repoId).find(({ pullIds }) => pullIds.includes(pull.id));

/** Bottom first. Those that are merged stay in it. */
export const layersOf = (world: World, stack: Stack): Pull[] => stack.pullIds.map((id) => pullById(world, id));

/** The pull requests with these numbers, if each can go on top of the one before it. */
function newLayers(world: World, repo: Repo, numbers: number[], top?: Pull): Pull[] {
  const pulls = numbers.flatMap((number) => asPull(findIssue(world, repo, number)) ?? []);
  const missing = numbers.filter((number) => !pulls.some((pull) => pull.number === number));
  if (missing.length > 0) {
    const error = { resource: "Stack", field: "pull_requests", code: "missing", value: missing };
    throw new Refusal(422, "Validation Failed", [error]);
  }

  const taken = pulls.find((pull) => stackOf(world, pull));
  if (taken) throw new Refusal(422, `Pull request #${taken.number} is already part of a stack`);

  const fits = ({ closedAt, headRepoId, baseRef }: Pull, at: number): boolean =>
    !closedAt && headRepoId === repo.id && baseRef === ((pulls[at - 1] ?? top)?.headRef ?? baseRef);
  if (!pulls.every(fits))
    throw new Refusal(422, "Pull requests must form a stack, where each PR's base ref is the previous PR's head ref");

  return pulls;
}

export function addToStack(world: World, sender: string, stack: Stack, numbers: number[]): void {
  const pulls = newLayers(world, world.repoOf(stack), numbers, layersOf(world, stack).at(-1));

  world.db.stacks.update(stack, { pullIds: [...stack.pullIds, ...pulls.map(({ id }) => id)] });
  for (const pull of pulls) announce(world, sender, pull, "stacked", { stack: stackSummaryJson(world, pull) });
}

export function createStack(world: World, sender: string, repo: Repo, numbers: number[]): Stack {
  const [bottom] = newLayers(world, repo, numbers);
  const stack = world.db.stacks.add({
    repoId: repo.id,
    number: Math.max(0, ...world.db.stacks.of(repo.id).map(({ number }) => number)) + 1,
    baseRef: bottom?.baseRef ?? repo.defaultBranch,
    pullIds: [],
    createdAt: world.stamp(),
  });

  addToStack(world, sender, stack, numbers);
  return stack;
}

/** Takes out all that are neither merged nor queued. Says whether any are left. */
export function unstack(world: World, stack: Stack): boolean {
  const kept = layersOf(world, stack).filter((pull) => pull.merge || entryOf(world, pull));

  if (kept.length > 0) world.db.stacks.update(stack, { pullIds: kept.map(({ id }) => id) });
  else world.db.stacks.remove(stack);
  return kept.length > 0;
}

function openLayersAbove(world: World, merged: Pull): Pull[] {
  const stack = stackOf(world, merged);
  const above = stack ? layersOf(world, stack).slice(stack.pullIds.indexOf(merged.id) + 1) : [];

  return above.filter(({ closedAt }) => !closedAt);
}

export function retargetNextLayer(world: World, by: string, merged: Pull): void {
  const [next] = openLayersAbove(world, merged);

  if (next) changeBase(world, by, next, merged.baseRef);
}

/** Rebases the layers above one that has merged, bottom first, and stops at the first that conflicts or is out of date. */
export async function rebaseLayersAbove(world: World, by: string, merged: Pull): Promise<void> {
  const git = world.git(merged.repoId);
  let fork = merged.headSha;
  if (world.faults.active.skipRestack) return;

  for (const pull of openLayersAbove(world, merged)) {
    const [head, onto] = [pull.headSha, git.tip(pull.baseRef)];
    const rebased = onto && contains(git, head, fork) && (await rebase(world, by, pull, onto, fork));
    if (!rebased || pull.headSha !== head) return;

    moveRef(world, by, world.repoOf(pull), `refs/heads/${pull.headRef}`, rebased);
    fork = head;
  }
}
